//! What people and scripts read. Results go to stdout, and all else to stderr.

mod approval;
pub mod hints;
pub mod html;
pub mod outcome;
pub mod progress;
pub mod redaction;
pub mod reports;
mod rules;
pub mod sarif;
pub mod style;
pub mod summary;
pub mod view;

use std::borrow::Cow;
use std::io::{self, Write};
use std::sync::LazyLock;

use anstream::{AutoStream, ColorChoice};
use jeden_config::Theme;
pub use jeden_reports::text::shell_line;
use serde::Serialize;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Text,
    Json,
}

/// Comes before any output. The theme is looked up only if something would be coloured.
pub fn adopt(theme: impl FnOnce() -> Theme) {
    let choices = [AutoStream::choice(&io::stdout()), AutoStream::choice(&io::stderr())];
    if choices != [ColorChoice::Never; 2] && theme() == Theme::Mono {
        ColorChoice::Never.write_global();
        console::set_colors_enabled_stderr(false);
    }
}

/// Colours are dropped where they are not wanted.
pub fn print(text: &str) -> io::Result<()> {
    write(anstream::stdout().lock(), text.as_bytes())
}

pub fn print_json(value: &impl Serialize) -> io::Result<()> {
    print_bytes((serde_json::to_string(value)? + "\n").as_bytes())
}

/// For what a program will read, exactly as it is.
pub fn print_bytes(bytes: &[u8]) -> io::Result<()> {
    write(io::stdout().lock(), bytes)
}

/// A reader that has gone away is no error.
fn write(mut stream: impl Write, bytes: &[u8]) -> io::Result<()> {
    match stream.write_all(bytes).and_then(|()| stream.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written,
    }
}

/// `text` with or without its colours, as stderr wants it, so that it can go out in one write.
pub fn for_stderr(text: &str) -> Cow<'_, str> {
    static IS_PLAIN: LazyLock<bool> = LazyLock::new(|| AutoStream::choice(&io::stderr()) == ColorChoice::Never);
    if *IS_PLAIN { anstream::adapter::strip_str(text).to_string().into() } else { text.into() }
}
