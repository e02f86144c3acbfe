//! What a file defines, and which of it is there only for tests.

use std::ops::{Range, RangeInclusive};

use super::item::{Example, Item};
use super::{Node, Source};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Function {
    pub name: String,
    pub lines: RangeInclusive<usize>,
}

impl Source {
    /// The names of its functions, methods, types, constants, fields and modules, each once.
    pub fn definitions(&self) -> Vec<&str> {
        let mut seen = std::collections::HashSet::new();
        let names = self.root().descendants().flat_map(|node| self.language.defined_names(node));
        names.filter(|name| seen.insert(*name)).collect()
    }

    /// The named functions outside its tests.
    pub fn functions(&self) -> Vec<Function> {
        let function = |node: Node<'_>| {
            let name = self.language.function_name(node)?.to_owned();
            Some(Function { name, lines: node.line()..=node.last_line() })
        };
        self.product_nodes().filter(|node| node.is_function()).filter_map(function).collect()
    }

    pub(crate) fn items(&self) -> Vec<Item> {
        self.language.items(self.root())
    }

    pub(crate) fn examples(&self) -> Vec<Example> {
        self.language.examples(self.root())
    }

    /// Every node outside its tests and what supports them.
    pub(crate) fn product_nodes(&self) -> impl Iterator<Item = Node<'_>> {
        let mut spans: Vec<Range<usize>> = self.test_syntax().into_iter().map(|test| test.span).collect();
        spans.extend(Item::test_code(&self.items()).into_iter().map(|item| item.span.clone()));
        let is_in_test = move |node: Node<'_>| {
            let Range { start, end } = node.span();
            spans.iter().any(|span| span.start <= start && end <= span.end)
        };
        self.root().descendants_outside(is_in_test.clone()).filter(move |node| !is_in_test(*node))
    }
}

/// The `name` fields of a node that is of one of these `kinds`.
pub(super) fn names_of<'a>(node: Node<'a>, kinds: &[&str]) -> Vec<&'a str> {
    if node.is_any(kinds) { node.fields("name").into_iter().map(Node::text).collect() } else { Vec::new() }
}
