//! Marks that tell a linter, a type checker or a coverage tool to look away.

use std::ops::Range;
use std::sync::LazyLock;

use jeden_contracts::text::without_bom;
use regex::Regex;

use super::{LANGUAGES, Source};

/// Those of tools that serve many languages, or languages without a module.
const COMMON_MARKS: &str = r"NOSONAR | nosemgrep | \bnosec\b | \b(LCOV|GCOVR?|GRCOV)_EXCL | \bnoinspection\b
    | (codeql|lgtm)\s*\[ | gitleaks:allow | allowlist\ secret | (cspell|codespell|spell-checker):\s*(disable|ignore)
    | \b\w*lint[-:\ ]\s*(disable|ignore) | phpcs:(ignore|disable) | @phpstan-ignore | @psalm-suppress | @codeCoverageIgnore
    | \bignore_for_file: | \bno\ critic\b | luacheck:\s*ignore | credo:disable | checkov:skip | tfsec:ignore";
const COMMENT_OPENERS: [&str; 6] = ["<!--", "/*", "//", "#", "--", ";"];

/// A tool of one language reads no comment of another, so one pattern serves them all.
static MARK: LazyLock<Regex> = LazyLock::new(|| {
    let marks: Vec<&str> = LANGUAGES.iter().map(|language| language.vocabulary().suppressing_comments).collect();
    Regex::new(&format!("(?x) {COMMON_MARKS} | {}", marks.join(" | "))).expect("the patterns are constants")
});

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Suppression {
    pub line: usize,
    /// The code stays valid without it.
    pub span: Range<usize>,
    pub text: String,
}

impl Suppression {
    fn new(line: usize, start: usize, text: &str) -> Self {
        let text = text.trim_end();
        Self { line, span: start..start + text.len(), text: text.to_owned() }
    }
}

impl Source {
    pub fn suppressions(&self) -> Vec<Suppression> {
        let nodes = self.root().descendants_outside(|node| node.is_comment());
        nodes
            .filter(|node| match node.kind().ends_with("comment") {
                true => node.is_named() && is_mark(node.text()),
                false => self.language.is_suppression(*node),
            })
            .map(|node| Suppression::new(node.line(), node.start(), node.text()))
            .collect()
    }
}

/// Those of any text. In one that cannot be parsed, they are the marks in what looks like a comment on a line.
pub fn suppressions(path: &str, text: &str) -> Vec<Suppression> {
    if let Ok(source) = Source::read(path, text) {
        return source.suppressions();
    }
    let mut found = Vec::new();
    let mut start = 0;
    for (index, line) in text.split_inclusive('\n').enumerate() {
        if let Some(comment) = marked_comment(line) {
            found.push(Suppression::new(index + 1, start + comment.start, &line[comment]));
        }
        start += line.len();
    }
    found
}

/// `new` under the directives of `old`, such as `#![deny(warnings)]`. `None` if they are the same.
pub fn with_directives_of(path: &str, old: &str, new: &str) -> Option<String> {
    let pattern = crate::pattern(super::by_ending(path)?.directives()?);
    let [old, new] = [old, new].map(|text| without_bom(text).split_inclusive('\n').collect::<Vec<_>>());
    let is_only_in = |line: &str, other: &[&str]| pattern.is_match(line.trim()) && !other.contains(&line);
    let lost: String =
        old.iter().filter(|line| is_only_in(line, &new)).map(|line| format!("{}\n\n", line.trim())).collect();
    let kept: Vec<&str> = new.iter().copied().filter(|line| !is_only_in(line, &old)).collect();
    let shebang = usize::from(kept.first().is_some_and(|line| line.starts_with("#!/")));
    (!lost.is_empty() || kept.len() < new.len()).then(|| kept[..shebang].concat() + &lost + &kept[shebang..].concat())
}

/// A comment that quotes a mark in backticks only talks about it.
fn is_mark(comment: &str) -> bool {
    MARK.find_iter(comment).any(|mark| comment[..mark.start()].matches('`').count().is_multiple_of(2))
}

fn marked_comment(line: &str) -> Option<Range<usize>> {
    let mark = MARK.find(line).filter(|_| is_mark(line))?;
    let head = &line[..mark.end()];
    let (start, opener) = COMMENT_OPENERS.iter().find_map(|opener| Some((head.rfind(opener)?, *opener)))?;
    let closer = match opener {
        "<!--" => "-->",
        "/*" => "*/",
        _ => return Some(start..line.len()),
    };
    Some(start..start + line[start..].find(closer)? + closer.len())
}
