//! `edit`: one patch for several files, each named with the snapshot tag that it must still have.

use schemars::JsonSchema;
use serde::Deserialize;

use super::Intent;
use super::change::{Mutation, Target};
use super::knowledge::digits;
use super::lines::{LineOp, Verb, edit_lines};
use super::plan::Change;
use crate::context::Context;
use crate::error::{Result, refused};

const FORM: &str = "[path#TAG]\nreplace 7-9\n+a new line\ndelete 12\ninsert_after 14\n+another";

/// Edits several files at once, by snapshot tag and line number
///
/// The patch has a section for each file. A section starts with [path#TAG], as read_file gave it.
///
/// Then come ops, each on a line of its own: replace 7-9, delete 12, insert_before 3 or insert_after 14. The new lines
/// follow their op, and each starts with +.
///
/// Numbers refer to the file as it was read. If one tag is stale, no file changes.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct Edit {
    patch: String,
}

#[derive(Debug, PartialEq)]
struct Section<'a> {
    path: &'a str,
    tag: &'a str,
    ops: Vec<LineOp>,
}

impl Mutation for Edit {
    const NAME: &str = "edit";

    fn plan(self, cx: &Context<'_>) -> Result<Vec<Change>> {
        let sections = parse(&self.patch).map_err(|fault| refused(format!("{fault}. A patch looks like:\n{FORM}")))?;
        let mut places = Vec::new();
        let plan = |section: Section<'_>| {
            let target = Target::new(section.path, Some(section.tag.to_owned()), cx)?;
            if places.contains(&target.place) {
                return Err(refused(format!("{} has two sections; put its ops in one", target.place)));
            }
            places.push(target.place.clone());
            edit_lines(target, &section.ops, cx)
        };
        sections.into_iter().map(plan).collect()
    }
}

/// What a patch says that it will do to each file. One that cannot be read will do nothing.
pub(crate) fn intents(patch: &str) -> Vec<(&str, Intent)> {
    let mut intents = Vec::new();
    for section in parse(patch).unwrap_or_default() {
        let new = section.ops.into_iter().filter_map(|op| op.content).collect();
        intents.push((section.path, Intent::Edit { old: String::new(), new }));
    }
    intents
}

fn parse(patch: &str) -> Result<Vec<Section<'_>>, String> {
    let mut sections: Vec<Section<'_>> = Vec::new();
    for (line, number) in patch.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty()) {
        let unreadable = || format!("line {number} of the patch is no [path#TAG], op or +line in its place: {line:?}");
        if let Some(text) = line.strip_prefix('+') {
            let op = sections.last_mut().and_then(|section| section.ops.last_mut());
            let op = op.filter(|op| op.op != Verb::Delete).ok_or_else(unreadable)?;
            op.content.get_or_insert_default().extend([text, "\n"]);
        } else if let Some(op) = line_op(line) {
            sections.last_mut().ok_or_else(unreadable)?.ops.push(op);
        } else {
            sections.push(header(line.trim()).ok_or_else(unreadable)?);
        }
    }
    if sections.is_empty() { Err("the patch is empty".into()) } else { Ok(sections) }
}

fn header(line: &str) -> Option<Section<'_>> {
    let inner = line.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).unwrap_or(line);
    let (path, rest) = inner.rsplit_once('#')?;
    let tag = rest.split(',').next()?;
    digits(tag).map(|_| Section { path, tag, ops: Vec::new() })
}

fn line_op(line: &str) -> Option<LineOp> {
    let (verb, lines) = line.trim().trim_end_matches(':').rsplit_once(' ')?;
    let op = serde_json::from_value(verb.to_lowercase().replace(' ', "_").into()).ok()?;
    let (start, end) = lines.split_once('-').or(lines.split_once("..")).unwrap_or((lines, lines));
    Some(LineOp { op, start: start.parse().ok()?, end: Some(end.parse().ok()?), content: None })
}
