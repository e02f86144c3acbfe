//! Parsers that may crash, hang or eat memory on a bad file. They run in a child: this binary, started again.

mod child;
#[cfg(feature = "documents")]
mod documents;
#[cfg(feature = "ast")]
pub(crate) mod syntax;

pub use child::serve_parser;

/// The first argument with which the binary must call [`serve_parser`] and do nothing else.
pub const PARSER_ARGUMENT: &str = "__parse";

type Parsed = Result<String, Box<dyn std::error::Error>>;

/// The parent's side. `name` says what is being read, for errors.
#[cfg(any(feature = "documents", feature = "ast"))]
pub(crate) fn parse(
    format: &str,
    input: Vec<u8>,
    name: &str,
    cx: &crate::context::Context<'_>,
) -> crate::error::Result<String> {
    use jeden_process::{Command, Ending};

    use crate::error::failed;

    let program = cx.setup.parser.as_ref().ok_or_else(|| failed("this program has no parser for that"))?;
    let child = Command::new(program).args([PARSER_ARGUMENT, format]).stdin(input).keep(32 << 20);
    let output = child.timeout(std::time::Duration::from_secs(60)).run(&|| cx.cancel.is_cancelled()).map_err(failed)?;
    cx.ensure_running()?;
    let cause = match output.ending {
        Ending::Exited(0) => return Ok(crate::processes::printed(&output.stdout)),
        Ending::Exited(1) => output.stderr.text().trim().to_owned(),
        ending => format!("it is corrupt or too complex (the parser {ending})"),
    };
    Err(failed(format!("cannot read {name}: {cause}")))
}
