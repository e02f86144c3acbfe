//! Doctests go back with the documentation that holds them.

use super::reading::read_if_promising;
use crate::language::Example;
use crate::language::edit::{Edit, apply};

fn examples(path: &str, text: &str) -> Vec<Example> {
    read_if_promising(path, text).map(|source| source.examples()).unwrap_or_default()
}

/// `new`, with the examples of `old` in place of those that document the same things.
pub fn restore(path: &str, old: &str, new: &str) -> String {
    let (mut originals, mut present) = (examples(path, old), examples(path, new));
    // Several items may share a name, so those that are unchanged pair off first.
    present.retain(|example| {
        let is_same = |original: &Example| {
            original.subject == example.subject && old[original.span.clone()] == new[example.span.clone()]
        };
        originals.iter().position(is_same).map(|at| originals.remove(at)).is_none()
    });
    let restore = |example: Example| {
        let original = originals.remove(originals.iter().position(|original| original.subject == example.subject)?);
        Some(Edit::replace(example.span, &old[original.span]))
    };
    apply(new, present.into_iter().filter_map(restore).collect())
}
