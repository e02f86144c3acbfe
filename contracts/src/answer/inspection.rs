//! A reply in a stage that may read before it answers.

use serde_json::Value;

use super::execution::Action;
use super::reader::{Answer, from_object};
use super::scan;
use super::unusable::Unusable;

/// An inspection's turn: its answer, or a read that it wants made first.
#[derive(Debug, Clone, PartialEq)]
pub enum Inspection<A> {
    Answer(A),
    Tool { tool: String, input: Value },
}

/// Like [`read`](super::read), but also takes a tool action.
pub fn read_inspection<A: Answer>(text: &str, spent_budget: Option<u32>) -> Result<Inspection<A>, Unusable> {
    let object = scan::one_object(text, &[A::KEY, Action::KEY], spent_budget)?;
    if !object.contains_key(A::KEY)
        && let Ok(Action::Tool { tool, input }) = from_object(object.clone())
    {
        return Ok(Inspection::Tool { tool, input });
    }
    from_object(object).map(Inspection::Answer)
}
