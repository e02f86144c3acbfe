//! Git's plumbing, with hooks and monitors off.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jeden_process::Command;

use crate::{Error, FolderKind, Policy, Sandbox};

/// A git hook that starts jeden sets these, and they would aim every command at the checkout.
const REDIRECTIONS: [&str; 4] = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"];
const NOBODY: [(&str, &str); 4] = [
    ("GIT_AUTHOR_NAME", "jeden"),
    ("GIT_AUTHOR_EMAIL", "jeden@localhost"),
    ("GIT_COMMITTER_NAME", "jeden"),
    ("GIT_COMMITTER_EMAIL", "jeden@localhost"),
];

#[derive(Clone)]
pub struct Git {
    root: PathBuf,
    base: Command,
    sandbox: Option<Arc<Sandbox>>,
}

impl Git {
    pub fn around(policy: &Policy) -> Result<Self, Error> {
        Self::new(policy).at_top()
    }

    pub fn at_top(self) -> Result<Self, Error> {
        Ok(Self { root: self.text(&["rev-parse", "--show-toplevel"])?.into(), ..self })
    }

    pub fn confined(mut policy: Policy) -> Self {
        policy.environment.retain(|name, _| !REDIRECTIONS.iter().any(|redirection| name == redirection));
        Self { sandbox: Some(Arc::new(Sandbox::new(policy.clone()))), ..Self::new(&policy) }
    }

    fn new(policy: &Policy) -> Self {
        let environment =
            policy.environment.iter().filter(|(name, _)| !REDIRECTIONS.iter().any(|known| *name == known));
        let base = Command::new("git").args(["-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false"]);
        Self { root: policy.workspace.clone(), base: base.envs(environment).keep(usize::MAX), sandbox: None }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn with_index(&self, index: &Path) -> Self {
        self.with_variable("GIT_INDEX_FILE", index)
    }

    pub fn with_variable(&self, name: &str, value: impl AsRef<OsStr>) -> Self {
        Self { base: self.base.clone().env(name, value), ..self.clone() }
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
        let mut paths = self.paths(&["--modified", "--deleted"])?;
        paths.extend(self.paths(&["--others", "--exclude-standard"])?.into_iter().filter(|path| self.is_source(path)));
        paths.retain(|path| !withheld.iter().any(|withheld| path.starts_with(withheld)));
        let list: Vec<u8> = paths.iter().flat_map(|path| [path.as_os_str().as_bytes(), b"\0"].concat()).collect();
        self.run(self.base.clone().stdin(list), &["update-index", "--add", "--remove", "--replace", "-z", "--stdin"])?;
        self.text(&["write-tree"])
    }

    /// The files and folders that [`Git::store_files`] leaves out.
    pub fn left_out(&self) -> Result<Vec<PathBuf>, Error> {
        let mut paths = self.paths(&["--others", "--ignored", "--exclude-standard", "--directory"])?;
        paths.extend(self.paths(&["--others", "--exclude-standard"])?.into_iter().filter(|path| !self.is_source(path)));
        Ok(paths)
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

    fn paths(&self, selection: &[&str]) -> Result<Vec<PathBuf>, Error> {
        let list = self.run(self.base.clone(), &[&["ls-files", "-z"], selection].concat())?;
        Ok(list
            .split(|byte| *byte == 0)
            .filter(|path| !path.is_empty())
            .map(|path| OsStr::from_bytes(path).into())
            .collect())
    }

    fn run(&self, command: Command, arguments: &[&str]) -> Result<Vec<u8>, Error> {
        let command = command.args(arguments).cwd(&self.root);
        let output = match &self.sandbox {
            Some(sandbox) => sandbox.run(command, &|| false)?,
            None => command.run(&|| false)?,
        };
        match output.success() {
            true => Ok(output.stdout.head),
            false => Err(Error::Git { command: arguments[0].to_owned(), message: line(&output.stderr.head) }),
        }
    }
}

fn line(output: &[u8]) -> String {
    String::from_utf8_lossy(output).trim_end().to_owned()
}
