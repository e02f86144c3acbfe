//! The shelf of a backlog on many machines: refs of the git remote.
//!
//! A text is the message of a commit with no files, whose parent is the work that it keeps. A push with leases is the
//! compare-and-swap, and an atomic one moves the branch and the item's ref together.

use std::collections::HashMap;
use std::fs;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use jeden_home::OperationError;
use jeden_workspace::TemporaryFolder;

use super::interface::{Advance, Result, Shelf, Stored, Write};
use crate::repository::{REMOTE, Repository};

/// Keeps a command line short.
const REFS_IN_A_PUSH: usize = 200;
const SIGNATURE: &str = "jeden <jeden@localhost> 0 +0000";

pub struct RemoteShelf {
    repository: Repository,
    /// The same repository, with its new objects going to a folder that no command can read.
    private: Repository,
    namespace: String,
    empty_tree: String,
    /// By key, the last version that was seen.
    seen: Mutex<HashMap<String, Stored>>,
    _objects: TemporaryFolder,
}

/// One ref of a push.
struct Update {
    name: String,
    from: Option<String>,
    to: String,
}

impl RemoteShelf {
    /// `masked` is a folder that the sandbox hides.
    pub fn open(repository: Repository, namespace: String, masked: &Path) -> Result<Self> {
        TemporaryFolder::abandoned(masked).for_each(drop);
        let objects = TemporaryFolder::new(masked)?;
        let shared = repository.text(&["rev-parse", "--path-format=absolute", "--git-path", "objects"])?;
        let info = objects.path().join("info");
        fs::create_dir(&info)
            .and_then(|()| fs::write(info.join("alternates"), shared))
            .map_err(OperationError::machine)?;
        let private = repository.with_variable("GIT_OBJECT_DIRECTORY", objects.path());
        let empty_tree = private.text(&["mktree"])?;
        Ok(Self { repository, private, namespace, empty_tree, seen: Mutex::default(), _objects: objects })
    }

    fn ref_of(&self, key: &str) -> String {
        format!("{}/{key}", self.namespace)
    }

    fn seen(&self) -> MutexGuard<'_, HashMap<String, Stored>> {
        self.seen.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn stage(&self, Write { key, replaces, text, keeps }: &Write) -> Result<Update> {
        let parent = keeps.as_ref().map(|commit| format!("parent {commit}\n")).unwrap_or_default();
        let commit = format!("tree {}\n{parent}author {SIGNATURE}\ncommitter {SIGNATURE}\n\n{text}\n", self.empty_tree);
        let to = self.private.feed(&["hash-object", "-t", "commit", "-w", "--stdin"], commit)?;
        self.seen().insert(key.clone(), Stored { version: to.clone(), text: text.clone() });
        Ok(Update { name: self.ref_of(key), from: replaces.clone(), to })
    }

    fn push(&self, updates: &[Update]) -> Result<bool> {
        let lease = |it: &Update| format!("--force-with-lease={}:{}", it.name, it.from.as_deref().unwrap_or_default());
        let (leases, moves): (Vec<_>, Vec<_>) =
            updates.iter().map(|it| (lease(it), format!("{}:{}", it.to, it.name))).unzip();
        let mut arguments = vec!["push", "--quiet", "--atomic"];
        arguments.extend(leases.iter().map(String::as_str).chain([REMOTE]).chain(moves.iter().map(String::as_str)));
        let Err(error) = self.private.text(&arguments) else { return Ok(true) };

        // The refs say why it failed, in any language and from any server.
        let names: Vec<&str> = updates.iter().map(|update| update.name.as_str()).collect();
        let now: HashMap<_, _> = self.repository.remote_refs(&names)?.into_iter().collect();
        if updates.iter().all(|update| now.get(&update.name) == Some(&update.to)) {
            return Ok(true);
        }
        if updates.iter().all(|update| now.get(&update.name) == update.from.as_ref()) { Err(error) } else { Ok(false) }
    }

    fn download(&self, commits: &[&str]) -> Result<Vec<String>> {
        self.private.fetch(commits)?;
        let texts =
            self.private.feed(&["log", "--no-walk=unsorted", "--stdin", "--format=%B%x00"], commits.join("\n"))?;
        Ok(texts.split_terminator('\0').map(|text| text.trim().to_owned()).collect())
    }
}

impl Shelf for RemoteShelf {
    fn read(&self, keys: &[String]) -> Result<Vec<Option<Stored>>> {
        let pattern = if let [key] = keys { self.ref_of(key) } else { self.ref_of("*") };
        let refs: HashMap<_, _> = self.repository.remote_refs(&[&pattern])?.into_iter().collect();
        let versions: Vec<_> = keys.iter().map(|key| refs.get(&self.ref_of(key))).collect();

        let known = |(key, version): (&String, &Option<&String>)| {
            self.seen().get(key).filter(|it| Some(&it.version) == *version).cloned()
        };
        let mut found: Vec<_> = keys.iter().zip(&versions).map(known).collect();
        let lacking: Vec<_> =
            (0..keys.len()).filter(|&at| found[at].is_none()).filter_map(|at| Some((at, versions[at]?))).collect();
        if !lacking.is_empty() {
            let texts = self.download(&lacking.iter().map(|(_, version)| version.as_str()).collect::<Vec<_>>())?;
            for ((at, version), text) in lacking.into_iter().zip(texts) {
                let stored = found[at].insert(Stored { version: version.clone(), text });
                self.seen().insert(keys[at].clone(), stored.clone());
            }
        }
        Ok(found)
    }

    fn swap(&self, writes: &[Write]) -> Result<bool> {
        for batch in writes.chunks(REFS_IN_A_PUSH) {
            if !self.push(&batch.iter().map(|write| self.stage(write)).collect::<Result<Vec<_>>>()?)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn swap_and_advance(&self, write: &Write, Advance { branch, from, to }: Advance<'_>) -> Result<bool> {
        self.push(&[self.stage(write)?, Update { name: branch.into(), from: Some(from.into()), to: to.into() }])
    }

    fn obtain(&self, commit: &str) -> Result<()> {
        self.repository.fetch(&[commit])
    }
}
