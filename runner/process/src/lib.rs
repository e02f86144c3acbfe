//! Runs programs with bounded time and output, and leaves no process behind.
//!
//! Each program runs under a supervisor: a fork of the caller that adopts the program's orphans and holds one end of a
//! socket, the lifeline. When the program exits or the lifeline closes, as it does however the caller dies, the
//! supervisor ends every descendant.
//!
//! ```
//! let output = jeden_process::Command::shell("echo $WORD").env("WORD", "hello").run(&|| false)?;
//! assert_eq!(output.stdout.text(), "hello\n");
//! # Ok::<(), jeden_process::Error>(())
//! ```

mod background;
mod child;
mod command;
#[allow(unsafe_code)]
mod forked;
pub mod git;
mod limits;
mod output;
mod run;
mod unsupervised;

use std::io;
use std::path::PathBuf;

pub use background::Background;
pub use child::Child;
pub use command::Command;
pub use forked::Confinement;
pub use limits::{Limit, Limits};
pub use output::{Captured, Ending, Output};

/// Asked a few dozen times a second while a program runs; `true` ends it.
pub type Cancelled<'a> = &'a dyn Fn() -> bool;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot start `{program}`: {source}")]
    Start { program: String, source: io::Error },
    #[error("cannot run a command in {}: {source}", path.display())]
    Folder { path: PathBuf, source: io::Error },
    #[error("cannot set up the sandbox: {0}")]
    Confine(#[source] io::Error),
    #[error("cannot write a command's output to {}: {source}", path.display())]
    Log { path: PathBuf, source: io::Error },
    #[error("cannot communicate with a command: {0}")]
    Pipe(#[from] io::Error),
}
