//! Colours, and making other people's text safe for a terminal.

use anstyle::{AnsiColor, Style};
pub use jeden_ledger::browse::printable;
pub use jeden_reports::text::one_line;

pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const WARN: Style = AnsiColor::Yellow.on_default().bold();
pub const NAME: Style = AnsiColor::Cyan.on_default();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();

/// Every line but the first is indented.
pub fn hanging(text: &str, indent: usize) -> String {
    printable(text.trim()).replace('\n', &format!("\n{:indent$}", ""))
}

pub fn coloured_diff(diff: &str) -> String {
    let paint = |line: &str| {
        let style = match line.as_bytes() {
            [b'+', b'+', b'+', ..] | [b'-', b'-', b'-', ..] => BOLD,
            [b'+', ..] => AnsiColor::Green.on_default(),
            [b'-', ..] => AnsiColor::Red.on_default(),
            [b'@', ..] => NAME,
            _ => Style::new(),
        };
        format!("{style}{line}{style:#}\n")
    };
    printable(diff).lines().map(paint).collect()
}

/// The lines of a diff, less its heading.
pub fn hunks(diff: &str) -> impl Iterator<Item = &str> {
    diff.lines().skip_while(|line| !line.starts_with("@@"))
}
