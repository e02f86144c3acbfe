//! Starts a session with the work that an earlier one did on another tip.
//!
//! The work goes in after the baseline is taken, as the first thing that the executor does. So it is judged like any
//! other, against the new tip.

use jeden_contracts::blocker::{Activity, Blocker};
use jeden_contracts::text::clip;
use jeden_engine::{Claim, During, Executor, Flow, Kit, Run, Spending, Stop};
use jeden_home::OperationError;

use crate::record::Work;
use crate::repository::{Merge, Repository};

const DIFF_BYTES: usize = 16 << 10;
const MOST_CONFLICTS_SHOWN: usize = 100;

/// Earlier work, ready to be laid into a worktree.
pub struct Inheritance {
    pub tree: String,
    /// What the executor must be told of the files that conflict.
    pub conflict: Option<String>,
    commit: String,
}

impl Inheritance {
    /// A file that conflicts stays as the tip has it. So no conflict marker can ever land.
    pub fn on(tip: &str, work: &Work, repository: &Repository) -> Result<Self, OperationError> {
        let Merge { tree, conflicts } = repository.merge(&work.commit, &work.base, tip)?;
        let mut conflict = None;
        if !conflicts.is_empty() {
            let shown: Vec<&str> = conflicts.iter().take(MOST_CONFLICTS_SHOWN).map(String::as_str).collect();
            let diff =
                repository.text(&[&["diff-tree", "-r", "-p", &work.base, &work.commit, "--"], &shown[..]].concat())?;
            conflict = Some(format!(
                "The work conflicts with what has landed since, in {}.\nThose files are now as the branch has them, and \
                 the rest of the work is in place. Make these changes again, and keep what the branch has gained:\n{}",
                shown.join(", "),
                clip(&diff, DIFF_BYTES)
            ));
        }
        Ok(Self { commit: repository.commit(&tree, tip, "Earlier work")?, tree, conflict })
    }
}

pub struct HandingOn<'e> {
    pub worktree: Repository,
    /// Taken once it is in the worktree.
    pub inheritance: Option<&'e Inheritance>,
    pub opening: Option<Opening>,
    /// Without one, a refusal ends the session.
    pub executor: Option<Box<dyn Executor + 'e>>,
    pub spending: Spending,
    /// What an executor would have been told.
    pub refusal: Option<String>,
}

/// What comes before the executor's first round.
pub enum Opening {
    /// The work is judged as it is.
    Claim,
    Tell(String),
}

impl Executor for HandingOn<'_> {
    fn prepare(&mut self, kit: &Kit<'_>) {
        self.executor.iter_mut().for_each(|executor| executor.prepare(kit));
    }

    fn work(&mut self, run: &mut Run<'_>, feedback: Option<&str>) -> Flow<Claim> {
        if let Some(Inheritance { commit, .. }) = self.inheritance {
            run.step(|_| self.worktree.text(&["reset", "--quiet", "--hard", commit]))?.during(Activity::Execution)?;
            self.inheritance = None;
        }
        let told = match self.opening.take() {
            Some(Opening::Claim) => {
                self.spending.grant_a_round();
                return Ok(Claim::done_unseen(String::new()));
            }
            Some(Opening::Tell(text)) => Some(text),
            None => feedback.map(str::to_owned),
        };
        match &mut self.executor {
            Some(executor) => executor.work(run, told.as_deref()),
            None => {
                self.refusal = told;
                let cause = run.state().blocker.clone();
                Err(Stop::blocked(cause.unwrap_or_else(|| Blocker::new(Activity::Checks, "the work was refused")))
                    .into())
            }
        }
    }

    fn explain(&self, stop: Stop) -> Stop {
        match &self.executor {
            Some(executor) => executor.explain(stop),
            None => stop,
        }
    }
}
