//! `#[test]` and `#[cfg(test)]` items. Token trees are enough to find them, and they survive unknown syntax.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use proc_macro2::{Delimiter, TokenStream, TokenTree};

use super::Edit;

const DEEPEST_MODULE: usize = 32;

struct Item {
    /// `fn name` or `mod name`; for an item without a name, its tokens.
    key: String,
    span: Range<usize>,
    /// It is a test, or compiled only for tests.
    is_test_code: bool,
    is_test_function: bool,
    /// For a module with a body: its items, and where its closing brace is.
    body: Option<(Vec<Item>, usize)>,
}

fn parse(text: &str) -> Vec<Item> {
    if !text.contains("test") {
        return Vec::new();
    }
    let parsed = text.parse().map(|tokens| items(tokens, text, 0)).unwrap_or_default();
    // The lexer keeps every source that it has seen until told otherwise.
    proc_macro2::extra::invalidate_current_thread_spans();
    parsed
}

fn items(tokens: TokenStream, text: &str, depth: usize) -> Vec<Item> {
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    let (mut found, mut start) = (Vec::new(), 0);
    for (at, token) in tokens.iter().enumerate() {
        let so_far = &tokens[start..=at];
        let ends = match token {
            TokenTree::Punct(punct) => punct.as_char() == ';',
            TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => {
                !matches!(keyword(so_far), Some((_, word)) if ["use", "const", "static", "type"].contains(&word.as_str()))
            }
            // An inner attribute belongs to the module, not to the next item.
            TokenTree::Group(_) => so_far.len() == 3 && so_far[0].to_string() == "#" && so_far[1].to_string() == "!",
            _ => false,
        };
        if ends {
            found.extend(item(so_far, text, depth));
            start = at + 1;
        }
    }
    found
}

fn keyword(tokens: &[TokenTree]) -> Option<(usize, String)> {
    const KEYWORDS: [&str; 10] =
        ["mod", "use", "impl", "struct", "enum", "trait", "type", "const", "static", "macro_rules"];
    let words = || {
        tokens.iter().enumerate().filter(|(_, t)| matches!(t, TokenTree::Ident(_))).map(|(at, t)| (at, t.to_string()))
    };
    let is_named_function =
        |(at, word): &(usize, String)| word == "fn" && matches!(tokens.get(at + 1), Some(TokenTree::Ident(_)));
    words().find(is_named_function).or_else(|| words().find(|(_, word)| KEYWORDS.contains(&word.as_str())))
}

fn item(tokens: &[TokenTree], text: &str, depth: usize) -> Option<Item> {
    let span = tokens.first()?.span().byte_range().start..tokens.last()?.span().byte_range().end;
    let source = text.get(span.clone())?;
    let attributes: Vec<String> = tokens
        .windows(2)
        .filter_map(|pair| match pair {
            [TokenTree::Punct(mark), TokenTree::Group(group)] if mark.as_char() == '#' => Some(group.stream()),
            _ => None,
        })
        .map(|attribute| attribute.to_string().replace(' ', ""))
        .collect();
    let marks_a_test = |attribute: &String| {
        let name = attribute.split(['(', '=']).next().and_then(|path| path.rsplit("::").next());
        matches!(name, Some("test" | "rstest" | "test_case" | "quickcheck" | "proptest"))
    };
    let is_for_tests = |attribute: &String| {
        attribute == "cfg(test)"
            || attribute.starts_with("cfg(all(test,")
            || (attribute.starts_with("cfg(all(") && attribute.ends_with(",test))"))
    };
    let keyword = keyword(tokens);
    let name = keyword
        .as_ref()
        .filter(|(_, word)| word != "use" && word != "impl")
        .and_then(|(at, _)| tokens[at + 1..].iter().find(|t| matches!(t, TokenTree::Ident(_))));
    let key = match (&keyword, name) {
        (Some((_, word)), Some(name)) => format!("{word} {name}"),
        (Some((at, _)), None) => tokens[*at..].iter().cloned().collect::<TokenStream>().to_string(),
        (None, _) => source.split_whitespace().collect(),
    };
    let body = match tokens.last()? {
        TokenTree::Group(group) if key.starts_with("mod ") && depth < DEEPEST_MODULE => {
            Some((items(group.stream(), text, depth + 1), span.end - 1))
        }
        _ => None,
    };
    let is_test_function = attributes.iter().any(marks_a_test);
    let is_test_macro = keyword.is_none() && source.contains("#[test]") && source.ends_with('}');
    let is_test_code = is_test_function || is_test_macro || attributes.iter().any(is_for_tests);
    Some(Item { key, span, is_test_code, is_test_function, body })
}

