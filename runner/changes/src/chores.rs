//! What a process would leave undone if it were killed now.
//!
//! It notes each chore in a temporary folder under `~/.jeden/running`. So the next process looks at no session that
//! does not need it.

use std::fs::{self, DirBuilder};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;

use jeden_contracts::transcript::Isolation;
use jeden_home::{Home, OperationError};
use jeden_workspace::TemporaryFolder;
use serde::{Deserialize, Serialize};

use crate::removal::Removal;

const FOLDER: &str = "running";
const NOTE: &str = "chore.json";

#[derive(Serialize, Deserialize)]
#[serde(tag = "chore", rename_all = "camelCase")]
pub enum Chore {
    /// It is being run, undone or applied.
    Session {
        folder: PathBuf,
    },
    /// It is being made, and a session in this root is to follow.
    Worktree {
        isolation: Isolation,
        sessions: PathBuf,
    },
    Removal(Removal),
    /// A folder that is of no use to anyone else.
    Scratch {
        folder: PathBuf,
    },
}

impl Chore {
    /// The chore is forgotten when the result is dropped.
    pub fn note(&self, home: &Home) -> Result<TemporaryFolder, OperationError> {
        let cannot = |error| OperationError::Machine(format!("cannot write {}: {error}", home.folder().display()));
        let note = TemporaryFolder::new(&folder(home).map_err(cannot)?)?;
        fs::write(note.path().join(NOTE), serde_json::to_vec(self).map_err(OperationError::machine)?)
            .map_err(cannot)?;
        Ok(note)
    }

    /// Those of processes that have died, each with its note.
    pub(crate) fn abandoned(home: &Home) -> Vec<(Self, TemporaryFolder)> {
        // A note is written before its work begins, so half of one stands for nothing.
        let read =
            |note: TemporaryFolder| Some((serde_json::from_slice(&fs::read(note.path().join(NOTE)).ok()?).ok()?, note));
        TemporaryFolder::abandoned(&home.folder().join(FOLDER)).filter_map(read).collect()
    }
}

pub(crate) fn folder(home: &Home) -> io::Result<PathBuf> {
    let folder = home.folder().join(FOLDER);
    DirBuilder::new().recursive(true).mode(0o700).create(&folder).map(|()| folder)
}
