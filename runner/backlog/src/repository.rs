//! What a backlog asks of git. None of it touches the files, the index or the `HEAD` of the user's checkout.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use jeden_home::{Home, OperationError};
use jeden_process::Output;
use jeden_process::git::Git;
use jeden_secrets::is_credential;
use jeden_workspace::TemporaryFolder;

use crate::remote_url::RemoteUrl;

type Result<T> = std::result::Result<T, OperationError>;

pub const REMOTE: &str = "origin";
/// The first with `merge-tree --write-tree`.
const OLDEST_GIT: [u32; 2] = [2, 38];
const PATIENCE: Duration = Duration::from_mins(15);
const SETTINGS: [&str; 9] = [
    "core.filesRefLockTimeout=5000",
    "core.packedRefsTimeout=5000",
    "fetch.writeCommitGraph=false",
    "gc.auto=0",
    "log.showSignature=false",
    "maintenance.auto=false",
    "push.followTags=false",
    "push.recurseSubmodules=no",
    "submodule.recurse=false",
];
const NOBODY: [(&str, &str); 4] = [
    ("GIT_AUTHOR_NAME", "jeden"),
    ("GIT_AUTHOR_EMAIL", "jeden@localhost"),
    ("GIT_COMMITTER_NAME", "jeden"),
    ("GIT_COMMITTER_EMAIL", "jeden@localhost"),
];

#[derive(Clone)]
pub struct Repository {
    git: Git,
    root: PathBuf,
    temporary: PathBuf,
}

/// A change, put on another commit than its parent.
pub struct Merge {
    pub tree: String,
    /// The tree has these as that commit does.
    pub conflicts: Vec<String>,
}

impl Repository {
    /// Git, run in a folder that need not be a checkout.
    pub fn in_folder(home: &Home, folder: &Path) -> Self {
        let variables = home.environment().iter().filter(|(name, _)| !is_credential(home.environment(), name));
        let git = Git::new(variables).envs([("GIT_TERMINAL_PROMPT", "0"), ("GIT_LITERAL_PATHSPECS", "1")]);
        Self { git: git.settings(&SETTINGS).timeout(PATIENCE), root: folder.into(), temporary: home.temporary_folder() }
    }

    pub fn around(home: &Home, workspace: &Path) -> Result<Self> {
        let mut repository = Self::in_folder(home, workspace);
        let root = repository.text(&["rev-parse", "--show-toplevel"]).map_err(|error| {
            let folder = workspace.display();
            OperationError::Usage(format!("{folder} is in no git checkout ({error}); run this in one, or give --cwd"))
        })?;
        repository.root = root.into();
        Ok(repository)
    }

