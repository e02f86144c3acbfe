//! Git's plumbing on one checkout: its index, its trees and its commits.

use std::collections::{BTreeMap, HashSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jeden_process::git::{self, Git};

use crate::{Error, FolderKind, Policy, Sandbox};

const NOBODY: [(&str, &str); 4] = [
    ("GIT_AUTHOR_NAME", "jeden"),
    ("GIT_AUTHOR_EMAIL", "jeden@localhost"),
    ("GIT_COMMITTER_NAME", "jeden"),
    ("GIT_COMMITTER_EMAIL", "jeden@localhost"),
];

/// The files of a commit or a tree.
pub type Tracked = BTreeMap<PathBuf, TrackedFile>;

#[derive(PartialEq, Eq)]
pub struct TrackedFile {
    mode: String,
    pub id: String,
}

impl TrackedFile {
    pub fn is_submodule(&self) -> bool {
        self.mode == "160000"
    }

    pub fn is_link(&self) -> bool {
        self.mode == "120000"
    }
}

pub fn submodules(tracked: &Tracked) -> impl Iterator<Item = &Path> {
    tracked.iter().filter(|(_, file)| file.is_submodule()).map(|(path, _)| path.as_path())
}

#[derive(Clone)]
pub struct Plumbing {
    root: PathBuf,
    base: Git,
    sandbox: Option<Arc<Sandbox>>,
}

impl Plumbing {
    pub fn around(policy: &Policy) -> Result<Self, Error> {
        Self::new(policy).at_top()
    }

    pub fn at_top(self) -> Result<Self, Error> {
        Ok(Self { root: self.text(&["rev-parse", "--show-toplevel"])?.into(), ..self })
    }

    pub fn confined(mut policy: Policy) -> Self {
        policy.environment.retain(|name, _| !git::PLACES.iter().any(|place| name == place));
        (policy.limits, policy.origin) = Default::default();
        Self { sandbox: Some(Arc::new(Sandbox::new(policy.clone()))), ..Self::new(&policy) }
    }

    fn new(policy: &Policy) -> Self {
        Self { root: policy.workspace.clone(), base: Git::new(&policy.environment), sandbox: None }
    }

    /// For a checkout that has no `.git`, and whose repository only `GIT_DIR` names.
    pub fn as_named(policy: &Policy) -> Result<Self, Error> {
        let mut git = Self::new(policy);
        for name in ["GIT_DIR", "GIT_WORK_TREE"] {
            git.base = git.base.envs(policy.variable(name).map(|place| (name, policy.workspace.join(place))));
        }
        Ok(Self { root: git.text(&["rev-parse", "--show-toplevel"])?.into(), ..git })
    }

    /// For another checkout: a submodule of this one, or one at an absolute path.
    pub fn inside(&self, path: &Path) -> Self {
        Self { root: self.root.join(path), base: self.base.clone().without_places(), ..self.clone() }
    }

    /// Only the index's own flags then say which files are left out.
    pub fn ignoring_sparseness(self) -> Self {
        Self { base: self.base.settings(&["core.sparseCheckout=false", "index.sparse=false"]), ..self }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn with_index(&self, index: &Path) -> Self {
        self.with_variable("GIT_INDEX_FILE", index)
    }

    pub fn with_variable(&self, name: &str, value: impl AsRef<OsStr>) -> Self {
        Self { base: self.base.clone().envs([(name, value)]), ..self.clone() }
    }

    /// Gives git this input, and returns its output as it is.
    pub fn feed(&self, arguments: &[&str], input: Vec<u8>) -> Result<Vec<u8>, Error> {
        self.run(self.base.clone().stdin(input), arguments)
    }

    /// `None` before the first commit.
    pub fn head(&self) -> Option<String> {
        self.text(&["rev-parse", "--verify", "HEAD"]).ok()
    }

    pub fn tree_of(&self, commit: &str) -> Result<String, Error> {
        self.text(&["rev-parse", &format!("{commit}^{{tree}}")])
    }

    pub fn message_of(&self, commit: &str) -> Result<String, Error> {
        Ok(self.text(&["cat-file", "commit", commit])?.split_once("\n\n").unwrap_or_default().1.to_owned())
    }

    /// Brings the index up to date with the files, new ones included, and returns its tree.
    pub fn store_files(&self, withheld: &[PathBuf]) -> Result<String, Error> {
        let mut paths = self.paths(&["ls-files", "-z", "--modified", "--deleted"])?;
        paths.extend(self.new_sources()?);
        paths.retain(|path| !withheld.iter().any(|withheld| path.starts_with(withheld)));
        self.update_index(&["--add", "--remove", "--replace"], &paths)?;
        self.text(&["write-tree"])
    }

    /// The files that git neither tracks nor ignores, less dependencies and caches.
    pub fn new_sources(&self) -> Result<Vec<PathBuf>, Error> {
        let mut paths = self.paths(&["ls-files", "-z", "--others", "--exclude-standard"])?;
        paths.retain(|path| self.is_source(path));
        Ok(paths)
    }

    pub fn update_index<'a>(&self, flags: &[&str], paths: impl IntoIterator<Item = &'a PathBuf>) -> Result<(), Error> {
        let list = nul_separated(paths);
        if !list.is_empty() {
            self.run(self.base.clone().stdin(list), &[&["update-index"], flags, &["-z", "--stdin"]].concat())?;
        }
        Ok(())
    }

    /// Writes files as the index has them.
    pub fn check_out(&self, paths: &[PathBuf]) -> Result<(), Error> {
        let command = self.base.clone().stdin(nul_separated(paths));
        self.run(command, &["checkout-index", "--force", "-u", "-z", "--stdin"]).map(drop)
    }

    pub fn tracked_in(&self, tree: &str) -> Result<Tracked, Error> {
        let listing = self.run(self.base.clone(), &["ls-tree", "-r", "-z", "--full-tree", tree])?;
        // A record is `MODE TYPE ID`, a tab and the path.
        let read = |record: &[u8]| {
            let (about, path) = record.split_at(record.iter().position(|byte| *byte == b'\t')?);
            let mut words = str::from_utf8(about).ok()?.split(' ').map(str::to_owned);
            Some((OsStr::from_bytes(&path[1..]).into(), TrackedFile { mode: words.next()?, id: words.nth(1)? }))
        };
        Ok(listing.split(|byte| *byte == 0).filter_map(read).collect())
    }

    /// The paths that the index marks `skip-worktree`, as a sparse checkout does all that it leaves out.
    pub fn skipped_paths(&self) -> Result<HashSet<PathBuf>, Error> {
        let tagged = self.paths(&["ls-files", "-z", "-t"])?;
        let skipped = tagged.iter().filter_map(|line| line.as_os_str().as_bytes().strip_prefix(b"S "));
        Ok(skipped.map(|path| OsStr::from_bytes(path).into()).collect())
    }

    /// Those of the paths that have a `filter` attribute, each with the filter's name.
    pub fn filters_of(&self, paths: &[PathBuf]) -> Result<Vec<(PathBuf, String)>, Error> {
        let command = self.base.clone().stdin(nul_separated(paths));
        let answers = self.run(command, &["check-attr", "-z", "--stdin", "filter"])?;
        let fields: Vec<_> = answers.split(|byte| *byte == 0).collect();
        let filtered = fields.as_chunks().0.iter().filter(|[_, _, value]| *value != b"unspecified");
        Ok(filtered.map(|[path, _, value]| (OsStr::from_bytes(path).into(), line(value))).collect())
    }

    pub fn commit(&self, tree: &str, parent: Option<&str>, message: &str) -> Result<String, Error> {
        let has_identity =
            ["GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"].iter().all(|name| self.text(&["var", name]).is_ok());
        let command = self.base.clone().stdin(message).envs(NOBODY.into_iter().filter(|_| !has_identity));
        let mut arguments = vec!["commit-tree", tree];
        arguments.extend(parent.into_iter().flat_map(|parent| ["-p", parent]));
        self.run(command, &arguments).map(|output| line(&output))
    }

    pub fn text(&self, arguments: &[&str]) -> Result<String, Error> {
        self.run(self.base.clone(), arguments).map(|output| line(&output))
    }

    /// Dependencies and caches stay out of a commit even where no `.gitignore` says so.
    fn is_source(&self, path: &Path) -> bool {
        let is_special =
            |folder: &Path| folder.ends_with(".jeden") || FolderKind::of(&self.root.join(folder)).is_some();
        // Git lists a nested repository as a folder.
        !path.as_os_str().as_bytes().ends_with(b"/")
            && !path.ancestors().skip(1).filter(|folder| folder.file_name().is_some()).any(is_special)
    }

    /// For a command with `-z`.
    pub fn paths(&self, arguments: &[&str]) -> Result<Vec<PathBuf>, Error> {
        let list = self.run(self.base.clone(), arguments)?;
        Ok(list
            .split(|byte| *byte == 0)
            .filter(|path| !path.is_empty())
            .map(|path| OsStr::from_bytes(path).into())
            .collect())
    }

    fn run(&self, command: Git, arguments: &[&str]) -> Result<Vec<u8>, Error> {
        let command = command.cwd(&self.root);
        let output = match &self.sandbox {
            Some(sandbox) => command.run_by(arguments, |command| sandbox.run(command, &|| false))?,
            None => command.run(arguments)?,
        };
        match output.success() {
            true => Ok(output.stdout.head),
            false => Err(Error::Git { command: arguments[0].to_owned(), message: line(&output.stderr.head) }),
        }
    }
}

fn nul_separated<'a>(paths: impl IntoIterator<Item = &'a PathBuf>) -> Vec<u8> {
    paths.into_iter().flat_map(|path| [path.as_os_str().as_bytes(), b"\0"].concat()).collect()
}

fn line(output: &[u8]) -> String {
    String::from_utf8_lossy(output).trim_end().to_owned()
}
