//! What the rules of the proof found, for a person.

use std::fmt::{self, Formatter};

use jeden_contracts::proof::Proof;
use jeden_contracts::rules::{Approval, RuleOutcome, RuleReport};
use jeden_reports::text::places;

use super::shell_line;
use super::style::{BAD, BOLD, DIM, GOOD, WARN, hanging, one_line, printable};

/// Every rule is named. Those that held share a line, and so do those that were left out for the same reason.
pub fn write(f: &mut Formatter<'_>, proof: &Proof) -> fmt::Result {
    let with = |outcome| proof.rules.iter().filter(move |report| report.outcome == outcome);
    if with(RuleOutcome::Held).next().is_some() {
        writeln!(f, "  {GOOD}held:{GOOD:#} {}", titles(with(RuleOutcome::Held)))?;
    }
    for (outcome, style) in [(RuleOutcome::Refused, BAD), (RuleOutcome::NeedsApproval, WARN)] {
        for RuleReport { rule, detail, .. } in with(outcome) {
            let word = outcome.in_words();
            writeln!(f, "  {style}{word}:{style:#} {} {DIM}({}){DIM:#}", rule.title(), one_line(detail, 160))?;
        }
    }
    let mut reasons: Vec<&str> = Vec::new();
    for report in with(RuleOutcome::NotApplied) {
        if !reasons.contains(&report.detail.as_str()) {
            reasons.push(&report.detail);
        }
    }
    for why in reasons {
        let rules = titles(with(RuleOutcome::NotApplied).filter(|report| report.detail == why));
        writeln!(f, "  {DIM}not applied: {rules} ({}){DIM:#}", hanging(why, 4))?;
    }
    if !proof.unnoticed.is_empty() {
        writeln!(f, "  {WARN}no check notices:{WARN:#} {}", printable(&places(&proof.unnoticed)))?;
    }
    proof.approvals.iter().try_for_each(|approval| write_approval(f, approval))
}

fn write_approval(f: &mut Formatter<'_>, Approval { test, diff }: &Approval) -> fmt::Result {
    writeln!(f, "  {WARN}to approve:{WARN:#} {BOLD}{}{BOLD:#}", printable(&shell_line(["--may-change", test])))?;
    for line in diff.lines() {
        let style = match line.chars().next() {
            Some('+') => GOOD,
            Some('-') => BAD,
            _ => DIM,
        };
        writeln!(f, "       {style}{}{style:#}", printable(line))?;
    }
    Ok(())
}

fn titles<'r>(reports: impl Iterator<Item = &'r RuleReport>) -> String {
    reports.map(|report| report.rule.title()).collect::<Vec<_>>().join(", ")
}
