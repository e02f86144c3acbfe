//! Tables of fixed inputs and results: maps, lists of rows, and maps that are filled entry by entry.

use super::constant::Constants;
use super::mapping::{Answer, Entry, Mapping, user_of};
use super::value::Value;
use crate::language::{Node, Source};
use crate::listed;

const INSERTING_CALLS: &str = "put insert set emplace setdefault store Store";

pub fn find<'a>(source: &'a Source, constants: &Constants<'a>) -> Vec<Mapping<'a>> {
    let mut mappings = Vec::new();
    let mut filled: Vec<(&str, Vec<Entry>)> = Vec::new();
    for node in source.product_nodes().filter(|node| !node.is_leaf()) {
        let entries = entries(node, constants);
        if !entries.is_empty() {
            let lookups = name_of(node).map_or_else(|| vec![node], |name| mentions(name, source));
            mappings.push(table(entries, lookups));
        } else if let Some((name, entry)) = insertion(node, constants) {
            match filled.iter_mut().find(|(other, _)| *other == name) {
                Some((_, entries)) => entries.push(entry),
                None => filled.push((name, vec![entry])),
            }
        }
    }
    mappings.extend(filled.into_iter().map(|(name, entries)| table(entries, mentions(name, source))));
    mappings
}

/// `uses` are the places that name the table, or the table itself.
fn table<'a>(entries: Vec<Entry>, uses: Vec<Node<'a>>) -> Mapping<'a> {
    let mut users: Vec<Node<'a>> = uses.iter().map(|used| user_of(*used)).filter(|user| user.is_function()).collect();
    users.dedup();
    // As far out as `table.get(key)` reaches.
    let around =
        uses.iter().filter_map(|used| used.ancestors().take(2).take_while(|outer| outer.line() == used.line()).last());
    let subjects = around.flat_map(Node::names).collect();
    Mapping { entries, is_table: true, users, lookups: uses, subjects }
}

fn entries<'a>(node: Node<'a>, constants: &Constants<'a>) -> Vec<Entry> {
    let vocabulary = node.vocabulary();
    let call = node.as_call();
    if let Some(call) = call.as_ref().filter(|call| call.callee.ends_with("Map.of")) {
        return call.arguments.chunks_exact(2).filter_map(|pair| entry(pair, constants)).collect();
    }
    let rows = match call {
        Some(call) if listed("ofEntries of asList", call.name()) => call.arguments,
        _ if node.is_any(vocabulary.collections) => node.parts(),
        _ => return Vec::new(),
    };
    let cells = |row: Node<'a>| {
        let row = Some(row).filter(|row| row.is("literal_element")).and_then(Node::first_part).unwrap_or(row);
        match row.as_call() {
            Some(call) => call.arguments,
            None if row.is_any(vocabulary.pairs) || row.is_any(vocabulary.collections) => row.parts(),
            None => Vec::new(),
        }
    };
    // A list that only holds a list among other things is no table.
    let is_table =
        rows.iter().any(|row| row.is_any(vocabulary.pairs)) || rows.iter().all(|row| !cells(*row).is_empty());
    rows.into_iter().filter(|_| is_table).filter_map(|row| entry(&cells(row), constants)).collect()
}

/// The last cell is the result for those before it.
fn entry<'a>(cells: &[Node<'a>], constants: &Constants<'a>) -> Option<Entry> {
    let (result, inputs) = cells.split_last()?;
    let values = |cell: &Node<'a>| match cell.is("property_identifier") {
        true => Some(Value::of_text(cell.text())),
        false => constants.values(*cell),
    };
    let inputs = inputs.iter().map(values).collect::<Option<Vec<_>>>()?.concat();
    let answer = Answer { inputs, result: constants.values(*result)? };
    (!answer.inputs.is_empty()).then(|| Entry { line: result.line(), answer })
}

/// `table.put(137, 1233)` or `table[137] = 1233`, with the table's name.
fn insertion<'a>(node: Node<'a>, constants: &Constants<'a>) -> Option<(&'a str, Entry)> {
    if let Some(call) = node.as_call() {
        let inserts = listed(INSERTING_CALLS, call.name()) && call.arguments.len() == 2;
        return Some((call.receiver(), inserts.then(|| entry(&call.arguments, constants))??));
    }
    let (target, value) = node.as_assignment().filter(|(target, _)| target.text().ends_with(']'))?;
    let indexed =
        target.descendants().find(|part| part.parts().len() == 2).filter(|part| !part.kind().contains("declarator"))?;
    Some((indexed.first_part()?.text(), entry(&[indexed.last_part()?, value], constants)?))
}

/// The name that a table is given, perhaps inside `new Map(…)` or the like.
fn name_of(table: Node<'_>) -> Option<&str> {
    let (target, value) =
        table.ancestors().take(4).take_while(|outer| !outer.is_function()).find_map(Node::as_assignment)?;
    let is_looked_into = value.start() == table.start() && value.end() > table.end();
    target.names().last().filter(|_| !is_looked_into)
}

fn mentions<'a>(name: &str, source: &'a Source) -> Vec<Node<'a>> {
    let root = source.root();
    source
        .text()
        .match_indices(name)
        .filter_map(|(at, _)| root.covering(at..at + name.len()))
        .filter(|node| node.text() == name)
        .collect()
}
