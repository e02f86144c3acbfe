//! The one round of `jeden prove`: the working tree is the final answer, and nobody is there to send it back to.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::Arc;

use jeden_contracts::chat::Stage;
use jeden_contracts::completion::{Blocker, Status};
use jeden_tools::{ExtensionSources, Registry, Setup};
use jeden_verifier::controller;
use jeden_workspace::jail::Jail;
use jeden_workspace::{Entry, Mode, Policy, Sandbox, Snapshot, TemporaryFolder};

use super::{Flow, Halt, Run};
use crate::EngineError;
use crate::stages::execution::Claim;
use crate::stages::{planning, verification};

impl Run<'_> {
    pub(super) fn prove_the_change(&self) -> Flow<()> {
        match self.judge_once() {
            // A pause means that only approvals are missing. A limit, unlike a pursuit's, cannot be continued from.
            Err(Halt::Stop { status: Status::Paused, blocker }) if blocker.operation != Blocker::APPROVAL => {
                Err(Halt::Stop { status: Status::Blocked, blocker })
            }
            ending => ending,
        }
    }

    fn judge_once(&self) -> Flow<()> {
        planning::plan_open_requests(self)?;
        let claim = Claim { kind: controller::Claim::Final, text: String::new(), report: None };
        if verification::Rounds::default().verify(self, &claim)?.is_none() {
            return Ok(());
        }
        let blocker = self.read(|state| state.blocker.clone()).unwrap_or_default();
        Err(Halt::Stop { status: Status::Blocked, blocker })
    }

    /// An exam written from the change would test what it does, rather than what it should. So its author reads a copy
    /// of the base, which lasts as long as the result.
    pub fn show_the_exam_only(&mut self, base: &Snapshot) -> Result<TemporaryFolder, EngineError> {
        let folder = TemporaryFolder::new(&self.runner.engine.temporary_folder())?;
        let root = folder.path().to_owned();
        // Ignored files may have been built from the change.
        for entry in base.entries().iter().filter(|entry| entry.stored && !entry.ignored) {
            write_entry(&root, entry, &self.tracker.read(entry)?).map_err(EngineError::machine)?;
        }
        let jail = Jail::new(&root, &Vec::new()).map_err(EngineError::machine)?;
        let sandbox = Sandbox::new(Policy { workspace: root, ..self.sandbox.policy().clone() });
        let setup = Setup::new(jail, sandbox, self.redactor.clone()).with_parser(self.runner.engine.parser.clone());
        self.exam_tools = Some(Registry::load(setup, &ExtensionSources::default(), &self.cancel)?);
        Ok(folder)
    }

    /// What an inspection reads with.
    pub fn tools_of(&self, stage: Stage) -> &Registry {
        self.exam_tools.as_ref().filter(|_| stage == Stage::Exam).unwrap_or(&self.tools)
    }
}

/// For the review's git tools, which must leave no trace in the checkout.
pub(super) fn read_only(sandbox: &Sandbox) -> Arc<Sandbox> {
    let mut policy = sandbox.policy().clone();
    policy.read_only.push(policy.workspace.clone());
    Arc::new(Sandbox::new(policy))
}

fn write_entry(root: &Path, entry: &Entry, content: &[u8]) -> std::io::Result<()> {
    let path = root.join(&entry.path);
    fs::create_dir_all(path.parent().unwrap_or(root))?;
    match entry.mode {
        Mode::Symlink => std::os::unix::fs::symlink(std::ffi::OsStr::from_bytes(content), path),
        Mode::File | Mode::Executable => fs::write(path, content),
    }
}
