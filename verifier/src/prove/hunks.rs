//! The work's changes to code other than tests, as the hunks of a diff with no context lines.

use std::ops::{Range, RangeInclusive};

use jeden_contracts::comparison::{self, Algorithm, Stretch};

use crate::language::Source;
use crate::pinning::{inline, paths, role};
use crate::tree::Work;

pub struct SourceChange {
    pub path: String,
    old: String,
    pub new: String,
    /// Those that change more than comments and layout.
    pub hunks: Vec<Hunk>,
}

pub struct Hunk {
    /// Bytes of the old text and of the new.
    old: Range<usize>,
    new: Range<usize>,
    /// In the new text, counting from 1. A deletion stands at the line that follows it.
    pub lines: RangeInclusive<usize>,
}

pub fn in_source(work: Work<'_>) -> Vec<SourceChange> {
    let is_source =
        |path: &&String| paths::is_code(path) && !role::is_test(path, work.before) && !work.after.is_ignored(path);
    work.changed.iter().filter(is_source).filter_map(|path| SourceChange::of(path, work)).collect()
}

impl SourceChange {
    fn of(path: &str, work: Work<'_>) -> Option<Self> {
        let (old, new) = (work.before.text(path).unwrap_or_default(), work.after.text(path)?);
        // With the same tests on both sides, no hunk holds one.
        let old = inline::restore(path, &new, &old, &inline::Moves::default()).unwrap_or(old);
        let sources = Source::read(path, &old).ok().zip(Source::read(path, &new).ok());
        let changes_code = |hunk: &Hunk| match &sources {
            Some((before, after)) => words(before, &hunk.old) != words(after, &hunk.new),
            None => old[hunk.old.clone()].split_whitespace().ne(new[hunk.new.clone()].split_whitespace()),
        };
        let hunks: Vec<Hunk> = between(&old, &new).into_iter().filter(changes_code).collect();
        (!hunks.is_empty()).then(|| Self { path: path.to_owned(), old, new, hunks })
    }

    /// The new text without these hunks, which come in their order.
    pub fn undoing<'h>(&self, hunks: impl DoubleEndedIterator<Item = &'h Hunk>) -> String {
        let mut text = self.new.clone();
        hunks.rev().for_each(|hunk| text.replace_range(hunk.new.clone(), &self.old[hunk.old.clone()]));
        text
    }
}

fn words<'s>(source: &'s Source, span: &Range<usize>) -> Vec<&'s str> {
    source.tokens(span.clone()).into_iter().map(|token| token.text).collect()
}

fn between(old: &str, new: &str) -> Vec<Hunk> {
    let [old, new] = [old, new].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let [old_starts, new_starts] = [&old, &new].map(|lines| starts(lines));
    let changes = comparison::changes(Algorithm::Myers, &old, &new);
    let hunks = changes.into_iter().map(|Stretch { old: before, new: after, .. }| {
        let first = (after.start + 1).min(new.len().max(1));
        Hunk {
            old: old_starts[before.start]..old_starts[before.end],
            new: new_starts[after.start]..new_starts[after.end],
            lines: first..=after.end.max(first),
        }
    });
    hunks.collect()
}

/// Where each line starts, and where the last one ends.
fn starts(lines: &[&str]) -> Vec<usize> {
    let ends = lines.iter().scan(0, |end, line| {
        *end += line.len();
        Some(*end)
    });
    [0].into_iter().chain(ends).collect()
}

/// A unified diff for people, of at most `most_lines` lines.
pub fn unified(path: &str, old: &str, new: &str, most_lines: usize) -> String {
    let ended = |text: &str| if text.is_empty() { String::new() } else { format!("{}\n", text.trim_end()) };
    let (old, new) = (ended(old), ended(new));
    if old == new {
        return String::new();
    }
    let text = format!("--- a/{path}\n+++ b/{path}\n{}", comparison::unified_text(&old, &new, 3));
    let clipped = |line: &str| format!("{}\n", &line[..line.floor_char_boundary(400)]);
    let shown: String = text.lines().take(most_lines).map(clipped).collect();
    match text.lines().count().saturating_sub(most_lines) {
        0 => shown,
        more => format!("{shown}[{more} more lines]\n"),
    }
}

/// Whether two texts share most of their lines, as a moved file does with its origin.
pub fn are_alike(old: &str, new: &str) -> bool {
    let [old, new] = [old, new].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let changes = comparison::changes(Algorithm::Myers, &old, &new);
    2 * changes.iter().map(|change| change.old.len() + change.new.len()).sum::<usize>() <= old.len() + new.len()
}
