//! What a workspace's model calls used, those of its isolated sessions included.

use std::collections::BTreeSet;
use std::path::Path;

use jeden_contracts::chat::Spend;
use jeden_contracts::transcript::Record;
use jiff::Timestamp;

use crate::folder::TRANSCRIPT;
use crate::root::is_isolated_from;
use crate::transcript::Reader;
use crate::usage::{Since, UsageError, UsageLedger, UsageTotals};
use crate::{LedgerError, SessionRoot};

impl SessionRoot {
    /// Adds up the calls of a period, and shows each to `visit`.
    pub fn spending(
        &self,
        workspace: &Path,
        since: Option<Since>,
        mut visit: impl FnMut(Timestamp, &Spend),
    ) -> Result<UsageTotals, UsageError> {
        let mut totals = UsageTotals { since: since.map(|Since(start)| start), ..UsageTotals::default() };
        let mut count = |at, spend: &Spend| {
            if since.is_none_or(|Since(start)| at >= start) {
                totals.add(at, spend);
                visit(at, spend);
            }
        };
        let mut unreadable = UsageLedger::new(workspace).for_each(|event| count(event.at, &event.spend))?;
        // A worktree's `usage.json` goes when the worktree does, so these calls are read from the transcripts.
        for id in self.in_worktrees_of(workspace) {
            match self.own_calls(&id) {
                Ok(calls) => calls.iter().for_each(|(at, spend)| count(*at, spend)),
                Err(_) => unreadable += 1,
            }
        }
        Ok(UsageTotals { unreadable, ..totals })
    }

    /// The isolated sessions, and those that they delegated to.
    fn in_worktrees_of(&self, checkout: &Path) -> Vec<String> {
        let ids = self.ids().unwrap_or_default().into_iter();
        let states: Vec<_> = ids.filter_map(|id| Some((self.state(&id).ok()?, id))).collect();
        let isolated = states.iter().filter(|(state, _)| is_isolated_from(state, checkout));
        let folders: BTreeSet<_> = isolated.map(|(state, _)| &state.cwd).collect();
        states.iter().filter(|(state, _)| folders.contains(&state.cwd)).map(|(_, id)| id.clone()).collect()
    }

    /// Without those that the session inherited.
    fn own_calls(&self, id: &str) -> Result<Vec<(Timestamp, Spend)>, LedgerError> {
        let (mut reader, mut calls) = (Reader::open(&self.path().join(id).join(TRANSCRIPT))?, Vec::new());
        while let Some(entry) = reader.next_entry()? {
            match entry.record()? {
                Record::SessionStarted(_) => calls.clear(),
                Record::Reply(reply) => calls.push((entry.time()?, reply.spend)),
                _ => {}
            }
        }
        Ok(calls)
    }
}
