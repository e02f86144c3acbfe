//! Which backlog is meant. There is one for each workspace and landing branch.

use std::fs::{self, DirBuilder};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use jeden_contracts::Digest;
use jeden_home::{Home, OperationError};
use jeden_ledger::files::replace_json;
use jeden_workspace::TemporaryFolder;
use serde::{Deserialize, Serialize};

use crate::remote_url::RemoteUrl;
use crate::repository::Repository;

/// A backlog as one machine knows it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Place {
    pub workspace: PathBuf,
    pub branch: String,
    /// Proved work becomes a pull request against the branch, which then is the remote's.
    pub pull_requests: bool,
    /// With it, the branch and the records are the remote's.
    pub temporal: Option<Temporal>,
    /// The files and folders that hold any item's hidden checks. No item's work may read them.
    pub withheld: Vec<PathBuf>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Temporal {
    pub server: String,
    pub task_queue: String,
    /// How long a worker may be silent before its item goes to another.
    pub heartbeat: Duration,
}

/// A backlog as every machine knows it. This is all of it that a workflow is given.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Address {
    /// The remote's URL, without any credential.
    pub repository: String,
    /// The workspace, from the top of the repository.
    pub folder: PathBuf,
    pub branch: String,
    pub pull_requests: bool,
    pub temporal: Temporal,
}

impl Place {
    /// The backlogs that were run for this workspace, the latest first.
    pub fn all_of(home: &Home, workspace: &Path) -> Vec<Self> {
        let read = |folder: fs::DirEntry| {
            let note = note_in(&folder.path(), workspace);
            let place: Self = serde_json::from_slice(&fs::read(&note).ok()?).ok()?;
            Some((note.metadata().ok()?.modified().ok()?, place)).filter(|(_, place)| place.workspace == workspace)
        };
        let mut places: Vec<_> =
            fs::read_dir(home.backlogs_folder()).into_iter().flatten().flatten().filter_map(read).collect();
        places.sort_by_key(|(noted, _)| std::cmp::Reverse(*noted));
        places.into_iter().map(|(_, place)| place).collect()
    }

    /// Lets later commands find the backlog with no flags.
    pub(crate) fn remember(&self, folder: &Path) -> Result<(), OperationError> {
        replace_json(&note_in(folder, &self.workspace), self).map_err(OperationError::machine)
    }

    pub(crate) fn is_on_the_remote(&self) -> bool {
        self.pull_requests || self.temporal.is_some()
    }

    /// What this machine keeps of it. All worktrees of a repository share that, as they share the branch.
    pub(crate) fn folder(
        &self,
        home: &Home,
        repository: &Repository,
        namespace: &str,
    ) -> Result<PathBuf, OperationError> {
        let shared = repository.text(&["rev-parse", "--path-format=absolute", "--git-common-dir"])?;
        let name = Digest::of(format!("{shared}\0{namespace}\0{}", self.temporal.is_some()));
        let folder = home.backlogs_folder().join(name.short());
        let made = DirBuilder::new().recursive(true).mode(0o700).create(&folder);
        made.map_err(|error| OperationError::Machine(format!("cannot create {}: {error}", folder.display())))?;
        Ok(folder)
    }
}

impl Address {
    /// The same for everyone who names this backlog.
    pub fn id(&self) -> String {
        let name = format!("{}\0{}\0{}", self.url().identity(), self.folder.display(), self.branch);
        format!("jeden-backlog-{}", Digest::of(name).short())
    }

    /// In the checkout around `folder` if that has the same remote, and else in a clone that is kept in the home.
    pub fn place(&self, home: &Home, folder: &Path) -> Result<Place, OperationError> {
        let is_a_clone =
            |found: &Repository| found.remote_url().is_ok_and(|url| url.identity() == self.url().identity());
        let root = match Repository::around(home, folder).ok().filter(is_a_clone) {
            Some(checkout) => checkout.root().to_owned(),
            None => self.clone_into_home(home)?,
        };
        let workspace = Home::workspace(&root.join(&self.folder))?;
        if !workspace.starts_with(&root) {
            return Err(OperationError::Usage(format!("{} is outside the repository", self.folder.display())));
        }
        let (branch, temporal) = (self.branch.clone(), Some(self.temporal.clone()));
        Ok(Place { workspace, branch, pull_requests: self.pull_requests, temporal, withheld: Vec::new() })
    }

    fn url(&self) -> RemoteUrl {
        RemoteUrl::new(&self.repository, Path::new("/"))
    }

    fn clone_into_home(&self, home: &Home) -> Result<PathBuf, OperationError> {
        let clones = home.folder().join("clones");
        let clone = clones.join(Digest::of(self.url().identity()).short());
        if !clone.exists() {
            fs::create_dir_all(&clones).map_err(OperationError::machine)?;
            TemporaryFolder::abandoned(&clones).for_each(drop);
            let draft = TemporaryFolder::new(&clones)?;
            let arguments = ["clone", "--quiet", "--recurse-submodules", "--", &self.repository, "clone"];
            Repository::in_folder(home, draft.path()).text(&arguments)?;
            // It fails if another worker of this home was quicker.
            let _ = fs::rename(draft.path().join("clone"), &clone);
        }
        Home::workspace(&clone)
    }
}

fn note_in(folder: &Path, workspace: &Path) -> PathBuf {
    folder.join(format!("place-{}.json", Digest::of(workspace.as_os_str().as_encoded_bytes()).short()))
}
