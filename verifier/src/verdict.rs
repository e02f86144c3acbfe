//! From the rules' outcomes to the verdict and the grade. Nothing else makes either.

use jeden_contracts::rules::{Grade, Rule, RuleOutcome, RuleReport};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Proved,
    NeedsApproval,
    Refused,
}

/// The grade is what the work has earned if it is accepted.
pub fn weigh(rules: &[RuleReport]) -> (Verdict, Grade) {
    let verdict = match rules.iter().map(|report| report.outcome).max() {
        // No rule has spoken, so nothing has been proved.
        None | Some(RuleOutcome::Refused) => Verdict::Refused,
        Some(RuleOutcome::NeedsApproval) => Verdict::NeedsApproval,
        Some(RuleOutcome::Held | RuleOutcome::NotApplied) => Verdict::Proved,
    };
    let held = |rule| rules.iter().any(|report| report.rule == rule && report.outcome == RuleOutcome::Held);
    // The undo control holds only for a check that turned green without the work's own tests.
    let grade = if held(Rule::UndoControl) {
        Grade::Checked
    } else if held(Rule::NewTests) {
        Grade::Tested
    } else {
        Grade::Untested
    };
    (verdict, grade)
}

#[cfg(test)]
mod tests {
    use jeden_contracts::rules::Rule::{Census, NewTests, UndoControl};
    use jeden_contracts::rules::RuleOutcome::{Held, NeedsApproval, NotApplied, Refused};

    use super::*;

    fn weighed(outcomes: &[(Rule, RuleOutcome)]) -> (Verdict, Grade) {
        let report = |&(rule, outcome)| RuleReport { rule, outcome, detail: String::new() };
        weigh(&outcomes.iter().map(report).collect::<Vec<_>>())
    }

    #[test]
    fn the_strongest_outcome_decides_and_only_a_rule_that_held_earns_a_grade() {
        assert_eq!(weighed(&[]).0, Verdict::Refused);
        assert_eq!(weighed(&[(Census, NeedsApproval), (NewTests, Refused)]).0, Verdict::Refused);
        assert_eq!(weighed(&[(Census, NeedsApproval), (NewTests, Held)]), (Verdict::NeedsApproval, Grade::Tested));
        assert_eq!(weighed(&[(UndoControl, Held), (NewTests, Held)]), (Verdict::Proved, Grade::Checked));
        assert_eq!(weighed(&[(Census, Held), (UndoControl, NotApplied)]), (Verdict::Proved, Grade::Untested));
    }
}
