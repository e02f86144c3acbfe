//! The open work in words. Requests and criteria are always given whole, straight from the ledger.

use std::fmt::Write;

use jeden_contracts::completion::Task;
use jeden_contracts::proof::Baseline;
use jeden_contracts::terms::Terms;
use jeden_contracts::transcript::Turn;
use jeden_secrets::Redactor;
use jeden_verifier::controller::active_terms;
use jeden_verifier::work::{Request, WorkState};

use crate::data;

/// A request with its tasks, their criteria, and what the operator has added.
pub fn request<'t>(request: &Request, tasks: impl IntoIterator<Item = &'t Task>) -> String {
    let mut text = format!("{}{}\n", heading(request), request.prompt);
    for answer in &request.answers {
        let _ = writeln!(text, "The operator adds: {answer}");
    }
    for task in tasks {
        if task.status.is_withheld() {
            let _ = writeln!(text, "The operator has {} task {} ({}). Leave it.", task.status, task.id, task.text);
            continue;
        }
        let restated = if task.text == request.prompt.trim() { "the request" } else { &task.text };
        let _ = writeln!(text, "Task {} ({}): {restated}", task.id, task.kind);
        for criterion in &task.criteria {
            let check = criterion.check.as_ref().map(|check| format!(" (check: {check})")).unwrap_or_default();
            let _ = writeln!(text, "  {}. {}{check}", criterion.index, criterion.text);
        }
    }
    let conflicts = request.frozen.iter().flat_map(|frozen| &frozen.terms.exam).flat_map(|exam| &exam.conflicts);
    for conflict in conflicts {
        let _ = writeln!(text, "A visible test may contradict the request: {conflict}");
    }
    text
}

/// Whether this turn tells the model of an open request.
pub fn is_told_in(turn: &Turn, state: &WorkState) -> bool {
    matches!(turn, Turn::Prompt(told) if state.open_requests().any(|open| told.content.contains(&heading(open))))
}

fn heading(request: &Request) -> String {
    format!("Request {}:\n", request.id)
}

/// The visible checks, with the output of those that failed at the baseline.
pub fn checks(redactor: &Redactor, terms: &Terms, baseline: &Baseline, budget: usize) -> String {
    let visible: Vec<_> = terms.checks.iter().filter(|check| !check.origin.is_hidden()).collect();
    let mut text = String::new();
    for check in &visible {
        let _ = write!(text, "This check must pass: {}.", check.check);
        let _ = match baseline.runs.iter().find(|run| run.check == check.id) {
            Some(before) if budget > 0 && before.is_red() && !before.output.trim().is_empty() => {
                writeln!(
                    text,
                    " Before any work it failed:\n{}",
                    data::quote(redactor, &before.output, budget / visible.len())
                )
            }
            _ => writeln!(text),
        };
    }
    text
}

/// All that the executor is held to. It stays the same until the operator changes something.
pub fn for_executor(redactor: &Redactor, state: &WorkState, budget: usize) -> String {
    let mut text = String::new();
    for open in state.open_requests() {
        let Some(frozen) = &open.frozen else { continue };
        let terms = active_terms(state, open);
        text += &checks(redactor, &terms, &frozen.baseline, budget);
        if terms.checks.iter().any(|check| check.origin.is_hidden()) {
            text += "Hidden tests of the request will run too.\n";
        }
        let may_edit = [&terms.allowed.may_edit[..], &terms.proposed.may_edit[..]].concat();
        let known_failing = [&terms.allowed.known_failing[..], &terms.proposed.known_failing[..]].concat();
        let interface = terms.exam.map(|exam| exam.interface).unwrap_or_default();
        let lists = [
            ("They assume", interface),
            ("Tests and test settings that you may change", may_edit),
            ("Earlier tests that you may update or remove", terms.allowed.may_change),
            ("Leave unchanged", terms.protect),
            ("Tests that may keep failing", known_failing),
        ];
        for (title, items) in lists.iter().filter(|(_, items)| !items.is_empty()) {
            let _ = writeln!(text, "{title}: {}", items.join("; "));
        }
        text += &request(open, state.tasks_of(open.id));
    }
    text
}

pub fn lists_tests_that_may_change(state: &WorkState) -> bool {
    let mut terms = state.open_requests().filter(|open| open.frozen.is_some()).map(|open| active_terms(state, open));
    terms.any(|terms| {
        [terms.allowed.may_edit, terms.allowed.may_change, terms.proposed.may_edit].iter().any(|list| !list.is_empty())
    })
}
