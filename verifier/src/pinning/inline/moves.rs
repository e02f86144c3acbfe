//! Tests that left one source file for another. Their old place may no longer compile, so they are restored where
//! they now are.

use std::collections::{HashMap, HashSet};

use super::reading::{is_import, items};
use crate::language::edit::Edit;
use crate::language::{Item, Purpose};

#[derive(Default)]
pub struct Moves {
    /// The files that lost or gained one.
    files: HashSet<String>,
    /// The original test code that left its file, by key.
    departed: HashMap<String, Vec<String>>,
}

impl Moves {
    /// `files` are the path, old text and new text of each changed Rust source.
    pub fn among<'a>(files: impl Iterator<Item = (&'a str, &'a str, &'a str)>) -> Self {
        let mut moves = Self::default();
        let (mut lost, mut gained) = (Vec::new(), Vec::new());
        for (path, old_text, new_text) in files {
            let (old, new) = (items(path, old_text), items(path, new_text));
            let (old, new) = (test_leaves(&old), test_leaves(&new));
            let is_in = |items: &[&Item], item: &Item| items.iter().any(|other| other.key == item.key);
            for item in &old {
                let (is_gone, is_test) = (!is_in(&new, item), item.purpose == Purpose::Test);
                if is_gone || !is_test {
                    moves.departed.entry(item.key.clone()).or_default().push(old_text[item.span.clone()].to_owned());
                }
                lost.extend((is_gone && is_test).then(|| (item.key.clone(), path)));
            }
            let arrived = new.iter().filter(|item| item.purpose == Purpose::Test && !is_in(&old, item));
            gained.extend(arrived.map(|item| (item.key.clone(), path)));
        }
        for (key, from) in &lost {
            for (_, to) in gained.iter().filter(|(other, _)| other == key) {
                moves.files.extend([(*from).to_owned(), (*to).to_owned()]);
            }
        }
        moves
    }

    pub fn involve(&self, path: &str) -> bool {
        self.files.contains(path)
    }

    /// Gives each piece of test code in `new` its original text, from this file or from the one that it left.
    pub(super) fn restore(&self, old: &[Item], old_text: &str, new: &[Item], new_text: &str) -> Vec<Edit> {
        let own = test_leaves(old);
        let restore = |item: &Item| {
            let kept =
                own.iter().filter(|original| original.key == item.key).map(|original| &old_text[original.span.clone()]);
            let departed = self.departed.get(&item.key).into_iter().flatten().map(String::as_str);
            let originals: Vec<&str> = kept.chain(departed).collect();
            let is_same =
                |original: &&str| original.split_whitespace().eq(new_text[item.span.clone()].split_whitespace());
            // Moved tests need their new imports.
            let stays = is_import(item) || item.key.starts_with("mod ") || originals.iter().any(is_same);
            (!stays).then(|| Edit::replace(item.span.clone(), originals.first().copied().unwrap_or_default()))
        };
        test_leaves(new).into_iter().filter_map(restore).collect()
    }
}

/// Test code, with its modules opened up.
fn test_leaves(items: &[Item]) -> Vec<&Item> {
    Item::test_code(items).into_iter().flat_map(leaves).collect()
}

fn leaves(item: &Item) -> Vec<&Item> {
    if item.module.is_some() { item.children().iter().flat_map(leaves).collect() } else { vec![item] }
}
