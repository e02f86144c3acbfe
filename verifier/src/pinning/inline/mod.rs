//! Tests inside source files, which are pinned item by item while the code around them changes.

mod examples;
mod moves;
mod reading;

use std::ops::Range;

pub use moves::Moves;
use reading::{is_import, items, read_if_promising};

use crate::language::edit::{Edit, apply};
use crate::language::{self, Item, Source};
use crate::tree::extension;

pub fn may_hold_tests(path: &str) -> bool {
    !language::signs_of_inline_tests(path).is_empty()
}

/// Where the test code of a source file is, examples in its documentation aside.
pub fn test_spans(path: &str, text: &str) -> Vec<Range<usize>> {
    Item::test_code(&items(path, text)).iter().map(|item| item.span.clone()).collect()
}

pub fn has_tests(path: &str, text: &str) -> bool {
    !test_spans(path, text).is_empty()
}

pub fn has_examples(path: &str, text: &str) -> bool {
    read_if_promising(path, text).is_some_and(|source| !source.examples().is_empty())
}

/// The source without its tests, line numbers kept, and the tests.
pub fn split(path: &str, text: &str) -> (String, String) {
    let spans = test_spans(path, text);
    let tests = spans.iter().map(|span| &text[span.clone()]).collect::<Vec<_>>().join("\n");
    (apply(text, spans.into_iter().map(|span| Edit::blank(text, span)).collect()), tests)
}

/// `new` with the tests of `old` in place of its own, if that changes it.
pub fn restore(path: &str, old: &str, new: &str, moves: &Moves) -> Option<String> {
    let old_items = items(path, old);
    // A test that lost its marks is still replaced by its original.
    let new_items = match Item::test_code(&old_items).is_empty() {
        true => items(path, new),
        false => Source::read(path, new).map(|source| source.items()).unwrap_or_default(),
    };
    // Elsewhere a test that vanished may have moved to any file. If it did not, the census misses it.
    let end = (extension(path) == "rs").then_some(new.len());
    let edits = match moves.involve(path) {
        true => moves.restore(&old_items, old, &new_items, new),
        false => swap(&old_items, old, &new_items, end),
    };
    let restored = examples::restore(path, old, &apply(new, edits));
    (restored != new).then_some(restored)
}

/// Each original takes the place of its namesake, or else goes at the `end` of its module.
fn swap(old: &[Item], old_text: &str, new: &[Item], end: Option<usize>) -> Vec<Edit> {
    let mut originals: Vec<&Item> = old.iter().filter(|item| item.is_test_code()).collect();
    let mut edits = Vec::new();
    for item in new {
        let namesake = originals.iter().position(|original| original.key == item.key);
        let was_product = old.iter().any(|original| original.key == item.key && !original.is_test_code());
        if item.is_test_code() || (namesake.is_some() && !was_product && !is_import(item)) {
            let original = namesake.map(|at| &old_text[originals.remove(at).span.clone()]);
            edits.push(Edit::replace(item.span.clone(), original.unwrap_or_default()));
        } else if let Some(module) = &item.module {
            let before = old.iter().find(|original| original.key == item.key).map_or(&[][..], Item::children);
            edits.extend(swap(before, old_text, &module.items, Some(module.end)));
        }
    }
    let is_now_product = |original: &Item| is_import(original) && new.iter().any(|item| item.key == original.key);
    originals.retain(|original| !is_now_product(original));
    if let Some(end) = end {
        edits.extend(
            originals.iter().map(|original| Edit::insert(end, format!("\n{}\n", &old_text[original.span.clone()]))),
        );
    }
    edits
}
