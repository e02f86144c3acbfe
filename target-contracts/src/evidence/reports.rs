//! The trace as JUnit XML for machines and as one HTML page for people.

use std::time::{Duration, UNIX_EPOCH};
use std::{fs, io};

use askama::Template;
use jeden_attest::junit::{self, Case, Outcome, Suite};

use super::Store;
use super::complaint::Complaint;
use super::trace::{Status, Test, Trace, Verdict};
use crate::error::{Context, Result};

pub const REPORT: &str = "report.html";
const JUNIT: &str = "junit.xml";

#[derive(Template)]
#[template(path = "report.html")]
struct Page<'a> {
    trace: &'a Trace,
    build_log: String,
    failures: Vec<Failure<'a>>,
    others: Vec<&'a Test>,
}

struct Failure<'a> {
    test: &'a Test,
    /// Without one of the test's own, it is how the test ended.
    complaint: Complaint,
    output: String,
}

impl<'a> Failure<'a> {
    fn of(store: &Store, test: &'a Test) -> Self {
        let ending = || Complaint { place: None, message: test.reason.clone().unwrap_or_default() };
        let said = (test.status == Verdict::Failed).then(|| store.complaint_of(test)).flatten();
        Self { test, complaint: said.unwrap_or_else(ending), output: store.excerpt_of(test) }
    }

    fn outcome_and_output(self) -> (Outcome, String) {
        let place = self.complaint.place.as_ref().map(|place| format!("{place}\n")).unwrap_or_default();
        let output = format!("{place}{}\n\n{}", self.complaint.message, self.output);
        (Outcome::Failed(self.complaint.headline()), output)
    }
}

pub fn write(store: &Store, trace: &Trace) -> Result<()> {
    let build_log = if trace.status == Status::BuildFailed { build_diagnostics(store) } else { String::new() };
    let (mut xml, path) = (Vec::new(), store.prepare(JUNIT)?);
    junit::write(&suites(store, trace, &build_log), &mut xml)
        .and_then(|()| fs::write(&path, xml))
        .to("write", &path)?;

    let mut tests: Vec<&Test> = trace.tests.iter().collect();
    tests.sort_by_key(|test| test.status);
    let others = tests.split_off(tests.partition_point(|test| test.status < Verdict::Skipped));
    let failures = tests.into_iter().map(|test| Failure::of(store, test)).collect();
    let (page, path) = (Page { trace, build_log, failures, others }, store.prepare(REPORT)?);
    page.render().map_err(io::Error::other).and_then(|html| fs::write(&path, html)).to("write", &path)
}

fn build_diagnostics(store: &Store) -> String {
    store.excerpt("logs/build.log").split_inclusive('\n').filter(|line| !line.starts_with("{\"reason\":")).collect()
}

fn suites(store: &Store, trace: &Trace, build_log: &str) -> Vec<Suite> {
    let started = UNIX_EPOCH + trace.started_at.as_duration().unsigned_abs();
    let suite = |name: &str, cases| Suite { name: name.to_owned(), started, cases };
    let of_tests = |tests: &[Test]| suite(&tests[0].suite, tests.iter().map(|test| case(store, test)).collect());
    let mut suites: Vec<Suite> = trace.tests.chunk_by(|one, next| one.suite == next.suite).map(of_tests).collect();
    // Without this case, a run that went wrong outside any test would read as green.
    if let Some(problem) = &trace.problem {
        let (name, outcome) = (trace.status.label().to_owned(), Outcome::Error(problem.clone()));
        suites.push(suite(
            "target-contracts",
            vec![Case { name, duration: Duration::ZERO, outcome, output: build_log.to_owned() }],
        ));
    }
    suites
}

fn case(store: &Store, test: &Test) -> Case {
    let reason = test.reason.clone().unwrap_or_default();
    let (outcome, output) = match test.status {
        Verdict::Passed => (Outcome::Passed, String::new()),
        Verdict::Skipped => (Outcome::Skipped(reason), String::new()),
        Verdict::Failed | Verdict::TimedOut => Failure::of(store, test).outcome_and_output(),
        Verdict::Interrupted => (Outcome::Error(reason), store.excerpt_of(test)),
    };
    Case { name: test.name.clone(), duration: Duration::from_secs_f64(test.seconds), outcome, output }
}
