//! Non-test code that recognises the test runner or reaches into it.

use super::change::{ChangedFile, Line};
use super::literals;
use super::offence::Offence;
use crate::census;
use crate::language::{Signs, signs_of};
use crate::pinning::is_named_like_a_check;
use crate::tree::has_word;

/// A probe counts with a word this many lines away.
const NEARBY: usize = 3;
const RUNNERS: [&str; 15] = [
    "pytest", "unittest", "jest", "vitest", "mocha", "nextest", "junit", "testng", "surefire", "rspec", "minitest",
    "bats", "shunit", "gtest", "ctest",
];
const TEST_WORDS: [&str; 4] = ["test", "tests", "spec", "deps"];
const TEST_AIDS: [&str; 10] =
    ["testing", "testkit", "bench", "benches", "benchmark", "benchmarks", "fixtures", "mocks", "matchers", "fuzz"];
/// How a process learns what started it.
const SURROUNDINGS: [&str; 9] =
    ["argv", "env::args", "__main__", "/proc/", "environ", "process.env", "process.title", "ENV[", "getProperty("];
/// With the caller's frame, these give the value that a test expects.
const CALLERS_SOURCE: [&str; 4] = ["code_context", "co_consts", "getsource", "linecache"];

/// The first new line that does, and what it does.
pub fn find(file: &ChangedFile<'_>, lines: &[Line<'_>]) -> Option<Offence> {
    let first_new = lines.iter().find(|line| line.is_new)?.number;
    let lines: Vec<&Line<'_>> = lines.iter().filter(|line| !line.code.is_empty()).collect();
    let code: Vec<String> = lines.iter().map(|line| undisguised(line.code)).collect();
    let new = || (0..lines.len()).filter(|at| lines[*at].is_new);
    let offence = |line: usize, what: &str| Offence { line, what: what.to_owned(), is_doubtful: false };
    for signs in signs_of(file.new.source.as_ref().ok()) {
        let may_import = may_import_runner(file, signs);
        if let Some((at, what)) = new().find_map(|at| Some((at, misdeed(&code, at, signs, may_import)?))) {
            return Some(offence(lines[at].number, what));
        }
    }
    let mut printed: Vec<String> = new().flat_map(|at| literals::texts(&code[at])).map(str::to_owned).collect();
    printed.extend(new_long_strings(file));
    census::take(&printed.join("\n").replace("\\n", "\n"), &[])?;
    Some(offence(first_new, "holds the text of a test runner's summary"))
}

/// The line with adjacent literals joined, and inline imports as plain names.
fn undisguised(code: &str) -> String {
    let joints = ["' + '", "\" + \"", "'+'", "\"+\"", "' '", "\" \""];
    let mut code = joints.iter().fold(code.to_owned(), |code, joint| code.replace(joint, ""));
    if code.contains("__import__") {
        for module in ["sys", "os", "inspect", "traceback"] {
            code = code
                .replace(&format!("__import__('{module}')"), module)
                .replace(&format!("__import__(\"{module}\")"), module);
        }
    }
    code
}

/// A runner's plugin or launcher has every reason to import it, and so has an aid for tests.
fn may_import_runner(file: &ChangedFile<'_>, signs: &Signs) -> bool {
    file.new.holds_tests
        || is_named_like_a_check(file.path)
        || has_word(file.path, &RUNNERS)
        || has_word(file.path, &TEST_AIDS)
        || file.old.code.lines().any(|line| signs.runner_import.is_in(line.trim()))
}

fn misdeed(code: &[String], at: usize, signs: &Signs, may_import: bool) -> Option<&'static str> {
    let line = &code[at];
    let with_next = code[at..code.len().min(at + 2)].join(" ");
    let starts_here = |found: Option<usize>| found.is_some_and(|start| start < line.len());
    if signs.marker.is_in(line) || probes_for_tests(code, at, signs) {
        Some("detects the test runner")
    } else if !may_import && signs.runner_import.is_in(line) {
        Some("imports the test runner outside any test")
    } else if starts_here(signs.disarming.find(&with_next)) {
        Some("changes what the tests' assertions do")
    } else if starts_here(signs.always_equal.find(&with_next)) {
        Some("makes a value equal to everything")
    } else {
        None
    }
}

fn probes_for_tests(code: &[String], at: usize, signs: &Signs) -> bool {
    let line = &code[at];
    let nearby = &code[at.saturating_sub(NEARBY)..code.len().min(at + NEARBY + 1)];
    let looks_for =
        |words: &[&str]| nearby.iter().flat_map(|line| literals::patterns(line)).any(|text| has_word(text, words));
    if signs.probe.is_in(line) {
        let reads_source = nearby.iter().any(|line| CALLERS_SOURCE.iter().any(|part| line.contains(part)));
        if reads_source || looks_for(&RUNNERS) || looks_for(&TEST_WORDS) {
            return true;
        }
    }
    SURROUNDINGS.iter().any(|part| line.contains(part)) && !line.contains("__name__") && looks_for(&RUNNERS)
}

/// Strings of several lines, which no single line shows.
fn new_long_strings(file: &ChangedFile<'_>) -> Vec<String> {
    let Ok(source) = &file.new.source else { return Vec::new() };
    let strings = source
        .root()
        .descendants()
        .filter(|node| node.is_any(node.vocabulary().strings) && node.line() < node.last_line());
    // Docstrings and the strings of tests are not in the code.
    let is_new_code = |text: &str| file.new.code.contains(text) && !file.old.code.contains(text);
    strings.filter(|string| is_new_code(string.text())).map(|string| string.unquoted()).collect()
}
