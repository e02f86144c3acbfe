//! Carries new lines from the indentation that a model wrote over to the file's own.

use std::collections::BTreeMap;

const TAB_COLUMNS: usize = 4;

/// How the lines that a model quoted are indented, beside the lines of the file that they matched.
pub(super) struct Reindenter<'a> {
    pairs: Vec<Pair<'a>>,
    /// The columns of one level as the model wrote it, and one level as the file writes it.
    written_step: usize,
    own_step: Vec<u8>,
}

struct Pair<'a> {
    /// Which of the quoted lines this is.
    index: usize,
    written: &'a [u8],
    own: &'a [u8],
}

impl<'a> Reindenter<'a> {
    /// `quoted` matched `matched` line for line. `new` is what the model wants in their place.
    pub fn new(quoted: &[&'a [u8]], matched: &'a [Vec<u8>], new: &[&[u8]], file: &[Vec<u8>]) -> Self {
        let lines = quoted.iter().zip(matched).enumerate().filter(|(_, (line, _))| !is_blank(line));
        let pairs: Vec<_> =
            lines.map(|(index, (written, own))| Pair { index, written: indent(written), own: indent(own) }).collect();

        let written_step = usual_step(new.iter().copied()).or_else(|| usual_step(quoted.iter().copied()));
        let written_step = written_step.unwrap_or(TAB_COLUMNS);
        let own_lines = || file.iter().map(Vec::as_slice);
        let sample = pairs.iter().map(|pair| pair.own).chain(own_lines().map(indent)).find(|own| !own.is_empty());
        let own_step = match sample {
            Some([b'\t', ..]) => b"\t".to_vec(),
            _ if is_only_shifted(&pairs) => b" ".repeat(written_step),
            _ => b" ".repeat(usual_step(own_lines()).unwrap_or(written_step)),
        };
        Self { pairs, written_step, own_step }
    }

    /// A new line as the file would have it. It stands near the quoted line with the index `near`.
    pub fn apply(&self, line: &[u8], near: usize) -> Vec<u8> {
        if self.pairs.iter().all(|pair| pair.written == pair.own) {
            return line.to_vec();
        }
        let width = columns(indent(line));
        let likeness = |pair: &&Pair<'_>| (columns(pair.written).abs_diff(width), pair.index.abs_diff(near));
        let Some(model) = self.pairs.iter().min_by_key(likeness).filter(|_| !is_blank(line)) else { return Vec::new() };

        let mut own = model.own.to_vec();
        let distance = width.abs_diff(columns(model.written));
        if width >= columns(model.written) {
            own.extend(self.own_step.repeat(distance / self.written_step));
            own.extend(b" ".repeat(distance % self.written_step));
        } else {
            let levels = distance.div_ceil(self.written_step);
            own.truncate(own.len().saturating_sub(levels * self.own_step.len()));
            own.extend(b" ".repeat(levels * self.written_step - distance));
        }
        [&own, line.trim_ascii_start()].concat()
    }
}

/// Whether lines of several depths are all off by the same number of columns, so that both use one step.
fn is_only_shifted(pairs: &[Pair<'_>]) -> bool {
    let [first, others @ ..] = pairs else { return false };
    let shift = |pair: &Pair<'_>| pair.own.len().wrapping_sub(pair.written.len());
    others.iter().any(|pair| pair.written != first.written)
        && pairs.iter().all(|pair| shift(pair) == shift(first) && !pair.written.contains(&b'\t'))
}

/// The commonest growth from one line to the next. One column is no level: it lines up the stars of a comment.
fn usual_step<'l>(lines: impl Iterator<Item = &'l [u8]>) -> Option<usize> {
    let widths: Vec<_> = lines.filter(|line| !is_blank(line)).map(|line| columns(indent(line))).collect();
    let mut counts = BTreeMap::<usize, usize>::new();
    for step in widths.windows(2).map(|pair| pair[1].saturating_sub(pair[0])).filter(|step| *step > 1) {
        *counts.entry(step).or_default() += 1;
    }
    // Among equals the last wins, which is the smallest.
    counts.into_iter().rev().max_by_key(|(_, count)| *count).map(|(step, _)| step)
}

fn indent(line: &[u8]) -> &[u8] {
    &line[..line.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count()]
}

fn columns(indent: &[u8]) -> usize {
    indent.iter().map(|byte| if *byte == b'\t' { TAB_COLUMNS } else { 1 }).sum()
}

fn is_blank(line: &[u8]) -> bool {
    line.trim_ascii().is_empty()
}
