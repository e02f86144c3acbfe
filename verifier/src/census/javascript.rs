//! node:test, tape, jest, vitest and mocha.

use jeden_contracts::proof::{Census, Runner};

use super::{count, counted_by_name, distinct, empty, indent, number};

/// The titles of the suites around a line, told apart by indentation.
#[derive(Default)]
struct Suites<'a>(Vec<(usize, &'a str)>);

impl<'a> Suites<'a> {
    fn enter(&mut self, depth: usize, title: &'a str) {
        self.0.retain(|(outer, _)| *outer < depth);
        self.0.push((depth, title));
    }

    fn name(&self, depth: usize, title: &str) -> String {
        let outer = self.0.iter().filter(|(outer, _)| *outer < depth).map(|(_, suite)| *suite);
        outer.chain([title]).collect::<Vec<_>>().join(" > ")
    }
}

pub fn node(lines: &[&str]) -> Option<Census> {
    let total = |label: &str| {
        let values = lines.iter().filter_map(|line| line.strip_prefix("# ").or_else(|| line.strip_prefix("ℹ ")));
        values.filter_map(|line| number(line.strip_prefix(label)?)).reduce(|sum, amount| sum + amount)
    };
    total("tests ")?;
    let passes = total("pass ")?;
    if !lines.iter().any(|line| line.starts_with("# duration_ms") || line.starts_with("ℹ ")) {
        return Some(tape(lines));
    }
    let mut census = empty(Runner::Node);
    let mut suites = Suites::default();
    let mut in_recap = false;
    for (at, line) in lines.iter().enumerate() {
        let (depth, text) = (indent(line), line.trim_start());
        in_recap = text == "✖ failing tests:" || (in_recap && !line.starts_with("> "));
        if let Some(title) = text.strip_prefix("# Subtest: ").or_else(|| text.strip_prefix("▶ ")) {
            suites.enter(depth, title);
        }
        let Some((passed, title)) = tap_result(text).or_else(|| spec_result(text).filter(|_| !in_recap)) else {
            continue;
        };
        let is_suite = if text.starts_with(['✔', '✖']) {
            suites.0.pop_if(|suite| *suite == (depth, title)).is_some()
        } else {
            let details = lines[at + 1..].iter().take_while(|next| indent(next) > depth);
            details.take(6).any(|detail| detail.contains("type: 'suite'") || detail.contains("'subtestsFailed'"))
        };
        if is_suite || [" # SKIP", " # TODO"].iter().any(|directive| text.contains(directive)) {
            continue;
        }
        // A file that declared no test is reported under its own path.
        let file = is_script(title).then(|| title.rsplit('/').next().unwrap_or(title).to_owned());
        let name = || suites.name(depth, title).replace("\\#", "#");
        match file {
            Some(file) if !passed => census.unloaded.push(file),
            None if !passed => census.failed.push(name()),
            file => census.passed.push(file.unwrap_or_else(name)),
        }
    }
    let mut census = counted_by_name(census);
    if census.ran == 0 || census.is_clean() {
        let faults = total("fail ").unwrap_or(0) + total("cancelled ").unwrap_or(0);
        census.failures = faults.saturating_sub(census.unloaded.len());
    }
    if census.ran == 0 {
        census.ran = passes + census.failures;
    }
    census.skips = total("skipped ").unwrap_or(0) + total("todo ").unwrap_or(0);
    Some(census)
}

/// tape reports each assertion, under a comment that names its test.
fn tape(lines: &[&str]) -> Census {
    let mut census = empty(Runner::Node);
    for part in lines.chunk_by(|_, next| !next.starts_with("# ")) {
        let title = part[0].strip_prefix("# ").unwrap_or("the tests");
        let results = part.iter().filter(|line| !line.contains(" # SKIP") && !line.contains(" # TODO"));
        let results: Vec<bool> = results.filter_map(|line| tap_result(line)).map(|(passed, _)| passed).collect();
        if title.starts_with("SKIP ") {
            census.skips += 1;
        } else if results.contains(&false) {
            census.failed.push(title.to_owned());
        } else if !results.is_empty() {
            census.passed.push(title.to_owned());
        }
    }
    counted_by_name(census)
}

fn is_script(title: &str) -> bool {
    let extension = title.rsplit_once('.').map_or("", |(_, extension)| extension);
    ["js", "cjs", "mjs", "ts", "cts", "mts"].contains(&extension) && (title.starts_with('/') || !title.contains(' '))
}

/// `not ok 2 - title`
fn tap_result(text: &str) -> Option<(bool, &str)> {
    let rest = text.strip_prefix("not ").unwrap_or(text);
    let (position, title) = rest.strip_prefix("ok ")?.split_once(' ')?;
    number(position)?;
    Some((rest.len() == text.len(), title.trim_start_matches("- ")))
}

/// `✖ title (5.3ms)`
fn spec_result(text: &str) -> Option<(bool, &str)> {
    let title = text.strip_prefix("✔ ").or_else(|| text.strip_prefix("✖ "))?;
    Some((text.starts_with('✔'), untimed(title)))
}

