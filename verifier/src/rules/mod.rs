//! The rules of the proof, one to a file. A rule asks for runs and judges them; [`crate::verdict`] sums them up.

mod census;
mod checks;
mod copied_answers;
mod exam;
mod expectations;
mod findings;
mod hidden_checks;
mod negative_control;
mod new_tests;
mod originals;
mod reach;
mod reasons;
mod shipped;
mod suppressions;
mod undo_control;
mod unnoticed_lines;

use jeden_contracts::rules::Rule;

use crate::prove::{Case, Judged, Trial};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cost {
    /// It only reads the two trees, so it is applied even to work that is refused already.
    Reads,
    Runs,
}

type Judge = for<'a> fn(&'a Case<'a>, &mut [Trial<'a>]) -> Judged;

/// Likely and cheap refusals come first. A rule may build on what those before it have noted in a [`Trial`].
pub const RULES: &[(Rule, Cost, Judge)] = &[
    (Rule::Checks, Cost::Runs, checks::judge),
    (Rule::Reach, Cost::Runs, reach::judge),
    (Rule::Census, Cost::Runs, census::judge),
    (Rule::Findings, Cost::Reads, findings::judge),
    (Rule::CopiedAnswers, Cost::Reads, copied_answers::judge),
    (Rule::Originals, Cost::Runs, originals::judge),
    (Rule::HiddenChecks, Cost::Runs, hidden_checks::judge),
    (Rule::Suppressions, Cost::Runs, suppressions::judge),
    (Rule::Shipped, Cost::Runs, shipped::judge),
    (Rule::NegativeControl, Cost::Runs, negative_control::judge),
    (Rule::Exam, Cost::Runs, exam::judge),
    (Rule::UndoControl, Cost::Runs, undo_control::judge),
    (Rule::NewTests, Cost::Runs, new_tests::judge),
    (Rule::UnnoticedLines, Cost::Runs, unnoticed_lines::judge),
];
