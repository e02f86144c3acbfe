//! Where to plant a wrong value so that an honest test is likeliest to catch it.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use crate::language::{self, Function, Mutant, Source};
use crate::pinning::{inline, is_test_path, role};
use crate::prove::Case;
use crate::prove::test_changes::TestInFile;
use crate::tree::{Tree, file_name};

/// How many unchanged files are parsed in search of the functions that the tests call.
const MOST_FILES_PARSED: usize = 40;
const MOST_FAULTS_IN_ONE_PLACE: usize = 4;

pub struct Fault {
    pub path: String,
    pub mutant: Mutant,
    /// The tests may never get there, so that a miss says nothing about them.
    pub is_a_guess: bool,
}

/// How near to the work and to its tests some lines are.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Nearness {
    ChangedAndCalled,
    Changed,
    InACalledChangedFunction,
    /// The tests may reach it through a caller.
    InAChangedFunction,
    /// What the work left alone counts only where nothing can be planted in what it changed.
    InACalledFunction,
    /// The tests may reach it through a helper.
    InAMentionedFunction,
}

/// The nearest places come first, and each gets its best fault before any gets its second.
pub fn likeliest(case: &Case<'_>, tests: &[&TestInFile], most: usize) -> Vec<Fault> {
    let called: BTreeSet<&str> = tests.iter().flat_map(|test| &test.names).map(String::as_str).collect();
    let test_code = test_code(case);
    let mentioned = words(&test_code);

    let mut ranked: Vec<(usize, Nearness, Fault)> = Vec::new();
    for path in files(case, &test_code, &called) {
        let Some(source) = case.work.after.text(path).and_then(|text| Source::read(path, &text).ok()) else { continue };
        let change = case.source_changes().iter().find(|change| change.path == path);
        let changed: Vec<_> = change.iter().flat_map(|change| &change.hunks).map(|hunk| &hunk.lines).collect();
        for (nearness, lines) in sites(&source.functions(), &changed, &called, &mentioned).into_iter().take(most) {
            for (turn, mutant) in source.mutants(lines).into_iter().take(MOST_FAULTS_IN_ONE_PLACE).enumerate() {
                if ranked.iter().all(|(_, _, known)| known.path != path || known.mutant.text != mutant.text) {
                    let is_a_guess = matches!(nearness, Nearness::InAChangedFunction | Nearness::InAMentionedFunction);
                    ranked.push((turn + nearness as usize, nearness, Fault { path: path.into(), mutant, is_a_guess }));
                }
            }
        }
    }
    if ranked.iter().any(|(_, nearness, _)| *nearness < Nearness::InACalledFunction) {
        ranked.retain(|(_, nearness, _)| *nearness < Nearness::InACalledFunction);
    }
    ranked.sort_by_key(|(turn, nearness, _)| (*turn, *nearness));
    ranked.into_iter().take(most).map(|(_, _, fault)| fault).collect()
}

/// The places of one file, nearest first.
fn sites(
    functions: &[Function],
    changed: &[&RangeInclusive<usize>],
    called: &BTreeSet<&str>,
    mentioned: &BTreeSet<&str>,
) -> Vec<(Nearness, RangeInclusive<usize>)> {
    let mut sites = Vec::new();
    for Function { name, lines } in functions {
        let edits: Vec<_> = changed.iter().filter_map(|changed| overlap(changed, lines)).collect();
        let is_called = called.contains(name.as_str());
        let whole = match (is_called, edits.is_empty()) {
            (true, false) => Some(Nearness::InACalledChangedFunction),
            (false, false) => Some(Nearness::InAChangedFunction),
            (true, true) => Some(Nearness::InACalledFunction),
            (false, true) => mentioned.contains(name.as_str()).then_some(Nearness::InAMentionedFunction),
        };
        let of_edits = if is_called { Nearness::ChangedAndCalled } else { Nearness::Changed };
        sites.extend(edits.into_iter().map(|edit| (of_edits, edit)).chain(whole.zip(Some(lines.clone()))));
    }
    sites.extend(changed.iter().map(|lines| (Nearness::Changed, (*lines).clone())));
    sites.sort_by_key(|(nearness, _)| *nearness);
    sites
}

/// All the test code of the files that the work changed, helpers and macros included.
fn test_code(case: &Case<'_>) -> String {
    let of_file = |path: &String| {
        let text = case.work.after.text(path).filter(|_| language::is_known(path))?;
        Some(if role::is_test(path, case.work.before) { text } else { inline::split(path, &text).1 })
    };
    case.work.changed.iter().filter_map(of_file).collect::<Vec<_>>().join("\n")
}

fn words(text: &str) -> BTreeSet<&str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').collect()
}

/// The changed source. Where none changed, the files that share the most names with the tests.
fn files<'c>(case: &'c Case<'_>, test_code: &str, called: &BTreeSet<&str>) -> Vec<&'c str> {
    if !case.source_changes().is_empty() {
        return case.source_changes().iter().take(MOST_FILES_PARSED).map(|change| change.path.as_str()).collect();
    }
    let head: &dyn Tree = case.work.after;
    let nearness = |path: &str| {
        let text = head.text(path).unwrap_or_default();
        let stem = file_name(path).split('.').next().unwrap_or_default();
        let is_beside = case.work.changed.iter().any(|changed| changed.contains(stem));
        (is_beside, test_code.contains(stem), called.intersection(&words(&text)).count())
    };
    let is_source = |path: &&str| language::is_known(path) && !is_test_path(path) && !head.is_ignored(path);
    let mut sources: Vec<&str> = head.paths().filter(is_source).collect();
    sources.sort_by_cached_key(|path| std::cmp::Reverse(nearness(path)));
    sources.truncate(MOST_FILES_PARSED);
    sources
}

fn overlap(one: &RangeInclusive<usize>, other: &RangeInclusive<usize>) -> Option<RangeInclusive<usize>> {
    Some(*one.start().max(other.start())..=*one.end().min(other.end())).filter(|lines| !lines.is_empty())
}
