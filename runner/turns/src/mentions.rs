//! `@path` in a line. A word counts only if it names a file, so an address or a decorator stays what it is.

use std::path::{Path, PathBuf};

/// The files that a text mentions, each once and in order.
pub fn files_in(text: &str, workspace: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for (at, _) in text.match_indices('@') {
        if text[..at].ends_with(|before: char| !before.is_whitespace() && !"([".contains(before)) {
            continue;
        }
        let file = readings(&text[at + 1..]).into_iter().map(PathBuf::from).find(|path| workspace.join(path).is_file());
        files.extend(file.filter(|file| !files.contains(file)));
    }
    files
}

/// How a path is mentioned.
pub fn written(path: &str) -> String {
    match path.contains(char::is_whitespace) {
        // The quote stays open, for what lies in the folder.
        true if path.ends_with('/') => format!("@\"{path}"),
        true => format!("@\"{path}\""),
        false => format!("@{path}"),
    }
}

/// What the text after an `@` may name, longest first: punctuation and a line number may follow a path.
fn readings(rest: &str) -> Vec<&str> {
    if let Some(quoted) = rest.strip_prefix('"') {
        return Vec::from_iter(quoted.split_once('"').map(|(path, _)| path));
    }
    let word = rest.split(char::is_whitespace).next().unwrap_or_default();
    let bare = word.trim_end_matches(['.', ',', ';', ':', '!', '?', ')', ']', '\'', '"']);
    vec![word, bare, bare.split([':', '#', '\'']).next().unwrap_or_default()]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_word_that_names_a_file_is_a_mention() {
        let found = |text| files_in(text, Path::new(env!("CARGO_MANIFEST_DIR")));
        for text in ["@src/lib.rs", "(@src/lib.rs).", "é @src/lib.rs:12 @src/lib.rs's", "@\"src/lib.rs\"?"] {
            assert_eq!(found(text), [Path::new("src/lib.rs")], "{text}");
        }
        for text in ["me@Cargo.toml", "@property @src @ @\"Cargo.toml", "`@Cargo.toml`", "@"] {
            assert!(found(text).is_empty(), "{text}");
        }
    }
}
