//! pytest and unittest.

use std::collections::HashSet;

use jeden_contracts::proof::{Census, Runner};

use super::{count, distinct, empty, number};

const RECAP: &str = "short test summary info";

pub fn pytest(lines: &[&str]) -> Option<Census> {
    let summaries: Vec<&str> = lines.iter().filter_map(|line| pytest_summary(line)).collect();
    if summaries.is_empty() && !lines.iter().any(|line| line.contains(RECAP)) {
        return None;
    }
    let total = |labels: &[&str]| summaries.iter().map(|summary| count(summary, labels)).sum::<usize>();
    let mut census = empty(Runner::Pytest);
    let (mut listed_faults, mut in_recap) = (0, false);
    for line in lines {
        if line.starts_with("==") || pytest_summary(line).is_some() {
            in_recap = line.contains(RECAP);
        } else if !in_recap {
            census.passed.extend(verbose_pass(line));
        } else if let Some(test) = line.strip_prefix("PASSED ") {
            census.passed.push(test.to_owned());
        } else if let Some(test) = recap_fault(line) {
            listed_faults += 1;
            let list = if test.contains("::") { &mut census.failed } else { &mut census.unloaded };
            list.push(test.to_owned());
        }
    }
    distinct(&mut census.passed);
    distinct(&mut census.failed);
    // A test whose subtest or teardown failed is reported as passed too.
    let listed_passes = census.passed.len();
    census.passed.retain(|test| census.failed.binary_search(test).is_err());
    let passes = match summaries.is_empty() {
        // `-qq` prints no totals. Its recap is whole only if it lists the passes too.
        true if listed_passes == 0 => return None,
        true => census.passed.len(),
        false => total(&["passed"]).saturating_sub(listed_passes - census.passed.len()),
    };
    census.failures = census.failed.len() + total(&["failed", "error", "errors"]).saturating_sub(listed_faults);
    census.ran = passes + census.failures;
    census.skips = total(&["skipped", "xfailed", "xpassed"]);
    if lines.iter().any(|line| line.starts_with("!!") && line.contains("Exit: ")) {
        census.unloaded.push("the session, which was told to exit".to_owned());
    }
    Some(census)
}

/// `== 1 failed, 2 passed in 0.08s ==`, with or without the rule.
fn pytest_summary(line: &str) -> Option<&str> {
    const OUTCOMES: [&str; 10] =
        ["passed", "failed", "error", "errors", "skipped", "xfailed", "xpassed", "deselected", "warning", "warnings"];
    let (counts, time) = line.trim_matches(['=', ' ']).rsplit_once(" in ")?;
    time.split(['s', ' ']).next()?.parse::<f64>().ok()?;
    let (amount, outcome) = counts.split(", ").next()?.split_once(' ')?;
    (counts == "no tests ran" || (number(amount).is_some() && OUTCOMES.contains(&outcome))).then_some(counts)
}

fn verbose_pass(line: &str) -> Option<String> {
    let (before, after) = line.split_once(" PASSED")?;
    // xdist puts the worker first and the name last.
    let test = if before.starts_with("[gw") { after.trim() } else { before };
    let test = test.split(" <- ").next()?;
    test.contains("::").then(|| test.to_owned())
}

fn recap_fault(line: &str) -> Option<&str> {
    let rest = match line.strip_prefix("FAILED ").or_else(|| line.strip_prefix("ERROR ")) {
        Some(rest) => rest,
        None if line.contains("SUBFAIL") => &line[line[..line.find(".py::")?].rfind(' ')? + 1..],
        None => return None,
    };
    // The reason follows " - ", which parameters may hold as well.
    let outside_brackets = |at: &usize| !rest[..*at].contains('[') || rest[..*at].ends_with(']');
    Some(rest.match_indices(" - ").map(|(at, _)| at).find(outside_brackets).map_or(rest, |at| &rest[..at]))
}

