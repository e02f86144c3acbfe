//! The words of a piece of code, for comparing it with another whatever their comments and layout.

use std::ops::Range;

use jeden_contracts::text::without_bom;

use super::{Node, Source};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Token<'a> {
    pub text: &'a str,
    pub kind: TokenKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum TokenKind {
    Name,
    Literal,
    /// A keyword, an operator or punctuation.
    Other,
}

impl Source {
    /// A string is one token, unless it has code inside: that is read like any other.
    pub fn tokens(&self, span: Range<usize>) -> Vec<Token<'_>> {
        let is_outside = |node: Node<'_>| node.end() <= span.start || span.end <= node.start();
        let is_whole = |node: Node<'_>| node.is_leaf() || node.is_comment() || node.is_literal();
        let nodes = self.root().descendants_outside(|node| is_outside(node) || is_whole(node));
        let mut tokens = Vec::new();
        let mut reached = span.start;
        for node in nodes.filter(|node| !is_outside(*node) && is_whole(*node)) {
            tokens.extend(self.unclaimed(reached..node.start()));
            reached = node.end();
            if !node.is_comment() && !node.text().trim().is_empty() {
                tokens.push(Token { text: node.text().trim_end_matches(['\r', '\n']), kind: kind_of(node) });
            }
        }
        tokens.extend(self.unclaimed(reached..span.end));
        tokens.retain(|token| token.text.trim() != "\\");
        tokens
    }

    /// Some grammars give no node to the text of a string around its escapes or its code.
    fn unclaimed(&self, gap: Range<usize>) -> Option<Token<'_>> {
        let text = without_bom(self.text().get(gap)?).trim();
        (!text.is_empty()).then_some(Token { text, kind: TokenKind::Literal })
    }
}

fn kind_of(node: Node<'_>) -> TokenKind {
    if node.is_literal() || node.kind().ends_with("_content") || node.kind().ends_with("_fragment") {
        TokenKind::Literal
    } else if node.is_named() && node.text().starts_with(|c: char| c.is_alphabetic() || "_$@#".contains(c)) {
        TokenKind::Name
    } else {
        TokenKind::Other
    }
}
