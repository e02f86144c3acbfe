//! Fitting styled text to the window.

use textwrap::core::display_width;
use textwrap::{Options, WordSplitter};

use crate::output::style::{BOLD, DIM, NAME};

/// Columns and rows. A terminal that reports none is taken to be of the classic size.
pub fn size() -> (usize, usize) {
    match crossterm::terminal::size() {
        Ok((columns @ 1.., rows @ 1..)) => (usize::from(columns).max(8), rows.into()),
        _ => (80, 24),
    }
}

/// One row of at most `width` columns.
pub fn clip(line: &str, width: usize) -> String {
    ::console::truncate_str(&line.replace(['\n', '\t'], " "), width, "…").into_owned()
}

/// The rows of one line. Those after the first keep its indentation.
pub fn rows(line: &str, width: usize) -> Vec<String> {
    let line = line.replace('\t', "    ");
    let plain = anstream::adapter::strip_str(&line).to_string();
    let words = plain.trim_start_matches([' ', '✓', '✗', '·', '•', '›']);
    let indent = " ".repeat((display_width(&plain) - display_width(words)).min(width / 2));
    let options = Options::new(width).subsequent_indent(&indent).word_splitter(WordSplitter::NoHyphenation);
    textwrap::wrap(&line, options).into_iter().map(String::from).collect()
}

/// Whole lines, broken between words to fit the window.
pub fn wrapped(text: &str) -> String {
    let width = size().0 - 1;
    text.lines().flat_map(|line| rows(line, width)).map(|row| row + "\n").collect()
}

/// The little of Markdown that helps the eye: headings, bullets, bold and code.
#[derive(Debug, Default, Clone, Copy)]
pub struct Markdown {
    in_code: bool,
}

impl Markdown {
    pub fn paint(&mut self, line: &str) -> String {
        let text = line.trim_start();
        if text.starts_with("```") {
            self.in_code = !self.in_code;
            return format!("{DIM}{line}{DIM:#}");
        }
        match text.split_once(' ') {
            _ if self.in_code => format!("{NAME}{line}{NAME:#}"),
            Some(("#" | "##" | "###" | "####", heading)) => format!("{BOLD}{heading}{BOLD:#}"),
            Some(("-" | "*", item)) => format!("{}• {}", &line[..line.len() - text.len()], spans(item)),
            _ => spans(line),
        }
    }
}

fn spans(line: &str) -> String {
    let marks = [("`", NAME), ("**", BOLD)].into_iter().filter_map(|(mark, style)| {
        let (before, rest) = line.split_once(mark)?;
        let (inside, after) = rest.split_once(mark)?;
        (!inside.is_empty() && inside.trim() == inside).then_some((before, style, inside, after))
    });
    match marks.min_by_key(|(before, ..)| before.len()) {
        Some((before, style, inside, after)) if line.len() < 4096 => {
            format!("{before}{style}{inside}{style:#}{}", spans(after))
        }
        _ => line.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_hang_under_a_mark() {
        assert_eq!(rows("  ✓ one two three", 12), ["  ✓ one two", "    three"]);
    }

    #[test]
    fn marks_without_a_partner_and_those_in_code_stay() {
        let mut markdown = Markdown::default();
        assert_eq!(markdown.paint("2 ** 3 ** 4 `x"), "2 ** 3 ** 4 `x");
        assert_eq!(markdown.paint("`a**b**`"), format!("{NAME}a**b**{NAME:#}"));
        markdown.paint("```");
        assert_eq!(markdown.paint("# note"), format!("{NAME}# note{NAME:#}"));
    }
}
