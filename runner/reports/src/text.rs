//! Text as every report shows it.

use jeden_contracts::rules::Place;
use jeden_ledger::browse::printable;

/// The first line, in at most `width` characters.
pub fn one_line(text: &str, width: usize) -> String {
    let text = printable(text.trim());
    let line: String = text.lines().next().unwrap_or_default().chars().take(width).collect();
    if line.len() < text.len() { line + "…" } else { line }
}

/// A command line that can be pasted into a shell.
pub fn shell_line<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    let quoted = words.into_iter().map(|word| shlex::try_quote(word).unwrap_or_default());
    quoted.collect::<Vec<_>>().join(" ")
}

pub fn places(places: &[Place]) -> String {
    places.iter().map(Place::to_string).collect::<Vec<_>>().join(", ")
}
