//! Settles a round with no review. Each criterion has a check, or was reviewed on an earlier tip of a backlog.

use jeden_contracts::answer::Review;
use jeden_contracts::blocker::{Activity, Blocker};
use jeden_contracts::change::{Change, Judgement, TaskJudgement};
use jeden_contracts::completion::{Criterion, Evidence, Finding, Task, TaskStatus};
use jeden_contracts::{Digest, ObservationId};

use super::checks::{active_terms, failed_checks, outdated_checks, send_back};
use super::conclusion::{Obstacle, conclude};
use crate::work::{Request, WorkState};

/// `blocked` is the executor's reason, if it gave up. Nobody is there to doubt it, and believing it accepts nothing.
pub fn judge_by_checks(state: &WorkState, tree: Digest, blocked: Option<&str>) -> Change {
    if let Some(reason) = blocked {
        let stop = |task: &Task| TaskJudgement {
            task: task.id,
            status: TaskStatus::Blocked,
            explanation: reason.to_owned(),
            findings: Vec::new(),
        };
        let cause = Some(Blocker::new(Activity::Execution, reason));
        return Change::Judged(Judgement {
            tasks: state.open_tasks().map(stop).collect(),
            requests: Vec::new(),
            cause,
        });
    }
    failed_checks(state).or_else(|| outdated_checks(state, tree)).unwrap_or_else(|| {
        let mut judgement = Judgement::default();
        match state.open_requests().try_for_each(|request| weigh(state, request, &mut judgement)) {
            Ok(()) => Change::Judged(judgement),
            Err(Obstacle::Work(cause)) => send_back(state, Blocker::new(Activity::Checks, cause)),
            Err(Obstacle::Decision(blocker)) => send_back(state, blocker),
        }
    })
}

fn weigh(state: &WorkState, request: &Request, judgement: &mut Judgement) -> Result<(), Obstacle> {
    let earlier = request.given.earlier_review();
    let (struck, approved) = earlier.map(|review| (review.struck.clone(), review.approved.clone())).unwrap_or_default();
    let (mut verdict, obstacle) = conclude(state, request, &Review { struck, approved, ..Review::default() });
    obstacle.map_or(Ok(()), Err)?;

    let checks = active_terms(state, request).checks;
    let finding = |criterion: &Criterion| {
        if criterion.check.is_none() {
            let explanation = format!("the review of session {} found it met", earlier?.session);
            return Some(Finding { satisfied: Some(true), explanation, evidence: Vec::new() });
        }
        let (number, frozen) = (1..).zip(&checks).find(|(_, own)| Some(&own.check) == criterion.check.as_ref())?;
        let evidence =
            vec![Evidence { id: ObservationId(number), subject: format!("the check {} passes", frozen.check) }];
        Some(Finding { satisfied: Some(true), explanation: String::new(), evidence })
    };
    let open: Vec<_> = state.open_tasks().filter(|task| task.request_id == request.id).collect();
    for task in &open {
        let findings = task.criteria.iter().map(finding).collect::<Option<Vec<_>>>();
        let findings = findings
            .filter(|found| !found.is_empty() || earlier.is_some())
            .ok_or_else(|| Obstacle::Work(format!("task {} has a criterion that no check settles", task.id)))?;
        judgement.tasks.push(TaskJudgement {
            task: task.id,
            status: TaskStatus::Done,
            explanation: String::new(),
            findings,
        });
    }
    if open.len() < state.tasks_of(request.id).count() {
        (verdict.assurance, verdict.grade) = (None, None);
    }
    judgement.requests.push(verdict);
    Ok(())
}
