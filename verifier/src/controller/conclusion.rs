//! What a request's proof comes to, once the review has struck and approved what it may.

use jeden_contracts::answer::Review;
use jeden_contracts::blocker::Blocker;
use jeden_contracts::change::RequestJudgement;
use jeden_contracts::completion::Assurance;
use jeden_contracts::proof::Proof;
use jeden_contracts::rules::{Approved, Rule, RuleOutcome, RuleReport};
use jeden_contracts::terms::{CheckOrigin, Strike};

use super::checks::active_terms;
use crate::census::name;
use crate::exam::{self, ExamOutcome, ExamVerdict};
use crate::verdict::{self, Verdict};
use crate::work::{Request, WorkState};

/// Why a request whose checks pass is not accepted.
pub(super) enum Obstacle {
    /// The executor can put it right.
    Work(String),
    /// Only the operator can.
    Decision(Blocker),
}

/// The judgement accepts the request exactly when there is no obstacle. Without a review, `review` is empty.
pub(super) fn conclude(state: &WorkState, request: &Request, review: &Review) -> (RequestJudgement, Option<Obstacle>) {
    let mut judgement = RequestJudgement::open(request.id);
    let Some(proof) = &request.proof else {
        return (judgement, Some(Obstacle::Work(format!("the checks of request {} have not run", request.id))));
    };
    let mut rules = proof.rules.clone();

    let exam = failed_exam(state, request, proof, &review.struck);
    if let Some(exam) = &exam {
        judgement.struck.clone_from(&exam.struck);
        if exam.verdict == ExamVerdict::Failed {
            let cause = format!("the work fails the exam; compare it with every rule in request {} again", request.id);
            return (judgement, Some(Obstacle::Work(cause)));
        }
        record_strikes(&mut rules, exam);
    }
    let disputed = open_disputes(request, proof, &review.struck, &mut judgement.struck);
    if !request.given.is_foreign() {
        judgement.approved = approvals(proof, &review.approved);
    }
    let is_approved = |test: &&String| judgement.approved.iter().any(|approved| approved.test == **test);
    let pending: Vec<&String> = proof.approvals.iter().map(|asked| &asked.test).filter(|t| !is_approved(t)).collect();
    for report in &mut rules {
        let is_decided = if report.rule == Rule::Exam { disputed.is_empty() } else { pending.is_empty() };
        if report.outcome == RuleOutcome::NeedsApproval && is_decided {
            report.outcome = RuleOutcome::Held;
            report.detail += "; decided since";
        }
    }

    let (verdict, grade) = verdict::weigh(&rules);
    judgement.rules = rules.into_iter().filter(|report| !proof.rules.contains(report)).collect();
    let obstacle = if verdict == Verdict::Refused {
        Some(Obstacle::Work("a rule of the proof refuses the work".to_owned()))
    } else if let Some(required) = request.given.require.filter(|required| grade < required.least_grade()) {
        Some(Obstacle::Work(required.shortfall()))
    } else if !disputed.is_empty() {
        Some(Obstacle::Decision(Blocker::dispute(&disputed, &name::list(&disputed))))
    } else if verdict == Verdict::NeedsApproval {
        Some(Obstacle::Decision(Blocker::approvals_missing(&pending, &name::list(&pending))))
    } else {
        (judgement.grade, judgement.assurance) = (Some(grade), Some(Assurance::of(grade)));
        None
    };
    (judgement, obstacle)
}

/// What the strikes leave of the exam, if it failed.
fn failed_exam(state: &WorkState, request: &Request, proof: &Proof, strikes: &[Strike]) -> Option<ExamOutcome> {
    let check = active_terms(state, request).checks.into_iter().find(|check| check.origin == CheckOrigin::Exam)?;
    let result = proof.results.iter().find(|result| result.run.check == check.id && result.refusal.is_some())?;
    let baseline = request.frozen.as_ref()?.baseline.runs.iter().find(|run| run.check == check.id)?;
    Some(exam::settle(result, baseline, strikes))
}

fn record_strikes(rules: &mut [RuleReport], exam: &ExamOutcome) {
    for report in rules {
        let (outcome, detail) = match (report.rule, exam.verdict) {
            (Rule::Exam, ExamVerdict::StruckWhole) => (RuleOutcome::NotApplied, "the review struck all of its tests"),
            (Rule::Exam, _) => (RuleOutcome::Held, "it passes, less the tests that the review struck"),
            (Rule::UndoControl, _) if exam.turned_green => (RuleOutcome::Held, "the exam still fails without the work"),
            _ => continue,
        };
        (report.outcome, report.detail) = (outcome, detail.to_owned());
    }
}

/// The disputed tests on which neither the review nor the operator has ruled.
fn open_disputes<'p>(request: &Request, proof: &'p Proof, said: &[Strike], struck: &mut Vec<Strike>) -> Vec<&'p str> {
    let mut open = Vec::new();
    for test in &proof.disputed {
        match said.iter().find(|strike| name::ends_with(test, &strike.test)) {
            Some(strike) => struck.push(Strike { test: test.clone(), explanation: strike.explanation.clone() }),
            None if request.answers.iter().any(|answer| answer.contains(name::title(test))) => {}
            None => open.push(test.as_str()),
        }
    }
    open
}

/// The review's approvals that name exactly one pending test, under that test's full name.
fn approvals(proof: &Proof, said: &[Approved]) -> Vec<Approved> {
    let mut approved: Vec<Approved> = Vec::new();
    for word in said {
        let pending = || proof.approvals.iter().map(|asked| &asked.test);
        let fitting: Vec<&String> = pending().filter(|test| name::ends_with(test, &word.test)).collect();
        let named =
            pending().find(|test| **test == word.test).or(fitting.first().copied().filter(|_| fitting.len() == 1));
        if let Some(test) = named.filter(|test| approved.iter().all(|earlier| earlier.test != **test)) {
            approved.push(Approved { test: test.clone(), explanation: word.explanation.clone() });
        }
    }
    approved
}
