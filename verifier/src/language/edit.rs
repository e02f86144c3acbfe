//! Changes to a text, by byte offset.

use std::ops::Range;

pub(crate) struct Edit {
    span: Range<usize>,
    text: String,
}

impl Edit {
    pub fn replace(span: Range<usize>, text: impl Into<String>) -> Self {
        Self { span, text: text.into() }
    }

    pub fn insert(at: usize, text: impl Into<String>) -> Self {
        Self::replace(at..at, text)
    }

    /// Takes it out of `text`, but for its line breaks.
    pub fn blank(text: &str, span: Range<usize>) -> Self {
        Self::replace(span.clone(), "\n".repeat(text[span].matches('\n').count()))
    }

    /// What lies between stays open to other edits.
    pub fn around(span: Range<usize>, before: impl Into<String>, after: impl Into<String>) -> [Self; 2] {
        [Self::insert(span.start, before), Self::insert(span.end, after)]
    }
}

/// Insertions at one place keep their order.
pub(crate) fn apply(text: &str, mut edits: Vec<Edit>) -> String {
    edits.sort_by_key(|edit| (edit.span.start, edit.span.end));
    let (mut result, mut copied) = (String::new(), 0);
    for edit in edits {
        result += &text[copied..edit.span.start.max(copied)];
        result += &edit.text;
        copied = edit.span.end.max(copied);
    }
    result + &text[copied..]
}
