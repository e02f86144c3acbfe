//! Finds the commit that a change starts from.

use serde::Serialize;

use super::{Repository, records};
use crate::Error;

/// Where a repository does not say which its default branch is.
const USUAL_BRANCHES: [&str; 4] = ["main", "master", "trunk", "develop"];
const DEEPEN: &str =
    "run `git fetch --unshallow`, or in CI check out the whole history (`fetch-depth: 0`, `GIT_DEPTH: 0`)";

#[derive(Debug, thiserror::Error)]
pub enum BaseError {
    #[error("this repository has no commit yet, so there is nothing to compare with; commit the starting point first")]
    NoCommit,
    #[error("there is no default branch here to compare with; fetch it, or name the starting point with --base REF")]
    NoDefaultBranch,
    #[error("the base `{0}` is no commit in this repository; fetch it, or name another with --base")]
    Missing(String),
    #[error("the base `{0}` shares no history with HEAD; name another with --base")]
    Unrelated(String),
    #[error("this clone is too shallow to hold {0}; {DEEPEN}")]
    TooShallow(String),
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Commit {
    pub id: String,
    /// The first one. A root has none, and so has the oldest commit of a shallow clone.
    pub parent: Option<String>,
    pub subject: String,
}

impl Repository {
    /// Where HEAD left `named`, or else the default branch: its name, and the commit.
    pub fn fork_point(&self, named: Option<&str>) -> Result<(String, String), BaseError> {
        self.git.head().ok_or(BaseError::NoCommit)?;
        let or_too_shallow = |lacking: String, otherwise: BaseError| {
            if self.is_shallow() { BaseError::TooShallow(lacking) } else { otherwise }
        };
        let name = named.map(str::to_owned).or_else(|| self.default_branch());
        let name = name.ok_or_else(|| or_too_shallow("the default branch".into(), BaseError::NoDefaultBranch))?;
        let tip = self.resolve(&name);
        let tip = tip.ok_or_else(|| or_too_shallow(format!("the base `{name}`"), BaseError::Missing(name.clone())))?;
        match self.git.text(&["merge-base", &tip, "HEAD"]) {
            Ok(commit) => Ok((name, commit)),
            Err(_) => Err(or_too_shallow(format!("the commit where HEAD left `{name}`"), BaseError::Unrelated(name))),
        }
    }

    /// The id of the commit with this name.
    pub fn resolve(&self, name: &str) -> Option<String> {
        self.git.text(&["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{name}^{{commit}}")]).ok()
    }

    pub fn is_shallow(&self) -> bool {
        self.git.text(&["rev-parse", "--is-shallow-repository"]).is_ok_and(|answer| answer == "true")
    }

    /// The last commits along the first parents of HEAD that touch the workspace, newest first.
    pub fn latest_commits(&self, count: usize) -> Result<Vec<Commit>, Error> {
        let (limit, folder) = (format!("--max-count={count}"), format!(":(literal){}", self.prefix().display()));
        let mut arguments = vec!["log", "--first-parent", "--no-show-signature", "-z", "--format=%H %P%n%s", &limit];
        arguments.extend(["HEAD", "--"]);
        arguments.extend(self.prefix().file_name().map(|_| folder.as_str()));
        let log = self.git.feed(&arguments, Vec::new())?;
        Ok(records(&log).filter_map(|record| read_commit(&String::from_utf8_lossy(record))).collect())
    }

    /// The remote's comes first, so that commits which are not pushed yet count as a change on that branch too.
    fn default_branch(&self) -> Option<String> {
        let declared = self.git.text(&["symbolic-ref", "--short", "refs/remotes/origin/HEAD"]).ok();
        let configured = self.git.text(&["config", "init.defaultBranch"]).ok();
        let usual = || USUAL_BRANCHES.into_iter().chain(configured.as_deref());
        let candidates = declared.into_iter().chain(usual().map(|name| format!("origin/{name}")));
        candidates.chain(usual().map(str::to_owned)).find(|name| self.resolve(name).is_some())
    }
}

fn read_commit(record: &str) -> Option<Commit> {
    let (ids, subject) = record.split_once('\n')?;
    let mut ids = ids.split_whitespace().map(str::to_owned);
    Some(Commit { id: ids.next()?, parent: ids.next(), subject: subject.to_owned() })
}
