//! A node of a syntax tree that knows its text and its language.

use std::ops::Range;

use super::{Source, Vocabulary};

#[derive(Clone, Copy)]
pub(crate) struct Node<'a> {
    inner: tree_sitter::Node<'a>,
    pub source: &'a Source,
}

/// A call of a function, a method, a macro or a command.
pub(crate) struct Call<'a> {
    pub node: Node<'a>,
    /// All that stands before the arguments, such as `self.assertEqual`.
    pub callee: &'a str,
    pub arguments: Vec<Node<'a>>,
}

impl<'a> Call<'a> {
    /// For the grammars that give a call the fields `function` and `arguments`.
    pub(super) fn with_usual_fields(node: Node<'a>) -> Option<Self> {
        Some(Self { node, callee: node.field("function")?.text(), arguments: node.field("arguments")?.parts() })
    }

    /// The last word of the callee.
    pub fn name(&self) -> &'a str {
        self.callee.rsplit(['.', ':', '>']).next().unwrap_or_default().trim()
    }

    /// The first word of the callee.
    pub fn receiver(&self) -> &'a str {
        self.callee.split(['.', ':', '(']).next().unwrap_or_default().trim()
    }
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.inner == other.inner
    }
}

impl<'a> Node<'a> {
    pub(super) fn new(inner: tree_sitter::Node<'a>, source: &'a Source) -> Self {
        Self { inner, source }
    }

    fn with(self, inner: tree_sitter::Node<'a>) -> Self {
        Self { inner, ..self }
    }

