//! Running programs in the sandbox. Each call is a new process, and only a background one outlives its call.

mod background;
mod command;
mod eval;
mod foreground;
mod jobs;
mod output;
mod package;
mod shell;
mod timeout;

pub(crate) use self::background::{ReadProcess, StopProcess};
pub(crate) use self::command::{RunCommand, RunProcess};
pub(crate) use self::eval::{NodeEval, PythonEval};
pub(crate) use self::foreground::report;
pub(crate) use self::jobs::Processes;
pub use self::output::without_colours;
pub(crate) use self::output::{OUTPUT_LIMIT, printed, readable};
pub(crate) use self::package::{ListPackageScripts, RunPackageScript};
pub(crate) use self::shell::Shell;
pub(crate) use self::timeout::timeout;
