//! What all answers have in common.

use jsonschema::Validator;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::normalise::Object;
use super::scan;
use super::unusable::Unusable;

/// A JSON object that ends a model's turn.
pub trait Answer: DeserializeOwned + JsonSchema {
    /// The key that tells this answer from other JSON in the same text.
    const KEY: &'static str;

    /// Folds aliases and fills strict defaults.
    fn normalise(object: &mut Object);

    /// The compiled schema; see [`validator_of`].
    fn validator() -> &'static Validator;
}

/// Implements [`Answer::validator`]. A generic function cannot do it, because its `static` would be shared.
macro_rules! validator_of {
    ($answer:ty) => {
        fn validator() -> &'static jsonschema::Validator {
            static VALIDATOR: std::sync::LazyLock<jsonschema::Validator> =
                std::sync::LazyLock::new($crate::validation::validator::<$answer>);
            &VALIDATOR
        }
    };
}
pub(super) use validator_of;

/// Reads the one `A` in `text`. `spent_budget` is the output budget, if that is what ended the text.
pub fn read<A: Answer>(text: &str, spent_budget: Option<u32>) -> Result<A, Unusable> {
    from_object(scan::one_object(text, &[A::KEY], spent_budget)?)
}

/// Normalises and validates an object that is already parsed.
pub fn from_object<A: Answer>(mut object: Object) -> Result<A, Unusable> {
    A::normalise(&mut object);
    let value = Value::Object(object);
    if let Err(error) = A::validator().validate(&value) {
        return Err(Unusable::wrong_shape(&error));
    }
    A::deserialize(&value)
        .map_err(|error| Unusable::new(format!("has a value out of range: {error}"), &value.to_string()))
}