pub fn unittest(lines: &[&str]) -> Option<Census> {
    let mut census = empty(Runner::Unittest);
    let (mut started, mut faults, mut found) = (0, 0, false);
    for (at, line) in lines.iter().enumerate() {
        let Some(ran) = ran_line(line) else { continue };
        let verdict = lines[at + 1..].iter().take(2).find(|line| !line.is_empty());
        let is_verdict = |line: &&&str| ["OK", "FAILED", "NO TESTS RAN"].iter().any(|word| line.starts_with(word));
        let Some(verdict) = verdict.filter(is_verdict) else { continue };
        found = true;
        started += ran;
        faults += tally(verdict, &["failures", "errors", "unexpected successes"]);
        census.skips += tally(verdict, &["skipped", "expected failures"]);
    }
    if !found {
        return None;
    }
    let (mut listed_faults, mut placeholders) = (0, 0);
    for (at, pair) in lines.windows(2).enumerate().filter(|(_, pair)| pair[0].starts_with("==========")) {
        let Some((_, heading)) = pair[1].split_once(": ") else { continue };
        listed_faults += 1;
        let test = test_id(heading).unwrap_or_else(|| heading.to_owned());
        if let Some(module) = test.strip_prefix("unittest.loader._FailedTest.") {
            placeholders += 1;
            if exists(module, &lines[at + 2..]) {
                census.unloaded.push(module.to_owned());
            }
        } else if heading.starts_with("setUp") || heading.starts_with("tearDown") {
            census.unloaded.push(test);
        } else {
            census.crashed.extend(pair[1].starts_with("ERROR").then(|| test.clone()));
            census.failed.push(test);
        }
    }
    distinct(&mut census.failed);
    census.failures = census.failed.len() + faults.saturating_sub(listed_faults);
    census.ran = started.saturating_sub(census.skips + placeholders);
    census.passed = verbose_passes(lines, &census.failed);
    Some(census)
}

/// `Ran 6 tests in 0.001s`
fn ran_line(line: &str) -> Option<usize> {
    let (amount, rest) = line.strip_prefix("Ran ")?.split_once(' ')?;
    (rest.starts_with("tests in ") || rest.starts_with("test in ")).then(|| number(amount))?
}

/// `FAILED (failures=3, expected failures=1)`
fn tally(verdict: &str, labels: &[&str]) -> usize {
    let pairs = verdict.split(['(', ',', ')']).filter_map(|pair| pair.trim().split_once('='));
    pairs.filter(|(label, _)| labels.contains(label)).filter_map(|(_, amount)| number(amount)).sum()
}

/// `test_sum (test_calc.Add.test_sum)`; before Python 3.11 the brackets held only the class.
fn test_id(text: &str) -> Option<String> {
    let (method, rest) = text.split_once(" (")?;
    let (owner, _) = rest.split_once(')')?;
    let is_dotted = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "._".contains(c));
    if !is_dotted(method) || !is_dotted(owner) {
        return None;
    }
    Some(if owner.ends_with(&format!(".{method}")) { owner.to_owned() } else { format!("{owner}.{method}") })
}

/// unittest also reports a test that has not been written yet as one that failed to load.
fn exists(module: &str, traceback: &[&str]) -> bool {
    let traceback: Vec<&str> = traceback.iter().copied().take_while(|line| !line.starts_with("==========")).collect();
    let is_absent = |line: &&str| line.contains("No module named") && line.ends_with(&format!("{module}'"));
    traceback.iter().any(|line| line.contains("Failed to import test module")) && !traceback.iter().any(is_absent)
}

/// What a test prints comes between its name and its verdict, so a test passed if it started and nothing says otherwise.
fn verbose_passes(lines: &[&str], failed: &[String]) -> Vec<String> {
    let failed: HashSet<&String> = failed.iter().collect();
    let mut passed: Vec<String> = Vec::new();
    let mut is_open = false;
    for (at, line) in lines.iter().enumerate() {
        let announces = line.contains(") ...") || lines.get(at + 1).is_some_and(|next| next.contains(" ..."));
        if let Some(test) = test_id(line).filter(|_| announces) {
            is_open = !failed.contains(&test) && !test.starts_with("unittest.loader.");
            passed.extend(is_open.then_some(test));
        }
        let verdict = line.rsplit("... ").next().unwrap_or(line);
        let is_subtest = line.starts_with(' ');
        if is_open && !is_subtest && (verdict.starts_with("skipped ") || verdict == "expected failure") {
            passed.pop();
            is_open = false;
        }
    }
    passed
}
