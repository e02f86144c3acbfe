//! Hides the code in an answer as it streams.

/// Replaces each fenced block in a stream of text with `[code hidden: N lines]`.
///
/// Prose passes at once; only the start of a line that may yet become a fence is held back.
#[derive(Debug, Default)]
pub struct CodeHider {
    line: String,
    /// The rest of this line is known to be prose.
    passing: bool,
    block: Option<Block>,
}

#[derive(Debug)]
struct Block {
    margin: String,
    fence: String,
    lines: usize,
}

impl CodeHider {
    pub fn push(&mut self, delta: &str) -> String {
        let mut shown = String::new();
        for piece in delta.split_inclusive('\n') {
            self.line.push_str(piece);
            if piece.ends_with('\n') {
                shown += &self.end_line();
            } else if self.block.is_none() && (self.passing || !may_become_fence(&self.line)) {
                self.passing = true;
                shown += &std::mem::take(&mut self.line);
            }
        }
        shown
    }

    /// Ends the text. A block that was never closed is hidden too.
    pub fn finish(&mut self) -> String {
        let shown = if self.line.is_empty() { String::new() } else { self.end_line() };
        shown + &std::mem::take(self).block.map(|block| block.notice()).unwrap_or_default()
    }

    fn end_line(&mut self) -> String {
        let line = std::mem::take(&mut self.line);
        if std::mem::take(&mut self.passing) {
            return line;
        }
        let Some(mut block) = self.block.take() else {
            self.block = Block::opened_by(&line);
            return if self.block.is_some() { String::new() } else { line };
        };
        if block.is_closed_by(&line) {
            return block.notice() + &line[line.trim_end_matches(['\r', '\n']).len()..];
        }
        block.lines += 1;
        self.block = Some(block);
        String::new()
    }
}

impl Block {
    fn opened_by(line: &str) -> Option<Self> {
        let (margin, rest) = split_margin(line);
        let mark = rest.chars().next().filter(|mark| matches!(mark, '`' | '~'))?;
        let (fence, info) = rest.split_at(rest.len() - rest.trim_start_matches(mark).len());
        let inline = mark == '`' && info.contains('`');
        (fence.len() >= 3 && !inline).then(|| Self { margin: margin.into(), fence: fence.into(), lines: 0 })
    }

    fn is_closed_by(&self, line: &str) -> bool {
        let rest = line.trim_start_matches([' ', '\t', '>']);
        let nested = line.len() - rest.len() > self.margin.len() + 3;
        !nested && rest.starts_with(&self.fence) && rest.trim_end().chars().all(|mark| self.fence.starts_with(mark))
    }

    fn notice(&self) -> String {
        format!("{}[code hidden: {} lines]", self.margin, self.lines)
    }
}

/// Splits off indentation and the markers of quotes and lists.
fn split_margin(line: &str) -> (&str, &str) {
    let rest = line.trim_start_matches(|letter: char| letter.is_ascii_digit() || " \t>-*+.)".contains(letter));
    line.split_at(line.len() - rest.len())
}

fn may_become_fence(start: &str) -> bool {
    let (_, rest) = split_margin(start);
    ["```", "~~~"].iter().any(|fence| fence.starts_with(rest) || rest.starts_with(fence))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_is_hidden_however_the_stream_is_cut() {
        let cases = [
            ("Zrób:\n```sh\na\nb\n```\nDone `x`.", "Zrób:\n[code hidden: 2 lines]\nDone `x`."),
            ("~~~\r\n```\r\n\r\n~~~\r\nend", "[code hidden: 2 lines]\r\nend"),
            ("````md\n```\na\n```\n````", "[code hidden: 3 lines]"),
            ("1. ```\n   a\n   b\n   ```\n2. next", "1. [code hidden: 2 lines]\n2. next"),
            ("> ```\n> a\n> b\n> ```\n", "> [code hidden: 2 lines]\n"),
            ("cut\n```py\na\nb", "cut\n[code hidden: 2 lines]"),
            ("```inline``` stays\nand ``` too\n12", "```inline``` stays\nand ``` too\n12"),
        ];
        for (text, expected) in cases {
            let letters: Vec<char> = text.chars().collect();
            for size in 1..=letters.len() {
                let mut hider = CodeHider::default();
                let shown: String = letters.chunks(size).map(|delta| hider.push(&String::from_iter(delta))).collect();
                assert_eq!(shown + &hider.finish(), expected, "in deltas of {size}");
            }
        }
    }

    #[test]
    fn prose_is_not_held_back() {
        assert_eq!(CodeHider::default().push("- Hel"), "- Hel");
    }
}
