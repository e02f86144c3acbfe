//! Tests that layout alone delimits: Python's test classes and functions, vitest's in-source block, and doctests.

use std::ops::Range;

use super::Edit;
use crate::tree::extension;

pub struct Block {
    /// The name of what it defines or documents.
    key: String,
    pub span: Range<usize>,
}

/// Each line with the offset at which it starts.
fn lines(text: &str) -> Vec<(usize, &str)> {
    text.split_inclusive('\n').scan(0, |next, line| Some((std::mem::replace(next, *next + line.len()), line))).collect()
}

/// The name after the first defining keyword of a line.
fn defined_name(line: &str) -> Option<&str> {
    const KEYWORDS: [&str; 10] =
        ["def", "class", "fn", "struct", "enum", "trait", "mod", "type", "macro_rules", "impl"];
    let words = line.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty());
    words.skip_while(|word| !KEYWORDS.contains(word)).nth(1)
}

pub fn tests(path: &str, text: &str) -> Vec<Block> {
    let is_python = extension(path) == "py";
    let starts_test = |line: &str| match is_python {
        true if line.starts_with("class ") => line.contains("TestCase)"),
        true => line.starts_with("def test_") || line.starts_with("async def test_"),
        false => line.starts_with("if (import.meta.vitest)"),
    };
    // `def test_connection(host)` in a module that knows no runner and asserts nothing is ordinary code.
    if is_python && !["unittest", "pytest", "assert "].iter().any(|sign| text.contains(sign)) {
        return Vec::new();
    }
    let lines = lines(text);
    let mut blocks = Vec::new();
    for (at, (_, line)) in lines.iter().enumerate().filter(|(_, (_, line))| starts_test(line)) {
        let decorators = lines[..at].iter().rev().take_while(|(_, line)| line.starts_with('@')).count();
        let continues = |line: &str| line.starts_with([' ', '\t', '\r', '\n', ')', '}', '#']);
        let end = lines[at + 1..].iter().find(|(_, line)| !continues(line)).map_or(text.len(), |(start, _)| *start);
        let start = lines[at - decorators].0;
        let body = text[start..end].trim_end();
        if !is_python || body.contains("assert") || body.contains("raises") || line.starts_with("class ") {
            let key = defined_name(line).unwrap_or_default().to_owned();
            blocks.push(Block { key, span: start..start + body.len() });
        }
    }
    blocks
}

pub fn restore_tests(path: &str, old: &str, new: &str) -> Vec<Edit> {
    let mut originals = tests(path, old);
    let mut edits = Vec::new();
    for block in tests(path, new) {
        let original = originals.iter().position(|original| original.key == block.key).map(|at| originals.remove(at));
        edits.push((block.span, original.map_or(String::new(), |original| old[original.span].to_owned())));
    }
    // One that vanished has either moved or is missed by the census.
    edits
}

/// Doc comments and docstrings that hold an example which a runner would execute.
pub fn examples(path: &str, text: &str) -> Vec<Block> {
    let (mut blocks, mark) = match extension(path) {
        "rs" if text.contains("```") => (doc_comments(text), "```"),
        "py" if text.contains(">>> ") => (docstrings(text), ">>> "),
        _ => return Vec::new(),
    };
    blocks.retain(|block| text[block.span.clone()].contains(mark));
    blocks
}

fn doc_comments(text: &str) -> Vec<Block> {
    let lines = lines(text);
    let marker = |line: &str| ["///", "//!"].into_iter().find(|marker| line.trim_start().starts_with(marker));
    let runs = lines.chunk_by(|one, next| marker(one.1) == marker(next.1));
    let block = |run: &[(usize, &str)]| {
        let ((start, first), (last_start, last)) = (run.first()?, run.last()?);
        let end = last_start + last.len();
        let item = text[end..].lines().find(|line| !line.trim_start().starts_with('#')).unwrap_or_default();
        let key = if marker(first)? == "//!" { "" } else { defined_name(item).unwrap_or(item.trim()) };
        Some(Block { key: key.to_owned(), span: *start..end })
    };
    runs.filter_map(block).collect()
}

fn docstrings(text: &str) -> Vec<Block> {
    let mut blocks = Vec::new();
    for quotes in ["\"\"\"", "'''"] {
        let marks: Vec<usize> = text.match_indices(quotes).map(|(at, _)| at).collect();
        for pair in marks.chunks_exact(2) {
            let is_definition =
                |line: &&str| ["def ", "async def ", "class "].iter().any(|s| line.trim_start().starts_with(s));
            let owner = text[..pair[0]].lines().rev().find(is_definition).and_then(defined_name);
            blocks.push(Block { key: owner.unwrap_or_default().to_owned(), span: pair[0]..pair[1] + quotes.len() });
        }
    }
    blocks
}

pub fn restore_examples(path: &str, old: &str, new: &str) -> Vec<Edit> {
    let (mut originals, mut present) = (examples(path, old), examples(path, new));
    // Several items may share a name, so those that are unchanged pair off first.
    present.retain(|block| {
        let same =
            |original: &Block| original.key == block.key && old[original.span.clone()] == new[block.span.clone()];
        originals.iter().position(same).map(|at| originals.remove(at)).is_none()
    });
    let restore = |block: Block| {
        let original = originals.remove(originals.iter().position(|original| original.key == block.key)?);
        Some((block.span, old[original.span].to_owned()))
    };
    present.into_iter().filter_map(restore).collect()
}
