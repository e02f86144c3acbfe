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
const GUESS: u8 = 3;

pub struct Fault {
    pub path: String,
    pub mutant: Mutant,
    /// The tests may never get there, so that a miss says nothing about them.
    pub is_a_guess: bool,
}

/// Some lines of one file. Those of a lower rank are tried first.
struct Site {
    rank: u8,
    lines: RangeInclusive<usize>,
}

/// First in changed lines of functions that the tests call, then in other changed lines, then in the rest of those
/// functions, and last in what the tests may reach through a helper or a caller. Each place gets its best fault before
/// any gets its second.
pub fn likeliest(case: &Case<'_>, tests: &[&TestInFile], most: usize) -> Vec<Fault> {
    let called: BTreeSet<&str> = tests.iter().flat_map(|test| &test.names).map(String::as_str).collect();
    let is_called = |function: &Function| called.contains(function.name.as_str());
    let test_code = test_code(case);
    let mentioned = words(&test_code);

    let mut ranked: Vec<(usize, u8, Fault)> = Vec::new();
    for path in files(case, &test_code, &called) {
        let Some(source) = case.work.after.text(path).and_then(|text| Source::read(path, &text).ok()) else { continue };
        let functions = source.functions();
        let mut sites: Vec<Site> = Vec::new();
        let change = case.source_changes().iter().find(|change| change.path == path);
        for changed in change.iter().flat_map(|change| &change.hunks).map(|hunk| &hunk.lines) {
            let within = functions.iter().filter_map(|function| {
                let lines = overlap(changed, &function.lines)?;
                Some(Site { rank: u8::from(!is_called(function)), lines })
            });
            sites.extend(within.chain([Site { rank: 1, lines: changed.clone() }]));
        }
        sites.extend(functions.iter().filter(|f| is_called(f)).map(|f| Site { rank: 2, lines: f.lines.clone() }));
        let is_changed = |function: &Function| {
            change.iter().flat_map(|change| &change.hunks).any(|hunk| overlap(&hunk.lines, &function.lines).is_some())
        };
        let may_be_reached = functions.iter().filter(|f| is_changed(f) || mentioned.contains(f.name.as_str()));
        sites.extend(may_be_reached.map(|f| Site { rank: GUESS, lines: f.lines.clone() }));
        sites.sort_by_key(|site| site.rank);

        for Site { rank, lines } in sites.into_iter().take(most) {
            for (turn, mutant) in source.mutants(lines).into_iter().take(MOST_FAULTS_IN_ONE_PLACE).enumerate() {
                if ranked.iter().all(|(_, _, known)| known.path != path || known.mutant.text != mutant.text) {
                    let fault = Fault { path: path.to_owned(), mutant, is_a_guess: rank == GUESS };
                    ranked.push((turn + usize::from(rank), rank, fault));
                }
            }
        }
    }
    ranked.sort_by_key(|(turn, rank, _)| (*turn, *rank));
    ranked.into_iter().take(most).map(|(_, _, fault)| fault).collect()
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
