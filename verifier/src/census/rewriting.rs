//! Editing and quoting shell lines.

use std::ops::Range;

/// `edits` are in order, and do not overlap.
pub fn edited(line: &str, edits: Vec<(Range<usize>, String)>) -> String {
    let mut line = line.to_owned();
    for (span, text) in edits.into_iter().rev() {
        line.replace_range(span, &text);
    }
    line
}

pub fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}