    pub fn require_recent_git(&self) -> Result<()> {
        let version = self.text(&["version"])?;
        let numbers: Vec<u32> = version.split([' ', '.']).filter_map(|part| part.parse().ok()).take(2).collect();
        match numbers[..] < OLDEST_GIT[..] {
            true => Err(OperationError::Usage(format!("a backlog needs git 2.38 or later, and this is {version}"))),
            false => Ok(()),
        }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn in_worktree(&self, worktree: &Path) -> Self {
        Self { root: worktree.into(), ..self.clone() }
    }

    pub fn with_variable(&self, name: &str, value: impl AsRef<OsStr>) -> Self {
        Self { git: self.git.clone().envs([(name, value)]), ..self.clone() }
    }

    pub fn remote_url(&self) -> Result<RemoteUrl> {
        let advice = "this checkout has no remote named origin; add one with `git remote add origin URL`";
        let url = self.text(&["config", "--get", "remote.origin.url"]).map_err(|_| OperationError::usage(advice))?;
        Ok(RemoteUrl::new(&url, &self.root))
    }

    pub fn resolve(&self, name: &str) -> Option<String> {
        self.text(&["rev-parse", "--verify", "--quiet", &format!("{name}^{{commit}}")]).ok()
    }

    pub fn tree_of(&self, commit: &str) -> Result<String> {
        self.text(&["rev-parse", "--verify", &format!("{commit}^{{tree}}")])
    }

    pub fn contains(&self, tip: &str, commit: &str) -> bool {
        self.text(&["merge-base", "--is-ancestor", commit, tip]).is_ok()
    }

    /// The worktree that has this branch checked out, if one does.
    pub fn user_of(&self, branch: &str) -> Result<Option<String>> {
        let place = self.text(&["for-each-ref", "--format=%(refname) %(worktreepath)", branch])?;
        let mut places = place.lines().filter_map(|line| line.strip_prefix(branch)?.strip_prefix(' '));
        Ok(places.find(|place| !place.is_empty()).map(str::to_owned))
    }

    /// The remote's refs that match the patterns, each with its commit.
    pub fn remote_refs(&self, patterns: &[&str]) -> Result<Vec<(String, String)>> {
        let listing = self.text(&[&["ls-remote", REMOTE], patterns].concat())?;
        let refs = listing.lines().filter_map(|line| line.split_once('\t'));
        Ok(refs.map(|(commit, name)| (name.to_owned(), commit.to_owned())).collect())
    }

    pub fn remote_ref(&self, name: &str) -> Result<Option<String>> {
        Ok(self.remote_refs(&[name])?.into_iter().find(|(found, _)| found == name).map(|(_, commit)| commit))
    }

    /// Gets these commits, and moves no ref.
    pub fn fetch(&self, commits: &[&str]) -> Result<()> {
        let fetch =
            ["fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--stdin", REMOTE];
        self.feed(&fetch, commits.join("\n") + "\n").map(drop)
    }

    /// A commit with one parent.
    pub fn commit(&self, tree: &str, parent: &str, message: &str) -> Result<String> {
        let has_identity = self.text(&["var", "GIT_COMMITTER_IDENT"]).is_ok();
        let author = Self { git: self.git.clone().envs(NOBODY.into_iter().filter(|_| !has_identity)), ..self.clone() };
        author.feed(&["commit-tree", tree, "-p", parent], message)
    }

    /// Puts what `commit` changed since `base` on `tip`.
    pub fn merge(&self, commit: &str, base: &str, tip: &str) -> Result<Merge> {
        // With `base` as the parent of both sides, that is the merge base even if the branch was rewritten.
        let ours = self.commit(&self.tree_of(tip)?, base, "The tip")?;
        let arguments = ["merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", &ours, commit];
        let output = self.run(&arguments, Vec::new())?;
        let printed = output.stdout.text();
        let mut fields = printed.split('\0').filter(|field| !field.is_empty()).map(str::to_owned);
        let tree = fields.next().ok_or_else(|| failure(&arguments, &output))?;
        let conflicts: Vec<String> = fields.collect();
        if output.success() {
            return Ok(Merge { tree, conflicts });
        }
        if conflicts.is_empty() {
            // Git blames no file, as when a folder was renamed in two ways.
            let changed = self.text(&["diff-tree", "-r", "-z", "--name-only", base, commit])?;
            return Ok(Merge {
                tree: self.tree_of(tip)?,
                conflicts: changed.split_terminator('\0').map(Into::into).collect(),
            });
        }
        let scratch = TemporaryFolder::new(&self.temporary)?;
        let staging = self.with_variable("GIT_INDEX_FILE", scratch.path().join("index"));
        staging.text(&["read-tree", &tree])?;
        staging
            .feed(&["reset", "--quiet", "--pathspec-from-file=-", "--pathspec-file-nul", tip], conflicts.join("\0"))?;
        Ok(Merge { tree: staging.text(&["write-tree"])?, conflicts })
    }

    pub fn text(&self, arguments: &[&str]) -> Result<String> {
        self.feed(arguments, Vec::new())
    }

    pub fn feed(&self, arguments: &[&str], input: impl Into<Vec<u8>>) -> Result<String> {
        let output = self.run(arguments, input.into())?;
        if output.success() { Ok(output.stdout.text().trim_end().to_owned()) } else { Err(failure(arguments, &output)) }
    }

    fn run(&self, arguments: &[&str], input: Vec<u8>) -> Result<Output> {
        self.git.clone().cwd(&self.root).stdin(input).run(arguments).map_err(OperationError::machine)
    }
}

fn failure(arguments: &[&str], output: &Output) -> OperationError {
    OperationError::Machine(format!("git {} {}: {}", arguments[0], output.ending, output.stderr.text().trim()))
}
