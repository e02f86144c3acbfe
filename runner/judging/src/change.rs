//! A verdict on a change that somebody else made: the working tree against the commit that it started from.
//!
//! It is a session like any other, with a written contract and an executor that does nothing. Its baseline is that commit, and the
//! working tree is its one final answer. So the controller, the receipt and the reports know no second case.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use jeden_contracts::blocker::{Activity, Blocker, Cause};
use jeden_contracts::completion::{Mode, Status, Summary};
use jeden_contracts::job::NewRequest;
use jeden_contracts::terms::{Base, GivenTerms};
use jeden_engine::{Claim, Executor, Flow, Frontend, Kit, Run, Runner, Stop};
use jeden_home::OperationError;
use jeden_home::validation::validate;
use jeden_ledger::Session;
use jeden_workspace::Repository;
use tokio_util::sync::CancellationToken;

use crate::checked_out::{CheckedOut, repository};
use crate::contract::write_contract;
use crate::exam_room::show_the_exam_only;

const SHORT_ID: usize = 12;

/// What `jeden prove` is asked.
#[derive(Debug, Clone, Default)]
pub struct Question {
    /// A branch or a commit that HEAD has left. Without one, the default branch.
    pub base: Option<String>,
    /// What the change was meant to do. It brings an exam and a review.
    pub request: Option<String>,
    pub given: GivenTerms,
    /// Only the verdict is wanted, so no session and no receipt stay behind.
    pub leaves_no_record: bool,
}

pub enum Answer {
    /// The working tree is the base, which is given in words.
    Unchanged {
        base: String,
    },
    Judged(Box<Judged>),
}

pub struct Judged {
    pub summary: Summary,
    /// The files that differ from the base.
    pub changed: Vec<PathBuf>,
    /// The workspace, from the top of its repository.
    pub prefix: PathBuf,
}

/// Where a change starts.
struct Start {
    repository: Repository,
    commit: String,
    in_words: String,
}

/// Needs a runner whose purpose is only to judge.
pub fn prove(
    runner: &Runner,
    question: Question,
    frontend: &dyn Frontend,
    cancel: &CancellationToken,
) -> Result<Answer, OperationError> {
    let repository = repository(runner)?;
    let (name, commit) = repository.fork_point(question.base.as_deref()).map_err(OperationError::usage)?;
    let short = &commit[..SHORT_ID];
    let in_words = if name.starts_with(short) { short.to_owned() } else { format!("{name} at {short}") };

    let leaves_no_record = question.leaves_no_record;
    let mut session = runner.home().sessions().create(runner.workspace())?;
    let answer = prove_in(runner, &mut session, Start { repository, commit, in_words }, question, frontend, cancel);
    // The session cannot be continued, so its views are of no more use.
    let is_worth_keeping = !leaves_no_record && matches!(answer, Ok(Answer::Judged(_)));
    let litter = if is_worth_keeping { session.views_path() } else { session.path().to_owned() };
    let _ = jeden_workspace::remove_all(&litter);
    answer
}

fn prove_in(
    runner: &Runner,
    session: &mut Session,
    Start { repository, commit, in_words }: Start,
    Question { request, mut given, .. }: Question,
    frontend: &dyn Frontend,
    cancel: &CancellationToken,
) -> Result<Answer, OperationError> {
    given.no_review = request.is_none();
    let prompt = request.unwrap_or_else(|| format!("The change since {in_words}"));
    let mut request = NewRequest { prompt, mode: Mode::Pursuit, given };

    let _lease = session.lease()?;
    let mut kit = Kit::new(runner, session, Some(&request), frontend, cancel)?;
    let difference = repository.difference(&commit, &kit.withheld_paths())?;
    let changed: Vec<PathBuf> = difference.paths().into_iter().map(Path::to_owned).collect();
    if changed.is_empty() {
        return Ok(Answer::Unchanged { base: in_words });
    }
    let CheckedOut { snapshot, exceptions } = CheckedOut::of(&difference, &kit.tracker)?;
    write_contract(&mut request.given, &kit.prover, &snapshot)?;
    let folders = difference.outside.iter().filter_map(|file| Some(repository.root().join(file.parent()?)));
    let touched_outside = Vec::from_iter(folders.collect::<BTreeSet<_>>());
    request.given.base = Some(Box::new(Base { commit, snapshot: snapshot.id(), touched_outside, exceptions }));
    validate(&request, &runner.options().grants)?;

    let _copy_of_base = (!request.given.no_review).then(|| show_the_exam_only(&mut kit, &snapshot)).transpose()?;
    let summary = jeden_engine::run_with(&kit, session, request.into(), &mut ExistingWork)?;
    Ok(Answer::Judged(Box::new(Judged { summary, changed, prefix: repository.prefix().to_owned() })))
}

/// The working tree is the one final answer, and nobody is there to send it back to.
struct ExistingWork;

impl Executor for ExistingWork {
    fn work(&mut self, run: &mut Run<'_>, feedback: Option<&str>) -> Flow<Claim> {
        let Some(feedback) = feedback else { return Ok(Claim::done_unseen(String::new())) };
        let cause = run.state().blocker.clone();
        Err(Stop::blocked(cause.unwrap_or_else(|| Blocker::new(Activity::Checks, feedback))).into())
    }

    /// A pause means that only approvals are missing. A limit, unlike a pursuit's, cannot be continued from.
    fn explain(&self, stop: Stop) -> Stop {
        let is_limit = stop.status == Status::Paused && stop.blocker.cause != Cause::ApprovalsMissing;
        if is_limit { Stop::blocked(stop.blocker) } else { stop }
    }
}
