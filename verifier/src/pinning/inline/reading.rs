//! Parses a source file only if it may hold tests.

use crate::language::{self, Item, Source};

/// `None` for a text that plainly holds no tests, as most do.
pub(super) fn read_if_promising(path: &str, text: &str) -> Option<Source> {
    let is_promising = language::signs_of_inline_tests(path).iter().any(|sign| text.contains(sign));
    is_promising.then(|| Source::read(path, text).ok())?
}

pub(super) fn items(path: &str, text: &str) -> Vec<Item> {
    read_if_promising(path, text).map(|source| source.items()).unwrap_or_default()
}

pub(super) fn is_import(item: &Item) -> bool {
    item.key.starts_with("use ")
}
