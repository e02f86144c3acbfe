//! The child's side: it limits itself, and picks the parser.

use std::io::{self, Read, Write};
use std::process::ExitCode;

use rustix::process::{Resource, Rlimit, setrlimit};

use super::Parsed;

const MEMORY_LIMIT: u64 = 2 << 30;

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

pub(super) fn convert(format: &str, input: &[u8]) -> Parsed {
    match format {
        #[cfg(feature = "documents")]
        "pdf" | "docx" | "sheet" | "html" | "notebook" => super::documents::convert(format, input),
        #[cfg(feature = "ast")]
        "syntax" => super::syntax::serve(input),
        _ => Err(format!("this build cannot read {} bytes of {format}", input.len()).into()),
    }
}
