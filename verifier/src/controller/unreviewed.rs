//! Settles a round with no review. Every criterion has a check, so the checks alone decide.

use jeden_contracts::change::{Change, Judgement, RequestJudgement, TaskJudgement};
use jeden_contracts::completion::{
    Assurance, Blocker, Completion, Criterion, Evidence, Finding, Request, Task, TaskStatus,
};
use jeden_contracts::terms::Check;
use jeden_contracts::{Digest, ObservationId};

use super::assurance::shortfall;
use super::checks::{active_terms, failed_checks, outdated_checks, send_back};

/// `blocked` is the executor's reason, if it gave up. Nobody is there to doubt it, and believing it accepts nothing.
pub fn judge_by_checks(state: &Completion, tree: Digest, blocked: Option<&str>) -> Change {
    if let Some(reason) = blocked {
        let stop = |task: &Task| TaskJudgement {
            task: task.id,
            status: TaskStatus::Blocked,
            explanation: reason.to_owned(),
            findings: Vec::new(),
        };
        let cause = Some(Blocker::new("execution", reason));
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
            Err(cause) => send_back(state, Blocker::new("checks", cause)),
        }
    })
}

fn weigh(state: &Completion, request: &Request, judgement: &mut Judgement) -> Result<(), String> {
    let checks = active_terms(state, request).checks;
    let mut assurance = Assurance::Reviewed;
    for check in &checks {
        let mut results = request.proof.iter().flat_map(|proof| &proof.results);
        let result = results.find(|result| result.run.check == check.id).ok_or("a check has not run")?;
        // This can only be the exam, from which nobody may strike.
        result.refusal.as_ref().map_or(Ok(()), |refusal| Err(refusal.cause.clone()))?;
        if result.turned_green && matches!(check.check, Check::Command { .. }) {
            assurance = Assurance::Checked;
        }
    }
    shortfall(request, assurance).map_or(Ok(()), Err)?;

    let finding = |criterion: &Criterion| {
        let (number, frozen) = (1..).zip(&checks).find(|(_, own)| Some(&own.check) == criterion.check.as_ref())?;
        let evidence =
            vec![Evidence { id: ObservationId(number), subject: format!("the check {} passes", frozen.check) }];
        Some(Finding { satisfied: Some(true), explanation: String::new(), evidence })
    };
    let open: Vec<_> = state.open_tasks().filter(|task| task.request_id == request.id).collect();
    for task in &open {
        let findings = task.criteria.iter().map(finding).collect::<Option<Vec<_>>>().filter(|found| !found.is_empty());
        let findings = findings.ok_or_else(|| format!("task {} has a criterion that no check settles", task.id))?;
        judgement.tasks.push(TaskJudgement {
            task: task.id,
            status: TaskStatus::Done,
            explanation: String::new(),
            findings,
        });
    }
    let is_whole = open.len() == state.tasks_of(request.id).count();
    judgement.requests.push(RequestJudgement {
        request: request.id,
        assurance: is_whole.then_some(assurance),
        struck: Vec::new(),
    });
    Ok(())
}
