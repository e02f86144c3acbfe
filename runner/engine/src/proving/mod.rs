//! A verdict on a change that somebody else made: the working tree against the commit that it started from.
//!
//! It is a session like any other, with a written contract and no executor. Its baseline is that commit, and the
//! working tree is its one final answer. So the controller, the receipt and the reports know no second case.

mod checked_out;
mod history;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

pub(crate) use checked_out::CheckedOut;
pub use history::{CommitVerdict, Standing};
use jeden_contracts::answer::{PlannedCriterion, PlannedTask, TaskKind};
use jeden_contracts::completion::{Mode, Summary};
use jeden_contracts::proof::Baseline;
use jeden_contracts::terms::{Base, Check, Orders};
use jeden_ledger::Session;
use jeden_proof::Prover;
use jeden_workspace::{Repository, Snapshot};
use tokio_util::sync::CancellationToken;

use crate::presenting::Presenter;
use crate::run::Run;
use crate::{EngineError, Frontend, NewRequest, Operation, Runner};

const SHORT_ID: usize = 12;
const NO_TEST_COMMAND: &str = "the base has no test command that jeden knows, and a change may not choose its own; \
                               give the command that must pass with --check";

/// What `jeden prove` is asked.
#[derive(Debug, Clone, Default)]
pub struct Question {
    /// A branch or a commit that HEAD has left. Without one, the default branch.
    pub base: Option<String>,
    /// What the change was meant to do. It brings an exam and a review.
    pub request: Option<String>,
    pub orders: Orders,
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

impl Runner {
    /// Needs a runner with [`RunOptions::only_proves`](crate::RunOptions::only_proves).
    pub fn prove(
        &self,
        question: Question,
        frontend: &dyn Frontend,
        cancel: &CancellationToken,
    ) -> Result<Answer, EngineError> {
        let repository = self.repository()?;
        let (name, commit) = repository.fork_point(question.base.as_deref()).map_err(EngineError::usage)?;
        let short = &commit[..SHORT_ID];
        let in_words = if name.starts_with(short) { short.to_owned() } else { format!("{name} at {short}") };

        let leaves_no_record = question.leaves_no_record;
        let mut session = self.engine.sessions().create(&self.workspace)?;
        let answer = self.prove_in(&mut session, Start { repository, commit, in_words }, question, frontend, cancel);
        // The session cannot be continued, so its views are of no more use.
        let is_worth_keeping = !leaves_no_record && matches!(answer, Ok(Answer::Judged(_)));
        let litter = if is_worth_keeping { session.path().join("views") } else { session.path().to_owned() };
        let _ = jeden_workspace::remove_all(&litter);
        answer
    }

    fn repository(&self) -> Result<Repository, EngineError> {
        Repository::open(&self.sandbox_policy(Vec::new())).map_err(|error| match error {
            jeden_workspace::Error::NoRepository { path, message } => EngineError::Usage(format!(
                "{} is in no git checkout ({message}), so it has no base; run this in one, or name one with --cwd",
                path.display()
            )),
            other => other.into(),
        })
    }

    fn prove_in(
        &self,
        session: &mut Session,
        Start { repository, commit, in_words }: Start,
        Question { request, mut orders, .. }: Question,
        frontend: &dyn Frontend,
        cancel: &CancellationToken,
    ) -> Result<Answer, EngineError> {
        orders.no_review = request.is_none();
        let prompt = request.unwrap_or_else(|| format!("The change since {in_words}"));
        let mut request = NewRequest { prompt, mode: Mode::Pursuit, orders };

        let _lease = session.lease()?;
        let frontend = &Presenter::new(frontend, self.settings.communication.effective());
        let mut run = Run::new(self, session, &request.clone().into(), frontend, cancel)?;
        let difference = repository.difference(&commit, &run.withheld_paths())?;
        let changed: Vec<PathBuf> = difference.paths().into_iter().map(Path::to_owned).collect();
        if changed.is_empty() {
            return Ok(Answer::Unchanged { base: in_words });
        }
        let CheckedOut { snapshot, exceptions } = CheckedOut::of(&difference, &run.tracker)?;
        write_contract(&mut request.orders, &run.prover, &snapshot)?;
        let folders = difference.outside.iter().filter_map(|file| Some(repository.root().join(file.parent()?)));
        let touched_outside = Vec::from_iter(folders.collect::<BTreeSet<_>>());
        request.orders.base = Some(Box::new(Base { commit, snapshot: snapshot.id(), touched_outside, exceptions }));
        request.validate(&self.options.grants)?;

        let _copy_of_base = (!request.orders.no_review).then(|| run.show_the_exam_only(&snapshot)).transpose()?;
        let summary = run.perform(Operation::from(request))?;
        Ok(Answer::Judged(Box::new(Judged { summary, changed, prefix: repository.prefix().to_owned() })))
    }
}

/// Gives the orders their one task. The check that they lack is looked for in the base, which the change cannot edit.
fn write_contract(orders: &mut Orders, prover: &Prover, base: &Snapshot) -> Result<(), EngineError> {
    if orders.checks.is_empty() {
        orders.checks.push(prover.suggest(base).ok_or_else(|| EngineError::usage(NO_TEST_COMMAND))?);
    }
    let passes = |command: &String| PlannedCriterion::WithCheck {
        text: "the check holds under the rules".to_owned(),
        check: Some(Check::Command { command: command.clone() }),
    };
    let criteria = match orders.no_review {
        true => orders.checks.iter().map(passes).collect(),
        false => vec![PlannedCriterion::Text("the change does all that the request asks".to_owned())],
    };
    orders.tasks = Some(vec![PlannedTask { text: "Prove the change".to_owned(), kind: TaskKind::Work, criteria }]);
    Ok(())
}

/// Tests outside the workspace cannot be put back as the base had them, so a change among them cannot be judged.
pub(crate) fn vet_outside(base: &Base, baseline: &Baseline, workspace: &Path) -> Result<(), String> {
    for test in baseline.outside.keys().filter_map(|path| workspace.join(path).canonicalize().ok()) {
        let folder = test.parent().unwrap_or(&test);
        if base.touched_outside.iter().any(|touched| touched.starts_with(folder)) {
            return Err(format!(
                "the change touches {}, where the checks have tests outside the workspace; run jeden prove from a \
                 folder that holds both",
                folder.display()
            ));
        }
    }
    Ok(())
}

/// Such a session did no work, so there is nothing in it to take up or to take back.
pub(crate) fn refuse_if_only_proved(session: &Session, wish: &str) -> Result<(), EngineError> {
    match session.completion().proved_base() {
        Some(_) => Err(EngineError::Usage(format!(
            "session {} is a verdict of `jeden prove` on work that it did not do, so it cannot be {wish}; change the \
             files yourself, and run `jeden prove` again",
            session.id()
        ))),
        None => Ok(()),
    }
}
