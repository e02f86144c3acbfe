//! What a rule returns.

use jeden_contracts::proof::{Proof, Refusal};
use jeden_contracts::rules::{Approval, Place, Rule, RuleOutcome, RuleReport};

use super::LabError;
use crate::census::name;

pub type Judged = Result<Ruling, LabError>;

#[derive(Debug)]
pub enum Outcome {
    /// With what was seen.
    Held(String),
    Refused(Refusal),
    NeedsApproval(Approval),
    /// With the reason.
    NotApplied(String),
}

/// A rule's outcome for each thing that it judged, and its remarks. It cannot be made without an outcome.
#[derive(Debug)]
pub struct Ruling {
    outcomes: Vec<Outcome>,
    exceptions: Vec<String>,
    for_review: Vec<String>,
    unnoticed: Vec<Place>,
    disputed: Vec<String>,
}

impl From<Outcome> for Ruling {
    fn from(outcome: Outcome) -> Self {
        Self { outcomes: vec![outcome], exceptions: vec![], for_review: vec![], unnoticed: vec![], disputed: vec![] }
    }
}

impl Ruling {
    pub fn held(detail: impl Into<String>) -> Self {
        Outcome::Held(detail.into()).into()
    }

    pub fn refused(refusal: Refusal) -> Self {
        Outcome::Refused(refusal).into()
    }

    pub fn not_applied(why: impl Into<String>) -> Self {
        Outcome::NotApplied(why.into()).into()
    }

    #[must_use]
    pub fn and(mut self, outcomes: impl IntoIterator<Item = Outcome>) -> Self {
        self.outcomes.extend(outcomes);
        self
    }

    /// Adds places where the rule was relaxed or fell short, which the summary and the receipt point out.
    #[must_use]
    pub fn except(mut self, exceptions: impl IntoIterator<Item = String>) -> Self {
        self.exceptions.extend(exceptions);
        self
    }

    #[must_use]
    pub fn for_review(mut self, notes: impl IntoIterator<Item = String>) -> Self {
        self.for_review.extend(notes);
        self
    }

    #[must_use]
    pub fn with_unnoticed(self, unnoticed: Vec<Place>) -> Self {
        Self { unnoticed, ..self }
    }

    /// These tests wait for the operator's word.
    #[must_use]
    pub fn with_disputed(self, disputed: Vec<String>) -> Self {
        Self { disputed, ..self }
    }

    #[must_use]
    pub fn merge(mut self, other: Self) -> Self {
        self.unnoticed.extend(other.unnoticed);
        self.disputed.extend(other.disputed);
        self.and(other.outcomes).except(other.exceptions).for_review(other.for_review)
    }

    /// The strongest of its outcomes.
    pub fn outcome(&self) -> RuleOutcome {
        let disputes = (!self.disputed.is_empty()).then_some(RuleOutcome::NeedsApproval);
        self.outcomes.iter().map(Outcome::kind).chain(disputes).max().unwrap_or(RuleOutcome::NotApplied)
    }

    pub(super) fn record(self, rule: Rule, proof: &mut Proof) {
        let outcome = self.outcome();
        let (mut seen, mut refusals, mut approvals) = (Vec::new(), Vec::new(), Vec::new());
        for part in self.outcomes {
            match part {
                Outcome::Held(words) | Outcome::NotApplied(words) => add_new(&mut seen, [words]),
                Outcome::Refused(refusal) => refusals.push(refusal),
                Outcome::NeedsApproval(approval) => approvals.push(approval),
            }
        }
        let detail = match outcome {
            RuleOutcome::Held | RuleOutcome::NotApplied => seen.join("; "),
            RuleOutcome::NeedsApproval => name::list(approvals.iter().map(|asked| &asked.test).chain(&self.disputed)),
            RuleOutcome::Refused => refusals.iter().map(|refusal| &*refusal.cause).collect::<Vec<_>>().join(" "),
        };
        proof.rules.push(RuleReport { rule, outcome, detail });
        proof.refusals.extend(refusals);
        for approval in approvals {
            if proof.approvals.iter().all(|earlier| earlier.test != approval.test) {
                proof.approvals.push(approval);
            }
        }
        add_new(&mut proof.exceptions, self.exceptions);
        add_new(&mut proof.findings, self.for_review);
        proof.unnoticed.extend(self.unnoticed);
        proof.disputed.extend(self.disputed);
    }
}

impl Outcome {
    fn kind(&self) -> RuleOutcome {
        match self {
            Self::Held(_) => RuleOutcome::Held,
            Self::Refused(_) => RuleOutcome::Refused,
            Self::NeedsApproval(_) => RuleOutcome::NeedsApproval,
            Self::NotApplied(_) => RuleOutcome::NotApplied,
        }
    }
}

/// Several checks often say the same.
fn add_new(list: &mut Vec<String>, more: impl IntoIterator<Item = String>) {
    for words in more {
        if !list.contains(&words) {
            list.push(words);
        }
    }
}
