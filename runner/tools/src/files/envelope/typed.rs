//! A patch that a model typed as a command. No such program exists: the patch goes to the tool, and so past its guards.

use std::sync::LazyLock;

use regex::Regex;

use super::parse::{BEGIN, END};

/// What may stand before the envelope: a `cd`, then one of the ways to hand `apply_patch` a text.
const OPENING: &str = r#"(?x) ^\s*
    (?: set\ -[a-z]+ (?:\ pipefail)? \s* (?:;|&&|\n) \s* )?
    (?: cd \s+ (?<folder> '[^']*' | "[^"$`]*" | [^\s;&|$`'"]+ ) \s* (?:;|&&|\n) \s* )?
    (?: apply_?patch \s* (?<substitution> "\$\( \s* cat \s* )? <<-? \s* ['"\\]? (?<word> [\w.-]+ ) ['"]?
      | cat \s* <<-? \s* ['"\\]? (?<piped> [\w.-]+ ) ['"]? \s* \| \s* apply_?patch
    ) [\ \t]* (?: && (?<then> [^\n]+ ) )? \r?\n \s* $"#;

#[derive(Debug, PartialEq)]
pub(crate) struct TypedPatch {
    /// With its paths taken from the workspace root.
    pub patch: String,
    /// The commands after it, to be run if it applies.
    pub rest: Option<String>,
}

impl TypedPatch {
    pub fn find(line: &str) -> Option<Self> {
        let start = line.find(BEGIN)?;
        if line[..start].trim().is_empty() {
            return Some(Self { patch: line.to_owned(), rest: None });
        }
        Self::in_here_document(&line[..start], &line[start..]).or_else(|| Self::in_words(&shlex::split(line)?))
    }

    /// `apply_patch 'PATCH'`, and any form inside `bash -c '…'`.
    pub fn in_words(words: &[String]) -> Option<Self> {
        let words: Vec<&str> = words.iter().map(String::as_str).collect();
        let (folder, words) = match &words[..] {
            ["cd", folder, "&&", words @ ..] => (Some(*folder), words),
            words => (None, words),
        };
        match words {
            ["apply_patch" | "applypatch", patch] | ["apply_patch" | "applypatch", "<<<", patch] => {
                patch.contains(BEGIN).then(|| Self { patch: taken_from(folder, patch), rest: None })
            }
            [shell, "-c" | "-lc", line] if shell.ends_with("sh") && folder.is_none() => Self::find(line),
            _ => None,
        }
    }

    fn in_here_document(opening: &str, document: &str) -> Option<Self> {
        static PATTERN: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(OPENING).ok());
        let found = PATTERN.as_ref()?.captures(opening)?;
        let (patch, mut after) = split_at_line(document, found.name("word").or(found.name("piped"))?.as_str());
        if found.name("substitution").is_some() {
            after = after.trim_start().strip_prefix(")\"")?;
        }
        let commands = [found.name("then").map_or("", |then| then.as_str()), after.trim().trim_start_matches("&&")];
        let commands = commands.join("\n").trim().to_owned();

        let written_folder = found.name("folder").map(|folder| folder.as_str());
        let rest = (!commands.is_empty()).then(|| match written_folder {
            Some(folder) => format!("cd {folder} || exit\n{commands}"),
            None => commands,
        });
        let folder = written_folder.and_then(|folder| shlex::split(folder)?.pop());
        Some(Self { patch: taken_from(folder.as_deref(), patch), rest })
    }
}

/// The text before and after the line that ends a here-document. Models also end one with the patch's own last line.
fn split_at_line<'t>(document: &'t str, delimiter: &str) -> (&'t str, &'t str) {
    let (mut offset, mut is_closed) = (0, false);
    for line in document.split_inclusive('\n') {
        if line.trim_end() == delimiter || (is_closed && line.trim() == delimiter) {
            return (&document[..offset], &document[offset + line.len()..]);
        }
        is_closed |= line.trim() == END;
        offset += line.len();
    }
    (document, "")
}

/// The patch with a folder before each relative path.
fn taken_from(folder: Option<&str>, patch: &str) -> String {
    let Some(folder) = folder else { return patch.to_owned() };
    let rebased = |line: &str| match line.split_once(':') {
        Some((header @ ("*** Add File" | "*** Delete File" | "*** Update File" | "*** Move to"), path)) => {
            format!("{header}: {}\n", std::path::Path::new(folder).join(path.trim()).display())
        }
        _ => line.to_owned(),
    };
    patch.split_inclusive('\n').map(rebased).collect()
}
