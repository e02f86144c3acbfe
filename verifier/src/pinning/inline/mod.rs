//! Tests inside source files, which are pinned item by item while the code around them changes.

mod blocks;
mod rust;

use std::ops::Range;

pub use rust::Moves;

use crate::tree::extension;

type Edit = (Range<usize>, String);

pub fn may_hold_tests(path: &str) -> bool {
    ["rs", "py", "js", "mjs", "jsx", "ts", "mts", "tsx"].contains(&extension(path))
}

/// Where the test code of a source file is, examples in its documentation aside.
fn test_spans(path: &str, text: &str) -> Vec<Range<usize>> {
    match extension(path) {
        "rs" => rust::test_spans(text),
        _ => blocks::tests(path, text).into_iter().map(|block| block.span).collect(),
    }
}

pub fn has_tests(path: &str, text: &str) -> bool {
    !test_spans(path, text).is_empty()
}

pub fn has_examples(path: &str, text: &str) -> bool {
    !blocks::examples(path, text).is_empty()
}

/// The source without its tests, line numbers kept, and the tests.
pub fn split(path: &str, text: &str) -> (String, String) {
    let spans = test_spans(path, text);
    let tests = spans.iter().map(|span| &text[span.clone()]).collect::<Vec<_>>().join("\n");
    let blank = |span: Range<usize>| (span.clone(), "\n".repeat(text[span].matches('\n').count()));
    (apply(text, spans.into_iter().map(blank).collect()), tests)
}

/// `new` with the tests of `old` in place of its own, if that changes it.
pub fn restore(path: &str, old: &str, new: &str, moves: &Moves) -> Option<String> {
    let edits = match extension(path) {
        "rs" => rust::restore(path, old, new, moves),
        _ => blocks::restore_tests(path, old, new),
    };
    let restored = apply(new, edits);
    let restored = apply(&restored, blocks::restore_examples(path, old, &restored));
    (restored != new).then_some(restored)
}

/// The spans do not overlap.
fn apply(text: &str, mut edits: Vec<Edit>) -> String {
    edits.sort_by_key(|(span, _)| (span.start, span.end));
    let (mut result, mut copied) = (String::new(), 0);
    for (span, replacement) in edits {
        result += &text[copied..span.start.max(copied)];
        result += &replacement;
        copied = span.end.max(copied);
    }
    result + &text[copied..]
}
