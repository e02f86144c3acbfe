//! Sessions that work in a git worktree and leave a branch.

use std::cell::RefCell;
use std::fs;
use std::path::Path;

use jeden_contracts::completion::Summary;
use jeden_contracts::transcript::Isolation;
use jeden_workspace::{Checkout, Origin, TemporaryFolder};
use tokio_util::sync::CancellationToken;

use crate::tidy::Chore;
use crate::{EngineError, Frontend, NewRequest, Operation, Runner, Session};

const FOLDER: &str = "worktrees";
const NAME_WORDS: usize = 4;
const NAME_CHARACTERS: usize = 32;

/// Makes worktrees that all start from the checkout as it was at one moment. Unless they are kept, they and their
/// branches go when it does.
pub struct Isolator<'r> {
    runner: &'r Runner,
    checkout: Checkout,
    name: String,
    /// Each with the note by which a later process removes it, should this one be killed.
    unused: RefCell<Vec<(Isolation, TemporaryFolder)>>,
}

impl Runner {
    pub fn isolator(&self, request: &NewRequest) -> Result<Isolator<'_>, EngineError> {
        fs::create_dir_all(self.engine.home().join(FOLDER)).map_err(EngineError::machine)?;
        let masked = self.engine.record_paths().into_iter().chain(request.orders.hidden_dir.clone());
        // Earlier worktrees may lie inside the checkout.
        let withheld = masked.chain([self.engine.home().join(FOLDER)]);
        let checkout = Checkout::capture(&self.sandbox_policy(withheld.collect()))?;
        let name = format!("{}{:06x}", slug(&request.prompt), fastrand::u32(..1 << 24));
        Ok(Isolator { runner: self, checkout, name, unused: RefCell::default() })
    }
}

impl Isolator<'_> {
    /// A new worktree, and a runner for the same part of it that the workspace is of the checkout.
    pub fn isolate(&self, attempt: Option<usize>) -> Result<(Runner, Isolation), EngineError> {
        let Runner { engine, workspace, options, .. } = self.runner;
        let name = attempt.map_or_else(|| self.name.clone(), |number| format!("{}-{number}", self.name));
        let folder = engine.home().join(FOLDER).canonicalize().map_err(EngineError::machine)?.join(&name);
        let isolation = Isolation {
            origin: workspace.clone(),
            worktree: self.checkout.worktree_in(&folder),
            branch: self.checkout.branch_for(&name),
            start: Some(self.checkout.start().to_owned()),
        };
        if !folder.exists() {
            let chore = Chore::Worktree { isolation: isolation.clone(), sessions: engine.sessions().path().to_owned() };
            self.unused.borrow_mut().push((isolation.clone(), engine.note(&chore)?));
        }
        let differences = self.checkout.add_worktree(&folder, &isolation.branch)?;

        let inside = isolation.worktree.join(workspace.strip_prefix(self.checkout.root()).unwrap_or(Path::new("")));
        // A folder that is taken for a cache or for build output is not copied.
        fs::create_dir_all(&inside).map_err(EngineError::machine)?;
        let mut runner = engine.prepare(&inside, options.clone())?;
        runner.warnings.extend(differences);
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
        Ok(self.checkout.remove_worktree(isolation.folder())?)
    }
}

impl Drop for Isolator<'_> {
    fn drop(&mut self) {
        // The error that left them unused says more than one from here would.
        for (isolation, _note) in self.unused.take() {
            let _ = self.discard(&isolation);
            let _ = self.checkout.remove_unused_branch(&isolation.branch);
        }
    }
}

/// What leads the commands of an isolated workspace away from the user's checkout.
pub(crate) fn origin(isolation: &Isolation, workspace: &Path) -> Option<Origin> {
    let depth = workspace.strip_prefix(&isolation.worktree).ok()?.iter().count();
    Some(Origin {
        checkout: isolation.origin.ancestors().nth(depth)?.into(),
        worktree: isolation.worktree.clone(),
        signposts: isolation.folder().join(".jeden/signposts"),
    })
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
