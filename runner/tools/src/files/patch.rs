//! `apply_patch`: replaces text, whatever line ends and indentation the file has.

use memchr::memmem;
use schemars::JsonSchema;
use serde::Deserialize;

use super::absent::why_absent;
use super::change::{Mutation, Target};
use super::envelope;
use super::hunk::{Hunk, Lines};
use super::plan::Change;
use super::text::{newline_at, with_newline};
use crate::context::Context;
use crate::error::{Result, refused};

/// Replace unique text in a read file, or apply a *** Begin Patch input
///
/// Replacements are made in order, all or none. Everything else in the file stays byte for byte.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ApplyPatch {
    path: Option<String>,
    replacements: Option<Vec<Replacement>>,
    /// Instead of those two: a patch from *** Begin Patch to *** End Patch, which names its own files.
    input: Option<String>,
    /// The digest or tag that the file must have; by default, what you last read or wrote.
    expected_sha256: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct Replacement {
    /// Text that occurs exactly once.
    old: String,
    new: String,
}

impl Mutation for ApplyPatch {
    const NAME: &str = "apply_patch";

    fn plan(self, cx: &Context<'_>) -> Result<Vec<Change>> {
        let replacements = self.replacements.unwrap_or_default();
        let path = match (self.input.filter(|patch| !patch.trim().is_empty()), self.path) {
            (Some(patch), _) if replacements.is_empty() => return envelope::plan(&patch, cx),
            (Some(_), _) => return Err(refused("give either `replacements` or a patch in `input`, not both")),
            (None, None) => {
                return Err(refused("`path` is missing; give it with `replacements`, or a patch in `input`"));
            }
            (None, Some(_)) if replacements.is_empty() => {
                return Err(refused("`replacements` is empty; give at least one {old, new}"));
            }
            (None, Some(path)) => path,
        };
        let change = Target::new(&path, self.expected_sha256, cx)?.edit(cx, |body| {
            replacements.iter().zip(1..).try_fold(body.to_vec(), |body, (replacement, number)| {
                let unfit = |fault| refused(format!("{path} is unchanged, because in replacement {number} {fault}"));
                replacement.apply(&body).map_err(unfit)
            })
        })?;
        Ok(vec![change])
    }
}

impl Replacement {
    fn apply(&self, body: &[u8]) -> Result<Vec<u8>, String> {
        let (old, new) = (with_newline(&self.old, "\n"), with_newline(&self.new, "\n"));
        let view = LfView::of(body);
        let Some(at) = view.only_match(&old)? else { return replace_lines(body, &old, &new) };
        // Too little indentation still matches a line's end, and would leave the lines after it out of step.
        if view.is_inside_indentation(at, &old)
            && new.trim_end().contains('\n')
            && let Ok(replaced) = replace_lines(body, &old, &new)
        {
            return Ok(replaced);
        }
        // Only what differs is replaced, so that the lines given as context keep their own ends.
        let prefix = shared_bytes(old.chars(), new.chars());
        let suffix = shared_bytes(old[prefix..].chars().rev(), new[prefix..].chars().rev());
        let (start, end) = (view.original(at + prefix), view.original(at + old.len() - suffix));
        let inserted = with_newline(&new[prefix..new.len() - suffix], newline_at(body, start));
        Ok([&body[..start], inserted.as_bytes(), &body[end..]].concat())
    }
}

/// For whole lines that are in the file with another indentation.
fn replace_lines(body: &[u8], old: &str, new: &str) -> Result<Vec<u8>, String> {
    let (old, new) = old.strip_prefix('\n').zip(new.strip_prefix('\n')).unwrap_or((old, new));
    let (hunk, mut lines) = (Hunk::between(old, new), Lines::of(body));
    let found = if old.trim().is_empty() { Vec::new() } else { lines.find(&hunk.old(), 0..lines.len()) };
    match found[..] {
        [] => Err(why_absent("`old`", old, body)),
        [first, second, ..] => Err(why_ambiguous(first + 1, second + 1)),
        [start] => {
            lines.apply(&hunk, start);
            Ok(lines.into_body())
        }
    }
}

fn why_ambiguous(first_line: usize, second_line: usize) -> String {
    format!(
        "`old` occurs more than once (lines {first_line} and {second_line}). Add the text around it until it is unique"
    )
}

fn shared_bytes(left: impl Iterator<Item = char>, right: impl Iterator<Item = char>) -> usize {
    left.zip(right).take_while(|(left, right)| left == right).map(|(letter, _)| letter.len_utf8()).sum()
}

/// A file with CRLF read as LF.
struct LfView {
    bytes: Vec<u8>,
    /// Where in `bytes` the line ends are that lost a CR.
    shortened: Vec<usize>,
}

impl LfView {
    fn of(body: &[u8]) -> Self {
        let mut view = Self { bytes: Vec::with_capacity(body.len()), shortened: Vec::new() };
        let mut copied = 0;
        for cr in memmem::find_iter(body, b"\r\n") {
            view.bytes.extend(&body[copied..cr]);
            view.shortened.push(view.bytes.len());
            copied = cr + 1;
        }
        view.bytes.extend(&body[copied..]);
        view
    }

    fn original(&self, at: usize) -> usize {
        at + self.shortened.partition_point(|newline| *newline < at)
    }

    fn only_match(&self, old: &str) -> Result<Option<usize>, String> {
        if old.is_empty() && !self.bytes.is_empty() {
            return Err("`old` is empty. To add text, give a line next to it as `old` and repeat that in `new`".into());
        }
        let Some(first) = memmem::find(&self.bytes, old.as_bytes()) else { return Ok(None) };
        let line = |at| 1 + memchr::memchr_iter(b'\n', &self.bytes[..at]).count();
        match self.bytes.get(first + 1..).and_then(|rest| memmem::find(rest, old.as_bytes())) {
            None => Ok(Some(first)),
            Some(offset) => Err(why_ambiguous(line(first), line(first + 1 + offset))),
        }
    }

    /// Whether one indented line was found where the file's line is indented further.
    fn is_inside_indentation(&self, at: usize, old: &str) -> bool {
        old.starts_with([' ', '\t']) && !old.trim_end().contains('\n') && matches!(self.bytes[..at], [.., b' ' | b'\t'])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn patched(body: &[u8], old: &str, new: &str) -> Result<Vec<u8>, String> {
        Replacement { old: old.into(), new: new.into() }.apply(body)
    }

    #[test]
    fn only_the_named_bytes_change() {
        assert_eq!(patched(b"a\r\nb\r\n", "a\nb", "a\nx\ny").unwrap(), b"a\r\nx\r\ny\r\n");
        assert_eq!(patched(b"a\r\nb", "b", "b\nc").unwrap(), b"a\r\nb\r\nc");
        assert_eq!(patched(b"a\nb\r\nc\n\xe9", "a\nb\nc", "a\nB\nc").unwrap(), b"a\nB\r\nc\n\xe9");
        assert_eq!(patched(b"a\r\nb\r\nc", "\nb", "").unwrap(), b"a\r\nc");
        assert_eq!(patched(b"", "", "a").unwrap(), b"a");
    }

    #[test]
    fn an_unclear_match_is_explained() {
        assert!(patched(b"x\naaa", "aa", "b").unwrap_err().contains("lines 2 and 2"));
        assert!(patched(b"\ta\n\t\ta\n", "  a", "b").unwrap_err().contains("lines 1 and 2"));
        assert!(patched(b"x\n\tif a:\n", "if  a:", "b").unwrap_err().contains("resembles line 2"));
        assert!(patched(b"x", "", "b").unwrap_err().contains("is empty"));
    }
}
