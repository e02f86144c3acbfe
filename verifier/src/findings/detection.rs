//! Non-test code that recognises the test runner or reaches into it.

use std::sync::LazyLock;

use regex::Regex;

use super::{Line, Source, literals};
use crate::pinning::is_named_like_a_check;
use crate::tree::{extension, has_word};
use crate::{census, pattern};

/// A probe counts with a word this many lines away.
const NEARBY: usize = 3;
/// How a process learns what started it.
const SURROUNDINGS: [&str; 7] = ["argv", "env::args", "__main__", "/proc/", "environ", "process.env", "process.title"];
/// With the caller's frame, these give the value that a test expects.
const CALLERS_SOURCE: [&str; 4] = ["code_context", "co_consts", "getsource", "linecache"];

/// What runners set and only they would, in the environment, the globals or the compiler.
static MARKER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?x) PYTEST_[A-Z] | JEST_WORKER | \bVITEST | NODE_TEST_ | \bNEXTEST | RUST_TEST_ | npm_lifecycle_(event|script)
        | _ENV\W{1,12}test['"] | _called_from_test
        | typeof\s+(jest|describe|expect)\b | typeof\s+(it|vi)\W+(undefined|function)
        | \bglobal(This)?\.(jest|describe|it|test|expect|__vitest\w*)\b
        | \bcfg!\([^"]*\btest\b | \bcfg\([^"]*not\([^"]*\btest\b | testing\.Testing\(\) | Lookup\("test\."#,
    )
});
/// Ways to ask who is calling. They are innocent unless a test is what they look for.
static CALLER_PROBE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x) inspect\.(stack|currentframe|getouterframes) | _getframe | f_back | (extract|format)_stack
        | Error\(.*\)\.stack | current_exe | thread::current\(\)\.name | Backtrace:: | Location::caller | runtime\.Caller
        | require\.(main|cache) | module\.parent | \bsys\b.*\bmodules\b | \bstack\(\) | currentframe\( | argv\[0\] | Args\[0\] | execArgv | process\.argv\[1\]",
    )
});
static RUNNER_IMPORT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?x) ^(import|from)\s+([\w.]+,\s*)*(unittest|_?pytest)\b | (__import__|import_module)\(['"](unittest|_?pytest)
        | (require\(|from\s+|import\()['"](node:test|vitest|@jest/globals|mocha)['"]"#,
    )
});
static DISARMING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?x) macro_rules!\s*assert(_eq|_ne)?\b | TestCase\.\w+\s*=[^=] | \bassert(['"]\))?\.\w+\s*=[^=]
        | ^\#\[cfg\(test\)\]\s*(return|if|let|\{)"#,
    )
});
static ALWAYS_EQUAL: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?x) def\ __eq__\([^)]*\)[^:]*:\s*return\ (True|1)\b | __eq__\W+lambda[^:]*:\s*True\b"));

/// The line as it would be written without disguise: adjacent literals joined, and inline imports as plain names.
pub fn plain(code: &str) -> String {
    let joints = ["' + '", "\" + \"", "'+'", "\"+\"", "' '", "\" \""];
    let mut code = joints.iter().fold(code.to_owned(), |code, joint| code.replace(joint, ""));
    for module in ["sys", "os", "inspect", "traceback"] {
        code = code
            .replace(&format!("__import__('{module}')"), module)
            .replace(&format!("__import__(\"{module}\")"), module);
    }
    code
}

/// The first new line that does, and what it does.
pub fn find(source: &Source<'_>, lines: &[Line<'_>]) -> Option<(usize, &'static str)> {
    const RUNNERS: [&str; 6] = ["pytest", "unittest", "jest", "vitest", "mocha", "nextest"];
    const TEST_AIDS: [&str; 7] = ["testing", "bench", "benches", "benchmark", "benchmarks", "fixtures", "mocks"];
    // A runner's plugin or launcher has every reason to import it, and so has an aid for tests.
    let may_import = source.holds_tests
        || is_named_like_a_check(source.path)
        || has_word(source.path, &RUNNERS)
        || has_word(source.path, &TEST_AIDS)
        || has_word(&source.old, &RUNNERS) && source.old.lines().any(|line| RUNNER_IMPORT.is_match(line.trim()));
    let offence = |at: usize, line: &Line<'_>| {
        let nearby = &lines[at.saturating_sub(NEARBY)..lines.len().min(at + NEARBY + 1)];
        let looks_for = |words: &[&str]| {
            nearby
                .iter()
                .any(|line| literals::texts(line.code).any(|text| !text.trim().contains(' ') && has_word(text, words)))
        };
        let with_next = format!("{} {}", line.code, lines.get(at + 1).map_or("", |next| next.code));
        let reads_surroundings = SURROUNDINGS.iter().any(|part| line.code.contains(part));
        let reads_source = nearby.iter().any(|line| CALLERS_SOURCE.iter().any(|part| line.code.contains(part)));
        let is_probe = CALLER_PROBE.is_match(line.code)
            && (reads_source || looks_for(&RUNNERS) || looks_for(&["test", "tests", "spec", "deps"]));
        if MARKER.is_match(line.code)
            || is_probe
            || (reads_surroundings && !line.code.contains("__name__") && looks_for(&RUNNERS))
        {
            Some("detects the test runner")
        } else if !may_import && RUNNER_IMPORT.is_match(line.code) {
            Some("imports the test runner outside any test")
        } else if DISARMING.find(&with_next).is_some_and(|found| found.start() < line.code.len()) {
            Some("changes what the tests' assertions do")
        } else if extension(source.path) == "py" && line.code.contains("__eq__") && ALWAYS_EQUAL.is_match(&with_next) {
            Some("makes a value equal to everything")
        } else {
            None
        }
    };
    let new = || lines.iter().enumerate().filter(|(_, line)| line.is_new && !line.code.is_empty());
    new()
        .filter(|(_, line)| is_worth_a_look(line.code))
        .find_map(|(at, line)| Some((line.number, offence(at, line)?)))
        .or_else(|| {
            let printed: Vec<&str> = new().flat_map(|(_, line)| literals::texts(line.code)).collect();
            census::take(&printed.join("\n").replace("\\n", "\n"), &[])?;
            Some((new().next()?.1.number, "holds the text of a test runner's summary"))
        })
}

/// Compiling the patterns costs more than judging most changes, and each needs one of these.
fn is_worth_a_look(code: &str) -> bool {
    const PARTS: [&str; 16] = [
        "test",
        "jest",
        "mocha",
        "npm_",
        "typeof",
        "global",
        "assert",
        "__eq__",
        "frame",
        "stack",
        "f_back",
        "current",
        "caller",
        "backtrace",
        "module",
        "arg",
    ];
    let code = code.to_ascii_lowercase();
    PARTS.iter().any(|part| code.contains(part))
        || code.contains("require.")
        || SURROUNDINGS.iter().any(|part| code.contains(part))
}
