//! Code that turns fixed inputs into fixed results, be it by branches or by a table.

use std::collections::HashSet;

use super::value::Value;
use crate::language::Node;

pub struct Mapping<'a> {
    pub entries: Vec<Entry>,
    pub is_table: bool,
    /// The functions that apply it; the whole file for a script.
    pub users: Vec<Node<'a>>,
    /// Where they do: its conditions, or the expressions that look into its table.
    pub lookups: Vec<Node<'a>>,
    /// The variables that it is applied to.
    pub subjects: HashSet<&'a str>,
}

pub struct Entry {
    pub line: usize,
    pub answer: Answer,
}

#[derive(PartialEq, Eq, Hash)]
pub struct Answer {
    pub inputs: Vec<Value>,
    /// Empty for a truth value or a null.
    pub result: Vec<Value>,
}

impl Answer {
    pub fn values(&self) -> impl Iterator<Item = &Value> {
        self.inputs.iter().chain(&self.result)
    }

    pub fn is_edge_case(&self) -> bool {
        self.inputs.iter().all(Value::is_trivial) && self.inputs.len() < 3
    }
}

impl Mapping<'_> {
    pub fn new_entries<'m>(&'m self, known: &HashSet<&Answer>) -> impl Iterator<Item = &'m Entry> {
        self.entries.iter().filter(|entry| !entry.answer.is_edge_case() && !known.contains(&entry.answer))
    }
}

/// The nearest function with a name around `node`, or else its file.
pub fn user_of(node: Node<'_>) -> Node<'_> {
    let mut functions = node.ancestors().filter(|outer| outer.is_function());
    functions.find(|function| function.function_name().is_some()).unwrap_or(node.source.root())
}
