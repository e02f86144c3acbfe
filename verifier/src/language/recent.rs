//! The files that were parsed last. Each rule reads the changed files for itself, and parsing is most of its time.

use std::cell::RefCell;
use std::collections::VecDeque;

use super::syntax::Source;

const MOST_KEPT: usize = 32;
/// A tree takes some thirty times the memory of its text.
const MOST_BYTES: usize = 512 << 10;

thread_local! {
    /// The newest comes first.
    static RECENT: RefCell<VecDeque<Source>> = RefCell::default();
}

pub fn recall(path: &str, text: &str) -> Option<Source> {
    RECENT.with_borrow(|recent| recent.iter().find(|source| source.path == path && source.text == text).cloned())
}

pub fn keep(source: &Source) {
    RECENT.with_borrow_mut(|recent| {
        recent.push_front(source.clone());
        while recent.len() > MOST_KEPT || recent.iter().map(|source| source.text.len()).sum::<usize>() > MOST_BYTES {
            recent.pop_back();
        }
    });
}
