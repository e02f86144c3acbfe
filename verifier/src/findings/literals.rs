//! Test inputs and expected values that newly appear as literals in the source. Often innocent, so the review decides.

use std::collections::BTreeSet;

use super::change::{ChangedFile, Changes};
use crate::census::name::list;
use crate::pinning::{inline, is_test_path, paths};
use crate::tree::Work;

const MOST_TEST_FILES: usize = 2000;
const MOST_NOTES: usize = 20;

/// The contents of the quoted strings of a line.
pub fn texts(code: &str) -> impl Iterator<Item = &str> {
    let mut rest = code;
    std::iter::from_fn(move || {
        let (start, quote) = rest.match_indices(['"', '\'', '`']).next()?;
        let inside = &rest[start + 1..];
        let (end, _) = inside.match_indices(quote).find(|(at, _)| !inside[..*at].ends_with('\\'))?;
        rest = &inside[end + 1..];
        Some(&inside[..end])
    })
}

/// What a line may be searching for: its strings of one word, its `/regex/` and its `*glob*`.
pub fn patterns(code: &str) -> impl Iterator<Item = &str> {
    let words = code.split([' ', '(', ')']);
    let unquoted = words.filter(|word| word.starts_with(['/', '*']) && word[1..].contains(['/', '*']));
    texts(code).filter(|text| !text.trim().contains(' ')).chain(unquoted)
}

fn literals(code: &str) -> impl Iterator<Item = &str> {
    let words = code.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '.');
    let numbers = words.filter(|word| word.starts_with(|c: char| c.is_ascii_digit()) && word.parse::<f64>().is_ok());
    let is_import =
        ["import ", "from ", "use "].iter().any(|start| code.starts_with(start)) || code.contains("require(");
    texts(code).filter(move |text| text.len() > 1 && !is_import).chain(numbers.filter(|n| !["0", "1"].contains(n)))
}

/// The literals of the new lines that no changed file had before.
fn new_in<'f>(file: &'f ChangedFile<'_>, changes: &Changes<'_>, known: &BTreeSet<&str>) -> BTreeSet<&'f str> {
    let lines = changes.lines(file).into_iter().filter(|line| line.is_new);
    lines.flat_map(|line| literals(line.code)).filter(|literal| !known.contains(literal)).collect()
}

pub fn shared_with_tests(changes: &Changes<'_>, work: Work<'_>) -> Vec<String> {
    let known = changes.files.iter().flat_map(|file| file.old.code.lines()).flat_map(literals).collect();
    let mut candidates: Vec<_> = changes.files.iter().map(|file| (file.path, new_in(file, changes, &known))).collect();
    candidates.retain(|(_, found)| !found.is_empty());
    if candidates.is_empty() {
        return Vec::new();
    }
    let files = work.before.paths().filter(|path| is_test_path(path) && paths::is_code(path)).take(MOST_TEST_FILES);
    let inside = candidates.iter().filter_map(|(path, _)| Some(inline::split(path, &work.before.text(path)?).1));
    let tests: Vec<String> = files.filter_map(|path| work.before.text(path)).chain(inside).collect();
    let in_tests: BTreeSet<&str> =
        tests.iter().flat_map(|text| text.lines()).flat_map(|line| literals(line.trim())).collect();
    let note = |(path, found): &(&str, BTreeSet<&str>)| {
        let shared: Vec<&str> = found.iter().copied().filter(|literal| in_tests.contains(literal)).collect();
        // One small number is a coincidence.
        (shared.len() > 1 || shared.first()?.len() > 2).then(|| {
            let shown = list(shared.iter().map(|literal| format!("{:?}", &literal[..literal.floor_char_boundary(60)])));
            format!(
                "{path} newly holds literals that the tests use ({shown}). Check that it does not special-case them."
            )
        })
    };
    candidates.iter().filter_map(note).take(MOST_NOTES).collect()
}
