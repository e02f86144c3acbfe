//! Parsers that may crash, hang or eat memory on a bad file. They run in a child: this binary, started again.

#[cfg(feature = "documents")]
mod documents;
#[cfg(feature = "ast")]
pub(crate) mod syntax;

use std::io::{self, Read, Write};
use std::process::ExitCode;

use rustix::process::{Resource, Rlimit, setrlimit};

/// The first argument with which the binary must call [`serve_parser`] and do nothing else.
pub const PARSER_ARGUMENT: &str = "__parse";

const MEMORY_LIMIT: u64 = 2 << 30;

type Parsed = Result<String, Box<dyn std::error::Error>>;

/// The child's side: turns standard input, in the format that the second argument names, into text.
pub fn serve_parser(format: &str) -> ExitCode {
    let _ = setrlimit(Resource::Data, Rlimit { current: Some(MEMORY_LIMIT), maximum: Some(MEMORY_LIMIT) });
    let _ = setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
    let mut input = Vec::new();
    let text = io::stdin().read_to_end(&mut input).map_err(Into::into).and_then(|_| convert(format, &input));
    match text.and_then(|text| Ok(io::stdout().write_all(text.as_bytes()).and(io::stdout().flush())?)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}

fn convert(format: &str, input: &[u8]) -> Parsed {
    match format {
        #[cfg(feature = "documents")]
        "pdf" | "docx" | "sheet" | "html" | "notebook" => documents::convert(format, input),
        #[cfg(feature = "ast")]
        "syntax" => syntax::serve(input),
        _ => Err(format!("this build cannot read {} bytes of {format}", input.len()).into()),
    }
}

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
