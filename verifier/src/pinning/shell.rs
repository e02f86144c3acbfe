//! Just enough of the shell to see which programs a check starts, and how they are joined.

use std::mem;
use std::ops::Range;

use crate::listed;
use crate::tree::file_name;

const KEYWORDS: &str = "! { if then else elif do while until time";
const CLOSERS: &str = "} fi done esac";

/// One simple command.
#[derive(Clone)]
pub struct Simple {
    pub words: Vec<String>,
    /// Its output is piped, captured or saved, so something else may be the judge of it.
    pub is_consumed: bool,
    /// Where it stands in the script.
    pub span: Range<usize>,
    pub then: Then,
    /// How many brackets are open around it.
    pub nesting: usize,
    /// Its span is the whole command: no bracket, backtick or closing keyword stands at its start.
    pub stands_alone: bool,
    pub here_document: String,
}

/// What joins a command to the next.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Then {
    /// `;`, `&`, a new line, a bracket or the end
    Always,
    /// `&&`
    OnSuccess,
    /// `||`
    OnFailure,
    Pipe,
}

impl Simple {
    /// The shell's own words at its start.
    pub fn keywords(&self) -> &[String] {
        &self.words[..self.words.iter().take_while(|word| listed(KEYWORDS, word)).count()]
    }

    /// The name of its first word that is neither a keyword nor an assignment.
    pub fn program(&self) -> &str {
        self.words[self.keywords().len()..].iter().find(|word| !word.contains('=')).map_or("", |word| file_name(word))
    }

    pub fn span_after_keywords(&self, script: &str) -> Range<usize> {
        let text = &script[self.span.clone()];
        let after = |at: usize, keyword: &String| text[at..].find(keyword).map_or(at, |gap| at + gap + keyword.len());
        let rest = text[self.keywords().iter().fold(0, after)..].trim_start();
        self.span.end - rest.len()..self.span.end
    }
}

pub fn commands(script: &str) -> Vec<Simple> {
    let mut scanner = Scanner { script, ..Scanner::default() };
    while scanner.at < script.len() {
        scanner.step();
    }
    scanner.finish(Then::Always, 0);
    scanner.found
}

#[derive(Default)]
struct Scanner<'a> {
    script: &'a str,
    found: Vec<Simple>,
    /// Where the present command began, and the next byte to look at.
    start: usize,
    at: usize,
    /// For each open bracket, whether it captures output.
    brackets: Vec<bool>,
    in_backticks: bool,
    follows_a_bracket: bool,
    /// The here-documents that begin on the next line: the position of each one's command, and its delimiter.
    awaited: Vec<(usize, String)>,
}

impl Scanner<'_> {
    fn step(&mut self) {
        let rest = &self.script.as_bytes()[self.at..];
        let previous = self.at.checked_sub(1).map_or(b'\n', |at| self.script.as_bytes()[at]);
        match rest {
            [b'\\', ..] => self.at += 2,
            [quote @ (b'\'' | b'"'), ..] => self.skip_quoted(*quote),
            [b'#', ..] if previous.is_ascii_whitespace() => {
                let length = rest.iter().take_while(|byte| **byte != b'\n').count();
                self.finish(Then::Always, length);
            }
            [b'$', b'{', ..] => self.at += rest.iter().take_while(|byte| !b"}\n".contains(byte)).count(),
            [b'<', b'<', b'<', ..] => self.at += 3,
            [b'<', b'<', ..] => self.await_here_document(),
            [b'>' | b'<', b'&', ..] | [b'&', b'>', ..] | [b'>', b'|', ..] => self.at += 2,
            [b'&', b'&', ..] => self.finish(Then::OnSuccess, 2),
            [b'|', b'|', ..] => self.finish(Then::OnFailure, 2),
            [b'|', b'&', ..] => self.finish(Then::Pipe, 2),
            [b'|', ..] => self.finish(Then::Pipe, 1),
            [b';' | b'&', ..] => self.finish(Then::Always, 1),
            [b'\n', ..] => {
                self.finish(Then::Always, 1);
                self.read_here_documents();
            }
            [bracket @ (b'(' | b')' | b'`'), ..] => {
                self.finish(Then::Always, 1);
                match bracket {
                    b'(' => self.brackets.push(previous == b'$'),
                    b')' => drop(self.brackets.pop()),
                    _ => self.in_backticks = !self.in_backticks,
                }
                self.follows_a_bracket = *bracket != b'(';
            }
            _ => self.at += 1,
        }
    }

    fn skip_quoted(&mut self, quote: u8) {
        self.at += 1;
        while let Some(&byte) = self.script.as_bytes().get(self.at) {
            self.at += if byte == b'\\' && quote == b'"' { 2 } else { 1 };
            if byte == quote {
                return;
            }
        }
    }

    fn await_here_document(&mut self) {
        self.at += "<<".len();
        let rest = self.script[self.at..].trim_start_matches(['-', ' ', '\\', '\'', '"']);
        let delimiter: String = rest.chars().take_while(|c| c.is_alphanumeric() || *c == '_').collect();
        // Otherwise it is a shift, as in `$((1 << 2))`.
        if delimiter.starts_with(char::is_alphabetic) {
            self.awaited.push((self.found.len(), delimiter));
        }
    }

    fn read_here_documents(&mut self) {
        for (owner, delimiter) in mem::take(&mut self.awaited) {
            let lines = self.script[self.at..].split_inclusive('\n');
            let body: String = lines.take_while(|line| line.trim() != delimiter).collect();
            self.at += body.len();
            self.at += self.script[self.at..].split_inclusive('\n').next().map_or(0, str::len);
            self.start = self.at;
            if let Some(command) = self.found.get_mut(owner) {
                command.here_document = body;
            }
        }
    }

    /// Ends the present command here, and skips the `length` bytes that join it to the next.
    fn finish(&mut self, then: Then, length: usize) {
        let span = self.start..self.at.min(self.script.len());
        let text = self.script[span.clone()].replace("\\\n", " ").replace('\r', " ");
        self.at = span.end + length;
        self.start = self.at;
        let follows_a_bracket = mem::take(&mut self.follows_a_bracket);
        let words = shlex::split(&text).unwrap_or_else(|| text.split_whitespace().map(str::to_owned).collect());
        let Some(first) = words.first() else {
            // What follows a closing bracket joins all that was in it.
            if let Some(last) = self.found.last_mut().filter(|_| follows_a_bracket && then != Then::Always) {
                last.then = then;
                last.stands_alone = false;
            }
            return;
        };
        let is_saved = text.replace("2>", "").contains('>') && !text.contains("/dev/null");
        let is_captured = self.in_backticks || self.brackets.contains(&true);
        self.found.push(Simple {
            is_consumed: then == Then::Pipe || is_captured || is_saved,
            stands_alone: !follows_a_bracket && !listed(CLOSERS, first),
            nesting: self.brackets.len(),
            here_document: String::new(),
            words,
            span,
            then,
        });
    }
}