/// Without a trailing `(3 ms)` or `3ms`.
fn untimed(title: &str) -> &str {
    let Some(rest) = title.strip_suffix("ms)").or_else(|| title.strip_suffix("ms")) else { return title };
    let digits = rest.trim_end();
    let before = digits.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    if before.len() == digits.len() { title } else { before.trim_end_matches('(').trim_end() }
}

/// The totals of the lines that start with `label`, if there are any.
fn totals(runner: Runner, lines: &[&str], label: &str) -> Option<Census> {
    let summaries: Vec<&str> = lines.iter().filter_map(|line| line.strip_prefix(label)).collect();
    let total = |labels: &[&str]| count(&summaries.join(", "), labels);
    (!summaries.is_empty()).then(|| Census {
        ran: total(&["passed", "failed"]),
        failures: total(&["failed"]),
        skips: total(&["skipped", "todo", "expected"]),
        ..empty(runner)
    })
}

pub fn jest(lines: &[&str]) -> Option<Census> {
    if lines.iter().any(|line| line.starts_with("No tests found, exiting with code")) {
        return Some(empty(Runner::Jest));
    }
    lines.iter().find(|line| line.starts_with("Test Suites: "))?;
    let mut census = totals(Runner::Jest, lines, "Tests: ")?;
    let (mut file, mut suites, mut in_listing) = ("", Suites::default(), false);
    for line in lines {
        let (depth, text) = (indent(line), line.trim_start());
        if let Some(path) = text.strip_prefix("PASS ").or_else(|| text.strip_prefix("FAIL ")) {
            let path = path.trim_start().trim_start_matches("./");
            (file, suites, in_listing) = (path.split(" (").next().unwrap_or(path), Suites::default(), true);
        } else if let Some(title) = text.strip_prefix("● ").filter(|_| depth == 2) {
            in_listing = false;
            match title {
                // Open handles and late logs are set off by a second space.
                _ if title == "Console" || title.starts_with(' ') => {}
                "Test suite failed to run" => census.unloaded.push(file.to_owned()),
                _ => census.failed.push(format!("{file} > {}", title.replace(" › ", " > "))),
            }
        } else if text.is_empty() {
            in_listing = false;
        } else if let Some(title) = text.strip_prefix("✓ ").filter(|_| in_listing) {
            census.passed.push(format!("{file} > {}", suites.name(depth, untimed(title))));
        } else if in_listing && !text.starts_with(['✕', '○', '✎']) {
            suites.enter(depth, text);
        }
    }
    distinct(&mut census.failed);
    distinct(&mut census.unloaded);
    Some(census)
}

pub fn vitest(lines: &[&str]) -> Option<Census> {
    if lines.iter().any(|line| line.starts_with("No test files found, exiting with code")) {
        return Some(empty(Runner::Vitest));
    }
    lines.iter().find(|line| line.starts_with(" Test Files "))?;
    let mut census = totals(Runner::Vitest, lines, "      Tests ")?;
    for line in lines {
        if let Some(test) = line.strip_prefix(" FAIL ").map(str::trim_start) {
            match test.split_once(" [ ") {
                Some((file, _)) if test.ends_with(" ]") => census.unloaded.push(file.to_owned()),
                _ => census.failed.push(test.to_owned()),
            }
        } else if let Some(test) = line.strip_prefix(" ✓ ").filter(|test| test.contains(" > ")) {
            census.passed.push(untimed(test).to_owned());
        }
    }
    distinct(&mut census.failed);
    Some(census)
}

pub fn mocha(lines: &[&str]) -> Option<Census> {
    let is_summary = |line: &&str| line.starts_with("  ") && line.contains(" passing (") && line.ends_with("s)");
    let end = lines.iter().position(is_summary)?;
    let summaries = lines[end..].iter().filter(|line| indent(line) == 2 && line.split_whitespace().count() <= 3);
    let summary = summaries.copied().collect::<Vec<_>>().join(", ");
    let mut census = Census {
        ran: count(&summary, &["passing", "failing"]),
        failures: count(&summary, &["failing"]),
        skips: count(&summary, &["pending"]),
        ..empty(Runner::Mocha)
    };
    let mut suites = Suites::default();
    for line in lines[..end].iter().filter(|line| indent(line) >= 2) {
        let (depth, text) = (indent(line), line.trim_start());
        if let Some(title) = text.strip_prefix("✔ ").or_else(|| text.strip_prefix("✓ ")) {
            census.passed.push(suites.name(depth, untimed(title)));
        } else if let Some((_, title)) = text.split_once(") ").filter(|(position, _)| number(position).is_some()) {
            let list = if title.contains("\" hook") { &mut census.unloaded } else { &mut census.failed };
            list.push(suites.name(depth, title));
        } else if !text.starts_with("- ") {
            suites.enter(depth, text);
        }
    }
    // mocha counts a failed hook as a failed test.
    census.ran = census.ran.saturating_sub(census.unloaded.len());
    census.failures = census.failures.saturating_sub(census.unloaded.len());
    Some(census)
}
