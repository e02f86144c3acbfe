//! The shelf of a backlog on one machine: files in the home folder, changed under one lock.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use jeden_contracts::Digest;
use jeden_home::OperationError;
use jeden_ledger::files::{Lock, replace};

use super::interface::{Advance, Result, Shelf, Stored, Write};
use crate::repository::Repository;

pub struct FolderShelf {
    pub folder: PathBuf,
    pub repository: Repository,
    /// Where the refs begin that keep work from git's collector.
    pub namespace: String,
}

impl Shelf for FolderShelf {
    fn read(&self, keys: &[String]) -> Result<Vec<Option<Stored>>> {
        keys.iter().map(|key| self.read_one(key)).collect()
    }

    fn swap(&self, writes: &[Write]) -> Result<bool> {
        let _lock = self.lock()?;
        for write in writes {
            if !self.is_current(write)? {
                return Ok(false);
            }
            self.store(write)?;
        }
        Ok(true)
    }

    /// A kill between the two steps leaves a landed item with an older record, which the next night mends.
    fn swap_and_advance(&self, write: &Write, Advance { branch, from, to }: Advance<'_>) -> Result<bool> {
        let _lock = self.lock()?;
        if !self.is_current(write)? {
            return Ok(false);
        }
        match self.repository.text(&["update-ref", "-m", "jeden backlog: land", branch, to, from]) {
            Ok(_) => self.store(write).map(|()| true),
            Err(_) if self.repository.resolve(branch).as_deref() != Some(from) => Ok(false),
            Err(error) => Err(error),
        }
    }

    fn obtain(&self, _commit: &str) -> Result<()> {
        Ok(())
    }
}

impl FolderShelf {
    fn path(&self, key: &str) -> PathBuf {
        self.folder.join(key).with_extension("json")
    }

    fn lock(&self) -> Result<Lock> {
        Lock::wait_for_folder(&self.folder).map_err(cannot_use(&self.folder))
    }

    fn read_one(&self, key: &str) -> Result<Option<Stored>> {
        match fs::read_to_string(self.path(key)) {
            Ok(text) => Ok(Some(Stored { version: Digest::of(&text).to_string(), text })),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) => Err(cannot_use(&self.path(key))(error)),
        }
    }

    fn is_current(&self, write: &Write) -> Result<bool> {
        Ok(self.read_one(&write.key)?.map(|stored| stored.version) == write.replaces)
    }

    fn store(&self, Write { key, text, keeps, replaces }: &Write) -> Result<()> {
        let (path, keeper) = (self.path(key), format!("{}/work/{key}", self.namespace));
        let kept = replaces.as_ref().and_then(|_| self.repository.resolve(&keeper));
        if let Some(commit) = keeps.as_ref().filter(|_| kept != *keeps) {
            self.repository.text(&["update-ref", &keeper, commit])?;
        }
        replace(&path, text.as_bytes()).map_err(cannot_use(&path))?;
        if keeps.is_none() && kept.is_some() {
            // A ref that stays is only litter.
            let _ = self.repository.text(&["update-ref", "-d", &keeper]);
        }
        Ok(())
    }
}

fn cannot_use(path: &Path) -> impl Fn(io::Error) -> OperationError {
    move |error| OperationError::Machine(format!("cannot use {}: {error}", path.display()))
}
