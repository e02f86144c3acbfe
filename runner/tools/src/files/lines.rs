//! `edit_file`: changes lines by their numbers.

use std::ops::Range;

use schemars::JsonSchema;
use serde::Deserialize;

use super::change::{Mutation, Target};
use super::plan::Change;
use super::text::{newline_at, with_newline};
use crate::context::Context;
use crate::error::{Result, refused};
use crate::outcome::counted;

/// Edit a read file by line numbers
///
/// All numbers count from 1 in the file as you read it. The ops are made together, all or none.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct EditFile {
    path: String,
    ops: Vec<LineOp>,
    /// The digest or tag that the file must have; by default, what you last read or wrote.
    expected_sha256: Option<String>,
}

#[derive(Debug, PartialEq, Deserialize, JsonSchema)]
pub(super) struct LineOp {
    pub op: Verb,
    pub start: usize,
    /// The last line, if it is not `start`.
    pub end: Option<usize>,
    /// Whole lines.
    pub content: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum Verb {
    Replace,
    Delete,
    InsertBefore,
    InsertAfter,
}

impl Mutation for EditFile {
    const NAME: &str = "edit_file";

    fn plan(self, cx: &Context<'_>) -> Result<Vec<Change>> {
        Ok(vec![edit_lines(Target::new(&self.path, self.expected_sha256, cx)?, &self.ops, cx)?])
    }
}

pub(super) fn edit_lines(target: Target, ops: &[LineOp], cx: &Context<'_>) -> Result<Change> {
    let place = target.place.clone();
    target.edit(cx, |body| apply(body, ops).map_err(|fault| refused(format!("{place} is unchanged, because {fault}"))))
}

impl LineOp {
    /// The lines that go, counted from 0, and the text that comes in their place.
    fn splice(&self, count: usize) -> Result<(Range<usize>, &str), String> {
        let (start, end) = (self.start, self.end.filter(|end| *end > 0).unwrap_or(self.start));
        let gone = match self.op {
            Verb::Replace | Verb::Delete if (1..=end).contains(&start) => start - 1..end,
            Verb::InsertBefore if start >= 1 => start - 1..start - 1,
            Verb::InsertAfter if count == 0 && start <= 1 => 0..0,
            Verb::InsertAfter => end.max(start)..end.max(start),
            _ => return Err(format!("{start}-{end} is no range of lines; they count from 1")),
        };
        if gone.end > count {
            return Err(format!("it has {}, and an op names line {}", counted(count, "line"), end.max(start)));
        }
        match (self.op, self.content.as_deref()) {
            (Verb::Delete, _) => Ok((gone, "")),
            (Verb::InsertBefore | Verb::InsertAfter, Some("")) => Ok((gone, "\n")),
            (_, Some(content)) => Ok((gone, content)),
            (_, None) => Err(format!("the op at line {start} has no `content`; to remove lines, use delete")),
        }
    }
}

fn apply(body: &[u8], ops: &[LineOp]) -> Result<Vec<u8>, String> {
    if ops.is_empty() {
        return Err("there are no ops; give at least one".into());
    }
    // A last line without an end gets one while the ops are made.
    let open_ended = !body.is_empty() && !body.ends_with(b"\n");
    let body = [body, if open_ended { newline_at(body, body.len()).as_bytes() } else { b"" }].concat();
    let starts: Vec<usize> = [0].into_iter().chain(memchr::memchr_iter(b'\n', &body).map(|end| end + 1)).collect();
    let mut splices = ops.iter().map(|op| op.splice(starts.len() - 1)).collect::<Result<Vec<_>, _>>()?;
    splices.sort_by_key(|(gone, _)| (gone.start, gone.end));
    let (mut edited, mut next) = (Vec::with_capacity(body.len()), 0);
    for (gone, content) in splices {
        if gone.start < next {
            return Err(format!("two ops overlap at line {}; merge them into one", gone.start + 1));
        }
        edited.extend(&body[starts[next]..starts[gone.start]]);
        let newline = newline_at(&body, starts[gone.start]);
        edited.extend(with_newline(content, newline).bytes());
        if !content.is_empty() && !content.ends_with('\n') {
            edited.extend(newline.bytes());
        }
        next = gone.end;
    }
    edited.extend(&body[starts[next]..]);
    if open_ended {
        edited.truncate(edited.len().saturating_sub(newline_at(&edited, edited.len()).len()));
    }
    Ok(edited)
}

#[cfg(test)]
mod tests {
    use super::Verb::{Delete, InsertAfter, InsertBefore, Replace};
    use super::*;

    fn edited(body: &str, ops: &[(Verb, usize, usize, &str)]) -> Result<String, String> {
        let op = |&(op, start, end, text): &(Verb, usize, usize, &str)| LineOp {
            op,
            start,
            end: Some(end),
            content: Some(text.into()),
        };
        apply(body.as_bytes(), &ops.iter().map(op).collect::<Vec<_>>()).map(|bytes| String::from_utf8(bytes).unwrap())
    }

    #[test]
    fn numbers_refer_to_the_file_as_it_was_read() {
        let ops = [(Replace, 3, 3, "C\nD"), (Delete, 1, 1, ""), (InsertBefore, 3, 0, "x\n")];
        assert_eq!(edited("a\r\nb\r\nc\r\n", &ops).unwrap(), "b\r\nx\r\nC\r\nD\r\n");
    }

    #[test]
    fn the_ending_of_the_file_stays() {
        assert_eq!(edited("a\nb", &[(Replace, 1, 1, "A")]).unwrap(), "A\nb");
        assert_eq!(edited("a\r\nb", &[(InsertAfter, 2, 2, "c\n")]).unwrap(), "a\r\nb\r\nc");
        assert_eq!(edited("a\nb", &[(Delete, 2, 2, "")]).unwrap(), "a");
        assert_eq!(edited("", &[(InsertAfter, 0, 0, "a")]).unwrap(), "a\n");
    }

    #[test]
    fn ops_that_overlap_or_miss_the_file_are_refused() {
        assert!(edited("a\nb\n", &[(Delete, 1, 2, ""), (Replace, 2, 2, "x")]).unwrap_err().contains("overlap"));
        assert!(edited("a\nb\n", &[(Replace, 2, 3, "x")]).unwrap_err().contains("has 2 lines"));
        assert!(edited("a\nb\n", &[(Replace, 0, 0, "x")]).unwrap_err().contains("count from 1"));
    }
}
