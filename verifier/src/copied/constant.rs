//! The values of expressions that depend on no input, seen through names, sums and wrappers such as `Some(…)`.

use std::collections::HashMap;

use super::value::Value;
use crate::language::{Call, Node, Source};

/// How many names may lie between an expression and its value.
const MOST_NAMES: usize = 2;

pub struct Constants<'a> {
    /// What each name is set to. `None` if it is set more than once.
    bindings: HashMap<&'a str, Option<Node<'a>>>,
}

impl<'a> Constants<'a> {
    pub fn of(source: &'a Source) -> Self {
        let mut bindings = HashMap::new();
        for node in source.product_nodes().filter(|node| !node.is_leaf()) {
            if let Some((target, value)) = node.as_assignment() {
                let name = target.field("declarator").unwrap_or(target).text();
                bindings.entry(name).and_modify(|bound| *bound = None).or_insert(Some(value));
            } else if let Some((target, "+=" | "-=" | "*=" | "/=" | "|=", _)) = node.as_operation() {
                bindings.insert(target.text(), None);
            }
        }
        Self { bindings }
    }

    /// As they are where `name` is known to equal `value`.
    pub fn assuming(&self, name: &'a str, value: Node<'a>) -> Self {
        let mut bindings = self.bindings.clone();
        bindings.insert(name, Some(value));
        Self { bindings }
    }

    /// The expression that a name stands for where it is used, or else the node itself.
    pub fn resolve(&self, node: Node<'a>) -> Node<'a> {
        let is_in_scope = |value: &Node<'_>| value.enclosing_function().is_none_or(|function| function.contains(node));
        self.bindings.get(node.text()).copied().flatten().filter(is_in_scope).unwrap_or(node)
    }

    /// All that it holds, in order. `None` unless it is constant.
    pub fn values(&self, node: Node<'a>) -> Option<Vec<Value>> {
        self.evaluate(node, MOST_NAMES)
    }

    fn evaluate(&self, node: Node<'a>, names_left: usize) -> Option<Vec<Value>> {
        let vocabulary = node.vocabulary();
        let all = |parts: Vec<Node<'a>>| {
            let values: Option<Vec<_>> = parts.into_iter().map(|part| self.evaluate(part, names_left)).collect();
            Some(values?.concat())
        };
        if node.is_literal() || node.is_any(vocabulary.bare_words) {
            Some(Value::of_literal(node))
        } else if node.kind().ends_with("type") || node.kind().starts_with("type_") {
            Some(Vec::new())
        } else if node.is_leaf() {
            let value = Some(self.resolve(node)).filter(|value| *value != node)?;
            self.evaluate(value, names_left.checked_sub(1)?)
        } else if let Some((left, operator, right)) = node.as_operation() {
            fold(&self.evaluate(left, names_left)?, operator, &self.evaluate(right, names_left)?)
        } else if let Some(call) = node.as_call() {
            let mut values = all(operands(&call)?)?;
            values.retain(|value| !is_format(value));
            (!values.is_empty()).then_some(values)
        } else if node.is_any(vocabulary.pairs) {
            // The name of a field is no value.
            let key = self.evaluate(node.first_part()?, names_left).unwrap_or_default();
            Some([key, self.evaluate(node.last_part()?, names_left)?].concat())
        } else if node.is_function() || node.as_branch().is_some() {
            None
        } else {
            all(node.parts())
        }
    }
}

/// What a call that may only wrap or convert is given: `Ok(5)`, `List.of(1, 2)`, `"a".to_string()`, `echo 5`.
fn operands<'a>(call: &Call<'a>) -> Option<Vec<Node<'a>>> {
    let start = call.node.start();
    let receiver = call.node.descendants().take_while(|part| part.start() == start).find(|part| part.is_literal());
    let is_static = call.callee == call.name()
        || call.callee.starts_with(char::is_uppercase)
        || ["std", "fmt", "console"].contains(&call.receiver());
    (is_static || receiver.is_some()).then(|| receiver.into_iter().chain(call.arguments.iter().copied()).collect())
}

fn is_format(value: &Value) -> bool {
    ["%s", "%d", "{}", "-n"].contains(&value.as_str())
}

fn fold(left: &[Value], operator: &str, right: &[Value]) -> Option<Vec<Value>> {
    let ([left], [right]) = (left, right) else { return None };
    let (Some(a), Some(b)) = (left.as_number(), right.as_number()) else {
        return (operator == "+").then(|| Value::of_text(&[left.as_str(), right.as_str()].concat()));
    };
    let result = match operator {
        "+" => a + b,
        "-" => a - b,
        "*" => a * b,
        "/" => a / b,
        "//" => (a / b).floor(),
        "**" => a.powf(b),
        "<<" => a * b.exp2(),
        _ => return None,
    };
    result.is_finite().then(|| vec![Value::number(result)])
}
