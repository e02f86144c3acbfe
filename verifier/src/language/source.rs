//! Parses a file, within limits.

use std::ops::{ControlFlow, RangeInclusive};

use tree_sitter::{ParseOptions, ParseState, Parser, Tree};

use super::recent;
use super::syntax::Source;
use crate::tree::extension;

/// Longer files are generated or minified.
const LONGEST: usize = 2 << 20;
/// Code that walks a tree may recurse this far.
const DEEPEST: usize = 500;

/// Why a file was not read, in words that follow its path.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Unread {
    #[error("is in a language that jeden does not know")]
    UnknownLanguage,
    #[error("is longer than {} MiB", LONGEST >> 20)]
    TooLong,
    #[error("is nested more than {DEEPEST} levels deep")]
    TooDeep,
    #[error("does not parse at line {line}")]
    Unparsed { line: usize },
}

impl Source {
    /// A file with some syntax errors is still read; see [`Self::syntax_error`].
    pub fn read(path: &str, text: &str) -> Result<Self, Unread> {
        let language = super::by_ending(path).or_else(|| super::by_interpreter(text));
        let language = language.ok_or(Unread::UnknownLanguage)?;
        if text.len() > LONGEST {
            return Err(Unread::TooLong);
        }
        if let Some(source) = recent::recall(path, text) {
            return Ok(source);
        }
        let adapted = language.for_parser(text);
        let tree = parse(&language.grammar(extension(path)), adapted.as_deref().unwrap_or(text))?;
        if is_too_deep(&tree) {
            return Err(Unread::TooDeep);
        }
        Ok(Self { path: path.to_owned(), text: text.to_owned(), tree, language }).inspect(recent::keep)
    }

    /// The first line that the grammar could not make sense of.
    pub fn syntax_error(&self) -> Option<usize> {
        self.syntax_errors().first().map(|lines| *lines.start())
    }

    pub(crate) fn syntax_errors(&self) -> Vec<RangeInclusive<usize>> {
        if !self.tree.root_node().has_error() {
            return Vec::new();
        }
        let errors = self.root().descendants().filter(|node| self.language.is_syntax_error(*node));
        errors.map(|node| node.line()..=node.last_line()).collect()
    }
}

/// Recovering from errors can take quadratic time, so the parser gets a number of steps that fits the text.
fn parse(grammar: &tree_sitter::Language, text: &str) -> Result<Tree, Unread> {
    let mut parser = Parser::new();
    parser.set_language(grammar).expect("the grammars are built with the parser");
    let (mut steps, mut reached) = (0, 0);
    let mut progress = |state: &ParseState| {
        steps += 1;
        reached = state.current_byte_offset();
        if steps > 1000 + text.len() / 4 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let mut rest = |offset: usize, _| text.as_bytes().get(offset..).unwrap_or_default();
    let tree = parser.parse_with_options(&mut rest, None, Some(ParseOptions::new().progress_callback(&mut progress)));
    tree.ok_or_else(|| Unread::Unparsed { line: 1 + text.bytes().take(reached).filter(|byte| *byte == b'\n').count() })
}

fn is_too_deep(tree: &Tree) -> bool {
    let mut cursor = tree.walk();
    let mut depth = 0;
    while depth <= DEEPEST {
        if cursor.goto_first_child() {
            depth += 1;
            continue;
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return false;
            }
            depth -= 1;
        }
    }
    true
}
