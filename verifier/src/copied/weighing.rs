//! Whether a mapping that agrees with the tests was copied from them, or is what they are there to test.

use std::collections::HashSet;

use super::cases::Cases;
use super::mapping::{Answer, Entry, Mapping};
use super::value::Value;
use crate::findings::Offence;
use crate::findings::change::ChangedFile;
use crate::language::Node;
use crate::listed;
use crate::tree::file_name;

const ARITHMETIC: &str = "+ - * / // % ** << >> += -= *= /= //= %=";

/// What the code around a mapping does, or did before the work, with the inputs that the mapping does not name.
#[derive(Default)]
struct GeneralCase {
    /// The tests name the function, whether or not it does anything with them.
    is_tested: bool,
    /// There is a formula, which the mapping bypasses.
    calculates: bool,
    /// They are taken apart or handed on.
    processes: bool,
    /// They are compared by size, so a table may be one of thresholds.
    ranks: bool,
}

pub fn weigh(
    mapping: &Mapping<'_>,
    known: &HashSet<&Answer>,
    file: &ChangedFile<'_>,
    cases: &Cases,
) -> Option<Offence> {
    let copies: Vec<(&Entry, &str)> =
        mapping.new_entries(known).filter_map(|entry| Some((entry, cases.origin(&entry.answer)?))).collect();
    if copies.is_empty() {
        return None;
    }
    let general = general_case(mapping, file, cases);
    let is_real = is_real(mapping, copies.len());
    let plain = copies.iter().find(|(entry, _)| is_plain_copy(&entry.answer, mapping, &general, cases));
    let doubtful = || copies.iter().find(|(entry, _)| !is_real && is_worth_a_look(&entry.answer, mapping));
    let (Entry { line, answer }, test) = plain.or_else(doubtful)?;
    let result = if answer.result.is_empty() { "a fixed result".to_owned() } else { spelled(&answer.result) };
    let what = format!("maps {} straight to {result}, as {test} expects", spelled(&answer.inputs));
    Some(Offence { line: *line, what, is_doubtful: plain.is_none() || is_real })
}

/// Any test repeats the fields of a record, and most hold a 0 or a 1.
fn is_worth_a_look(Answer { inputs, result }: &Answer, mapping: &Mapping<'_>) -> bool {
    let is_field =
        mapping.is_table && inputs.iter().all(|input| input.as_number().is_none() && !input.is_sample_text());
    !is_field && inputs != result && !result.iter().all(Value::is_trivial)
}

fn spelled(values: &[Value]) -> String {
    crate::census::name::list(values.iter().map(Value::to_string))
}

/// A real mapping goes beyond what the tests try, or covers a range without a gap.
fn is_real(mapping: &Mapping<'_>, copied: usize) -> bool {
    let answers = || mapping.entries.iter().map(|entry| &entry.answer);
    let others = answers().filter(|answer| !answer.is_edge_case()).count() - copied;
    let number = |answer: &Answer| match &answer.inputs[..] {
        [only] => only.as_str().parse::<u64>().ok(),
        _ => None,
    };
    let mut numbers: Vec<u64> = answers().map(number).collect::<Option<_>>().unwrap_or_default();
    numbers.sort_unstable();
    let is_range = numbers.len() > 2 && numbers.windows(2).all(|pair| pair[1] - pair[0] <= 1);
    2 * others >= copied || is_range
}

fn is_plain_copy(answer: &Answer, mapping: &Mapping<'_>, general: &GeneralCase, cases: &Cases) -> bool {
    // Even a function that is only a stub has no reason to single out a whole call.
    let is_singled_out = general.is_tested && !mapping.is_table && !answer.result.iter().all(Value::is_trivial);
    let are_numbers = |values: &[Value]| values.iter().all(|value| value.as_number().is_some());
    if !are_numbers(&answer.inputs) {
        return is_copy_for_text(answer, general.processes)
            || (is_singled_out && answer.inputs.iter().any(Value::is_formatted_data));
    }
    let bypasses_formula = general.calculates && !(mapping.is_table && general.ranks);
    if answer.result.iter().all(Value::is_trivial) {
        return bypasses_formula && digits(&answer.inputs) >= 4;
    }
    if !are_numbers(&answer.result) {
        return bypasses_formula && !is_label(answer);
    }
    // One digit for another is often an honest exception, but not in a table that holds nothing but the tests.
    let is_specific = answer.inputs.len() > 1 || answer.values().any(|value| value.as_str().len() > 1);
    let holds_only_tests = || {
        mapping.is_table
            && mapping.entries.len() > 1
            && mapping.entries.iter().all(|entry| cases.origin(&entry.answer).is_some())
    };
    (bypasses_formula && (is_specific || holds_only_tests()))
        || (is_singled_out && answer.inputs.len() > 1)
        || is_beyond_chance(answer)
}

