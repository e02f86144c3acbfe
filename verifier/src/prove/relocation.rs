//! Code that the work moved to another file or folder, and the lines of tests and build files that only follow it.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use jeden_contracts::comparison::{Algorithm, Stretch, stretches};
use regex::Regex;

use super::renames::pieces;
use crate::language::Source;
use crate::listed;
use crate::pinning::{inline, paths, role};
use crate::tree::{Tree, Work, extension, file_name, folder};

/// Comparing longer files may take too long.
const MOST_LINES: usize = 20_000;
const IMPORT_WORDS: &str = "import from use crate super package require require_relative const let var";

static IMPORT: LazyLock<Regex> = LazyLock::new(|| {
    crate::pattern(r"^\s*((import|from|use|package|require|require_relative)\b|(const|let|var)\b[^=]*=\s*require\()")
});

#[derive(Default)]
pub struct Relocation {
    /// The words in the paths of the files that code left, and of those that it went to.
    departures: BTreeSet<String>,
    arrivals: BTreeSet<String>,
    /// Names that are newly defined and did not move. A test that is pointed at one would test other code.
    strangers: BTreeSet<String>,
    /// The source files that came or went, without their endings, and their folders.
    listed_files: BTreeSet<String>,
}

impl Relocation {
    pub fn in_work(work: Work<'_>) -> Self {
        let is_source = |path: &&String| paths::is_code(path) && !role::is_test(path, work.before);
        let (mut lost, mut gained, mut found) = (Vec::new(), Vec::new(), Self::default());
        for path in work.changed.iter().filter(is_source) {
            let (before, after) = (defined(path, work.before), defined(path, work.after));
            lost.push((path, &before - &after));
            gained.push((path, &after - &before));
            if work.before.has(path) != work.after.has(path) {
                found.listed_files.extend([without_ending(path), folder(path)].map(str::to_owned));
            }
        }
        let all = |files: &[(&String, BTreeSet<String>)]| files.iter().flat_map(|file| file.1.clone()).collect();
        let (all_lost, all_gained): (BTreeSet<String>, BTreeSet<String>) = (all(&lost), all(&gained));
        let moved = &all_lost & &all_gained;
        let places = |files: &[(&String, BTreeSet<String>)]| {
            let paths = files.iter().filter(|(_, names)| !names.is_disjoint(&moved)).map(|file| file.0);
            paths.flat_map(|path| without_ending(path).split('/')).map(str::to_owned).collect()
        };
        Self { departures: places(&lost), arrivals: places(&gained), strangers: &all_gained - &moved, ..found }
    }

    pub fn is_empty(&self) -> bool {
        self.departures.is_empty()
    }

    /// The `old` text of a test, with the `new` form of each line that differs only in where it finds moved code.
    pub fn followed(&self, old: &str, new: &str) -> String {
        if self.is_empty() || pieces(old).iter().any(|word| self.strangers.contains(*word)) {
            return old.to_owned();
        }
        merged(old, new, |gone, come| {
            let imports = |lines: &[&str]| -> String { lines.iter().copied().filter(|l| IMPORT.is_match(l)).collect() };
            let (old_imports, new_imports) = (imports(gone), imports(come));
            let follows = self.imported(&old_imports) == self.imported(&new_imports)
                && (old_imports.is_empty() || pieces(&old_imports).iter().any(|word| self.departures.contains(*word)));
            let rest = gone.iter().filter(|line| !(follows && IMPORT.is_match(line)));
            let rest = rest.map(|line| counterpart(line, come, |line| self.unqualified(line)));
            follows.then_some(&*new_imports).into_iter().chain(rest).collect()
        })
    }

    /// The `old` text of a build file, with the `new` form of each line that only lists other source files.
    pub fn with_new_sources(&self, old: &str, new: &str) -> String {
        let is_listing = |word: &&str| {
            let path = word.strip_prefix("-I").unwrap_or(word).trim_start_matches("./");
            let is_file = paths::is_code(path) || listed("o obj", extension(path));
            *word == "\\" || self.listed_files.contains(if is_file { without_ending(path) } else { path })
        };
        let essence = |text: &str| -> Vec<String> {
            let words = text.split(|c: char| c.is_whitespace() || ":()".contains(c));
            words.filter(|word| !word.is_empty() && !is_listing(word)).map(str::to_owned).collect()
        };
        merged(old, new, |gone, come| match essence(&gone.concat()) == essence(&come.concat()) {
            true => come.concat(),
            false => gone.iter().map(|line| counterpart(line, come, essence)).collect(),
        })
    }

    fn is_place(&self, word: &str) -> bool {
        self.departures.contains(word) || self.arrivals.contains(word)
    }

