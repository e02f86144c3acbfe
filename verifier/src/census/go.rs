//! `go test`, plain, verbose or as JSON.

use std::borrow::Cow;

use jeden_contracts::proof::{Census, Runner};
use serde::Deserialize;

use super::{counted_by_name, empty};

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Event {
    output: String,
}

pub fn go(lines: &[&str]) -> Option<Census> {
    let mut census = empty(Runner::Go);
    let (mut passed, mut failed) = (Vec::new(), Vec::new());
    let (mut found, mut silent_packages) = (false, 0);
    for line in lines.iter().map(|line| unwrapped(line)) {
        let test = |verdict| Some(line.trim_start().strip_prefix(verdict)?.rsplit_once(" (")?.0.to_owned());
        passed.extend(test("--- PASS: "));
        failed.extend(test("--- FAIL: "));
        census.skips += usize::from(test("--- SKIP: ").is_some());

        let mut fields = line.trim_end().split('\t');
        let (Some(verdict @ ("ok  " | "FAIL" | "?   ")), Some(package)) = (fields.next(), fields.next()) else {
            continue;
        };
        found = true;
        let package = package.split(' ').next().unwrap_or(package);
        if verdict == "FAIL" && failed.is_empty() {
            census.unloaded.push(package.to_owned());
        }
        silent_packages += usize::from(verdict == "ok  " && passed.is_empty() && !line.contains("[no tests to run]"));
        // A test fails with its subtest; the subtest is the one to name.
        let is_leaf = |test: &&String| !failed.iter().any(|other| other.starts_with(&format!("{test}/")));
        census.failed.extend(failed.iter().filter(is_leaf).map(|test| format!("{package}::{test}")));
        census.passed.extend(passed.drain(..).map(|test| format!("{package}::{test}")));
        failed.clear();
    }
    let mut census = counted_by_name(census);
    // Without -v a package that passes names no test, so it counts as one.
    if census.passed.is_empty() && census.skips == 0 {
        census.ran += silent_packages;
    }
    found.then_some(census)
}

fn unwrapped(line: &str) -> Cow<'_, str> {
    let event = line.starts_with("{\"Time\"").then(|| serde_json::from_str::<Event>(line).ok()).flatten();
    event.map_or(Cow::Borrowed(line), |event| Cow::Owned(event.output))
}
