//! What a person sees. Progress goes to standard error and results to standard output; a closed pipe stops neither.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::io::Write;
use std::path::Path;
use std::time::Duration;

use anstyle::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressStyle};

use crate::evidence::trace::{Test, Trace, Verdict};
use crate::evidence::{REPORT, Store};

const GOOD: Style = AnsiColor::Green.on_default().bold();
const BAD: Style = AnsiColor::Red.on_default().bold();
const NOTICE: Style = AnsiColor::Yellow.on_default().bold();

pub fn say(text: impl Display) {
    let _ = writeln!(anstream::stdout(), "{text}");
}

pub fn error(cause: &impl Display) {
    let _ = writeln!(anstream::stderr(), "{BAD}error:{BAD:#} {cause}");
}

pub fn step(verb: &str, text: impl Display) {
    let _ = writeln!(anstream::stderr(), "{GOOD}{verb:>12}{GOOD:#} {text}");
}

/// A bar on a terminal, and one line for each test anywhere else.
pub struct Progress(ProgressBar);

impl Progress {
    pub fn new(tests: usize) -> Self {
        step("Running", format_args!("{tests} test{}", if tests == 1 { "" } else { "s" }));
        let style = ProgressStyle::with_template("{elapsed:>12.cyan.bold} [{bar:24}] {pos}/{len} {wide_msg}");
        let style = style.unwrap_or_else(|_| ProgressStyle::default_bar()).progress_chars("=> ");
        let bar = ProgressBar::new(tests as u64).with_style(style);
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(250));
        }
        Self(bar)
    }

    pub fn started(&self, test: &Test) {
        self.0.set_message(test.id());
    }

    pub fn finished(&self, test: &Test, store: &Store) {
        self.0.inc(1);
        let text = match test.status {
            status if status.is_failure() => {
                let said = store.complaint_of(test).map(|said| said.headline() + "\n").unwrap_or_default();
                format!("{}\n{said}{}\n", line(test), store.excerpt_of(test).trim())
            }
            _ if self.0.is_hidden() => line(test),
            _ => return,
        };
        let _ = self.0.suspend(|| anstream::stderr().write_all((text + "\n").as_bytes()));
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}

fn line(test: &Test) -> String {
    let style = match test.status {
        Verdict::Passed => GOOD,
        Verdict::Failed | Verdict::TimedOut => BAD,
        Verdict::Skipped | Verdict::Interrupted => NOTICE,
    };
    let reason = test.reason.as_ref().map(|reason| format!(" ({reason})")).unwrap_or_default();
    format!("{style}{:>12}{style:#} {:7.2}s {}{reason}", test.status.label(), test.seconds, test.id())
}

/// Ends with the counts, on a plain line of their own.
pub fn summary(trace: &Trace, folder: &Path) {
    trace.tests.iter().filter(|test| test.status.is_failure()).map(line).for_each(say);
    let mut skipped = BTreeMap::<_, usize>::new();
    for test in trace.tests.iter().filter(|test| test.status == Verdict::Skipped) {
        *skipped.entry(test.reason.as_deref().unwrap_or_default()).or_default() += 1;
    }
    for (reason, count) in skipped {
        say(format_args!("{NOTICE}{:>12}{NOTICE:#} {count}: {reason}", "skipped"));
    }
    trace.problem.iter().for_each(error);
    say(format_args!("{GOOD}{:>12}{GOOD:#} {}", "Evidence", folder.join(REPORT).display()));
    say(trace.counts());
}
