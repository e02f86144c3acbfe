//! Sessions that work in a git worktree and leave a branch.

use std::cell::RefCell;
use std::fs;
use std::path::Path;

use jeden_contracts::completion::Summary;
use jeden_contracts::transcript::Isolation;
use jeden_workspace::{Checkout, Policy};
use tokio_util::sync::CancellationToken;

use crate::{EngineError, Frontend, NewRequest, Operation, Runner, Session};

const SUBJECT_CHARACTERS: usize = 56;
const NAME_WORDS: usize = 4;
const NAME_CHARACTERS: usize = 32;

/// Makes worktrees that all start from the checkout as it was at one moment. Unless they are kept, they and their
/// branches go when it does.
pub struct Isolator<'r> {
    runner: &'r Runner,
    checkout: Checkout,
    name: String,
    unused: RefCell<Vec<Isolation>>,
}

impl Runner {
    pub fn isolator(&self, request: &NewRequest) -> Result<Isolator<'_>, EngineError> {
        let masked = self.engine.record_paths().into_iter().chain(request.orders.hidden_dir.clone());
        let checkout = Checkout::capture(&self.sandbox_policy(masked.collect()))?;
        let name = format!("{}{:06x}", slug(&request.prompt), fastrand::u32(..1 << 24));
        Ok(Isolator { runner: self, checkout, name, unused: RefCell::default() })
    }

    /// Leaves the worktree's files on its branch, in a commit that says whether they are verified.
    pub(crate) fn commit(&self, isolation: &Isolation, summary: &Summary) -> Result<(), EngineError> {
        let masked = self.engine.masked_paths(&summary.completion);
        let policy = Policy { workspace: isolation.worktree.clone(), ..self.sandbox_policy(masked) };
        let message = self.redactor().redact(&commit_message(summary)).into_owned();
        jeden_workspace::commit_worktree(policy, &isolation.branch, &message).map_err(|error| {
            EngineError::Machine(format!(
                "the work in {} could not be committed: {error}",
                isolation.worktree.display()
            ))
        })
    }
}

impl Isolator<'_> {
    /// A new worktree, and a runner for the same part of it that the workspace is of the checkout.
    pub fn isolate(&self, attempt: Option<usize>) -> Result<(Runner, Isolation), EngineError> {
        let Runner { engine, workspace, options, .. } = self.runner;
        let name = attempt.map_or_else(|| self.name.clone(), |number| format!("{}-{number}", self.name));
        let folder = engine.home().join("worktrees");
        let folder = fs::create_dir_all(&folder).and_then(|()| folder.canonicalize()).map_err(EngineError::machine)?;
        let isolation =
            Isolation { origin: workspace.clone(), worktree: folder.join(&name), branch: format!("jeden/{name}") };
        if !isolation.worktree.exists() {
            self.unused.borrow_mut().push(isolation.clone());
        }
        let unreadable = self.checkout.add_worktree(&isolation.worktree, &isolation.branch)?;

        let inside = isolation.worktree.join(workspace.strip_prefix(self.checkout.root()).unwrap_or(Path::new("")));
        // Git keeps no empty folder.
        fs::create_dir_all(&inside).map_err(EngineError::machine)?;
        let mut runner = engine.prepare(&inside, options.clone())?;
        runner.warnings.extend(unreadable.iter().map(|path| {
            format!("the git-ignored {} cannot be read, so the worktree has no copy of it", path.display())
        }));
        Ok((runner, isolation))
    }

    /// Runs a new session in its worktree, which is kept if it holds work or a summary names it.
    pub fn run(
        &self,
        runner: &Runner,
        session: &mut Session,
        operation: Operation,
        frontend: &dyn Frontend,
        cancel: &CancellationToken,
    ) -> Result<Summary, EngineError> {
        let ending = runner.run(session, operation, frontend, cancel);
        if ending.is_ok() || has_begun(session) {
            self.keep();
        }
        ending
    }

    pub(crate) fn keep(&self) {
        self.unused.take();
    }

    /// Removes the worktree and keeps its branch.
    pub fn discard(&self, isolation: &Isolation) -> Result<(), EngineError> {
        Ok(self.checkout.remove_worktree(&isolation.worktree)?)
    }
}

impl Drop for Isolator<'_> {
    fn drop(&mut self) {
        // The error that left them unused says more than one from here would.
        for isolation in self.unused.take() {
            let _ = self.discard(&isolation);
            let _ = self.checkout.remove_unused_branch(&isolation.branch);
        }
    }
}

fn has_begun(session: &Session) -> bool {
    !session.projection().stints.is_empty()
}

/// Where a session goes on: in the folder that is named, else in its own. Isolated work stays in its worktree, though
/// its checkout is named.
pub fn workplace<'p>(session: &'p Session, named: Option<&'p Path>) -> Result<&'p Path, EngineError> {
    let isolation = session.state().isolation.as_ref();
    let is_checkout =
        |folder: &Path| isolation.is_some_and(|own| folder.canonicalize().is_ok_and(|it| it == own.origin));
    if let Some(folder) = named.filter(|folder| !is_checkout(folder)) {
        return Ok(folder);
    }
    match isolation {
        Some(Isolation { worktree, .. }) if !worktree.exists() && !has_begun(session) => {
            Err(EngineError::Usage(format!(
                "session {} did no work, and its worktree was removed; start anew with `jeden pursue`",
                session.id()
            )))
        }
        Some(Isolation { worktree, branch, .. }) if !worktree.exists() => Err(EngineError::Usage(format!(
            "the worktree of session {} was removed; see its work with `git log -p {branch}`, or name another session \
             with --session",
            session.id()
        ))),
        _ => Ok(&session.state().cwd),
    }
}

fn slug(prompt: &str) -> String {
    let words =
        prompt.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| (1..NAME_CHARACTERS).contains(&word.len()));
    words.take(NAME_WORDS).map(|word| word.to_ascii_lowercase() + "-").collect()
}

fn commit_message(Summary { session, completion, .. }: &Summary) -> String {
    let prompt = completion.requests.last().map(|request| request.prompt.replace('\0', "")).unwrap_or_default();
    let subject: String = prompt.trim().lines().next().unwrap_or_default().chars().take(SUBJECT_CHARACTERS).collect();
    let mark = if completion.complete { "Verified" } else { "Not verified" };
    let assurance = completion.assurance.map(|level| format!("Jeden-Assurance: {level}\n")).unwrap_or_default();
    format!(
        "{mark}: {}\n\nJeden-Status: {}\n{assurance}Jeden-Session: {session}\n",
        subject.trim_end(),
        completion.status
    )
}
