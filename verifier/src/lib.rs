//! The controller as pure functions. A model may propose and may veto; only this code accepts.

pub mod census;
pub mod controller;
pub mod copied;
pub mod evidence;
pub mod exam;
pub mod findings;
pub mod language;
pub mod pinning;
pub mod place;
pub mod prove;
pub mod receipt;
mod rules;
pub mod tree;
pub mod verdict;
pub mod work;

/// Whether `word` is one of the words of `list`.
fn listed(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace().any(|entry| entry == word)
}

fn pattern(source: &'static str) -> regex::Regex {
    regex::Regex::new(source).expect("the pattern is a constant")
}
