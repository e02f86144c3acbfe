//! Finds the place of each hunk of a patch, which has no line numbers.

use super::parse::Edit;
use crate::files::absent::why_absent;
use crate::files::hunk::Lines;

/// The error completes the sentence "No file is changed, because in FILE …".
pub(super) fn apply(edits: &[Edit<'_>], body: &[u8]) -> Result<Vec<u8>, String> {
    let mut lines = Lines::of(body);
    let mut after_last_hunk = None;
    for (edit, number) in edits.iter().zip(1..).filter(|(edit, _)| !edit.hunk.0.is_empty()) {
        let start = locate(edit, &lines, after_last_hunk, body).map_err(|fault| format!("hunk {number}: {fault}"))?;
        after_last_hunk = Some(lines.apply(&edit.hunk, start));
    }
    Ok(lines.into_body())
}

/// A hunk means the first match below its anchors or the hunk before it. With neither, it must be the only match.
fn locate(edit: &Edit<'_>, lines: &Lines, after_last_hunk: Option<usize>, body: &[u8]) -> Result<usize, String> {
    let (old, end) = (edit.hunk.old(), lines.len());
    let anchor = find_anchors(&edit.anchors, lines, after_last_hunk.unwrap_or(0));
    let anchor = anchor.or_else(|| find_anchors(&edit.anchors, lines, 0));
    if old.is_empty() {
        return match (anchor, edit.anchors.last()) {
            (Some(anchor), _) if !edit.at_end_of_file => Ok(anchor + 1),
            (None, Some(missing)) => Err(format!("no line is `{missing}`. Add the lines around the new ones")),
            _ => Ok(end),
        };
    }
    let from = match (edit.at_end_of_file, edit.anchors.is_empty()) {
        (true, _) => Some(end.saturating_sub(old.len())),
        (false, true) => after_last_hunk,
        (false, false) => anchor,
    };
    if let Some(first) = from.and_then(|from| lines.find(&old, from..end).first().copied()) {
        return Ok(first);
    }
    let named = edit.anchors.last().unwrap_or(&"");
    match lines.find(&old, 0..end)[..] {
        [] => Err(why_absent("what it keeps and removes", &old.join("\n"), body)),
        [.., last] if anchor.is_some_and(|anchor| last + old.len() <= anchor) => Err(format!(
            "its lines are at line {}, and nowhere below `{named}`. Correct them, or what follows @@",
            last + 1
        )),
        [only] => Ok(only),
        [first, second, ..] => {
            let advice = match anchor.is_none() && !named.is_empty() {
                true => format!("No line is `{named}`, so that does not tell them apart"),
                false => "Add lines around them, or name the function after @@".to_owned(),
            };
            Err(format!("its lines occur more than once (lines {} and {}). {advice}", first + 1, second + 1))
        }
    }
}

/// The line of the last anchor.
fn find_anchors(anchors: &[&str], lines: &Lines, start: usize) -> Option<usize> {
    let (first, inner) = anchors.split_first()?;
    inner.iter().try_fold(lines.find_line(first, start)?, |outer, anchor| lines.find_line(anchor, outer + 1))
}

#[cfg(test)]
mod tests {
    use super::super::parse::{Section, parse};
    use super::*;

    fn patched(body: &str, hunks: &str) -> Result<String, String> {
        let patch = format!("*** Begin Patch\n*** Update File: a\n{hunks}\n*** End Patch");
        let [Section::Update { edits, .. }] = &parse(&patch)?[..] else { panic!("{patch}") };
        apply(edits, body.as_bytes()).map(|body| String::from_utf8(body).unwrap())
    }

    #[test]
    fn a_hunk_goes_where_its_anchors_and_the_hunk_before_say() {
        let twins = "class A:\n  def f():\n    x\nclass B:\n  def f():\n    x\n";
        let second_changed = "class A:\n  def f():\n    x\nclass B:\n  def f():\n    y\n";
        for hunks in [
            "@@ class B:\n@@   def f():\n-    x\n+    y",
            "@@ class B\n class B:\n   def f():\n-    x\n+    y",
            "@@ -4,3 +4,3 @@ class B:\n-    x\n+    y",
            " class B:\n@@\n-    x\n+    y\n",
            "-    x\n+    y\n*** End of File",
        ] {
            assert_eq!(patched(twins, hunks).unwrap(), second_changed, "{hunks}");
        }
        for hunks in ["-    x\n+    y", "@@ class C:\n-    x\n+    y"] {
            assert!(patched(twins, hunks).unwrap_err().contains("lines 3 and 6"), "{hunks}");
        }
    }

    #[test]
    fn a_hunk_never_lands_above_its_anchor() {
        let body = "def a():\n  1\n@cached\ndef b():\n  2\n";
        assert!(patched(body, "@@ def b():\n-  1\n+  7").unwrap_err().contains("nowhere below `def b():`"));
        assert_eq!(patched(body, "@@ def b():\n-@cached\n def b():").unwrap(), body.replace("@cached\n", ""));
    }

    #[test]
    fn only_the_named_lines_change() {
        for (body, hunks, expected) in [
            ("a\r\nb", "-b\n+c\n+d", "a\r\nc\r\nd"),
            ("a\nb", "+c", "a\nb\nc"),
            ("a\nb\n", "@@ a\n+c", "a\nc\nb\n"),
            ("a  \n\nb\n", " a\n\n-b\n+c", "a  \n\nc\n"),
            ("a\nb\nc\n", "-c\n+C\n@@\n-a\n+A", "A\nb\nC\n"),
            ("a\n", "-a", ""),
            ("", "+é", "é\n"),
        ] {
            assert_eq!(patched(body, hunks).unwrap(), expected, "{hunks}");
        }
    }
}