    pub fn vocabulary(self) -> &'static Vocabulary {
        self.source.language.vocabulary()
    }

    pub fn kind(self) -> &'a str {
        self.inner.kind()
    }

    /// A keyword is never the construct of the same name.
    pub fn is(self, kind: &str) -> bool {
        self.is_named() && self.kind() == kind
    }

    pub fn is_any(self, kinds: &[&str]) -> bool {
        self.is_named() && kinds.contains(&self.kind())
    }

    /// Keywords and punctuation are not.
    pub fn is_named(self) -> bool {
        self.inner.is_named()
    }

    pub fn is_leaf(self) -> bool {
        self.inner.child_count() == 0
    }

    pub fn is_broken(self) -> bool {
        self.inner.is_error() || self.inner.is_missing()
    }

    pub fn is_comment(self) -> bool {
        self.source.language.is_comment(self)
    }

    pub fn is_function(self) -> bool {
        self.is_any(self.vocabulary().functions)
    }

    /// A string with code inside it is none.
    pub fn is_literal(self) -> bool {
        let vocabulary = self.vocabulary();
        if self.is_any(vocabulary.strings) {
            return !self.descendants().any(|part| part.is_any(vocabulary.interpolations));
        }
        self.is_any(vocabulary.numbers) || self.is_any(vocabulary.other_literals)
    }

    pub fn span(self) -> Range<usize> {
        self.inner.byte_range()
    }

    pub fn start(self) -> usize {
        self.inner.start_byte()
    }

    pub fn end(self) -> usize {
        self.inner.end_byte()
    }

    pub fn line(self) -> usize {
        self.inner.start_position().row + 1
    }

    pub fn last_line(self) -> usize {
        self.inner.end_position().row + 1
    }

    pub fn text(self) -> &'a str {
        self.source.text().get(self.span()).unwrap_or_default()
    }

    /// What a string holds between its quotes, with simple escapes undone. Any other node's whole text.
    pub fn unquoted(self) -> String {
        let text = self.text();
        let quotes = ['"', '\'', '`'];
        let Some(opening) = text.find(quotes).filter(|_| self.is_any(self.vocabulary().strings)) else {
            return text.to_owned();
        };
        let quoted = text[opening..].trim_end_matches('#');
        let is_triple = quoted.len() >= 6 && ["\"\"\"", "'''"].iter().any(|triple| quoted.starts_with(triple));
        let width = if is_triple { 3 } else { 1 };
        let inside = quoted.get(width..quoted.len().saturating_sub(width)).unwrap_or_default();
        let escapes = [("\\n", "\n"), ("\\t", "\t"), ("\\'", "'"), ("\\\"", "\""), ("\\`", "`"), ("\\\\", "\\")];
        escapes.iter().fold(inside.to_owned(), |text, (escape, meaning)| text.replace(escape, meaning))
    }

    pub fn field(self, name: &str) -> Option<Self> {
        self.inner.child_by_field_name(name).map(|child| self.with(child))
    }

    /// Empty if there is no such field.
    pub fn field_text(self, name: &str) -> &'a str {
        self.field(name).map_or("", Self::text)
    }

    pub fn fields(self, name: &str) -> Vec<Self> {
        let mut cursor = self.inner.walk();
        let children = self.inner.children_by_field_name(name, &mut cursor);
        children.filter(tree_sitter::Node::is_named).map(|child| self.with(child)).collect()
    }

    pub fn children(self) -> Vec<Self> {
        self.inner.children(&mut self.inner.walk()).map(|child| self.with(child)).collect()
    }

    /// The children, without keywords, punctuation and comments.
    pub fn parts(self) -> Vec<Self> {
        let mut children = self.children();
        children.retain(|child| child.is_named() && !child.kind().ends_with("comment"));
        children
    }

    pub fn first_part(self) -> Option<Self> {
        self.parts().first().copied()
    }

    pub fn last_part(self) -> Option<Self> {
        self.parts().last().copied()
    }

    pub fn parent(self) -> Option<Self> {
        self.inner.parent().map(|parent| self.with(parent))
    }

    pub fn has_parent(self, kind: &str) -> bool {
        self.parent().is_some_and(|parent| parent.is(kind))
    }

    pub fn previous(self) -> Option<Self> {
        self.inner.prev_named_sibling().map(|sibling| self.with(sibling))
    }

    pub fn next(self) -> Option<Self> {
        self.inner.next_named_sibling().map(|sibling| self.with(sibling))
    }

    /// From the parent outwards.
    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        let mut path = Vec::new();
        let mut step = Some(self.source.root().inner);
        while let Some(ancestor) = step.filter(|ancestor| *ancestor != self.inner) {
            path.push(self.with(ancestor));
            step = ancestor.child_with_descendant(self.inner);
        }
        path.into_iter().rev()
    }

    pub fn enclosing_function(self) -> Option<Self> {
        self.ancestors().find(|ancestor| ancestor.is_function())
    }

    /// The smallest node below this one that spans these bytes.
    pub fn covering(self, span: Range<usize>) -> Option<Self> {
        self.inner.descendant_for_byte_range(span.start, span.end).map(|node| self.with(node))
    }

    pub fn contains(self, other: Self) -> bool {
        self.start() <= other.start() && other.end() <= self.end()
    }

    /// This node and all below it, in the order of the text.
    pub fn descendants(self) -> impl Iterator<Item = Self> {
        self.descendants_outside(|_| false)
    }

    /// The same, without what lies below a node that `is_closed`.
    pub fn descendants_outside(self, mut is_closed: impl FnMut(Self) -> bool) -> impl Iterator<Item = Self> {
        let mut cursor = self.inner.walk();
        let mut is_done = false;
        std::iter::from_fn(move || {
            if is_done {
                return None;
            }
            let node = self.with(cursor.node());
            if is_closed(node) || !cursor.goto_first_child() {
                while !is_done && !cursor.goto_next_sibling() {
                    is_done = !cursor.goto_parent();
                }
            }
            Some(node)
        })
    }

    /// The descendants that are not in a nested function.
    pub fn own_descendants(self) -> impl Iterator<Item = Self> {
        self.descendants_outside(move |node| node != self && node.is_function())
    }

    pub fn as_call(self) -> Option<Call<'a>> {
        self.source.language.call(self)
    }

    pub fn calls(self) -> impl Iterator<Item = Call<'a>> {
        self.descendants().filter_map(Self::as_call)
    }
}
