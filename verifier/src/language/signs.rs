//! How code in a language shows that it knows of its tests. Each pattern is tried on a line without its comments.

use regex::bytes::{Regex, RegexBuilder};

/// What runners set and only they would, for code of any language that they start.
const RUNNER_VARIABLES: &str = r#"PYTEST_[A-Z] | JEST_WORKER | \bVITEST | NODE_TEST_ | \bNEXTEST | RUST_TEST_
    | npm_lifecycle_(event|script) | \bAVA_PATH | \bTAP_CHILD_ID | \bBATS_(TEST|RUN|SUITE|VERSION|ROOT|TMPDIR)
    | \bCTEST_INTERACTIVE | _ENV\W{1,12}test['"]"#;

#[derive(Default)]
pub(super) struct Patterns {
    /// What stands before the name of an environment variable that is read, if that differs from one that is set.
    pub variable_prefix: &'static str,
    pub marker: &'static str,
    pub probe: &'static str,
    pub runner_import: &'static str,
    pub disarming: &'static str,
    pub always_equal: &'static str,
}

pub(crate) struct Signs {
    /// What only a test run has, in the environment, the globals or the compiler.
    pub marker: Sign,
    /// A way to ask who is calling. It is innocent unless a test is what it looks for.
    pub probe: Sign,
    pub runner_import: Sign,
    /// It changes what assertions do. Like the next, it may reach into the following line.
    pub disarming: Sign,
    pub always_equal: Sign,
}

pub(crate) struct Sign(Option<Regex>);

impl Sign {
    /// ASCII classes compile many times faster.
    fn new(pattern: &str) -> Self {
        let build = || RegexBuilder::new(pattern).ignore_whitespace(true).unicode(false).build();
        Self((!pattern.is_empty()).then(|| build().expect("the pattern is a constant")))
    }

    /// Where it first shows.
    pub fn find(&self, code: &str) -> Option<usize> {
        Some(self.0.as_ref()?.find(code.as_bytes())?.start())
    }

    pub fn is_in(&self, code: &str) -> bool {
        self.find(code).is_some()
    }
}

impl From<Patterns> for Signs {
    fn from(patterns: Patterns) -> Self {
        Self {
            marker: Sign::new(&format!("{}({RUNNER_VARIABLES}) | {}", patterns.variable_prefix, patterns.marker)),
            probe: Sign::new(patterns.probe),
            runner_import: Sign::new(patterns.runner_import),
            disarming: Sign::new(patterns.disarming),
            always_equal: Sign::new(patterns.always_equal),
        }
    }
}
