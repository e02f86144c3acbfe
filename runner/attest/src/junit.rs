//! JUnit XML that every consumer accepts, whatever the tests printed.

use std::io::{self, Write};
use std::time::{Duration, SystemTime};

use anstream::adapter::strip_str;
use junit_report::{Report, TestCase, TestCaseBuilder, TestSuite};

#[derive(Clone, Debug)]
pub struct Suite {
    pub name: String,
    pub started: SystemTime,
    pub cases: Vec<Case>,
}

#[derive(Clone, Debug)]
pub struct Case {
    pub name: String,
    pub duration: Duration,
    pub outcome: Outcome,
    /// Any text: what XML cannot hold is replaced.
    pub output: String,
}

/// Each string is a one-line reason.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    Passed,
    /// It ran, and the answer was no.
    Failed(String),
    /// It could not reach an answer.
    Error(String),
    Skipped(String),
}

pub fn write(suites: &[Suite], sink: impl Write) -> io::Result<()> {
    let mut report = Report::new();
    for suite in suites {
        let name = legal(&suite.name);
        let mut element = TestSuite::new(&name);
        element.set_timestamp(suite.started.into());
        element.add_testcases(suite.cases.iter().map(|case| case_element(case, &name)));
        report.add_testsuite(element);
    }
    report.write_xml(sink).map_err(io::Error::other)
}

fn case_element(case: &Case, suite: &str) -> TestCase {
    let name = legal(&case.name);
    let time = case.duration.try_into().unwrap_or_default();
    let mut builder = match &case.outcome {
        Outcome::Passed => TestCaseBuilder::success(&name, time),
        Outcome::Failed(reason) => TestCaseBuilder::failure(&name, time, "failure", &legal(reason)),
        Outcome::Error(reason) => TestCaseBuilder::error(&name, time, "error", &legal(reason)),
        Outcome::Skipped(reason) => TestCaseBuilder::skipped_with_cause(&name, "skipped", &legal(reason)),
    };
    builder.set_classname(suite);
    if !case.output.is_empty() {
        // junit-report wraps text in one CDATA section, so a terminator inside it has to straddle two.
        let output = legal(&case.output).replace("]]>", "]]]]><![CDATA[>");
        match case.outcome {
            Outcome::Failed(_) | Outcome::Error(_) => builder.set_trace(&output),
            Outcome::Passed | Outcome::Skipped(_) => builder.set_system_out(&output),
        };
    }
    builder.build()
}

/// Drops terminal escapes and replaces what XML 1.0 forbids even as a character reference.
fn legal(text: &str) -> String {
    let replace = |c| match c {
        '\t' | '\n' | '\r' | ' '..='\u{fffd}' | '\u{10000}'.. => c,
        _ => char::REPLACEMENT_CHARACTER,
    };
    // Line by line, or an escape that never ends would swallow all that follows.
    text.split_inclusive('\n').flat_map(strip_str).flat_map(str::chars).map(replace).collect()
}
