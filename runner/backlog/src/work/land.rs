//! Puts proved work on the present tip, proves it there, and only then moves the branch. No model is asked.

use jeden_contracts::completion::Status;
use jeden_contracts::job::{Limits, RunOptions};
use jeden_contracts::text::clip;
use jeden_engine::{Purpose, Runner, Spending};
use jeden_home::OperationError;

use super::claim::Claim;
use super::crew::{Crew, News};
use super::handing_on::{HandingOn, Inheritance, Opening};
use super::sitting::{self, Neighbours, Sitting, dismiss};
use crate::board::Result;
use crate::github::{GitHub, NewPullRequest};
use crate::items::Item;
use crate::record::{Objection, Stage, Work};
use crate::repository::REMOTE;

/// GitHub takes 65,536 characters.
const BODY_BYTES: usize = 60_000;
const FAILS_ON_THE_TIP: &str = "Other work has landed since, and yours no longer holds on top of it.";
const FAILS_AS_A_COMMIT: &str = "The work does not hold without its git-ignored files, and those do not land.";
const NOT_ALL_THERE: &str =
    "The work changes what a worktree cannot take over, such as a submodule. Make that change again.";

pub fn land(claim: &mut Claim<'_>, crew: &Crew<'_>) -> Result<()> {
    let backlog = claim.backlog;
    // It goes round again whenever somebody else has moved the branch.
    while claim.holds() && !crew.cancel.is_cancelled() {
        let tip = backlog.tip()?;
        let work = claim.record.work.clone().filter(|work| work.acceptance.is_some());
        let Some(work) = work else { return claim.write(|record| record.stage = Stage::Waiting) };
        backlog.shelf.obtain(&work.commit)?;
        backlog.refuse_if_checked_out()?;
        let is_proved_here = work.base == tip && work.acceptance.as_ref().is_some_and(|it| it.suits_its_neighbours);

        if backlog.repository.contains(&tip, &work.commit) {
            claim.write(|record| (record.stage, record.landed) = (Stage::Landed, Some(work.commit.clone())))?;
        } else if !is_proved_here {
            prove_again(claim, &work, &tip, crew)?;
        } else if backlog.place.pull_requests {
            propose(claim, &work)?;
        } else {
            claim.advance()?;
        }
    }
    if let Some(latest) = claim.record.session.as_ref().filter(|latest| !latest.may_go_on) {
        dismiss(backlog, &latest.id);
    }
    claim.write(|record| record.stage = Stage::Proved)
}

/// Leaves the record with work that is proved on this tip, or sends the item back.
fn prove_again(claim: &mut Claim<'_>, work: &Work, tip: &str, crew: &Crew<'_>) -> Result<()> {
    let (backlog, item) = (claim.backlog, claim.record.item.clone());
    let inheritance = Inheritance::on(tip, work, &backlog.repository)?;
    if let Some(conflict) = inheritance.conflict {
        return claim.send_back(tip, &Objection::new(conflict));
    }
    crew.tell(&item.name, News::Progress(&format!("proving it again, on {tip:.12}")));

    let mut request = sitting::request_on(tip, &claim.record, backlog)?;
    (request.given.no_review, request.given.keep_exam) = (true, false);
    let review = work.acceptance.as_ref().and_then(|acceptance| acceptance.review.clone());
    request.given.item.iter_mut().for_each(|terms| terms.review.clone_from(&review));
    let options = RunOptions { limits: Limits::default(), executor: None, ..crew.options.clone() };
    let runner = Runner::new(
        &backlog.home,
        &backlog.place.workspace,
        options,
        Purpose { asks_a_model: false, only_judges: false },
    )?;
    let mut sitting = Sitting::begin(claim, &runner, request, tip)?;
    if !claim.holds() {
        return Ok(());
    }

    let worktree = backlog.repository.in_worktree(&sitting.isolation.worktree);
    let (ending, HandingOn { refusal, .. }) =
        sitting.run(backlog, (&backlog.night()?, &item.name), crew, |_| HandingOn {
            worktree,
            inheritance: Some(&inheritance),
            opening: Some(Opening::Claim),
            executor: None,
            spending: Spending::begin(),
            refusal: None,
        })?;
    let state = &ending.summary.completion;
    let cause = state.blocker.as_ref().map(|blocker| blocker.message.clone()).unwrap_or_default();
    match (state.status, &ending.neighbours) {
        (Status::Complete, Neighbours::Object(objection)) => claim.send_back(tip, objection)?,
        (Status::Complete, _) => match sitting.work(backlog, &item, &ending, true)? {
            work if work.acceptance.is_some() && sitting.tree(backlog)? == inheritance.tree => {
                claim.write(|record| record.work = Some(work.clone()))?;
            }
            _ => claim.send_back(tip, &Objection::new(NOT_ALL_THERE))?,
        },
        (Status::Failed | Status::Interrupted, _) => return Err(OperationError::Machine(cause)),
        _ => {
            let lead = if work.base == tip { FAILS_AS_A_COMMIT } else { FAILS_ON_THE_TIP };
            claim.send_back(tip, &Objection::new(format!("{lead} {}", refusal.unwrap_or(cause))))?;
        }
    }
    dismiss(backlog, sitting.session.id());
    Ok(())
}

fn propose(claim: &mut Claim<'_>, work: &Work) -> Result<()> {
    // Nothing takes a pull request back, so the claim is looked at once more.
    claim.write(|_| {})?;
    let (backlog, item) = (claim.backlog, &claim.record.item);
    let Some(acceptance) = work.acceptance.as_ref().filter(|_| claim.holds()) else { return Ok(()) };
    let head = pull_request_branch(item);
    backlog.repository.text(&["push", "--quiet", REMOTE, &format!("+{}:refs/heads/{head}", work.commit)])?;

    let title = backlog.repository.text(&["log", "-1", "--format=%s", &work.commit])?;
    let closing = item.issue.map(|number| format!("Closes #{number}\n\n")).unwrap_or_default();
    let body = format!("{closing}{}", clip(&acceptance.summary, BODY_BYTES));
    let request = NewPullRequest { title: &title, body: &body, head: &head, base: &backlog.place.branch };
    let address = GitHub::new(&backlog.home, &backlog.repository).propose(&request)?;
    claim.write(|record| (record.stage, record.pull_request) = (Stage::Proposed, Some(address.clone())))
}

pub fn pull_request_branch(item: &Item) -> String {
    let words: Vec<&str> =
        item.name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    format!("jeden/{}", [&words[..], &[&item.identity]].concat().join("-"))
}
