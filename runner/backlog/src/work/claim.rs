//! An attempt's right to write an item's record. A later attempt or the operator may take it away at any moment.

use jeden_contracts::blocker::Activity;

use crate::board::{Backlog, Result, write_of};
use crate::record::{Fence, Objection, Record, Stage};
use crate::schedule::{Step, Task};
use crate::shelf::Advance;

/// Each return means that the branch has moved, so this is reached only where many items change the same lines.
const MOST_RETURNS: usize = 20;

pub struct Claim<'b> {
    pub backlog: &'b Backlog,
    /// As it was last seen.
    pub record: Record,
    stage: Stage,
    fence: Fence,
}

impl<'b> Claim<'b> {
    pub fn stake(backlog: &'b Backlog, step: &Step, fence: Option<Fence>) -> Result<Self> {
        let (ready, stage) = match step.task {
            Task::Pursue { .. } => (Stage::Waiting, Stage::Working),
            Task::Land => (Stage::Proved, Stage::Landing),
        };
        let mut own = Fence::default();
        let record = backlog.edit(&step.name, |record| {
            own = fence.unwrap_or(Fence { attempt: record.fence.attempt + 1, ..record.fence });
            if [ready, stage].contains(&record.stage) && own >= record.fence {
                (record.stage, record.fence) = (stage, own);
            }
        })?;
        Ok(Self { backlog, record, stage, fence: own })
    }

    pub fn holds(&self) -> bool {
        self.holds_on(&self.record)
    }

    /// Changes nothing if the claim is lost.
    pub fn write(&mut self, change: impl Fn(&mut Record)) -> Result<()> {
        self.write_if(Self::holds_on, change)
    }

    /// Like [`Self::write`], but an item that was cancelled meanwhile gets the change too. It must not set the stage.
    pub fn write_unless_superseded(&mut self, change: impl Fn(&mut Record)) -> Result<()> {
        let item = self.record.item.clone();
        self.write_if(|claim, record| record.fence == claim.fence && record.item == item, change)
    }

    /// Moves the branch to the record's work, unless the claim is lost or the branch has left that work's parent.
    pub fn advance(&mut self) -> Result<()> {
        let stored = self.backlog.record(&self.record.item.name)?;
        self.record = stored.value;
        let Some(work) = self.record.work.as_ref().filter(|_| self.holds()) else { return Ok(()) };
        let landed = Record { stage: Stage::Landed, landed: Some(work.commit.clone()), ..self.record.clone() };
        let advance = Advance { branch: &self.backlog.branch_ref(), from: &work.base, to: &work.commit };
        if self.backlog.shelf.swap_and_advance(&write_of(&landed, Some(stored.version))?, advance)? {
            self.record = landed;
        }
        Ok(())
    }

    /// The work was refused on this tip.
    pub fn send_back(&mut self, tip: &str, objection: &Objection) -> Result<()> {
        self.write(|record| {
            let is_as_before = objection.checks.is_empty() && record.returns.last().is_some_and(|last| last == tip);
            record.require_a_new_proof();
            (record.stage, record.objection) = (Stage::Waiting, Some(objection.clone()));
            record.returns.push(tip.to_owned());
            record.held_to.extend(objection.owners.iter().cloned());
            if is_as_before {
                record.stop(Stage::Blocked, Activity::Checks, &objection.message);
            } else if record.returns.len() > MOST_RETURNS {
                let cause = format!(
                    "it went back to the executor {MOST_RETURNS} times; order the items that meet with `after`"
                );
                record.stop(Stage::Blocked, Activity::Checks, cause);
            }
        })
    }

    fn holds_on(&self, record: &Record) -> bool {
        record.stage == self.stage && record.fence == self.fence
    }

    fn write_if(&mut self, may: impl Fn(&Self, &Record) -> bool, change: impl Fn(&mut Record)) -> Result<()> {
        self.record = self.backlog.edit(&self.record.item.name, |record| {
            if may(self, record) {
                change(record);
            }
        })?;
        Ok(())
    }
}
