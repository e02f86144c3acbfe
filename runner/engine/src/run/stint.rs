//! Marks how an invocation found the workspace and how it left it, for `jeden diff` and `jeden undo`.

use jeden_contracts::transcript::Record;

use super::{During, Flow, Run};

impl Run<'_> {
    /// The first stint needs no mark, because it begins at the baseline.
    pub(super) fn begin_stint(&self) -> Flow<()> {
        if self.session().projection().stints.last().is_some_and(|stint| stint.left.is_some()) {
            let snapshot = self.tracker.snapshot().during(self, "baseline")?.id();
            self.record(Record::WorkspaceFound { snapshot })?;
        }
        Ok(())
    }

    /// A stint that stays open is read as one whose process died, so a failure here loses nothing.
    pub(super) fn end_stint(&self) {
        let is_at_work = self.session().projection().is_at_work();
        if is_at_work && let Ok(tree) = self.tracker.snapshot() {
            let _ = self.record(Record::WorkspaceLeft { snapshot: tree.id() });
        }
    }
}
