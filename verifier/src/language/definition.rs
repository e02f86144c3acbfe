//! What a file defines, and which of it is there only for tests.

use std::ops::{Range, RangeInclusive};

use super::{Node, Source};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Function {
    pub name: String,
    pub lines: RangeInclusive<usize>,
}

/// A part of a file or of a module that can be swapped for its namesake.
pub(crate) struct Item {
    /// Such as `fn name` or `class Name`. For an item without a name, its words.
    pub key: String,
    pub span: Range<usize>,
    pub purpose: Purpose,
    pub module: Option<Module>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Product,
    Test,
    /// It holds tests, or is compiled only for them.
    TestSupport,
}

pub(crate) struct Module {
    pub items: Vec<Item>,
    /// Where a further item would go.
    pub end: usize,
}

/// A doc comment or a docstring with a doctest in it.
pub(crate) struct Example {
    /// The name of what it documents. Empty for the file itself.
    pub subject: String,
    pub span: Range<usize>,
}

impl Item {
    pub fn is_test_code(&self) -> bool {
        self.purpose != Purpose::Product
    }

    pub fn children(&self) -> &[Self] {
        self.module.as_ref().map_or(&[], |module| &module.items)
    }

    /// The outermost of `items` that are test code.
    pub fn test_code(items: &[Self]) -> Vec<&Self> {
        let mut found = Vec::new();
        for item in items {
            if item.is_test_code() {
                found.push(item);
            } else {
                found.extend(Self::test_code(item.children()));
            }
        }
        found
    }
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
        let is_in_test =
            move |node: Node<'_>| spans.iter().any(|span| span.start <= node.start() && node.end() <= span.end);
        self.root().descendants_outside(is_in_test.clone()).filter(move |node| !is_in_test(*node))
    }
}

/// The `name` fields of a node that is of one of these `kinds`.
pub(super) fn names_of<'a>(node: Node<'a>, kinds: &[&str]) -> Vec<&'a str> {
    if node.is_any(kinds) { node.fields("name").into_iter().map(Node::text).collect() } else { Vec::new() }
}
