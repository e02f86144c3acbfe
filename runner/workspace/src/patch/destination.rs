//! What git says of the checkout that some work is to go to.
//!
//! Filters are commands in git's settings, where the work could have put its own, so they run in the sandbox.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use jeden_process::Output;
use jeden_process::git::{self, Git};

use super::binary::ObjectFormat;
use crate::{Error, FolderKind, Policy, Sandbox, path_in_repository};

/// Line endings are not among them: `git apply` takes a patch with those as they are in the work tree.
const CONVERSIONS: [&str; 3] = ["filter", "ident", "working-tree-encoding"];
/// The blob goes to the sandbox's temporary folder, so that the repository gains nothing.
const CONVERT: &str = r#"export GIT_OBJECT_DIRECTORY="$TMPDIR"
blob=$(git -c core.safecrlf=false hash-object -w --stdin --path="$1") && git cat-file blob "$blob""#;

pub struct Destination {
    sandbox: Sandbox,
    /// The workspace, from the repository's root. `None` outside git.
    prefix: Option<PathBuf>,
    object_format: ObjectFormat,
}

impl Destination {
    /// The policy's workspace. Outside a repository, or without git, no file is tracked or converted.
    pub fn around(mut policy: Policy) -> Self {
        let prefix = path_in_repository(&policy);
        // A git hook that starts jeden sets these, and they would aim every command elsewhere.
        for name in git::PLACES {
            policy.environment.remove(OsStr::new(name));
        }
        policy.limits = Default::default();
        let mut destination = Self { sandbox: Sandbox::new(policy), prefix, object_format: ObjectFormat::Sha1 };
        if destination.ask(&["rev-parse", "--show-object-format"], Vec::new()).is_ok_and(|name| name == b"sha256\n") {
            destination.object_format = ObjectFormat::Sha256;
        }
        destination
    }

    pub fn prefix(&self) -> &Path {
        self.prefix.as_deref().unwrap_or(Path::new(""))
    }

    pub(super) fn object_format(&self) -> ObjectFormat {
        self.object_format
    }

    /// The files that git tracks although an ignore rule matches them.
    pub fn tracked_though_ignored(&self) -> Result<HashSet<PathBuf>, Error> {
        let list = self.ask(&["ls-files", "-z", "--cached", "--ignored", "--exclude-standard"], Vec::new())?;
        Ok(list.split(|byte| *byte == 0).map(|path| OsStr::from_bytes(path).into()).collect())
    }

    /// Whether the checkout's present commit has all that a branch has.
    pub fn has_merged(&self, branch: &str) -> bool {
        let branch = format!("refs/heads/{branch}");
        self.prefix.is_some() && self.ask(&["merge-base", "--is-ancestor", &branch, "HEAD"], Vec::new()).is_ok()
    }

    /// What a branch changed since `start`, from the repository's root. Empty once the branch is gone.
    pub fn changed_on(&self, branch: &str, start: &str) -> Vec<PathBuf> {
        let arguments = ["diff-tree", "-r", "-z", "--name-only", start, &format!("refs/heads/{branch}"), "--", ":/"];
        let list = self.ask(&arguments, Vec::new()).unwrap_or_default();
        let paths = list.split(|byte| *byte == 0).filter(|path| !path.is_empty());
        paths.map(|path| OsStr::from_bytes(path).into()).collect()
    }

    /// Whether the checkout is on this branch with nothing uncommitted. To tell, git may run filters.
    pub fn is_clean_on(&self, branch: &str) -> bool {
        let arguments = ["--no-optional-locks", "status", "--porcelain=v2", "--branch"];
        let arguments = [&arguments[..], &["--untracked-files=all", "--ignore-submodules=none"]].concat();
        let status = Git::default().run_by(&arguments, |command| self.sandbox.run(command, &|| false));
        let Some(output) = status.ok().filter(Output::success) else {
            return false;
        };
        // No commit of jeden's holds dependencies or caches.
        let is_tool_output = |path: &str| Path::new(path).ancestors().skip(1).any(|folder| self.is_left_out(folder));
        let is_harmless = |line: &str| line.starts_with('#') || line.strip_prefix("? ").is_some_and(is_tool_output);
        let (text, head) = (output.stdout.text(), format!("# branch.head {branch}"));
        text.lines().any(|line| line == head) && text.lines().all(is_harmless)
    }

    fn is_left_out(&self, folder: &Path) -> bool {
        let absolute = self.sandbox.policy().workspace.join(folder);
        folder.ends_with(".jeden") || folder.file_name().is_some() && FolderKind::of(&absolute).is_some()
    }

    pub(super) fn converted<'p>(&self, paths: impl Iterator<Item = &'p Path>) -> Result<HashSet<PathBuf>, Error> {
        let list = paths.flat_map(|path| [path.as_os_str().as_bytes(), b"\0"].concat()).collect();
        let answer = self.ask(&[&["check-attr", "-z", "--stdin"], &CONVERSIONS[..]].concat(), list)?;
        let fields: Vec<&[u8]> = answer.split(|byte| *byte == 0).collect();
        let is_set = |[_, _, value]: &&[&[u8]; 3]| !matches!(*value, b"unspecified" | b"unset");
        Ok(fields.as_chunks().0.iter().filter(is_set).map(|[path, ..]| OsStr::from_bytes(path).into()).collect())
    }

    /// Some content as git would store it at this path.
    pub(super) fn convert(&self, path: &Path, content: Vec<u8>) -> Result<Vec<u8>, Error> {
        let in_sandbox = |command| self.sandbox.run(command, &|| false);
        printed("hash-object", Git::default().stdin(content).run_script_by(CONVERT, path.as_os_str(), in_sandbox)?)
    }

    /// Runs plumbing that starts no other program. Outside git the answer is empty.
    fn ask(&self, arguments: &[&str], input: Vec<u8>) -> Result<Vec<u8>, Error> {
        if self.prefix.is_none() {
            return Ok(Vec::new());
        }
        let Policy { workspace, environment, .. } = self.sandbox.policy();
        printed(arguments[0], Git::new(environment).cwd(workspace).stdin(input).run(arguments)?)
    }
}

fn printed(command: &str, output: Output) -> Result<Vec<u8>, Error> {
    match output.success() {
        true => Ok(output.stdout.head),
        false => Err(Error::Git { command: command.to_owned(), message: output.stderr.text().trim_end().to_owned() }),
    }
}