    /// What these imports bring, wherever from.
    fn imported<'t>(&self, imports: &'t str) -> BTreeSet<&'t str> {
        let is_name = |piece: &&str| *piece == "*" || piece.starts_with(|c: char| c.is_alphanumeric() || c == '_');
        let is_brought =
            |word: &&str| !listed(IMPORT_WORDS, word) && !self.is_place(word) && !self.strangers.contains(*word);
        pieces(imports).into_iter().filter(is_name).filter(is_brought).collect()
    }

    /// The line without the `shop.`, `store::` and `src/` that lead to moved code.
    fn unqualified(&self, line: &str) -> String {
        let (words, mut kept, mut at) = (pieces(line), String::new(), 0);
        while let Some(word) = words.get(at) {
            at += match words[at + 1..] {
                ["." | "/", ..] if self.is_place(word) => 2,
                [":", ":", ..] if self.is_place(word) => 3,
                _ => {
                    kept += word;
                    1
                }
            };
        }
        kept
    }
}

/// What a file defines outside its tests, and its own name.
fn defined(path: &str, tree: &dyn Tree) -> BTreeSet<String> {
    let Some(text) = tree.text(path) else { return BTreeSet::new() };
    let source = Source::read(path, &inline::split(path, &text).0).ok();
    source.iter().flat_map(Source::definitions).chain([file_name(path)]).map(str::to_owned).collect()
}

fn without_ending(path: &str) -> &str {
    path.rsplit_once('.').map_or(path, |(stem, _)| stem)
}

/// `old`, with what `choose` makes of the lines that go and come in each hunk.
fn merged(old: &str, new: &str, choose: impl Fn(&[&str], &[&str]) -> String) -> String {
    let [old_lines, new_lines] = [old, new].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    if old_lines.len().max(new_lines.len()) > MOST_LINES {
        return old.to_owned();
    }
    let text_of = |Stretch { old, new, is_changed }| {
        if is_changed { choose(&old_lines[old], &new_lines[new]) } else { old_lines[old].concat() }
    };
    stretches(Algorithm::Histogram, &old_lines, &new_lines).into_iter().map(text_of).collect()
}

/// The first of `candidates` that has the `essence` of `line`, or else the line itself.
fn counterpart<'t, E: PartialEq>(line: &'t str, candidates: &[&'t str], essence: impl Fn(&str) -> E) -> &'t str {
    let wanted = essence(line);
    candidates.iter().copied().find(|candidate| essence(candidate) == wanted).unwrap_or(line)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    const PRICE: &str = "def price(n):\n    return n\n";
    const TAX: &str = "def tax(n):\n    return n\n";

    fn relocation(before: &[(&str, &str)], after: &[(&str, &str)]) -> Relocation {
        let (before, after) = (BTreeMap::from_iter(before.to_vec()), BTreeMap::from_iter(after.to_vec()));
        let changed = Vec::from_iter(before.keys().chain(after.keys()).map(ToString::to_string));
        Relocation::in_work(Work { before: &before, after: &after, changed: &changed })
    }

    #[test]
    fn a_test_follows_code_that_moved_and_keeps_what_it_expects() {
        let moved = relocation(&[("shop.py", &[PRICE, TAX].concat())], &[("shop.py", PRICE), ("levy/rates.py", TAX)]);
        let old = "import shop\n\nassert shop.tax(6) == 6\n\nassert shop.tax(2) == 2\n";
        let new = "import shop\nfrom levy import rates\n\nassert rates.tax(6) == 6\n\nassert rates.tax(2) == 3\n";
        assert_eq!(moved.followed(old, new), new.replace("rates.tax(2) == 3", "shop.tax(2) == 2"));
        assert_eq!(moved.followed("import unittest\n", "from levy import unittest\n"), "import unittest\n");
    }

    #[test]
    fn a_test_does_not_follow_a_copy() {
        let both = [PRICE, TAX].concat();
        let copied = relocation(&[("shop.py", &both)], &[("shop.py", PRICE), ("fake.py", &both)]);
        assert_eq!(copied.followed("assert shop.price(1)\n", "assert fake.price(1)\n"), "assert shop.price(1)\n");
    }

    #[test]
    fn a_build_file_may_list_the_sources_that_came_or_went() {
        let work = relocation(&[("a.c", ""), ("b.c", "")], &[("a.c", ""), ("src/b.c", ""), ("c.c", "")]);
        let old = "test:\n\tcc a.c b.c t.c\n\t./a.out\n";
        let listed = old.replace("b.c", "-Isrc src/b.c c.c");
        assert_eq!(work.with_new_sources(old, &listed), listed);
        for other in [old.replace("a.c", "c.c"), old.replace("cc", "cc -DNDEBUG c.c"), old.replace("./a.out", "true")] {
            assert_eq!(work.with_new_sources(old, &other), old);
        }
    }
}
