//! Finds whole lines in a file, in spite of their indentation if need be, and changes them.

use std::ops::Range;

use jeden_contracts::comparison::{Algorithm, ChangeTag, stretches};

use super::indentation::Reindenter;
use super::text::newline_at;

/// Lines that stay, go and come, in order and without their ends.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Hunk<'a>(pub Vec<(ChangeTag, &'a str)>);

impl<'a> Hunk<'a> {
    pub fn between(old: &'a str, new: &'a str) -> Self {
        let (old, new): (Vec<_>, Vec<_>) = (old.lines().collect(), new.lines().collect());
        let lines = stretches(Algorithm::Myers, &old, &new).into_iter().flat_map(|stretch| stretch.tagged(&old, &new));
        Self(lines.map(|(tag, line)| (tag, *line)).collect())
    }

    /// The lines that the file has before the change.
    pub fn old(&self) -> Vec<&'a str> {
        self.without(ChangeTag::Insert)
    }

    pub fn only(&self, wanted: ChangeTag) -> Vec<&'a str> {
        self.0.iter().filter(|(tag, _)| *tag == wanted).map(|(_, line)| *line).collect()
    }

    fn without(&self, unwanted: ChangeTag) -> Vec<&'a str> {
        self.0.iter().filter(|(tag, _)| *tag != unwanted).map(|(_, line)| *line).collect()
    }
}

/// What two lines may differ in and still match, from the strictest.
#[derive(Clone, Copy)]
enum Tolerance {
    None,
    TrailingSpace,
    Indentation,
}

impl Tolerance {
    fn essence(self, line: &[u8]) -> &[u8] {
        match self {
            Self::None => line.strip_suffix(b"\r\n").or(line.strip_suffix(b"\n")).unwrap_or(line),
            Self::TrailingSpace => line.trim_ascii_end(),
            Self::Indentation => line.trim_ascii(),
        }
    }
}

/// A file's lines. Each has its end, also a last one that was saved without.
pub(super) struct Lines {
    lines: Vec<Vec<u8>>,
    lacks_final_newline: bool,
}

impl Lines {
    pub fn of(body: &[u8]) -> Self {
        let mut lines: Vec<_> = body.split_inclusive(|byte| *byte == b'\n').map(<[u8]>::to_vec).collect();
        let unfinished = lines.last_mut().filter(|last| !last.ends_with(b"\n"));
        let lacks_final_newline = unfinished.is_some();
        if let Some(last) = unfinished {
            last.extend(newline_at(body, body.len()).bytes());
        }
        Self { lines, lacks_final_newline }
    }

    pub fn into_body(self) -> Vec<u8> {
        let body = self.lines.concat();
        if self.lacks_final_newline { Tolerance::None.essence(&body).to_vec() } else { body }
    }

    pub fn len(&self) -> usize {
        self.lines.len()
    }

    /// The first line from `start` on that is `text`, or else that holds it.
    pub fn find_line(&self, text: &str, start: usize) -> Option<usize> {
        let (text, mut rest) = (text.trim().as_bytes(), start..self.len());
        let whole = rest.clone().find(|index| self.lines[*index].trim_ascii() == text);
        whole.or_else(|| rest.find(|index| memchr::memmem::find(&self.lines[*index], text).is_some()))
    }

    /// Where within `range` these lines begin, under the strictest tolerance that finds them at all.
    pub fn find(&self, wanted: &[&str], range: Range<usize>) -> Vec<usize> {
        let starts = range.start..(range.end + 1).saturating_sub(wanted.len());
        let matches_under = |tolerance: Tolerance| -> Vec<usize> {
            let is_alike =
                |(wanted, line): (&&str, &Vec<u8>)| tolerance.essence(wanted.as_bytes()) == tolerance.essence(line);
            starts.clone().filter(|start| wanted.iter().zip(&self.lines[*start..]).all(is_alike)).collect()
        };
        let tolerances = [Tolerance::None, Tolerance::TrailingSpace, Tolerance::Indentation];
        tolerances.into_iter().map(matches_under).find(|found| !found.is_empty()).unwrap_or_default()
    }

    /// Applies a hunk whose old lines begin at `start`, and gives the index of the line after it. The lines that stay
    /// keep every byte.
    pub fn apply(&mut self, hunk: &Hunk<'_>, start: usize) -> usize {
        let old: Vec<_> = hunk.old().into_iter().map(str::as_bytes).collect();
        let new: Vec<_> = hunk.without(ChangeTag::Delete).into_iter().map(str::as_bytes).collect();
        let matched = &self.lines[start..start + old.len()];
        let reindenter = Reindenter::new(&old, matched, &new, &self.lines);
        let newline = self.lines.get(start).or(self.lines.last()).map_or("\n", |line| newline_at(line, 0));

        let mut replacement = Vec::new();
        // The next old line, and the old line whose place the next new one takes.
        let (mut next, mut replaced) = (0, 0);
        for (tag, line) in &hunk.0 {
            match tag {
                ChangeTag::Equal => {
                    replacement.push(matched[next].clone());
                    next += 1;
                    replaced = next;
                }
                ChangeTag::Delete => next += 1,
                ChangeTag::Insert => {
                    let near = replaced.min(next.saturating_sub(1));
                    replacement.push([&reindenter.apply(line.as_bytes(), near), newline.as_bytes()].concat());
                    replaced += 1;
                }
            }
        }
        let end = start + replacement.len();
        self.lines.splice(start..start + old.len(), replacement);
        end
    }
}
