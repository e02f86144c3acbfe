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

/// The words after `jeden todo` that give each of `values` to `flag`.
pub fn amendment<T: AsRef<str>>(flag: &str, values: impl IntoIterator<Item = T>) -> Vec<String> {
    let options: Vec<String> = values.into_iter().flat_map(|value| [flag.into(), value.as_ref().into()]).collect();
    if options.is_empty() { options } else { [vec!["amend".to_owned()], options].concat() }
}

/// Whether `word` is one of the words of `list`.
fn listed(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace().any(|entry| entry == word)
}

fn pattern(source: &'static str) -> regex::Regex {
    regex::Regex::new(source).expect("the pattern is a constant")
}
