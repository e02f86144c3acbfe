//! `.env` files as people write them. One odd line never hides the others, and nothing is expanded.

use jeden_contracts::text::without_bom;

#[derive(Debug, PartialEq, Eq)]
pub struct Entry<'a> {
    pub name: &'a str,
    pub value: String,
    /// The value as the file spells it, escapes and all, less its quotes.
    pub written: &'a str,
}

/// Whether a file of this name holds real values, as `.env.local` does and `.env.example` does not.
pub fn is_file_name(name: &str) -> bool {
    let is_template = name.split('.').any(|part| matches!(part, "example" | "sample" | "template" | "dist"));
    (name.starts_with(".env.") || name.ends_with(".env") || name == ".envrc") && !is_template
}

pub fn parse(text: &str) -> Vec<Entry<'_>> {
    let mut rest = without_bom(text);
    let mut entries = Vec::new();
    while !rest.is_empty() {
        if let Some((name, after_name)) = assignment(rest) {
            let (value, written, after_value) = quoted(after_name).unwrap_or_else(|| bare(after_name));
            entries.push(Entry { name, value, written });
            rest = after_value;
        }
        rest = rest.split_once(['\n', '\r']).map_or("", |(_, next_line)| next_line);
    }
    entries
}

/// Splits `export NAME = rest`.
fn assignment(text: &str) -> Option<(&str, &str)> {
    let text = text.trim_start_matches([' ', '\t']);
    let text = text.strip_prefix("export ").unwrap_or(text).trim_start_matches([' ', '\t']);
    let (name, rest) = text.split_at(text.find(|c: char| !c.is_alphanumeric() && !"_.-".contains(c))?);
    let rest = rest.trim_start_matches([' ', '\t']).strip_prefix(['=', ':'])?;
    (!name.is_empty()).then_some((name, rest))
}

/// A value in quotes, which may span lines; then its spelling, and the text after it.
fn quoted(text: &str) -> Option<(String, &str, &str)> {
    let text = text.trim_start_matches([' ', '\t']);
    let quote = text.chars().next().filter(|c| "\"'`".contains(*c))?;
    let inside = &text[1..];
    let mut value = String::new();
    let mut characters = inside.char_indices();
    while let Some((at, character)) = characters.next() {
        match character {
            _ if character == quote => return Some((value, &inside[..at], &inside[at..])),
            '\\' if quote == '"' => match characters.next()?.1 {
                'n' => value.push('\n'),
                't' => value.push('\t'),
                escaped @ ('"' | '\\' | '$') => value.push(escaped),
                other => value.extend(['\\', other]),
            },
            '\r' => {}
            _ => value.push(character),
        }
    }
    None
}

fn bare(text: &str) -> (String, &str, &str) {
    let (line, rest) = text.split_at(text.find(['\n', '\r']).unwrap_or(text.len()));
    let comment = [" #", "\t#"].iter().filter_map(|mark| line.find(mark)).min();
    let written = line[..comment.unwrap_or(line.len())].trim();
    (written.to_owned(), written, rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_common_spelling_reads_the_same() {
        let text = "\u{feff}A=1\r\n# B=no\r\n\r\n  export C = two words # why\nnot a setting\nD='x # y' # z\n\
                    E=\"line\r\nnext\\n\\\"q\\\"\"\nF=a#b\nG=\nH: 8\nI=\"never closed\nJ=é";
        let entries = parse(text);
        let pairs: Vec<_> = entries.iter().map(|entry| (entry.name, entry.value.as_str())).collect();
        let expected = [
            ("A", "1"),
            ("C", "two words"),
            ("D", "x # y"),
            ("E", "line\nnext\n\"q\""),
            ("F", "a#b"),
            ("G", ""),
            ("H", "8"),
            ("I", "\"never closed"),
            ("J", "é"),
        ];
        assert_eq!(pairs, expected);
    }
}
