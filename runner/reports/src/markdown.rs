//! A run as Markdown.

use std::fmt::{self, Display, Formatter};

use jeden_attest::junit::Outcome;
use jeden_contracts::completion::Summary;
use jeden_contracts::proof::Proof;
use jeden_contracts::rules::{Approval, RuleReport};
use jeden_contracts::text::counted;
use jeden_contracts::view::{RequestView, SummaryView};
use jeden_ledger::browse::printable;

use crate::rows::{Row, rows};
use crate::text::{one_line, places, shell_line};

pub struct Markdown<'s>(pub &'s Summary);

impl Display for Markdown<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (Summary { session, completion: state, isolation, .. }, view) = (self.0, SummaryView::of(self.0));
        match state.grade {
            Some(grade) => writeln!(f, "## Verified: {grade}\n\nThat is: {}.\n", grade.meaning())?,
            None => writeln!(f, "## Not verified: {}\n", state.status)?,
        }
        if let Some(blocker) = &state.blocker {
            writeln!(f, "{}", fenced(&blocker.message))?;
        }
        view.current_requests().try_for_each(|request| write_request(f, request))?;
        if !state.text.trim().is_empty() {
            writeln!(f, "The executor's own account:\n\n{}", fenced(&state.text))?;
        }
        let branch = isolation.as_ref().map(|isolation| format!(", branch `{}`", isolation.branch)).unwrap_or_default();
        writeln!(f, "Session `{session}`{branch}; {}, {}.", counted(view.calls, "model call"), view.spent)
    }
}

fn write_request(f: &mut Formatter<'_>, request: &RequestView<'_>) -> fmt::Result {
    writeln!(f, "**Objective:** {}\n", inline(request.prompt))?;
    let rows = rows(request);
    if !rows.is_empty() {
        writeln!(f, "| Result | Criterion or check | Detail |\n|---|---|---|")?;
    }
    for Row { name, outcome, detail, .. } in &rows {
        let (word, detail) = match outcome {
            Outcome::Passed => ("✓ holds", detail),
            Outcome::Failed(reason) | Outcome::Error(reason) => ("✗ fails", reason),
            Outcome::Skipped(reason) => ("· open", reason),
        };
        writeln!(f, "| {word} | {} | {} |", inline(name), inline(detail))?;
    }
    writeln!(f)?;
    request.proof.iter().try_for_each(|proof| write_rules(f, proof))?;
    request.notes_beside_rules().try_for_each(|note| writeln!(f, "**Note:** {}\n", inline(note)))
}

fn write_rules(f: &mut Formatter<'_>, proof: &Proof) -> fmt::Result {
    if !proof.rules.is_empty() {
        writeln!(f, "| Outcome | Rule | Detail |\n|---|---|---|")?;
        for RuleReport { rule, outcome, detail } in &proof.rules {
            writeln!(f, "| {} | {} | {} |", outcome.in_words(), rule.title(), inline(detail))?;
        }
        writeln!(f)?;
    }
    for Approval { test, diff } in &proof.approvals {
        let flag = shell_line(["--may-change", test]);
        writeln!(f, "**Needs approval:** {}\n\n{}", inline(&flag), fenced(diff))?;
    }
    if proof.unnoticed.is_empty() {
        return Ok(());
    }
    writeln!(f, "**No check notices the changes at:** {}\n", inline(&places(&proof.unnoticed)))
}

/// Text that stays text on one line: no markup, link or mention can come of it.
pub fn inline(text: &str) -> String {
    let escape = |c: char| match c {
        '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' => format!("\\{c}"),
        '<' => "&lt;".to_owned(),
        '&' => "&amp;".to_owned(),
        '@' => "@&#8203;".to_owned(),
        _ => c.to_string(),
    };
    one_line(text, 500).chars().map(escape).collect()
}

pub fn fenced(text: &str) -> String {
    jeden_ledger::browse::fenced("text", &printable(text.trim())) + "\n"
}
