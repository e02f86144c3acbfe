//! Weighs a review. It can hold anything back, but it accepts only what checks, coverage and evidence bear out.

use jeden_contracts::Digest;
use jeden_contracts::answer::{CriterionVerdict, Review, TaskKind, TaskVerdict, Verdict};
use jeden_contracts::blocker::{Activity, Blocker};
use jeden_contracts::change::{Change, Judgement, RequestJudgement, TaskJudgement};
use jeden_contracts::completion::{Criterion, Finding, Task, TaskStatus};

use super::checks::{failed_checks, outdated_checks};
use super::conclusion::{Obstacle, conclude};
use super::faults::{CriterionFault, ReviewFault};
use crate::evidence::Observations;
use crate::place::Places;
use crate::work::{Request, WorkState};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Claim {
    Final,
    Blocked,
}

/// What the controller itself knows about a round.
#[derive(Debug, Clone, Copy)]
pub struct Round<'a> {
    pub claim: Claim,
    /// The tree as it is now that the review has answered.
    pub tree: Digest,
    pub observations: &'a Observations,
}

/// The outcome of the round, or why the review is refused.
pub fn judge(state: &WorkState, round: Round<'_>, review: &Review) -> Result<Change, Vec<ReviewFault>> {
    if round.claim == Claim::Final
        && let Some(change) = failed_checks(state).or_else(|| outdated_checks(state, round.tree))
    {
        return Ok(change);
    }

    let mut scales = Scales {
        state,
        round,
        review,
        judgement: Judgement::default(),
        vetoes: vec![],
        faults: vec![],
        decision: None,
    };
    for request in state.open_requests() {
        scales.weigh_request(request);
    }
    let Scales { mut judgement, vetoes, faults, decision, .. } = scales;
    // A fault is worth a correction only when nothing else keeps the work open.
    if vetoes.is_empty() && !faults.is_empty() {
        return Err(faults);
    }
    judgement.cause = (!vetoes.is_empty()).then(|| Blocker::new(Activity::Review, vetoes.join("\n"))).or(decision);
    Ok(Change::Judged(judgement))
}

struct Scales<'a> {
    state: &'a WorkState,
    round: Round<'a>,
    review: &'a Review,
    judgement: Judgement,
    /// What is wrong with the work.
    vetoes: Vec<String>,
    /// What is wrong with the review.
    faults: Vec<ReviewFault>,
    /// What only the operator can settle.
    decision: Option<Blocker>,
}

