//! Other people's text, made fit to show.

use std::borrow::Cow;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

pub type Rewrite<'a> = &'a dyn Fn(&str) -> String;

/// Without the escape sequences and control characters that could redraw a screen.
pub fn printable(text: &str) -> Cow<'_, str> {
    let is_unsafe = |c: char| c.is_control() && c != '\n' && c != '\t';
    if text.contains(is_unsafe) {
        anstream::adapter::strip_str(text).to_string().replace(is_unsafe, "").into()
    } else {
        text.into()
    }
}

/// The start of a text on one line, with nothing in it that could steer a terminal.
pub fn one_line(text: &str, max_chars: usize) -> String {
    let words = text.split(|letter: char| letter.is_whitespace() || letter.is_control());
    let mut letters = words.filter(|word| !word.is_empty()).flat_map(|word| " ".chars().chain(word.chars())).skip(1);
    let line: String = letters.by_ref().take(max_chars).collect();
    if letters.next().is_some() { line + "…" } else { line }
}

/// A Markdown block that nothing in `text` can close.
pub fn fenced(language: &str, text: &str) -> String {
    let longest = text.split(|letter| letter != '`').map(str::len).max().unwrap_or_default();
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}", text.trim_end_matches('\n'))
}

/// A value with each text in it rewritten.
pub fn rewritten<T: Serialize + DeserializeOwned>(value: &T, rewrite: Rewrite<'_>) -> serde_json::Result<T> {
    let mut value = serde_json::to_value(value)?;
    rewrite_texts(&mut value, rewrite);
    serde_json::from_value(value)
}

fn rewrite_texts(value: &mut Value, rewrite: Rewrite<'_>) {
    match value {
        Value::String(text) => *text = rewrite(text),
        Value::Array(items) => items.iter_mut().for_each(|item| rewrite_texts(item, rewrite)),
        Value::Object(fields) => fields.values_mut().for_each(|field| rewrite_texts(field, rewrite)),
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}
