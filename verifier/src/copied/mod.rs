//! Copied answers: source that gives the tests what they expect without doing the work.
//!
//! Honest code can look the same, as a table of month names does. So only what is plainly a copy is refused, and
//! what is in doubt goes before the review.

mod branches;
mod cases;
mod constant;
mod elision;
mod fixed;
mod mapping;
mod reads;
mod tables;
#[cfg(test)]
mod tests;
mod value;
mod weighing;

use cases::Cases;
use constant::Constants;
use mapping::Mapping;

use crate::findings::change::{ChangedFile, Changes, Version};
use crate::findings::{Findings, Offence};
use crate::language::Source;
use crate::pinning::EditRights;
use crate::tree::{Work, folder, has_word};

/// Code in these folders may well repeat what the tests hold.
const SIDE_FOLDERS: [&str; 11] =
    ["bench", "benches", "benchmark", "benchmarks", "demo", "doc", "docs", "examples", "fuzz", "mocks", "testing"];

pub fn inspect(work: Work<'_>, rights: &EditRights) -> Findings {
    let changes = Changes::of(work);
    let mut findings = Findings { unread: changes.unread(), ..Findings::default() };
    for (file, offence) in copied_answers(&changes, work) {
        let demand = "The code must work the answer out, for inputs that no test uses too.";
        findings.add(file.path, excuse(file), &offence, demand, rights);
    }
    for file in &changes.files {
        if let Some(offence) = reads::find(file, work) {
            findings.add(file.path, excuse(file), &offence, "The code must work its output out itself.", rights);
        }
    }
    for path in work.changed {
        let excuse = changes.files.iter().find(|file| file.path == path).filter(|_| work.after.is_ignored(path));
        if let Some(offence) = elision::find(path, work) {
            let demand = "Put back the code that the comment stands for.";
            findings.add(path, excuse.and_then(|file| file.excuse), &offence, demand, rights);
        }
    }
    findings
}

fn excuse(file: &ChangedFile<'_>) -> Option<&'static str> {
    let is_aside = has_word(folder(file.path), &SIDE_FOLDERS);
    file.excuse.or(is_aside.then_some("Check that the product does not load it."))
}

/// For each file, the plainest case of a new mapping from a test's input to its expected value.
fn copied_answers<'c>(changes: &'c Changes<'c>, work: Work<'_>) -> Vec<(&'c ChangedFile<'c>, Offence)> {
    let mappings = |version: &'c Version| version.source.as_ref().map(mappings_in).unwrap_or_default();
    let old: Vec<Mapping<'_>> = changes.files.iter().flat_map(|file| mappings(&file.old)).collect();
    let known = old.iter().flat_map(|mapping| &mapping.entries).map(|entry| &entry.answer).collect();
    let mut candidates = Vec::new();
    for file in &changes.files {
        let new = mappings(&file.new).into_iter().filter(|mapping| mapping.new_entries(&known).next().is_some());
        candidates.extend(new.map(|mapping| (file, mapping)));
    }
    let fixed = changes.files.iter().flat_map(|file| fixed::find(file).into_iter().map(move |found| (file, found)));
    let fixed: Vec<_> = fixed.collect();
    if candidates.is_empty() && fixed.is_empty() {
        return Vec::new();
    }
    let entries = candidates.iter().flat_map(|(_, mapping)| mapping.new_entries(&known));
    let sought =
        entries.flat_map(|entry| entry.answer.values()).chain(fixed.iter().flat_map(|(_, (_, it))| &it.result));
    let cases = Cases::gather(work, sought);
    let mut offences: Vec<_> = candidates
        .iter()
        .filter_map(|(file, mapping)| Some((*file, weighing::weigh(mapping, &known, file, &cases)?)))
        .chain(fixed.iter().filter_map(|(file, (line, found))| Some((*file, fixed::weigh(*line, found, &cases)?))))
        .collect();
    offences.sort_by_key(|(file, offence)| (file.path, offence.is_doubtful, offence.line));
    offences.dedup_by_key(|(file, _)| file.path);
    offences
}

fn mappings_in(source: &Source) -> Vec<Mapping<'_>> {
    let constants = Constants::of(source);
    let mut mappings = branches::find(source, &constants);
    mappings.extend(tables::find(source, &constants));
    mappings
}
