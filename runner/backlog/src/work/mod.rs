//! The two steps that an item takes: `pursue` has it proved on some tip, and `land` puts it on the present one.

mod claim;
mod crew;
mod explanation;
mod handing_on;
mod land;
mod neighbours;
mod pursue;
mod sitting;

pub use crew::{Crew, Listener, News};
use jeden_contracts::blocker::Activity;
pub(crate) use land::pull_request_branch;
pub(crate) use sitting::dismiss;

use self::claim::Claim;
use crate::board::{Backlog, Result, standing};
use crate::record::{Fence, Stage};
use crate::schedule::{Standing, Step, Task};

impl Backlog {
    /// Does nothing if the item is not ready for this step, or if a later attempt has taken it up. A runner that has
    /// the backlog to itself needs no fence. After an error, the same step may be taken again.
    pub fn take(&self, step: &Step, fence: Option<Fence>, crew: &Crew<'_>) -> Result<Standing> {
        let mut claim = Claim::stake(self, step, fence)?;
        if !claim.holds() {
            return Ok(standing(&claim.record));
        }
        let (outcome, ready) = match step.task {
            Task::Pursue { share } => (pursue::pursue(&mut claim, share, crew), Stage::Waiting),
            Task::Land => (land::land(&mut claim, crew), Stage::Proved),
        };
        match outcome {
            Ok(()) => {}
            Err(_) if crew.cancel.is_cancelled() => claim.write(|record| record.stage = ready)?,
            Err(error) if error.is_usage() => {
                claim.write(|record| record.stop(Stage::Failed, Activity::Run, &error))?
            }
            Err(error) => return Err(error),
        }
        crew.tell(&step.name, News::Moved(&crate::report::in_words(&claim.record)));
        Ok(standing(&claim.record))
    }
}
