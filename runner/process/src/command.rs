//! What to run, where, and within which limits.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use crate::{Confinement, Limits};

/// Nobody is there to page through output, edit a message or type a password.
const UNATTENDED: [(&str, &str); 8] = [
    ("EDITOR", "true"),
    ("GIT_EDITOR", "true"),
    ("GIT_PAGER", "cat"),
    ("GIT_SEQUENCE_EDITOR", "true"),
    ("GIT_TERMINAL_PROMPT", "0"),
    ("PAGER", "cat"),
    ("TERM", "dumb"),
    ("VISUAL", "true"),
];

/// A program to run. It inherits no environment, no input and no terminal.
#[derive(Clone)]
#[must_use]
pub struct Command {
    pub(crate) program: OsString,
    pub(crate) arguments: Vec<OsString>,
    pub(crate) cwd: Option<PathBuf>,
    pub(crate) environment: BTreeMap<OsString, OsString>,
    pub(crate) input: Vec<u8>,
    pub(crate) timeout: Option<Duration>,
    pub(crate) limits: Limits,
    pub(crate) keep: usize,
    pub(crate) log: Option<PathBuf>,
    pub(crate) merge_stderr: bool,
    pub(crate) confinement: Option<Arc<dyn Confinement>>,
}

impl Command {
    /// A bare name is looked up in the command's own `PATH`, and a relative path starts at its own folder.
    pub fn new(program: impl AsRef<OsStr>) -> Self {
        Self {
            program: program.as_ref().into(),
            arguments: Vec::new(),
            cwd: None,
            environment: BTreeMap::new(),
            input: Vec::new(),
            timeout: None,
            limits: Limits::default(),
            keep: 64 * 1024,
            log: None,
            merge_stderr: false,
            confinement: None,
        }
    }

    pub fn shell(line: impl AsRef<OsStr>) -> Self {
        Self::new("/bin/sh").arg("-c").arg(line)
    }

    pub fn arg(self, argument: impl AsRef<OsStr>) -> Self {
        self.args([argument])
    }

    pub fn args(mut self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.arguments.extend(arguments.into_iter().map(|argument| argument.as_ref().into()));
        self
    }

    pub fn map_args(mut self, change: impl FnMut(OsString) -> OsString) -> Self {
        self.arguments = self.arguments.into_iter().map(change).collect();
        self
    }

    pub fn cwd(mut self, folder: impl Into<PathBuf>) -> Self {
        self.cwd = Some(folder.into());
        self
    }

    pub fn env(self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self {
        self.envs([(name, value)])
    }

    pub fn envs(mut self, variables: impl IntoIterator<Item = (impl AsRef<OsStr>, impl AsRef<OsStr>)>) -> Self {
        let owned = variables.into_iter().map(|(name, value)| (name.as_ref().into(), value.as_ref().into()));
        self.environment.extend(owned);
        self
    }

    /// Sets those of the variables that are not set yet.
    pub fn default_envs(mut self, variables: impl IntoIterator<Item = (impl AsRef<OsStr>, impl AsRef<OsStr>)>) -> Self {
        for (name, value) in variables {
            self.environment.entry(name.as_ref().into()).or_insert_with(|| value.as_ref().into());
        }
        self
    }

    pub fn without_envs(mut self, names: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        for name in names {
            self.environment.remove(name.as_ref());
        }
        self
    }

    /// What the program reads before the end of its input. It need not read it all.
    pub fn stdin(mut self, bytes: impl Into<Vec<u8>>) -> Self {
        self.input = bytes.into();
        self
    }

    pub fn timeout(mut self, limit: impl Into<Option<Duration>>) -> Self {
        self.timeout = limit.into();
        self
    }

    pub fn limits(mut self, limits: Limits) -> Self {
        self.limits = limits;
        self
    }

    /// How many bytes of each stream to keep, half from its start and half from its end. The default is 64 KiB.
    pub fn keep(mut self, bytes: usize) -> Self {
        self.keep = bytes;
        self
    }

    /// Also writes both streams to a file, whole up to 1 GiB, as they arrive.
    pub fn log_to(mut self, path: impl Into<PathBuf>) -> Self {
        self.log = Some(path.into());
        self
    }

    /// Sends standard error to standard output, in the order written.
    pub fn merge_stderr(mut self) -> Self {
        self.merge_stderr = true;
        self
    }

    pub fn confine(mut self, confinement: impl Confinement + 'static) -> Self {
        self.confinement = Some(Arc::new(confinement));
        self
    }

    pub fn get_cwd(&self) -> Option<&Path> {
        self.cwd.as_deref()
    }

    pub fn get_program(&self) -> &OsStr {
        &self.program
    }

    pub fn get_args(&self) -> impl Iterator<Item = &OsStr> {
        self.arguments.iter().map(OsString::as_os_str)
    }

    /// `None` for a variable that is unset or empty.
    pub fn get_env(&self, name: &str) -> Option<&OsStr> {
        self.environment.get(OsStr::new(name)).map(OsString::as_os_str).filter(|value| !value.is_empty())
    }

    pub fn get_envs(&self) -> impl Iterator<Item = (&OsStr, &OsStr)> {
        self.environment.iter().map(|(name, value)| (name.as_os_str(), value.as_os_str()))
    }

    /// The program, its arguments and the values of its variables: every text that could name a path.
    pub fn words(&self) -> impl Iterator<Item = &OsStr> {
        [&self.program].into_iter().chain(&self.arguments).chain(self.environment.values()).map(OsString::as_os_str)
    }

    pub(crate) fn full_environment(&self) -> impl Iterator<Item = (OsString, OsString)> {
        let mut variables = self.environment.clone();
        variables.extend(UNATTENDED.map(|(name, value)| (name.into(), value.into())));
        variables.into_iter()
    }
}
