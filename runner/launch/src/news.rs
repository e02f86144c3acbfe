//! A backlog's progress on stderr: a line for each thing that happens to an item.

use std::collections::BTreeSet;
use std::io::Write;
use std::sync::{Mutex, PoisonError};

use anstyle::{AnsiColor, Style};
use jeden_backlog::News;
use jeden_ledger::browse::one_line;
use jiff::Timestamp;

const NAME: Style = AnsiColor::Cyan.on_default();
const WARN: Style = AnsiColor::Yellow.on_default().bold();
const DIM: Style = Style::new().dimmed();
const LINE_CHARACTERS: usize = 400;

#[derive(Default)]
pub struct NewsPrinter {
    /// Every item would give most of them again.
    warnings: Mutex<BTreeSet<String>>,
}

impl NewsPrinter {
    pub fn print(&self, item: &str, news: News<'_>) {
        let line = |text| one_line(text, LINE_CHARACTERS);
        let text = match news {
            News::Moved(text) => line(text),
            News::Progress(text) => format!("{DIM}{}{DIM:#}", line(text)),
            News::Warning(text) if self.is_new(text) => format!("{WARN}warning:{WARN:#} {}", line(text)),
            News::Warning(_) => return,
        };
        let time = Timestamp::now().strftime("%H:%M:%SZ");
        // Progress that nobody reads any more is no reason to stop the work.
        let _ =
            writeln!(anstream::stderr().lock(), "{DIM}{time}{DIM:#}  {NAME}{:<12}{NAME:#} {text}", one_line(item, 100));
    }

    fn is_new(&self, warning: &str) -> bool {
        self.warnings.lock().unwrap_or_else(PoisonError::into_inner).insert(warning.to_owned())
    }
}
