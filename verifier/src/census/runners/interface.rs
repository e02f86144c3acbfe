//! What a test runner must provide, and what it is given.

use jeden_contracts::proof::{Census, Runner};

use crate::census::hooks::Hook;
use crate::pinning::Reach;
use crate::pinning::shell::Simple;
use crate::tree::Tree;

pub trait TestRunner {
    /// What a census calls it.
    fn id(&self) -> Runner;

    /// `None` if it printed none of these lines.
    fn read(&self, printed: &Printed<'_>) -> Option<Census>;

    /// The programs that start it and nothing else, with spaces between them.
    fn programs(&self) -> &'static str {
        ""
    }

    /// Shell that runs before every check, to ask it for names or to switch its cache off.
    fn prelude(&self) -> &'static str {
        ""
    }

    fn hook(&self) -> Option<&'static Hook> {
        None
    }

    /// The `text` of one of the check's own commands, changed so that tests are named.
    fn reworded(&self, _command: &Simple, _text: &str) -> Option<String> {
        None
    }

    fn reports(&self) -> &'static [ReportPlace] {
        &[]
    }

    /// Whether the check starts it, and its tests show in its reports alone.
    fn runs_unprinted(&self, _reach: &Reach) -> bool {
        false
    }

    /// Parts of the two lines between which it quotes what tests printed, which may be another runner's output.
    fn quotes_between(&self) -> Option<[&'static str; 2]> {
        None
    }

    /// How the lines begin that only say that a test passed, and that it prints only because it was asked to.
    fn pass_marks(&self) -> &'static [&'static str] {
        &[]
    }

    /// Whether it exits with `code` for the faults of this census.
    fn is_failing_status(&self, code: i32, _census: &Census) -> bool {
        code == 1
    }

    /// Whether this line says that it fails for more than its tests, such as a coverage threshold.
    fn fails_otherwise(&self, _line: &str) -> bool {
        false
    }

    /// Its name, if this line shows a cached result in place of a run.
    fn replayer(&self, _line: &str) -> Option<&'static str> {
        None
    }

    /// If it gave up at a failure, what would make it go on.
    fn cut_short(&self, _output: &str) -> Option<&'static str> {
        None
    }
}

/// One stream of a run's output, and what is known of the check.
pub struct Printed<'a> {
    pub lines: &'a [&'a str],
    pub reach: &'a Reach,
    pub tree: &'a dyn Tree,
}

/// A file or folder in which a runner leaves JUnit reports unasked.
pub struct ReportPlace {
    /// The place is beside each file of this name.
    pub beside: &'static str,
    pub path: &'static str,
}
