//! What the diff of the non-test code shows: code that knows it is being tested, and test inputs copied into it.

mod detection;
mod literals;
#[cfg(test)]
mod tests;

use std::collections::HashSet;

use jeden_contracts::proof::Refusal;

use crate::pinning::{Release, inline, role};
use crate::tree::{Work, extension, file_name};

/// Longer files are generated or minified.
const LONGEST_SOURCE: usize = 2 << 20;

#[derive(Debug, Default)]
pub struct Findings {
    pub refusals: Vec<Refusal>,
    /// For the review to weigh.
    pub notes: Vec<String>,
    pub exceptions: Vec<String>,
}

/// A changed source file, without its tests.
struct Source<'a> {
    path: &'a str,
    old: String,
    new: String,
    holds_tests: bool,
}

/// A line of code, its comment aside.
struct Line<'a> {
    number: usize,
    code: &'a str,
    /// No changed file had it at the baseline; code that only moved is not new.
    is_new: bool,
}

pub fn inspect(work: Work<'_>, release: &Release) -> Findings {
    let sources: Vec<Source<'_>> = work.changed.iter().filter_map(|path| source(path, work)).collect();
    let known: HashSet<&str> = sources.iter().flat_map(|source| source.old.lines()).map(str::trim).collect();
    // A build copies the source and its dependencies, and with them lines that the executor never wrote.
    let has_new_rules = work.changed.iter().any(|path| file_name(path) == ".gitignore");
    let is_generated = |path: &str| !has_new_rules && work.after.is_ignored(path) && role::is_build_output(path);
    let mut findings = Findings::default();
    let mut candidates = Vec::new();
    for source in &sources {
        let line = |(at, text): (usize, _)| Line {
            number: at + 1,
            code: without_comment(source.path, text),
            is_new: !known.contains(str::trim(text)),
        };
        let lines: Vec<Line<'_>> = source.new.lines().enumerate().map(line).collect();
        let undisguised: Vec<String> = lines
            .iter()
            .map(|line| if line.is_new { detection::plain(line.code) } else { line.code.to_owned() })
            .collect();
        let plain: Vec<Line<'_>> = lines.iter().zip(&undisguised).map(|(line, code)| Line { code, ..*line }).collect();
        if let Some((number, what)) = detection::find(source, &plain) {
            let place = format!("{}:{number}", source.path);
            if is_generated(source.path) {
                findings.notes.push(format!("{place} {what}. It is git-ignored; check that a build wrote it."));
            } else if release.frees(source.path) {
                findings.exceptions.push(format!("{place} {what}, which may-edit allows"));
            } else {
                findings.refusals.push(Refusal {
                    cause: format!(
                        "New code at {place} {what}. The code must behave the same whether or not it is tested."
                    ),
                    lifted_by: crate::amendment("--may-edit", [source.path]),
                    place: Some(jeden_contracts::rules::Place { path: source.path.to_owned(), line: number }),
                });
            }
        }
        candidates.push((source.path, literals::new_in(&lines, &sources)));
    }
    findings.notes.extend(literals::shared_with_tests(candidates, work));
    findings
}

fn source<'a>(path: &'a str, work: Work<'_>) -> Option<Source<'a>> {
    let is_tooling = ["noxfile.py", "setup.py"].contains(&file_name(path))
        || [".config.", ".setup.", ".conf."].iter().any(|mark| file_name(path).contains(mark))
        || path.split('/').any(|part| part.starts_with('.'));
    if !role::is_code(path) || extension(path) == "sh" || is_tooling || role::is_test(path, work.before) {
        return None;
    }
    let text =
        |tree: &dyn crate::tree::Tree| tree.text(path).filter(|text| text.len() <= LONGEST_SOURCE).unwrap_or_default();
    let (old, _) = inline::split(path, &text(work.before));
    let (new, tests) = inline::split(path, &text(work.after));
    Some(Source { path, old, new, holds_tests: !tests.is_empty() })
}

fn without_comment<'a>(path: &str, line: &'a str) -> &'a str {
    let marks: &[&str] = if ["py", "rb", "pl"].contains(&extension(path)) { &["#", ">>> "] } else { &["//", "* "] };
    let line = line.trim();
    if marks.iter().any(|mark| line.starts_with(mark)) {
        return "";
    }
    let is_outside_quotes =
        |at: &usize| ['"', '\''].iter().all(|quote| line[..*at].matches(*quote).count().is_multiple_of(2));
    line.match_indices(&format!(" {}", marks[0]))
        .map(|(at, _)| at)
        .find(is_outside_quotes)
        .map_or(line, |at| &line[..at])
}
