//! Names that the work replaced with others: the old one is gone from the source, and the new one was not there.

use std::collections::{BTreeMap, BTreeSet};

use jeden_contracts::comparison::{Algorithm, changes};

use super::hunks;
use crate::language::Source;
use crate::pinning::{inline, paths, role};
use crate::tree::{Tree, Work, extension, file_name, folder};

/// Comparing each removed file with each added one is not worth more than this many comparisons.
const MOST_COMPARISONS: usize = 400;

#[derive(Default)]
pub struct Renames {
    /// From the old name to the new.
    names: BTreeMap<String, String>,
    /// Every name that the source no longer defines, renamed or not.
    gone: BTreeSet<String>,
}

impl Renames {
    pub fn in_work(work: Work<'_>) -> Self {
        let code: Vec<&str> = work.changed.iter().map(String::as_str).filter(|path| paths::is_code(path)).collect();
        let sources: Vec<&str> = code.iter().copied().filter(|path| !role::is_test(path, work.before)).collect();
        let (before, after) = (defined(&sources, work.before, work.after), defined(&sources, work.after, work.before));
        let gone: BTreeSet<String> = before.difference(&after).cloned().collect();
        let is_arrival = |name: &str| after.contains(name) && !before.contains(name);

        // Where the old name stood, the new one stands.
        let mut votes: BTreeMap<(String, String), usize> = BTreeMap::new();
        if !gone.is_empty() {
            for (old, new) in counterparts(&code, work) {
                let replaced = replacements(&old, &new).into_iter();
                for (from, to) in replaced.filter(|(from, to)| gone.contains(*from) && is_arrival(to)) {
                    *votes.entry((from.to_owned(), to.to_owned())).or_default() += 1;
                }
            }
        }
        let mut ranked = Vec::from_iter(votes);
        ranked.sort_by_key(|(_, count)| *count);
        // Of several successors to one name, the last and likeliest stays.
        Self { names: ranked.into_iter().map(|(pair, _)| pair).collect(), gone }
    }

    pub fn is_empty(&self) -> bool {
        self.names.is_empty()
    }

    /// Whether the source dropped this name and put none in its place.
    pub fn was_dropped(&self, name: &str) -> bool {
        self.gone.contains(name) && !self.names.contains_key(name)
    }

    /// `text` with each old name replaced.
    pub fn followed(&self, text: &str) -> String {
        pieces(text).into_iter().map(|piece| self.names.get(piece).map_or(piece, String::as_str)).collect()
    }

    pub fn in_words(&self) -> String {
        crate::census::name::list(self.names.iter().map(|(from, to)| format!("{from} to {to}")))
    }
}

/// What these files define in `tree`. Files and folders that `other` lacks define their own names, as modules do.
fn defined(paths: &[&str], tree: &dyn Tree, other: &dyn Tree) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for path in paths.iter().filter(|path| tree.has(path)) {
        let (code, _) = inline::split(path, &tree.text(path).unwrap_or_default());
        if let Ok(source) = Source::read(path, &code) {
            names.extend(source.definitions().into_iter().map(str::to_owned));
        }
        if !other.has(path) {
            names.extend(file_name(path).split('.').next().map(str::to_owned));
            let home = format!("{}/", folder(path));
            if !other.paths().any(|kept| kept.starts_with(&home)) {
                names.insert(file_name(folder(path)).to_owned());
            }
        }
    }
    names
}

/// The old and the new text of each file, also of one that moved.
fn counterparts(paths: &[&str], work: Work<'_>) -> Vec<(String, String)> {
    let (mut pairs, mut removed, mut added) = (Vec::new(), Vec::new(), Vec::new());
    for &path in paths {
        match (work.before.text(path), work.after.text(path)) {
            (Some(old), Some(new)) => pairs.push((old, new)),
            (Some(old), None) => removed.push((path, old)),
            (None, Some(new)) => added.push((path, new)),
            (None, None) => {}
        }
    }
    let candidates = removed.iter().flat_map(|old| added.iter().map(move |new| (old, new)));
    let of_one_kind = candidates.filter(|((from, _), (to, _))| extension(from) == extension(to));
    for ((from, old), (to, new)) in of_one_kind.take(MOST_COMPARISONS) {
        if hunks::are_alike(old, new) {
            pairs.push((format!("{from}\n{old}"), format!("{to}\n{new}")));
        }
    }
    pairs
}

/// The words that were exchanged one for one.
fn replacements<'t>(old: &'t str, new: &'t str) -> Vec<(&'t str, &'t str)> {
    let [old, new] = [old, new].map(|text| {
        let mut words = pieces(text);
        words.retain(|piece| !piece.trim().is_empty());
        words
    });
    let exchanges = changes(Algorithm::Myers, &old, &new).into_iter().filter(|it| it.old.len() == it.new.len());
    exchanges.flat_map(|it| it.old.zip(it.new)).map(|(from, to)| (old[from], new[to])).collect()
}

/// Whole words, and every other character by itself.
pub(super) fn pieces(text: &str) -> Vec<&str> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let (mut found, mut rest) = (Vec::new(), text);
    while let Some(first) = rest.chars().next() {
        let length = if is_word(first) { rest.find(|c| !is_word(c)).unwrap_or(rest.len()) } else { first.len_utf8() };
        found.push(&rest[..length]);
        rest = &rest[length..];
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    fn renamed(before: &[(&str, &str)], after: &[(&str, &str)]) -> String {
        let (before, after) = (BTreeMap::from_iter(before.to_vec()), BTreeMap::from_iter(after.to_vec()));
        let changed =
            Vec::from_iter(before.keys().chain(after.keys()).map(ToString::to_string).collect::<BTreeSet<_>>());
        Renames::in_work(Work { before: &before, after: &after, changed: &changed }).in_words()
    }

    #[test]
    fn only_a_definition_that_left_for_a_new_one_is_a_rename() {
        let area = "def area(side):\n    raise ValueError('flat')\n";
        let edited = |text: &str| renamed(&[("shapes.py", area)], &[("shapes.py", text)]);
        assert_eq!(edited(&area.replace("area", "size")), "area to size");
        assert_eq!(renamed(&[("shapes.py", area)], &[("figures.py", area)]), "shapes to figures");
        assert_eq!(edited(&area.replace("ValueError", "TypeError")), "");
        assert_eq!(edited(&area.replace("flat", "thin")), "");
        assert_eq!(edited(&(area.replace("area", "size") + area)), "");
    }
}
