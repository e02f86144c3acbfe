//! JSON and YAML files as people save them: a BOM, CRLF, comments and trailing commas change nothing.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use jsonc_parser::{CollectOptions, ParseOptions};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{Error, Result};

const MAX_BYTES: u64 = 4 << 20;

pub(crate) const JSON_SYNTAX: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// Reads a JSON file. One that is missing, or holds nothing but comments, is `None`.
pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    Document::open(path)?.map_or(Ok(None), |document| document.parse_json())
}

/// Like [`read_json`], for a text that was read earlier.
pub fn parse_json<T: DeserializeOwned>(path: &Path, text: &str) -> Result<Option<T>> {
    Document { path: path.to_owned(), text: text.to_owned() }.parse_json()
}

/// The YAML between two lines of `---` at the start of a Markdown text, and the rest of that text.
pub fn split_front_matter<'t, T: DeserializeOwned>(path: &Path, text: &'t str) -> Result<(Option<T>, &'t str)> {
    let mut offset = 0;
    let mut fences = text.split_inclusive('\n').filter_map(|line| {
        offset += line.len();
        (line.trim_end() == "---").then_some(offset - line.len()..offset)
    });
    match (fences.next(), fences.next()) {
        (Some(first), Some(last)) if first.start == 0 => Ok((
            Document { path: path.to_owned(), text: text[..last.start].to_owned() }.parse_yaml()?,
            &text[last.end..],
        )),
        (Some(first), None) if first.start == 0 => {
            let unclosed = Document { path: path.to_owned(), text: String::new() };
            Err(unclosed.malformed((1, 1), "no second line of `---` ends the front matter that begins here"))
        }
        _ => Ok((None, text)),
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Document {
    pub path: PathBuf,
    pub text: String,
}

impl Document {
    pub fn open(path: &Path) -> Result<Option<Self>> {
        let refuse = |why: &str| Err(Error::reading(path)(io::Error::other(why)));
        match fs::metadata(path) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => return Ok(None),
            Err(error) => return Err(Error::reading(path)(error)),
            Ok(found) if !found.is_file() => return refuse("it is not a regular file"),
            Ok(found) if found.len() > MAX_BYTES => return refuse("it is larger than the limit of 4 MiB"),
            Ok(_) => {}
        }
        let bytes = fs::read(path).map_err(Error::reading(path))?;
        let (text, _, damaged) = encoding_rs::UTF_8.decode(&bytes);
        let document = Self { path: path.to_owned(), text: text.into_owned() };
        match document.text.find(char::REPLACEMENT_CHARACTER) {
            Some(offset) if damaged => Err(document.malformed(document.position(offset), "the text is not UTF-8")),
            _ => Ok(Some(document)),
        }
    }

    /// For a file that must exist.
    pub fn require(path: &Path) -> Result<Self> {
        Self::open(path)?.ok_or_else(|| Error::reading(path)(io::Error::new(ErrorKind::NotFound, "no such file")))
    }

    /// JSON is welcome under a YAML name too, with the comments that YAML would misread.
    pub fn is_json(&self) -> bool {
        self.path.extension().is_some_and(|extension| extension == "json" || extension == "jsonc")
            || self.parse_json::<serde::de::IgnoredAny>().is_ok()
            || ["//", "/*"].iter().any(|comment| self.text.trim_start().starts_with(comment))
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<Option<T>> {
        if self.is_json() { self.parse_json() } else { self.parse_yaml() }
    }

    /// The whole file, which must be a mapping or empty.
    pub fn tree(&self) -> Result<Value> {
        match self.parse()? {
            None => Ok(Value::Object(Default::default())),
            Some(tree @ Value::Object(_)) => Ok(tree),
            Some(_) => Err(self.malformed((1, 1), "expected keys with their values")),
        }
    }

    fn parse_json<T: DeserializeOwned>(&self) -> Result<Option<T>> {
        jsonc_parser::parse_to_serde_value(&self.text, &JSON_SYNTAX)
            .map_err(|error| self.malformed((error.line_display(), error.column_display()), error.kind()))
    }

    fn parse_yaml<T: DeserializeOwned>(&self) -> Result<Option<T>> {
        let options = serde_saphyr::options! { strict_booleans: true, with_snippet: false };
        serde_saphyr::from_str_with_options(&self.text, options).map_err(|error| {
            let position = error.location().map_or((1, 1), |at| (at.line() as usize, at.column() as usize));
            let message = error.render_with_formatter(&serde_saphyr::UserMessageFormatter);
            self.malformed(position, message.rsplit_once(" at line ").map_or(&*message, |(problem, _)| problem))
        })
    }

    /// The line and column of the key at a path.
    pub fn locate(&self, path: &[&str]) -> (usize, usize) {
        let offset = if self.is_json() { json_offset(&self.text, path) } else { yaml_offset(&self.text, path) };
        self.position(offset.unwrap_or(0))
    }

    pub fn position(&self, offset: usize) -> (usize, usize) {
        let before = self.text.get(..offset).unwrap_or_default();
        let line = before.rsplit('\n').next().unwrap_or_default();
        (before.matches('\n').count() + 1, line.chars().count() + 1)
    }

    pub fn malformed(&self, (line, column): (usize, usize), problem: impl ToString) -> Error {
        Error::Malformed { path: self.path.clone(), line, column, problem: problem.to_string() }
    }
}

fn json_offset(text: &str, path: &[&str]) -> Option<usize> {
    let root = jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &JSON_SYNTAX).ok()?.value?;
    let (last, parents) = path.split_last()?;
    let parent = parents.iter().try_fold(root.as_object()?, |object, name| object.get_object(name))?;
    Some(parent.get(last)?.range.start)
}

fn yaml_offset(text: &str, path: &[&str]) -> Option<usize> {
    let root = text.parse::<yaml_edit::YamlFile>().ok()?.document()?.as_mapping()?;
    let (last, parents) = path.split_last()?;
    let parent = parents.iter().try_fold(root, |mapping, name| mapping.get_mapping(*name))?;
    let key = parent.keys().filter_map(|key| key.as_scalar().cloned()).find(|key| key.as_string() == *last)?;
    Some(key.byte_range().start as usize)
}

/// Every value that is not a mapping, with the names that lead to it.
pub(crate) fn leaves(tree: &Value) -> Vec<(Vec<&str>, &Value)> {
    let Value::Object(members) = tree else { return vec![(Vec::new(), tree)] };
    let mut all = Vec::new();
    for (name, member) in members {
        for (mut path, value) in leaves(member) {
            path.insert(0, name.as_str());
            all.push((path, value));
        }
    }
    all
}
