//! Each stage's answer, and the reader that gets it out of a model's text.
//!
//! An answer is found among reasoning, fences and prose, normalised, and validated against its schema. What is left
//! out is read the strict way, so tolerance never turns into approval.

mod execution;
mod intake;
mod normalise;
mod plain;
mod review;
mod scan;
mod text_stream;
mod unusable;

use jsonschema::Validator;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

pub use execution::{Action, DeliveryReport, PartStatus, ReportPart};
pub use intake::{Plan, PlannedCriterion, PlannedTask, TaskKind};
pub use plain::plain_words;
pub use review::{CriterionVerdict, RequestVerdict, Review, TaskVerdict, Verdict};
pub use text_stream::TextStream;
pub use unusable::Unusable;

use crate::terms::Exam;

type Object = Map<String, Value>;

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
                std::sync::LazyLock::new($crate::schema::validator::<$answer>);
            &VALIDATOR
        }
    };
}
use validator_of;

impl Answer for Exam {
    const KEY: &'static str = "files";

    fn normalise(object: &mut Object) {
        normalise::tidy(object);
        normalise::listify(object, "interface");
        normalise::listify(object, "conflicts");
    }

    validator_of!(Exam);
}

/// An inspection's turn: its answer, or a read that it wants made first.
#[derive(Debug, Clone, PartialEq)]
pub enum Inspection<A> {
    Answer(A),
    Tool { tool: String, input: Value },
}

/// Reads the one `A` in `text`. `spent_budget` is the output budget, if that is what ended the text.
pub fn read<A: Answer>(text: &str, spent_budget: Option<u32>) -> Result<A, Unusable> {
    from_object(scan::one_object(text, &[A::KEY], spent_budget)?)
}

/// Like [`read`], but also takes a tool action.
pub fn read_inspection<A: Answer>(text: &str, spent_budget: Option<u32>) -> Result<Inspection<A>, Unusable> {
    let object = scan::one_object(text, &[A::KEY, Action::KEY], spent_budget)?;
    if !object.contains_key(A::KEY)
        && let Ok(Action::Tool { tool, input }) = from_object(object.clone())
    {
        return Ok(Inspection::Tool { tool, input });
    }
    from_object(object).map(Inspection::Answer)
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

#[cfg(test)]
mod tests;
