//! Other people's text, made fit to show.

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
