//! A parsed file, its nodes, and what a [`Language`] says of them. A node asks its file's language, which answers in
//! nodes, so these types belong together.

use std::ops::Range;

use tree_sitter::Tree;

use super::edit::Edit;
use super::failing::Unequal;
use super::item::{Example, Item};
use super::signs::Signs;
use super::vocabulary::Vocabulary;

/// All that differs from one language to the next.
pub(super) trait Language: Sync {
    fn vocabulary(&self) -> &'static Vocabulary;

    fn signs(&self) -> &'static Signs;

    fn grammar(&self, ending: &str) -> tree_sitter::Language;

    /// The text as the grammar should see it, byte for byte as long, where a test framework bends the syntax.
    fn for_parser(&self, _text: &str) -> Option<String> {
        None
    }

    fn is_syntax_error(&self, node: Node<'_>) -> bool {
        node.is_broken()
    }

    /// Whether it is there only to be read.
    fn is_comment(&self, node: Node<'_>) -> bool {
        node.kind().ends_with("comment")
    }

    fn call<'a>(&self, node: Node<'a>) -> Option<Call<'a>>;

    fn branch<'a>(&self, node: Node<'a>) -> Option<Branch<'a>> {
        Branch::usual(node)
    }

    fn function_name<'a>(&self, function: Node<'a>) -> Option<&'a str> {
        function.field("name").map(Node::text)
    }

    /// The names that this one node defines, local variables aside.
    fn defined_names<'a>(&self, node: Node<'a>) -> Vec<&'a str>;

    /// The items of a file, in a language that keeps tests beside the code.
    fn items(&self, _root: Node<'_>) -> Vec<Item> {
        Vec::new()
    }

    /// The documentation that holds code which a runner would execute.
    fn examples(&self, _root: Node<'_>) -> Vec<Example> {
        Vec::new()
    }

    /// The test that this node declares.
    fn test<'a>(&self, node: Node<'a>) -> Option<TestSyntax<'a>>;

    /// What runs when the file is started as a program.
    fn program<'a>(&self, root: Node<'a>) -> Option<Node<'a>>;

    /// Whether it can fail a test, in a way that the name of a call does not give away.
    fn is_assertion(&self, node: Node<'_>) -> bool;

    /// What makes the test fail once it has done all else. Nothing, if that cannot be done.
    fn fail(&self, test: &TestSyntax<'_>, values: Unequal) -> Vec<Edit>;

    /// The expressions that this node makes the result of its function.
    fn returned<'a>(&self, node: Node<'a>) -> Vec<Node<'a>>;

    /// An expression of the same type as a returned one, with another value.
    fn wrong_value(&self, returned: Node<'_>) -> Option<String>;

    fn negated(&self, condition: &str) -> String {
        format!("!({condition})")
    }

    /// A pattern for the lines that say how strictly, or whether at all, a whole file is checked. They may stand first.
    fn directives(&self) -> Option<&'static str> {
        None
    }

    /// Whether it is an attribute or a directive that quiets a tool. Comments are in the [`Vocabulary`].
    fn is_suppression(&self, _node: Node<'_>) -> bool {
        false
    }
}

#[derive(Clone)]
pub struct Source {
    pub(super) path: String,
    pub(super) text: String,
    pub(super) tree: Tree,
    pub(super) language: &'static dyn Language,
}

impl Source {
    pub fn path(&self) -> &str {
        &self.path
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub(crate) fn root(&self) -> Node<'_> {
        Node::new(self.tree.root_node(), self)
    }
}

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
    fn new(inner: tree_sitter::Node<'a>, source: &'a Source) -> Self {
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

/// One shape for every `if`, conditional expression and case of a switch.
pub(crate) struct Branch<'a> {
    pub guard: Guard<'a>,
    /// The statements, or the value, if the guard holds.
    pub outcome: Vec<Node<'a>>,
    pub otherwise: Option<Node<'a>>,
}

pub(crate) enum Guard<'a> {
    Condition(Node<'a>),
    /// The `subject` of a switch is one of the `labels`. Without a subject, they are conditions.
    Case {
        subject: Option<Node<'a>>,
        labels: Vec<Node<'a>>,
    },
}

impl<'a> Branch<'a> {
    pub(super) fn conditional(condition: Node<'a>, outcome: Node<'a>, otherwise: Option<Node<'a>>) -> Self {
        Self { guard: Guard::Condition(condition), outcome: vec![outcome], otherwise }
    }

    /// For the conditionals and the cases that a language's vocabulary names.
    pub(super) fn usual(node: Node<'a>) -> Option<Self> {
        let vocabulary = node.vocabulary();
        if node.is_any(vocabulary.conditionals) {
            let outcome = node.field("consequence").or_else(|| node.field("body"))?;
            return Some(Self::conditional(node.field("condition")?, outcome, node.field("alternative")));
        }
        if !node.is_any(vocabulary.cases) {
            return None;
        }
        let divider =
            node.children().into_iter().rfind(|child| [":", "=>", "->", ")", "then"].contains(&child.kind()))?;
        let (labels, outcome): (Vec<_>, _) = node.parts().into_iter().partition(|part| part.start() < divider.start());
        let subject_of =
            |switch: Node<'a>| ["value", "subject", "condition"].iter().find_map(|field| switch.field(field));
        let subject = node.ancestors().take(2).find_map(subject_of);
        let labels = labels.into_iter().flat_map(alternatives).collect();
        Some(Self { guard: Guard::Case { subject, labels }, outcome, otherwise: None })
    }
}

fn alternatives(label: Node<'_>) -> Vec<Node<'_>> {
    match label.is_any(label.vocabulary().label_lists) {
        true => label.parts().into_iter().flat_map(alternatives).collect(),
        false => vec![label],
    }
}

/// A test as its language found it.
pub(super) struct TestSyntax<'a> {
    pub title: String,
    /// Other titles that a runner may report it under.
    pub aliases: Vec<String>,
    pub suites: Vec<String>,
    /// The function, or the call that registers it.
    pub node: Node<'a>,
    pub span: Range<usize>,
    pub body: Option<Node<'a>>,
    pub is_skipped: bool,
    /// It passes by failing.
    pub expects_failure: bool,
    pub is_script: bool,
}

impl<'a> TestSyntax<'a> {
    pub fn new(title: impl Into<String>, node: Node<'a>, body: Option<Node<'a>>) -> Self {
        Self {
            title: title.into(),
            aliases: Vec::new(),
            suites: Vec::new(),
            node,
            span: node.span(),
            body,
            is_skipped: false,
            expects_failure: false,
            is_script: false,
        }
    }

    /// The calls of its body; of a script, all in its file.
    pub fn calls(&self) -> impl Iterator<Item = Call<'a>> {
        let scope = if self.is_script { Some(self.node.source.root()) } else { self.body };
        scope.into_iter().flat_map(Node::calls)
    }
}