impl Scales<'_> {
    fn weigh_request(&mut self, request: &Request) {
        let open = self.state.open_tasks().filter(|task| task.request_id == request.id);
        let mut tasks: Vec<TaskJudgement> = open.map(|task| self.weigh_task(request, task)).collect();
        let mut verdict = RequestJudgement::open(request.id);

        if !tasks.is_empty() && tasks.iter().all(|task| task.status == TaskStatus::Done) {
            let is_whole = tasks.len() == self.state.tasks_of(request.id).count();
            let (concluded, obstacle) = conclude(self.state, request, self.review);
            let stands = self.clears(obstacle) && (!is_whole || self.is_covered(request));
            verdict = concluded;
            if !(stands && is_whole) {
                (verdict.assurance, verdict.grade) = (None, None);
            }
            if !stands {
                tasks.iter_mut().for_each(|task| task.status = TaskStatus::InProgress);
            }
        }
        self.judgement.tasks.extend(tasks);
        self.judgement.requests.push(verdict);
    }

    fn weigh_task(&mut self, request: &Request, task: &Task) -> TaskJudgement {
        let id = task.id;
        let mut judgement =
            TaskJudgement { task: id, status: TaskStatus::InProgress, explanation: String::new(), findings: vec![] };
        let verdicts = self.review.tasks.iter().filter(|verdict| verdict.task_id.parse() == Ok(id));
        // Of two verdicts on one task, the stricter stands.
        let Some(verdict) = verdicts.min_by_key(|verdict| approves(verdict)) else {
            self.faults.push(ReviewFault::NoVerdict(id));
            return judgement;
        };
        judgement.explanation.clone_from(&verdict.explanation);

        let mut faults = Vec::new();
        for criterion in &task.criteria {
            let finding = self.weigh_criterion(request, task, criterion, verdict).unwrap_or_else(|fault| {
                let explanation = fault.to_string();
                faults.push(ReviewFault::Criterion(id, criterion.index, fault));
                Finding { explanation, ..Finding::default() }
            });
            judgement.findings.push(finding);
        }

        match verdict.status {
            Verdict::Blocked if verdict.explanation.trim().is_empty() => {
                self.faults.push(ReviewFault::BlockedWithoutReason(id));
            }
            Verdict::Blocked => {
                judgement.status = TaskStatus::Blocked;
                self.vetoes.push(verdict.explanation.clone());
            }
            _ if !approves(verdict) => self.vetoes.push(shortfall(task, &judgement)),
            _ if self.round.claim == Claim::Blocked => {
                self.vetoes.push(format!("the review does not confirm that task {id} is blocked"));
            }
            _ if faults.is_empty() => judgement.status = TaskStatus::Done,
            _ => self.faults.append(&mut faults),
        }
        judgement
    }

    fn weigh_criterion(
        &self,
        request: &Request,
        task: &Task,
        criterion: &Criterion,
        verdict: &TaskVerdict,
    ) -> Result<Finding, CriterionFault> {
        let verdicts = verdict.criteria.iter().filter(|verdict| verdict.index == criterion.index);
        let CriterionVerdict { satisfied, explanation, evidence, .. } =
            verdicts.min_by_key(|verdict| verdict.satisfied).ok_or(CriterionFault::NotReviewed)?;
        let evidence = self.round.observations.cited(evidence);

        if *satisfied && task.kind == TaskKind::Work {
            let places = self.round.observations.settle(&Places::named_in(&criterion.text, &request.workspace));
            if !self.round.observations.supporting(&places).any(|id| evidence.iter().any(|cited| cited.id == id)) {
                return Err(match places.paths() {
                    [] => CriterionFault::NoEvidence,
                    _ => CriterionFault::NoEvidenceAt(places.to_string()),
                });
            }
        }
        Ok(Finding { satisfied: Some(*satisfied), explanation: explanation.clone(), evidence })
    }

    fn clears(&mut self, obstacle: Option<Obstacle>) -> bool {
        match obstacle {
            None => return true,
            Some(Obstacle::Work(cause)) => self.vetoes.push(cause),
            Some(Obstacle::Decision(blocker)) => self.decision = Some(blocker),
        }
        false
    }

    fn is_covered(&mut self, request: &Request) -> bool {
        let id = request.id;
        let verdicts = self.review.requests.iter().filter(|verdict| verdict.request_id.parse() == Ok(id));
        match verdicts.min_by_key(|verdict| verdict.covered) {
            Some(verdict) if verdict.covered => return true,
            Some(verdict) => self.vetoes.push(format!("request {id} is not covered: {}", verdict.explanation)),
            None => self.faults.push(ReviewFault::CoverageUnsaid(id)),
        }
        false
    }
}

fn approves(verdict: &TaskVerdict) -> bool {
    verdict.status == Verdict::Done && verdict.criteria.iter().all(|criterion| criterion.satisfied)
}

fn shortfall(task: &Task, judgement: &TaskJudgement) -> String {
    let mut text = format!("task {} is not done: {}", task.id, judgement.explanation);
    for (criterion, finding) in task.criteria.iter().zip(&judgement.findings) {
        if finding.satisfied == Some(false) {
            text += &format!("\ncriterion {} ({}) is unmet: {}", criterion.index, criterion.text, finding.explanation);
        }
    }
    text
}
