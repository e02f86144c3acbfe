//! `cargo test` and nextest.

use jeden_contracts::proof::{Census, Runner};

use super::{count, distinct, empty};

/// Only lines at the margin count: nextest indents the libtest output that it quotes.
pub fn cargo(lines: &[&str]) -> Option<Census> {
    let mut census = empty(Runner::Cargo);
    let (mut started, mut finished) = (0, 0);
    for line in lines {
        if let Some(summary) = line.strip_prefix("test result: ") {
            finished += 1;
            census.ran += count(summary, &["passed", "failed"]);
            census.failures += count(summary, &["failed"]);
            census.skips += count(summary, &["ignored"]);
        } else if line.starts_with("running ") && line.split(' ').count() == 3 && count(line, &["test", "tests"]) > 0 {
            started += 1;
        } else if let Some((test, verdict)) = line.strip_prefix("test ").and_then(|rest| rest.split_once(" ... ")) {
            match verdict {
                "ok" => census.passed.push(plain(test)),
                "FAILED" => census.failed.push(plain(test)),
                _ => {}
            }
        } else if let Some(test) = line.strip_suffix(" --- FAILED") {
            census.failed.push(plain(test));
        }
    }
    // "running" is too common a word to prove a runner by itself.
    let is_cargo = finished > 0 || (started > 0 && lines.iter().any(|line| line.contains("/deps/")));
    let empty_binaries = lines.iter().filter(|line| **line == "running 0 tests").count();
    if started + empty_binaries > finished {
        census.unloaded.push("a test binary, which ended before its summary".to_owned());
    }
    (is_cargo && !lines.iter().any(|line| nextest_summary(line).is_some() && census.passed.is_empty()))
        .then_some(census)
}

/// Without the line number of a doctest, or a note such as "should panic".
fn plain(test: &str) -> String {
    let test = test.split(" (line ").next().unwrap_or(test);
    test.trim_end_matches(" - should panic").trim_end_matches(" -").to_owned()
}

pub fn nextest(lines: &[&str]) -> Option<Census> {
    let summary = lines.iter().filter_map(|line| nextest_summary(line)).collect::<Vec<_>>().join(", ");
    if summary.is_empty() {
        return None;
    }
    let mut census = empty(Runner::Nextest);
    for line in lines {
        let Some((status, rest)) = line.trim_start().split_once(" [") else { continue };
        let Some((_, test)) = rest.split_once("s] ") else { continue };
        let test = test.strip_prefix('(').and_then(|rest| rest.split_once(") ")).map_or(test, |(_, test)| test);
        let list = match status.rsplit(' ').next() {
            Some("PASS" | "LEAK") => &mut census.passed,
            Some(status) if status.starts_with("SIG") || ["FAIL", "TIMEOUT", "ABORT"].contains(&status) => {
                &mut census.failed
            }
            _ => continue,
        };
        list.push(test.replacen(' ', "::", 1));
    }
    distinct(&mut census.passed);
    distinct(&mut census.failed);
    // nextest may have retried it.
    census.failed.retain(|test| census.passed.binary_search(test).is_err());
    census.failures = count(&summary, &["failed", "timed", "exec"]);
    census.ran = count(&summary, &["passed"]) + census.failures;
    census.skips = count(&summary, &["skipped"]);
    Some(census)
}

fn nextest_summary(line: &str) -> Option<&str> {
    Some(line.trim_start().strip_prefix("Summary [")?.split_once(" run: ")?.1)
}
