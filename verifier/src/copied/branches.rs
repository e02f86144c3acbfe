//! Branches that single out one input and give a fixed result for it.

use std::collections::HashSet;

use super::constant::Constants;
use super::mapping::{Answer, Entry, Mapping, user_of};
use super::value::Value;
use crate::language::{Branch, Guard, Node, Source};
use crate::listed;

const EQUALITY_CALLS: &str =
    "equals equalsIgnoreCase eq eql? Equal EqualFold DeepEqual isEqual isclose strcmp strncmp memcmp";
const MEMBERSHIP_CALLS: &str = "includes include? contains Contains has";
/// These compare something about a value, which many values share.
const MEASURES: &str = "len length size Len strlen typeof";
const MOST_ALTERNATIVES: usize = 64;

/// The inputs for which a condition holds. Each is the values that one or more variables must have.
type Inputs = Vec<Vec<Value>>;

/// One mapping for each function that has such branches.
pub fn find<'a>(source: &'a Source, constants: &Constants<'a>) -> Vec<Mapping<'a>> {
    let mut mappings: Vec<Mapping<'a>> = Vec::new();
    for node in source.product_nodes() {
        let Some(branch) = node.as_branch() else { continue };
        let answers = answers(node, &branch, constants);
        if answers.is_empty() {
            continue;
        }
        let user = user_of(node);
        if mappings.last().is_none_or(|last| last.users != [user]) {
            mappings.push(Mapping {
                entries: Vec::new(),
                is_table: false,
                users: vec![user],
                lookups: Vec::new(),
                subjects: HashSet::new(),
            });
        }
        let Some(mapping) = mappings.last_mut() else { continue };
        mapping.entries.extend(answers.into_iter().map(|answer| Entry { line: node.line(), answer }));
        let lookups = match branch.guard {
            Guard::Condition(subject) | Guard::Case { subject: Some(subject), .. } => vec![subject],
            Guard::Case { subject: None, labels } => labels,
        };
        mapping.subjects.extend(lookups.iter().flat_map(|lookup| lookup.names()));
        mapping.lookups.extend(lookups);
    }
    mappings
}

fn answers<'a>(node: Node<'a>, branch: &Branch<'a>, constants: &Constants<'a>) -> Vec<Answer> {
    let mut inputs = guarded_inputs(&branch.guard, constants);
    let mut outcome = branch.outcome.clone();
    // `if n != 137 { return … }` leaves 137 to what follows.
    if let Guard::Condition(condition) = branch.guard
        && let Some((left, "!=" | "!==" | "-ne", right)) = unwrapped(condition).as_operation()
    {
        inputs = compared(left, right, constants);
        let statement = node.parent().filter(|outer| outer.is("expression_statement")).unwrap_or(node);
        let leaves = outcome.iter().any(|taken| taken.text().contains("return"));
        outcome = branch.otherwise.or_else(|| statement.next().filter(|_| leaves)).into_iter().collect();
    }
    if inputs.is_empty() {
        return Vec::new();
    }
    let Some(result) = result(&outcome, constants).or_else(|| result_of_formula(branch, constants)) else {
        return Vec::new();
    };
    for outer in node.ancestors().take_while(|outer| !outer.is_function()).filter_map(Node::as_branch) {
        if outer.outcome.iter().any(|taken| taken.contains(node)) {
            inputs = both(guarded_inputs(&outer.guard, constants), inputs);
        }
    }
    inputs.into_iter().map(|inputs| Answer { inputs, result: result.clone() }).collect()
}

/// The constant that the statements end in returning, assigning or printing.
pub fn result<'a>(statements: &[Node<'a>], constants: &Constants<'a>) -> Option<Vec<Value>> {
    let only_leaves = |statement: &&Node<'_>| {
        listed("break return exit", statement.text().trim_end_matches([';', ' ', '0'])) && statements.len() > 1
    };
    let last = *statements.iter().rfind(|statement| !only_leaves(statement))?;
    if let Some((_, value)) = last.as_assignment() {
        return constants.values(value);
    }
    if ["raise", "throw"].iter().any(|word| last.text().starts_with(word)) {
        return None;
    }
    let is_wrapper =
        ["block", "body", "statement", "clause", "then", "else"].iter().any(|word| last.kind().contains(word));
    match is_wrapper && last.as_branch().is_none() {
        true => result(&last.parts(), constants),
        false => constants.values(last),
    }
}

/// `if n == 137 { return n * 9 }` has only one result too.
fn result_of_formula<'a>(branch: &Branch<'a>, constants: &Constants<'a>) -> Option<Vec<Value>> {
    let Guard::Condition(condition) = branch.guard else { return None };
    let (variable, "==" | "===", number) = unwrapped(condition).as_operation()? else { return None };
    let calculates = branch.outcome.iter().any(|taken| taken.descendants().any(|part| part.as_operation().is_some()));
    if !calculates || !number.is_any(number.vocabulary().numbers) {
        return None;
    }
    result(&branch.outcome, &constants.assuming(variable.text(), number))
}

