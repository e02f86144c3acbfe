//! node:test, through its TAP and spec reporters.

use jeden_contracts::proof::{Census, Runner};

use super::interface::{Printed, TestRunner};
use crate::census::tally::{add_failure, counted_by_name, empty};
use crate::census::text::{Suites, TapPoint, first_text, indent, is_assertion, is_script, number, untimed};
use crate::tree::{Tree, file_name};

const RECAP: &str = "✖ failing tests:";

pub struct Node;

impl TestRunner for Node {
    fn id(&self) -> Runner {
        Runner::Node
    }

    fn read(&self, printed: &Printed<'_>) -> Option<Census> {
        let total = |label: &str| total(printed.lines, label);
        total("tests ").filter(|_| has_printed(printed.lines))?;
        let passes = total("pass ")?;
        let (census, idle_files) = listed_tests(printed);
        let mut census = counted_by_name(census);
        if census.ran == 0 || census.is_clean() {
            let faults = total("fail ").unwrap_or(0) + total("cancelled ").unwrap_or(0);
            census.failures = faults.saturating_sub(census.unloaded.len());
        }
        if census.ran == 0 {
            census.ran = passes.saturating_sub(idle_files) + census.failures;
        }
        census.skips = total("skipped ").unwrap_or(0) + total("todo ").unwrap_or(0);
        Some(census)
    }

    /// The second is what c8 and nyc print, around any runner.
    fn fails_otherwise(&self, line: &str) -> bool {
        line.contains(" coverage does not meet threshold") || line.starts_with("ERROR: Coverage for ")
    }
}

/// Other producers of TAP print the same totals, but not these.
pub fn has_printed(lines: &[&str]) -> bool {
    lines.iter().any(|line| line.starts_with("# duration_ms") || line.starts_with("ℹ "))
}

/// The sum of the lines such as `# pass 3`.
pub fn total(lines: &[&str], label: &str) -> Option<usize> {
    let values = lines.iter().filter_map(|line| line.strip_prefix("# ").or_else(|| line.strip_prefix("ℹ ")));
    values.filter_map(|line| number(line.strip_prefix(label)?)).reduce(|sum, amount| sum + amount)
}

/// The names, and how many files were reported as passed though they tested nothing.
fn listed_tests(printed: &Printed<'_>) -> (Census, usize) {
    let lines = printed.lines;
    let mut census = empty(Runner::Node);
    let mut suites = Suites::default();
    let (mut in_recap, mut idle_files) = (false, 0);
    for (at, line) in lines.iter().enumerate() {
        let (depth, text) = (indent(line), line.trim_start());
        in_recap = text == RECAP || (in_recap && !line.starts_with("> "));
        if let Some(title) = text.strip_prefix("# Subtest: ").or_else(|| text.strip_prefix("▶ ")) {
            suites.enter(depth, title);
        }
        let is_spec = text.starts_with(['✔', '✖']);
        let point = if is_spec { spec_point(text).filter(|_| !in_recap) } else { TapPoint::parse(text) };
        let Some(point) = point else { continue };
        let details = || lines[at + 1..].iter().take_while(|next| next.is_empty() || indent(next) > depth);
        let is_suite = match is_spec {
            true => suites.leave(depth, point.title),
            false => details().take(6).any(|line| line.contains("type: 'suite'") || line.contains("'subtestsFailed'")),
        };
        if is_suite || point.is_excused {
            continue;
        }
        // A file that declared no test is reported under its own path.
        if is_script(point.title) {
            let file = file_name(point.title).to_owned();
            match point.passed {
                false => census.unloaded.push(file),
                true if tested_nothing(point.title, printed.tree) => idle_files += 1,
                true => census.passed.push(file),
            }
            continue;
        }
        let name = suites.name(depth, point.title).replace("\\#", "#");
        match (point.passed, is_spec) {
            (true, _) => census.passed.push(name),
            (false, true) => add_failure(&mut census, name, !is_assertion(recapped_error(text, &lines[at..]))),
            (false, false) => add_failure(&mut census, name, !details().any(|line| names_an_assertion(line))),
        }
    }
    (census, idle_files)
}

/// `✖ title (5.3ms)`. The reason of a todo follows the time, in place of the word.
fn spec_point(text: &str) -> Option<TapPoint<'_>> {
    let title = text.strip_prefix("✔ ").or_else(|| text.strip_prefix("✖ "))?;
    let is_excused = ["ms) # ", " # SKIP", " # TODO"].iter().any(|directive| title.contains(directive));
    Some(TapPoint { passed: text.starts_with('✔'), title: untimed(title), is_excused })
}

/// The error follows the last copy of a result, which is in the recap.
fn recapped_error<'a>(result: &str, rest: &[&'a str]) -> &'a str {
    let at = rest.iter().rposition(|line| line.trim_start() == result).unwrap_or_default();
    first_text(&rest[at + 1..])
}

fn names_an_assertion(detail: &str) -> bool {
    let field = detail.trim_start().split_once(": ");
    field.is_some_and(|(key, value)| ["name", "code"].contains(&key) && is_assertion(value))
}

/// A script of bare assertions is a test by itself. An empty file is none, nor is one that ended before its tests ran.
fn tested_nothing(reported: &str, tree: &dyn Tree) -> bool {
    let is_it = |path: &&str| reported == *path || reported.ends_with(&format!("/{path}"));
    let is_namesake = |path: &&str| file_name(path) == file_name(reported);
    let path = tree.paths().filter(is_it).max_by_key(|path| path.len()).or_else(|| tree.paths().find(is_namesake));
    path.and_then(|path| tree.text(path)).is_some_and(|text| {
        let can_fail = ["assert", "expect", "should", "throw", "exit"].iter().any(|word| text.contains(word));
        !can_fail || text.contains("node:test")
    })
}
