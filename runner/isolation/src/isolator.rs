//! Sessions that work in a git worktree and leave a branch.

use std::cell::RefCell;
use std::fs;
use std::path::Path;

use jeden_changes::chores::Chore;
use jeden_contracts::completion::Summary;
use jeden_contracts::job::{NewRequest, Operation};
use jeden_contracts::transcript::Isolation;
use jeden_engine::{Frontend, Runner};
use jeden_home::OperationError;
use jeden_home::sessions::has_begun;
use jeden_ledger::Session;
use jeden_workspace::{Checkout, Policy, TemporaryFolder};
use tokio_util::sync::CancellationToken;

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

impl<'r> Isolator<'r> {
    pub fn new(runner: &'r Runner, request: &NewRequest) -> Result<Self, OperationError> {
        Self::from_checkout(runner, request, Checkout::capture)
    }

    /// For worktrees that start from a commit instead.
    pub fn at(runner: &'r Runner, request: &NewRequest, commit: &str) -> Result<Self, OperationError> {
        Self::from_checkout(runner, request, |policy| Checkout::at(policy, commit))
    }

    fn from_checkout(
        runner: &'r Runner,
        request: &NewRequest,
        read: impl FnOnce(&Policy) -> Result<Checkout, jeden_workspace::Error>,
    ) -> Result<Self, OperationError> {
        let home = runner.home();
        fs::create_dir_all(home.worktrees_folder()).map_err(OperationError::machine)?;
        let masked = home.record_paths().into_iter().chain(request.given.hidden_dir.clone());
        // Earlier worktrees may lie inside the checkout.
        let withheld = masked.chain([home.worktrees_folder()]);
        let checkout = read(&runner.sandbox_policy(withheld.collect()))?;
        let name = format!("{}{:06x}", slug(&request.prompt), fastrand::u32(..1 << 24));
        Ok(Self { runner, checkout, name, unused: RefCell::default() })
    }

    /// A new worktree, and a runner for the same part of it that the workspace is of the checkout.
    pub fn isolate(&self, attempt: Option<usize>) -> Result<(Runner, Isolation), OperationError> {
        let (home, workspace) = (self.runner.home(), self.runner.workspace());
        let name = attempt.map_or_else(|| self.name.clone(), |number| format!("{}-{number}", self.name));
        let folder = home.worktrees_folder().canonicalize().map_err(OperationError::machine)?.join(&name);
        let isolation = Isolation {
            origin: workspace.to_owned(),
            worktree: self.checkout.worktree_in(&folder),
            branch: self.checkout.branch_for(&name),
            start: Some(self.checkout.start().to_owned()),
        };
        if !folder.exists() {
            let chore = Chore::Worktree { isolation: isolation.clone(), sessions: home.sessions().path().to_owned() };
            self.unused.borrow_mut().push((isolation.clone(), chore.note(home)?));
        }
        let differences = self.checkout.add_worktree(&folder, &isolation.branch)?;

        let inside = isolation.worktree.join(workspace.strip_prefix(self.checkout.root()).unwrap_or(Path::new("")));
        // A folder that is taken for a cache or for build output is not copied.
        fs::create_dir_all(&inside).map_err(OperationError::machine)?;
        let mut runner = self.runner.moved_to(&inside)?;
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
    ) -> Result<Summary, OperationError> {
        let ending = runner.run(session, operation, frontend, cancel);
        if ending.is_ok() || has_begun(session) {
            self.keep();
        }
        ending
    }

    pub fn keep(&self) {
        self.unused.take();
    }

    /// Removes the worktree and keeps its branch.
    pub fn discard(&self, isolation: &Isolation) -> Result<(), OperationError> {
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

fn slug(prompt: &str) -> String {
    let words =
        prompt.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| (1..NAME_CHARACTERS).contains(&word.len()));
    words.take(NAME_WORDS).map(|word| word.to_ascii_lowercase() + "-").collect()
}
