//! A call as Claude Code would have made it, so that a hook that was written for that agent can judge it.

use serde_json::Value;

/// One call, or its part that concerns one file.
#[derive(Default)]
pub(crate) struct Likeness {
    /// The other agent's tools of this kind, the nearest first.
    pub(super) names: &'static [&'static str],
    /// Our own tool for this part, if the call is a patch that does that tool's work.
    pub(super) own_name: Option<&'static str>,
    pub(super) fields: Vec<Field>,
    /// Afterwards there is no file for a hook to look at.
    pub(super) removes_file: bool,
}

pub(super) struct Field {
    pub name: &'static str,
    pub value: Value,
    /// The JSON pointer of the input that it shows, if a hook can change that through it.
    pub source: Option<&'static str>,
}

impl Likeness {
    pub(super) fn field(&self, name: &str) -> Option<&Value> {
        self.fields.iter().find(|field| field.name == name).map(|field| &field.value)
    }
}