fn children(item: &Item) -> &[Item] {
    item.body.as_ref().map_or(&[], |(items, _)| items)
}

/// The outermost items that are test code.
fn test_items(items: &[Item]) -> Vec<&Item> {
    items.iter().flat_map(|item| if item.is_test_code { vec![item] } else { test_items(children(item)) }).collect()
}

/// Test code, with its modules opened up.
fn leaves<'a>(items: impl IntoIterator<Item = &'a Item>) -> Vec<&'a Item> {
    items.into_iter().flat_map(|item| if item.body.is_some() { leaves(children(item)) } else { vec![item] }).collect()
}

pub fn test_spans(text: &str) -> Vec<Range<usize>> {
    test_items(&parse(text)).iter().map(|item| item.span.clone()).collect()
}

/// Tests that left one source file for another. Their old place may no longer compile, so they are restored where
/// they now are.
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
            let (old, new) = (parse(old_text), parse(new_text));
            let (old, new) = (leaves(test_items(&old)), leaves(test_items(&new)));
            let is_in = |items: &[&Item], item: &Item| items.iter().any(|other| other.key == item.key);
            for item in &old {
                let is_gone = !is_in(&new, item);
                if is_gone || !item.is_test_function {
                    moves.departed.entry(item.key.clone()).or_default().push(old_text[item.span.clone()].to_owned());
                }
                lost.extend((is_gone && item.is_test_function).then(|| (item.key.clone(), path)));
            }
            let arrived = new.iter().filter(|item| item.is_test_function && !is_in(&old, item));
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
}

pub fn restore(path: &str, old_text: &str, new_text: &str, moves: &Moves) -> Vec<Edit> {
    let (old, new) = (parse(old_text), parse(new_text));
    if !moves.involve(path) {
        return swap(&old, old_text, &new, new_text.len());
    }
    let own = leaves(test_items(&old));
    let restore = |item: &Item| {
        let kept =
            own.iter().filter(|original| original.key == item.key).map(|original| &old_text[original.span.clone()]);
        let originals: Vec<&str> =
            kept.chain(moves.departed.get(&item.key).into_iter().flatten().map(String::as_str)).collect();
        let is_same = |original: &&str| original.split_whitespace().eq(new_text[item.span.clone()].split_whitespace());
        // Moved tests need their new imports.
        let stays = item.key.starts_with("use ") || item.key.starts_with("mod ") || originals.iter().any(is_same);
        (!stays).then(|| (item.span.clone(), originals.first().copied().unwrap_or_default().to_owned()))
    };
    leaves(test_items(&new)).into_iter().filter_map(restore).collect()
}

/// Each original takes the place of its namesake, or else goes at the `end` of its module.
fn swap(old: &[Item], old_text: &str, new: &[Item], end: usize) -> Vec<Edit> {
    let mut originals: Vec<&Item> = old.iter().filter(|item| item.is_test_code).collect();
    let mut edits = Vec::new();
    for item in new {
        let namesake = originals.iter().position(|original| original.key == item.key);
        let was_library_code = old.iter().any(|original| original.key == item.key && !original.is_test_code);
        if item.is_test_code || (namesake.is_some() && !was_library_code && !item.key.starts_with("use ")) {
            let original = namesake.map(|at| &old_text[originals.remove(at).span.clone()]);
            edits.push((item.span.clone(), original.unwrap_or_default().to_owned()));
        } else if let Some((inner, close)) = &item.body {
            let before = old.iter().find(|original| original.key == item.key).map_or(&[][..], children);
            edits.extend(swap(before, old_text, inner, *close));
        }
    }
    let is_now_library_code =
        |original: &Item| original.key.starts_with("use ") && new.iter().any(|item| item.key == original.key);
    originals.retain(|original| !is_now_library_code(original));
    edits.extend(originals.iter().map(|original| (end..end, format!("\n{}\n", &old_text[original.span.clone()]))));
    edits
}