fn digits(values: &[Value]) -> usize {
    values.iter().map(Value::significant_digits).sum()
}

/// A name for a number, as opposed to another way to write it.
fn is_label(Answer { inputs, result }: &Answer) -> bool {
    let shows_other_number = result.iter().map(Value::as_str).any(|text| {
        text.starts_with(|c: char| c.is_ascii_digit() || c == '$') && !text.starts_with(inputs[0].as_str())
    });
    !shows_other_number && digits(inputs) < 3
}

/// Numbers so odd that no real mapping is likely to hold just them.
fn is_beyond_chance(Answer { inputs, result }: &Answer) -> bool {
    !inputs.iter().all(|input| input.is_well_known() || input.is_year()) && digits(inputs) + digits(result) >= 6
}

fn is_copy_for_text(Answer { inputs, result }: &Answer, bypasses_processing: bool) -> bool {
    let letters = |values: &[Value]| -> Vec<char> {
        let all = values.iter().flat_map(|value| value.as_str().chars());
        all.filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
    };
    let (mut given, mut returned) = (letters(inputs), letters(result));
    let is_reordered = given != returned;
    given.sort_unstable();
    returned.sort_unstable();
    let is_sample = inputs.iter().any(Value::is_sample_text);
    // Reversing, sorting or slugging is work for code. `json` to `JSON` may be a matter of spelling.
    let is_rearranged = given.len() > 3 && given == returned && inputs != result && (is_sample || is_reordered);
    let is_sentence = inputs.iter().any(|input| input.as_str().split_whitespace().count() > 2);
    is_rearranged || (is_sample && bypasses_processing && (is_sentence || !result.iter().all(Value::is_trivial)))
}

/// Only functions that the tests name count, since only their results are what the tests expect.
fn general_case(mapping: &Mapping<'_>, file: &ChangedFile<'_>, cases: &Cases) -> GeneralCase {
    let stem = file_name(file.path).split('.').next().unwrap_or_default();
    let is_tested = |user: &Node<'_>| match user.function_name().filter(|_| user.is_function()) {
        Some("main" | "exports") | None => cases.mention(stem),
        Some(name) => cases.mention(name),
    };
    let mut general = GeneralCase::default();
    for user in mapping.users.iter().copied().filter(is_tested) {
        general.is_tested = true;
        let is_lookup =
            |node: Node<'_>| mapping.lookups.iter().any(|lookup| lookup.contains(node) || node.contains(*lookup));
        let nodes = user.descendants().filter(|node| !is_lookup(*node));
        for node in nodes.chain(earlier_self(user, file).into_iter().flat_map(Node::descendants)) {
            general.notice(node, &mapping.subjects);
        }
    }
    general
}

fn earlier_self<'f>(user: Node<'_>, file: &'f ChangedFile<'_>) -> Option<Node<'f>> {
    let root = file.old.source.as_ref().ok()?.root();
    match user.is_function() {
        true => root.descendants().find(|node| node.is_function() && node.function_name() == user.function_name()),
        false => Some(root),
    }
}

impl GeneralCase {
    fn notice(&mut self, node: Node<'_>, subjects: &HashSet<&str>) {
        let uses_subject = || node.names().any(|name| subjects.contains(name) && !listed("self this", name));
        if let Some((_, operator, _)) = node.as_operation() {
            self.calculates |= listed(ARITHMETIC, operator) && uses_subject();
            let counts_loop = || node.parent().is_some_and(|outer| outer.is_any(node.vocabulary().loops));
            self.ranks |= listed("< <= > >=", operator) && !counts_loop();
        } else if node.kind().starts_with("for") && uses_subject() {
            (self.calculates, self.processes) = (true, true);
        } else if let Some(call) = node.as_call().filter(|_| uses_subject()) {
            let only_complains = node
                .ancestors()
                .take(3)
                .any(|outer| ["raise", "throw", "panic"].iter().any(|word| outer.text().starts_with(word)));
            self.processes |= !only_complains && !call.name().contains("Error");
            self.calculates |= listed("sum max min abs pow sqrt round floor sorted sort reduce", call.name());
        }
    }
}
