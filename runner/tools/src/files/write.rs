//! Writing, deleting and moving whole files.

use jeden_contracts::text::without_bom;
use jeden_workspace::jail::Place;
use schemars::JsonSchema;
use serde::Deserialize;

use super::change::{Mutation, Target};
use super::knowledge::digits;
use super::plan::Change;
use super::redaction;
use super::text::{Text, with_newline};
use crate::context::Context;
use crate::error::{Result, refused};

/// Write a whole file; read an old one first
///
/// Missing folders are made. A file that exists keeps its mode, its byte order mark and its CRLF line ends.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct WriteFile {
    pub path: String,
    pub content: String,
    /// The digest or tag that the file must have; by default, what you last read or wrote.
    pub expected_sha256: Option<String>,
}

impl Mutation for WriteFile {
    const NAME: &str = "write_file";

    fn plan(self, cx: &Context<'_>) -> Result<Vec<Change>> {
        if self.path.ends_with('/') {
            return Err(refused(format!("{} names a folder; write a file inside it, and it is made", self.path)));
        }
        let target = Target::new(&self.path, self.expected_sha256, cx)?;
        let old = target.current_if_any(cx)?;
        let place = target.place;
        let (new, remark) = content_for(&place, old.as_deref(), self.content, cx)?;
        Ok(vec![Change::Write { place, old, new, remark }])
    }
}

/// The bytes to write for a whole new content, and what the model should know about their form.
pub(super) fn content_for(
    place: &Place,
    old: Option<&[u8]>,
    content: String,
    cx: &Context<'_>,
) -> Result<(Vec<u8>, &'static str)> {
    match old.and_then(Text::decode) {
        Some(text) => in_form_of(&text, &content, place, cx),
        None => Ok((redaction::restore(place, b"", content.into_bytes(), cx)?, "")),
    }
}

/// A new content in the form of the old file, which the model was not shown.
fn in_form_of(old: &Text, content: &str, place: &Place, cx: &Context<'_>) -> Result<(Vec<u8>, &'static str)> {
    if content.contains(char::REPLACEMENT_CHARACTER) && str::from_utf8(&old.body).is_err() {
        return Err(refused(format!(
            "{place} is not UTF-8, and this content would destroy the characters shown as \u{fffd}. Change it with \
             apply_patch or edit_file, which keep them"
        )));
    }
    let content = if old.has_mark() { without_bom(content) } else { content };
    let crlf_lines = memchr::memmem::find_iter(&old.body, b"\r\n").count();
    let keep_crlf = 2 * crlf_lines > memchr::memchr_iter(b'\n', &old.body).count() && !content.contains('\r');
    let body = if keep_crlf { with_newline(content, "\r\n") } else { content.to_owned() };
    let remark = match (keep_crlf, old.has_mark()) {
        (true, _) => " It keeps its CRLF line ends; to drop them, delete the file and write it anew.",
        (_, true) => " It keeps its byte order mark; to drop it, delete the file and write it anew.",
        _ => "",
    };
    Ok((old.encode(&redaction::restore(place, &old.body, body.into_bytes(), cx)?), remark))
}

/// Delete a read file
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct DeleteFile {
    path: String,
    /// The digest or tag that the file must have; by default, what you last read or wrote.
    expected_sha256: Option<String>,
}

impl Mutation for DeleteFile {
    const NAME: &str = "delete_file";

    fn plan(self, cx: &Context<'_>) -> Result<Vec<Change>> {
        let target = Target::new(&self.path, self.expected_sha256, cx)?;
        Ok(vec![Change::Delete { old: target.current(cx)?, place: target.place }])
    }
}

/// Move a file
///
/// It never overwrites. Missing folders are made.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct MoveFile {
    from: String,
    /// The new path, with the file's name.
    to: String,
    /// The digest or tag that the file must have.
    expected_sha256: Option<String>,
}

impl Mutation for MoveFile {
    const NAME: &str = "move_file";

    fn plan(self, cx: &Context<'_>) -> Result<Vec<Change>> {
        let source = Target::new(&self.from, self.expected_sha256, cx)?;
        // A move loses nothing, so a file that was never read may be moved.
        if source.expected.as_deref().and_then(digits).is_some() || cx.knowledge.digest(&source.place).is_some() {
            source.current(cx)?;
        }
        let to = cx.jail().resolve_writable(destination(&source.place.to_string(), &self.to))?;
        Ok(vec![Change::Move { from: source.place, to }])
    }
}

/// A file that is moved to a folder keeps its name.
pub(crate) fn destination(from: &str, to: &str) -> String {
    let name = from.rsplit('/').next().filter(|_| to.ends_with('/'));
    format!("{to}{}", name.unwrap_or_default())
}
