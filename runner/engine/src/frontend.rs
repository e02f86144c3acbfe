//! The engine's view of whoever is watching.

use jeden_contracts::event::Event;
pub use jeden_tools::{Approval, ApprovalRequest};

pub trait Frontend: Sync {
    fn event(&self, event: Event);

    /// Asked about each call that lacks its grant.
    fn approve(&self, _request: &ApprovalRequest<'_>) -> Approval {
        Approval::NobodyToAsk
    }

    /// The operator's answer to the executor's question. Without one, the work is blocked until there is.
    fn ask(&self, _question: &str, _options: &[String]) -> Option<String> {
        None
    }

    /// What the operator has said since this was last asked, which is before each step of the executor's. It reaches
    /// the executor alone, and changes no criterion or check. It must not block.
    fn take_interjections(&self) -> Vec<String> {
        Vec::new()
    }
}