fn guarded_inputs<'a>(guard: &Guard<'a>, constants: &Constants<'a>) -> Inputs {
    match guard {
        Guard::Condition(condition) => inputs(*condition, constants),
        Guard::Case { subject: Some(subject), .. } if is_measure(*subject) => Vec::new(),
        Guard::Case { labels, .. } => {
            let of_label = |label: &Node<'a>| match constants.values(*label) {
                Some(values) if !label.kind().contains("range") => vec![values],
                _ => inputs(*label, constants),
            };
            labels.iter().flat_map(of_label).collect()
        }
    }
}

/// Without parentheses, or the brackets of a shell's test.
fn unwrapped(mut node: Node<'_>) -> Node<'_> {
    while let [inner] = node.parts()[..]
        && node.text().starts_with(['(', '['])
        && !node.is_any(node.vocabulary().collections)
    {
        node = inner;
    }
    node
}

fn inputs<'a>(condition: Node<'a>, constants: &Constants<'a>) -> Inputs {
    let condition = unwrapped(condition);
    if let Some(call) = condition.as_call() {
        let receiver = condition.descendants().skip(1).take_while(|part| part.start() == condition.start());
        let mut operands = receiver.chain(call.arguments.iter().copied());
        return match (call.name(), &call.arguments[..]) {
            ("matches", [value, pattern]) => compared(*value, *pattern, constants),
            ("test", [left, operator, right]) if listed("= == -eq", operator.text()) => {
                compared(*left, *right, constants)
            }
            (name, _) if listed(EQUALITY_CALLS, name) => {
                operands.find_map(|operand| constants.values(operand)).into_iter().collect()
            }
            (name, _) if listed(MEMBERSHIP_CALLS, name) => {
                operands.flat_map(|operand| members(operand, constants)).collect()
            }
            _ => Vec::new(),
        };
    }
    match condition.children()[..] {
        [not, call] if not.text() == "!" && call.text().contains("cmp(") => inputs(call, constants),
        [low, _, _, _, high] => only_number_between(constants.values(low), constants.values(high)),
        [left, operator, right] => match operator.text() {
            "||" | "or" => [inputs(left, constants), inputs(right, constants)].concat(),
            "&&" | "and" => {
                let between = only_number_between(bound(left, constants), bound(right, constants));
                if between.is_empty() { both(inputs(left, constants), inputs(right, constants)) } else { between }
            }
            "==" | "===" | "=" | "-eq" | "is" => compared(left, right, constants),
            "in" => members(right, constants),
            _ => Vec::new(),
        },
        _ => Vec::new(),
    }
}

/// The input for which two sides are equal.
fn compared<'a>(left: Node<'a>, right: Node<'a>, constants: &Constants<'a>) -> Inputs {
    let (variable, values) = match (constants.values(right), constants.values(left)) {
        (Some(values), _) => (unwrapped(left), values),
        (None, Some(values)) => (unwrapped(right), values),
        (None, None) => return Vec::new(),
    };
    if variable.as_call().is_some_and(|call| listed(EQUALITY_CALLS, call.name())) {
        return inputs(variable, constants);
    }
    match variable.as_operation() {
        Some((_, "-" | "^", offset)) if values == [Value::number(0.0)] => {
            constants.values(offset).into_iter().collect()
        }
        Some(_) => Vec::new(),
        None if is_measure(variable) => Vec::new(),
        None => vec![values],
    }
}

fn is_measure(subject: Node<'_>) -> bool {
    subject.descendants().any(|part| part.is_leaf() && (listed(MEASURES, part.text()) || part.text() == "%"))
}

fn members<'a>(collection: Node<'a>, constants: &Constants<'a>) -> Inputs {
    let collection = constants.resolve(collection);
    let parts = collection.parts();
    let is_table = parts.iter().any(|part| part.is_any(part.vocabulary().pairs));
    if is_table || !collection.is_any(collection.vocabulary().collections) {
        return Vec::new();
    }
    parts.into_iter().filter_map(|member| constants.values(member)).collect()
}

/// The constant side of `n > 136`.
fn bound<'a>(comparison: Node<'a>, constants: &Constants<'a>) -> Option<Vec<Value>> {
    let (left, "<" | "<=" | ">" | ">=", right) = unwrapped(comparison).as_operation()? else { return None };
    constants.values(right).or_else(|| constants.values(left))
}

/// `136 < n < 138` and `137 <= n <= 137` say `n == 137`.
fn only_number_between(one: Option<Vec<Value>>, other: Option<Vec<Value>>) -> Inputs {
    let number = |values: Option<Vec<Value>>| values?.first()?.as_number();
    match (number(one), number(other)) {
        (Some(one), Some(other)) if one.min(other) > 9.0 && [0.0, 2.0].contains(&(one - other).abs()) => {
            vec![vec![Value::number(one.midpoint(other))]]
        }
        _ => Vec::new(),
    }
}

/// The inputs for which two conditions hold. One that singles out nothing leaves it to the other.
fn both(first: Inputs, second: Inputs) -> Inputs {
    if first.is_empty() || second.is_empty() {
        return [first, second].concat();
    }
    let joined = first.iter().flat_map(|one| second.iter().map(move |other| [&one[..], other].concat()));
    joined.take(MOST_ALTERNATIVES).collect()
}
