//! Matches code by its syntax, with ast-grep.

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;

use ast_grep_core::tree_sitter::LanguageExt;
use ast_grep_core::{Language, Pattern};
use ast_grep_language::SupportLang;
use serde::{Deserialize, Serialize};

use super::Parsed;

pub(crate) const LANGUAGES: &str = "Rust, Python, Go, JavaScript and TypeScript";

#[derive(Serialize, Deserialize)]
pub(crate) struct Query {
    pub pattern: String,
    pub replacement: Option<String>,
    /// Paths and their texts.
    pub files: Vec<(String, String)>,
}

/// A match in `files[file]`. Matches come in order, and those of a rewrite do not overlap.
#[derive(Serialize, Deserialize)]
pub(crate) struct Hit {
    pub file: usize,
    pub line: usize,
    pub bytes: Range<usize>,
    pub replacement: Option<String>,
}

/// Only the languages whose grammar is built in.
pub(crate) fn language(path: &Path) -> Option<SupportLang> {
    use SupportLang::{Go, JavaScript, Python, Rust, Tsx, TypeScript};
    SupportLang::from_path(path)
        .filter(|language| matches!(language, Rust | Python | Go | JavaScript | TypeScript | Tsx))
}

pub(super) fn serve(input: &[u8]) -> Parsed {
    let query: Query = serde_json::from_slice(input)?;
    let mut patterns = HashMap::new();
    let mut hits = Vec::new();
    for (file, (path, text)) in query.files.iter().enumerate() {
        let Some(language) = language(Path::new(path)) else { continue };
        let Ok(pattern) = patterns.entry(language).or_insert_with(|| compile(&query.pattern, language)) else {
            continue;
        };
        if !text.contains(&*pattern.fixed_string()) {
            continue;
        }
        let mut covered = 0;
        for found in language.ast_grep(text).root().find_all(&*pattern) {
            let mut hit = Hit { file, line: found.start_pos().line() + 1, bytes: found.range(), replacement: None };
            if let Some(replacement) = &query.replacement {
                if hit.bytes.start < covered {
                    continue;
                }
                let edit = found.make_edit(&*pattern, &replacement.as_str());
                covered = edit.position + edit.deleted_length;
                (hit.bytes, hit.replacement) = (edit.position..covered, Some(String::from_utf8(edit.inserted_text)?));
            }
            hits.push(hit);
        }
    }
    match patterns
        .values()
        .map(|pattern| pattern.as_ref().err())
        .collect::<Option<Vec<_>>>()
        .and_then(|all| all.into_iter().min())
    {
        Some(fault) => Err(fault.as_str().into()),
        None => Ok(serde_json::to_string(&hits)?),
    }
}

fn compile(pattern: &str, language: SupportLang) -> Result<Pattern, String> {
    let advice = "give one whole piece of code, with $NAME for a node and $$$NAME for several";
    match Pattern::try_new(pattern, language) {
        Ok(pattern) if !pattern.has_error() => Ok(pattern),
        Ok(_) => Err(format!("the query is not valid {language}; {advice}")),
        Err(error) => Err(format!("{error}; {advice}")),
    }
}
