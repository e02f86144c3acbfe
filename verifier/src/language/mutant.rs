//! Wrong values to plant in code. They are meant to compile and to fail an assertion, not to crash or to hang.

use std::ops::RangeInclusive;

use super::edit::{self, Edit};
use super::failing::look_up;
use super::{Node, Source};

/// Each holds a copy of the file.
const MOST_MUTANTS: usize = 64;
const OTHER_OPERATOR: [(&str, &str); 23] = [
    ("+", "-"),
    ("- *", "+"),
    ("/ //", "*"),
    ("+=", "-="),
    ("-= *=", "+="),
    ("<", ">="),
    ("<=", ">"),
    (">", "<="),
    (">=", "<"),
    ("==", "!="),
    ("!=", "=="),
    ("===", "!=="),
    ("!==", "==="),
    ("&&", "||"),
    ("||", "&&"),
    ("and", "or"),
    ("or", "and"),
    ("-eq", "-ne"),
    ("-ne", "-eq"),
    ("-lt", "-ge"),
    ("-le", "-gt"),
    ("-gt", "-le"),
    ("-ge", "-lt"),
];
const OTHER_TRUTH: [(&str, &str); 4] = [("true", "false"), ("false", "true"), ("True", "False"), ("False", "True")];
/// A test for one of these guards the code after it against a crash, or tells the compiler a type.
const GUARD_WORDS: &str = "None nil null NULL nullptr undefined typeof instanceof isinstance is_a? nil? let";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Mutant {
    pub line: usize,
    /// The whole file.
    pub text: String,
}

/// A node, and what to put in its place.
type Change<'a> = (Node<'a>, String);

impl Source {
    /// Those on `lines`, outside tests. The most telling come first: results, operators, literals, conditions.
    pub fn mutants(&self, lines: RangeInclusive<usize>) -> Vec<Mutant> {
        let touches = |node: &Node<'_>| node.line() <= *lines.end() && *lines.start() <= node.last_line();
        let nodes: Vec<Node<'_>> = self.product_nodes().filter(touches).collect();
        let results = nodes.iter().flat_map(|node| self.language.returned(*node)).filter(touches);
        let results = results.filter_map(|value| Some((value, self.language.wrong_value(value)?)));
        let others = [other_operator, other_literal, negated_condition]
            .into_iter()
            .flat_map(|change| nodes.iter().filter_map(move |node| change(*node)))
            .filter(|(node, _)| touches(node) && is_free_to_change(*node));
        let plant = |(node, wrong): Change<'_>| Mutant {
            line: node.line().max(*lines.start()),
            text: edit::apply(self.text(), vec![Edit::replace(node.span(), wrong)]),
        };
        results.chain(others).take(MOST_MUTANTS).map(plant).collect()
    }
}

/// Another value in the head of a loop may keep it from ending.
fn is_free_to_change(node: Node<'_>) -> bool {
    let vocabulary = node.vocabulary();
    let heads_loop = |outer: Node<'_>| {
        outer.is_any(vocabulary.loops) && !outer.field("body").is_some_and(|body| body.contains(node))
    };
    let is_key = |outer: Node<'_>| outer.field("key").is_some_and(|key| key.contains(node));
    !node
        .ancestors()
        .any(|outer| outer.is_any(vocabulary.rigid) || outer.is_comment() || heads_loop(outer) || is_key(outer))
}

fn is_guard(node: Node<'_>) -> bool {
    node.descendants().any(|part| part.is_leaf() && crate::listed(GUARD_WORDS, part.text()))
}

fn other_operator(node: Node<'_>) -> Option<Change<'_>> {
    let vocabulary = node.vocabulary();
    if !node.is_any(vocabulary.operations) {
        return None;
    }
    let [left, operator, right] = node.children()[..] else { return None };
    let other = look_up(&OTHER_OPERATOR, operator.text())?;
    let has_number = left.is_any(vocabulary.numbers) || right.is_any(vocabulary.numbers);
    let has_text = node.descendants().any(|part| part.is_any(vocabulary.strings) || part.is("list"));
    let is_safe = match operator.text() {
        // Texts and lists are joined with `+` too, and cannot be subtracted.
        "+" => !has_text && (has_number || is_among_arithmetic(node)),
        // A step by a constant may be what ends a loop.
        "+=" | "-=" => !has_text && !has_number && is_among_arithmetic(node),
        "-" | "*" | "/" | "//" | "*=" => !has_text,
        // Outside a condition these choose a default.
        "&&" | "||" | "and" | "or" => {
            !is_guard(node) && [left, right].iter().all(|side| side.is_any(vocabulary.operations))
        }
        _ => !is_guard(node),
    };
    // Java and Ruby have no trouble with a mix of `&&` and `||`, but C compilers warn of one.
    let is_mixed =
        ["&&", "||"].contains(&other) && node.parent().is_some_and(|outer| outer.is_any(vocabulary.operations));
    (is_safe && !is_mixed).then(|| (operator, other.to_owned()))
}

/// Whether the operands are surely numbers, as they or their neighbours are multiplied, divided or subtracted.
fn is_among_arithmetic(node: Node<'_>) -> bool {
    let operations = node.vocabulary().operations;
    let is_arithmetic = |near: Node<'_>| {
        near.is_any(operations) && near.children().get(1).is_some_and(|sign| ["*", "/", "-"].contains(&sign.text()))
    };
    node.parts().into_iter().chain(node.parent()).any(is_arithmetic)
}

fn other_literal(node: Node<'_>) -> Option<Change<'_>> {
    let (vocabulary, text) = (node.vocabulary(), node.text());
    if node.is_any(vocabulary.numbers) {
        return Some((node, other_number(text)?));
    }
    if node.is_any(vocabulary.other_literals) {
        return Some((node, look_up(&OTHER_TRUTH, text)?.to_owned()));
    }
    // A string that is passed on is most often a name, a mode or a pattern, where any other is an error.
    let is_argument =
        || node.parent().is_some_and(|outer| outer.kind().contains("argument") || outer.is("expression_statement"));
    if !node.is_any(vocabulary.strings) || !text.ends_with(['"', '\'', '`']) || is_argument() {
        return None;
    }
    let is_triple = text.len() >= 6 && (text.ends_with("\"\"\"") || text.ends_with("'''"));
    let (head, quotes) = text.split_at(text.len() - if is_triple { 3 } else { 1 });
    Some((node, format!("{head}x{quotes}")))
}

/// One less, so that it still fits its type; but a divisor must not become zero.
fn other_number(text: &str) -> Option<String> {
    let digits = text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len());
    let (whole, rest) = text.split_at(digits);
    let has_other_base =
        whole.starts_with('0') && (digits > 1 || rest.starts_with(['x', 'X', 'b', 'B', 'o', 'O', '_']));
    let value: u64 = whole.parse().ok().filter(|_| !has_other_base)?;
    Some(format!("{}{rest}", if value < 2 { value + 1 } else { value - 1 }))
}

fn negated_condition(node: Node<'_>) -> Option<Change<'_>> {
    if !node.is_any(node.vocabulary().conditionals) {
        return None;
    }
    let mut condition = node.field("condition")?;
    if condition.is_any(&["parenthesized_expression", "condition_clause"]) {
        condition = condition.last_part()?;
    }
    let can_be_negated = !is_guard(condition) && !condition.is("declaration");
    can_be_negated.then(|| (condition, node.source.language.negated(condition.text())))
}
