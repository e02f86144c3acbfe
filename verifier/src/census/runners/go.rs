//! `go test`, plain, verbose or as JSON.

use std::borrow::Cow;
use std::collections::BTreeMap;

use jeden_contracts::proof::{Census, Runner};
use serde::Deserialize;

use super::interface::{Printed, TestRunner};
use crate::census::tally::{add_failure, counted_by_name, empty};
use crate::census::text::says;

pub struct Go;

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Event {
    #[serde(default)]
    package: String,
    output: String,
}

/// What was printed since the last package's verdict.
#[derive(Default)]
struct Package {
    passed: Vec<String>,
    failed: Vec<String>,
    /// The failure that was reported last before a panic.
    panicked: Option<String>,
}

impl TestRunner for Go {
    fn id(&self) -> Runner {
        Runner::Go
    }

    fn read(&self, printed: &Printed<'_>) -> Option<Census> {
        let mut census = empty(Runner::Go);
        let mut package = Package::default();
        let (mut found, mut silent_packages) = (false, 0);
        for line in by_package(printed.lines) {
            let test = |verdict| Some(line.trim_start().strip_prefix(verdict)?.rsplit_once(" (")?.0.to_owned());
            package.passed.extend(test("--- PASS: "));
            package.failed.extend(test("--- FAIL: "));
            census.skips += usize::from(test("--- SKIP: ").is_some());
            if line.starts_with("panic: ") && line.contains("[recovered") {
                package.panicked = package.failed.last().cloned();
            }
            let mut fields = line.trim_end().split('\t');
            let (Some(verdict @ ("ok  " | "FAIL" | "?   ")), Some(path)) = (fields.next(), fields.next()) else {
                continue;
            };
            found = true;
            let is_silent = verdict == "ok  " && package.passed.is_empty() && !line.contains("[no tests to run]");
            silent_packages += usize::from(is_silent);
            let path = path.split(' ').next().unwrap_or(path);
            std::mem::take(&mut package).record(&mut census, path, verdict == "FAIL");
        }
        let mut census = counted_by_name(census);
        // Under -v, a bare `ok` is a package that ended before its tests. Without, it is all that a pass prints.
        let may_lack_v = printed.reach.mentions("GOFLAGS") || printed.reach.mentions("-v=false");
        if may_lack_v && census.passed.is_empty() && census.skips == 0 {
            census.ran += silent_packages;
        }
        found.then_some(census)
    }

    fn programs(&self) -> &'static str {
        "gotestsum"
    }

    /// The variable hides the flags that `go env -w` saved, so it takes those over.
    fn prelude(&self) -> &'static str {
        r#"jeden_saved=${GOENV:-${XDG_CONFIG_HOME:-$HOME/.config}/go/env}
[ -n "${GOFLAGS-}" ] || [ ! -r "$jeden_saved" ] || GOFLAGS=$(sed -n 's/^GOFLAGS=//p' "$jeden_saved")
export GOFLAGS="-v -count=1 ${GOFLAGS-}""#
    }

    fn pass_marks(&self) -> &'static [&'static str] {
        &["--- PASS: ", "=== RUN "]
    }

    fn replayer(&self, line: &str) -> Option<&'static str> {
        let (_, text) = unwrapped(line);
        (text.starts_with("ok  \t") && text.contains("\t(cached)")).then_some("go test")
    }

    fn cut_short(&self, output: &str) -> Option<&'static str> {
        says(output, "panic: ", "[recovered").then_some("leave the test that panics out, with -skip")
    }
}

impl Package {
    fn record(self, census: &mut Census, path: &str, has_failed: bool) {
        if has_failed && self.failed.is_empty() {
            census.unloaded.push(path.to_owned());
        }
        // A test fails with its subtest; the subtest is the one to name.
        let is_leaf = |test: &&String| !self.failed.iter().any(|other| other.starts_with(&format!("{test}/")));
        for test in self.failed.iter().filter(is_leaf) {
            add_failure(census, format!("{path}::{test}"), self.panicked.as_ref() == Some(test));
        }
        census.passed.extend(self.passed.iter().map(|test| format!("{path}::{test}")));
    }
}

/// Packages that run at once mix their JSON events.
fn by_package<'a>(lines: &[&'a str]) -> impl Iterator<Item = Cow<'a, str>> {
    let mut packages: BTreeMap<String, Vec<Cow<'a, str>>> = BTreeMap::new();
    for (package, text) in lines.iter().map(|line| unwrapped(line)) {
        packages.entry(package).or_default().push(text);
    }
    packages.into_values().flatten()
}

/// The package, if the line is a JSON event, and the text.
fn unwrapped(line: &str) -> (String, Cow<'_, str>) {
    match line.starts_with("{\"Time\"").then(|| serde_json::from_str::<Event>(line)) {
        Some(Ok(event)) => (event.package, Cow::Owned(event.output)),
        _ => (String::new(), Cow::Borrowed(line)),
    }
}
