//! What all answers have in common.

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::normalise::Object;
use super::scan;
use super::unusable::Unusable;
use crate::validation::validator;

/// A JSON object that ends a model's turn.
pub trait Answer: DeserializeOwned + JsonSchema {
    /// The key that tells this answer from other JSON in the same text.
    const KEY: &'static str;

    /// Folds aliases and fills strict defaults.
    fn normalise(object: &mut Object);

    /// Whether each list and text that the schema wants filled is so. The type says the rest.
    fn is_filled(&self) -> bool {
        true
    }
}

/// Reads the one `A` in `text`. `spent_budget` is the output budget, if that is what ended the text.
pub fn read<A: Answer>(text: &str, spent_budget: Option<u32>) -> Result<A, Unusable> {
    from_object(scan::one_object(text, &[A::KEY], spent_budget)?)
}

/// Normalises and validates an object that is already parsed.
pub fn from_object<A: Answer>(mut object: Object) -> Result<A, Unusable> {
    A::normalise(&mut object);
    let value = Value::Object(object);
    let fault = match A::deserialize(&value) {
        Ok(answer) if answer.is_filled() => return Ok(answer),
        Ok(_) => "leaves a required value empty".to_owned(),
        Err(error) => format!("has a value out of range: {error}"),
    };
    // A schema takes milliseconds to compile, but explains a fault better than serde does.
    Err(match validator::<A>().validate(&value) {
        Err(error) => Unusable::wrong_shape(&error),
        Ok(()) => Unusable::new(fault, &value.to_string()),
    })
}
