//! What a server says that one of its tools does.

use rmcp::model::Tool;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Hint {
    Reads,
    Writes,
    /// The protocol reads this as "may write". Most servers give no hints, for tools that only read too.
    None,
}

impl Hint {
    pub fn of(tool: &Tool) -> Self {
        let Some(hints) = &tool.annotations else { return Self::None };
        match (hints.read_only_hint, hints.destructive_hint) {
            (Some(false), _) | (_, Some(true)) => Self::Writes,
            (Some(true), _) => Self::Reads,
            (None, _) => Self::None,
        }
    }
}
