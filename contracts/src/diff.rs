//! A diff as people review it: line by line, marked with what the proof found, and no longer than anyone can read.

use serde::Serialize;

use crate::rules::Place;

const LONGEST_LINE: usize = 1000;

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Diff {
    pub files: Vec<FileDiff>,
    /// What the reader must know of the whole, such as that no check has run on it.
    pub remarks: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct FileDiff {
    pub path: String,
    /// `added`, `modified` or `deleted`.
    pub change: String,
    /// Such as `changed test`, for a file that the checks rest on.
    pub role: Option<&'static str>,
    pub added: usize,
    pub removed: usize,
    pub lines: Vec<Line>,
    /// Why not all of it is shown.
    pub remark: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Line {
    pub kind: LineKind,
    /// In the new text. A removed line has that of the line after it.
    pub number: usize,
    /// With its sign.
    pub text: String,
    /// It can be undone with every check still passing.
    pub is_unnoticed: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum LineKind {
    Added,
    Removed,
    Same,
    /// The start of a hunk, or a word on the text around it.
    Aside,
}

impl LineKind {
    pub fn is_a_change(self) -> bool {
        matches!(self, Self::Added | Self::Removed)
    }
}

impl std::fmt::Display for LineKind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

/// The lines of one file's unified diff. Only what precedes the first hunk is a header, whatever a later line looks like.
pub fn lines_of(patch: &str) -> impl Iterator<Item = Line> {
    patch.lines().skip_while(|line| !line.starts_with("@@ ")).scan(1_usize, |next, text| {
        let kind = match text.bytes().next() {
            Some(b'+') => LineKind::Added,
            Some(b'-') => LineKind::Removed,
            Some(b' ') | None => LineKind::Same,
            Some(_) => LineKind::Aside,
        };
        *next = first_new_line(text).unwrap_or(*next);
        let number = *next;
        *next = next.saturating_add(usize::from(matches!(kind, LineKind::Added | LineKind::Same)));
        let shown = &text[..text.floor_char_boundary(LONGEST_LINE)];
        let text = if shown.len() < text.len() { format!("{shown}…") } else { shown.to_owned() };
        Some(Line { kind, number, text, is_unnoticed: false })
    })
}

/// The 7 of `@@ -5,2 +7,3 @@`.
fn first_new_line(line: &str) -> Option<usize> {
    line.strip_prefix("@@ ")?.split_once('+')?.1.split([',', ' ']).next()?.parse().ok()
}

impl FileDiff {
    /// Counts all of a patch, and keeps its first lines.
    pub fn read(&mut self, patch: &str, most_lines: usize) {
        let mut left_out = 0;
        for line in lines_of(patch) {
            self.added += usize::from(line.kind == LineKind::Added);
            self.removed += usize::from(line.kind == LineKind::Removed);
            if self.lines.len() < most_lines {
                self.lines.push(line);
            } else {
                left_out += 1;
            }
        }
        self.remark = match left_out {
            0 if self.lines.is_empty() => {
                Some("No text to show: it is empty, binary or very large, or only its mode changed.".into())
            }
            0 => None,
            _ => Some(format!("Shortened by {}. `jeden diff` has all of it.", crate::text::counted(left_out, "line"))),
        };
    }

    /// Marks each run of changed lines at which one of these places lies.
    pub fn mark_unnoticed(&mut self, places: &[Place]) {
        let starts: Vec<usize> = places.iter().filter(|place| place.path == self.path).map(|it| it.line).collect();
        let mut rest = self.lines.len();
        for run in self.lines.chunk_by_mut(|one, next| one.kind.is_a_change() && next.kind.is_a_change()) {
            rest -= run.len();
            // Lines that were removed from a file's end are placed at its last line.
            let is_cut_off_the_end = rest == 0 && run.iter().all(|line| line.kind == LineKind::Removed);
            let lies_at = |line: &Line| {
                starts.contains(&line.number) || is_cut_off_the_end && starts.contains(&line.number.saturating_sub(1))
            };
            if run.iter().any(|line| line.kind.is_a_change() && lies_at(line)) {
                run.iter_mut().for_each(|line| line.is_unnoticed = true);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PATCH: &str = "--- a/q.sql\n+++ b/q.sql\n@@ -4,6 +4,4 @@\n one\n--- two\n+++ 2\n three\n-four\n five\n-six\n";

    fn unnoticed_at(line: usize) -> Vec<String> {
        let mut file = FileDiff { path: "q.sql".into(), ..FileDiff::default() };
        file.read(PATCH, 100);
        file.mark_unnoticed(&[Place { path: "q.sql".into(), line }, Place { path: "other".into(), line: 5 }]);
        file.lines.into_iter().filter(|line| line.is_unnoticed).map(|line| line.text).collect()
    }

    #[test]
    fn a_place_marks_its_whole_run_of_changes_and_no_other() {
        assert_eq!(unnoticed_at(5), ["--- two", "+++ 2"]);
        assert_eq!(unnoticed_at(7), ["-four", "-six"]);
        assert_eq!(unnoticed_at(8), ["-six"]);
        assert!(unnoticed_at(4).is_empty());
    }
}
