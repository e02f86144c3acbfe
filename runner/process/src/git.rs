//! The one way to run git. A repository's settings can name programs, and the work may have written those settings.

use std::borrow::Cow;
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use std::time::Duration;

use crate::{Command, Error, Output};

/// A git hook that starts jeden has these set, and they would aim every git command at the user's checkout.
pub const PLACES: [&str; 12] = [
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_QUARANTINE_PATH",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
];
const PROGRAM: &str = "git";
const NO_HOOKS_OR_MONITOR: [&str; 4] = ["-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false"];
/// These write nothing and run no filter, so they leave no process tree to end.
const QUERIES: [&str; 8] =
    ["cat-file", "check-attr", "diff-tree", "for-each-ref", "ls-tree", "merge-base", "rev-parse", "var"];

/// The arguments that list the keys for [`Git::inert`], each ended by a NUL. Status 1 means that there are none.
pub const LIST_FILTER_KEYS: [&str; 5] = ["config", "--null", "--name-only", "--get-regexp", r"^filter\."];

/// A call of git with hooks and the file monitor off. All of its output is kept.
#[derive(Clone)]
#[must_use]
pub struct Git {
    command: Command,
}

impl Default for Git {
    /// With no variables, for a sandbox that adds its own.
    fn default() -> Self {
        Self { command: Command::new(PROGRAM).args(NO_HOOKS_OR_MONITOR).keep(usize::MAX) }
    }
}

impl Git {
    /// With these variables, less the [`PLACES`].
    pub fn new(environment: impl IntoIterator<Item = (impl AsRef<OsStr>, impl AsRef<OsStr>)>) -> Self {
        Self::default().envs(environment).without_places()
    }

    /// For reading a repository that nobody vouches for: no lock is taken, nothing is fetched, no signature is
    /// checked, and the filters that have these keys do not run.
    pub fn inert<'a>(filter_keys: impl IntoIterator<Item = &'a str>) -> Self {
        let off = |key: &'a str| (key, if key.ends_with(".required") { "false" } else { "" });
        let fixed = [("diff.autoRefreshIndex", "false"), ("log.showSignature", "false")];
        let settings: Vec<_> = fixed.into_iter().chain(filter_keys.into_iter().map(off)).collect();
        // A filter's name may hold `=`, which `-c` cannot express.
        let variables = settings.iter().enumerate().flat_map(|(number, (key, value))| {
            [(format!("GIT_CONFIG_KEY_{number}"), key), (format!("GIT_CONFIG_VALUE_{number}"), value)]
        });
        Self::default()
            .envs([("GIT_OPTIONAL_LOCKS", "0"), ("GIT_NO_LAZY_FETCH", "1"), ("GIT_ALLOW_PROTOCOL", "none")])
            .envs([("GIT_CONFIG_COUNT", settings.len().to_string())])
            .envs(variables)
    }

    /// Each is `key=value`.
    pub fn settings(self, settings: &[&str]) -> Self {
        Self { command: self.command.args(settings.iter().flat_map(|setting| ["-c", setting])) }
    }

    pub fn envs(self, variables: impl IntoIterator<Item = (impl AsRef<OsStr>, impl AsRef<OsStr>)>) -> Self {
        Self { command: self.command.envs(variables) }
    }

    pub fn without_places(self) -> Self {
        Self { command: self.command.without_envs(PLACES) }
    }

    pub fn cwd(self, folder: impl Into<PathBuf>) -> Self {
        Self { command: self.command.cwd(folder) }
    }

    pub fn stdin(self, bytes: impl Into<Vec<u8>>) -> Self {
        Self { command: self.command.stdin(bytes) }
    }

    pub fn timeout(self, limit: Duration) -> Self {
        Self { command: self.command.timeout(limit) }
    }

    /// Runs git outside any sandbox, to its end.
    pub fn run(self, arguments: &[&str]) -> Result<Output, Error> {
        let is_query = QUERIES.contains(&subcommand(arguments).as_ref());
        self.run_by(arguments, |command| if is_query { command.run_unsupervised() } else { command.run(&|| false) })
    }

    /// Hands the finished command to `runner`, which is a sandbox or keeps a record.
    pub fn run_by<T>(self, arguments: &[impl AsRef<OsStr>], runner: impl FnOnce(Command) -> T) -> T {
        // The other arguments may hold a commit message or a private path.
        let _span = tracing::debug_span!("git", command = %subcommand(arguments)).entered();
        runner(self.command.args(arguments))
    }

    /// Like [`Self::run_by`], for a shell script whose calls of `git` are all this one.
    pub fn run_script_by<T>(self, script: &str, parameter: &OsStr, runner: impl FnOnce(Command) -> T) -> T {
        let _span = tracing::debug_span!("git", command = %"script").entered();
        let mut line = OsString::from("git() { command git");
        for word in &self.command.arguments {
            line.push(format!(" '{}'", word.to_string_lossy().replace('\'', r"'\''")));
        }
        line.push(format!(" \"$@\"; }}\n{script}"));
        let Command { program, arguments, .. } = Command::shell(line).arg("sh").arg(parameter);
        runner(Command { program, arguments, ..self.command })
    }
}

fn subcommand(arguments: &[impl AsRef<OsStr>]) -> Cow<'_, str> {
    let mut words = arguments.iter().map(|word| word.as_ref().to_string_lossy());
    words.find(|word| !word.starts_with('-') && !word.contains('=')).unwrap_or_default()
}
