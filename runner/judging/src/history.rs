//! What the proof would have said of each of the last commits. It needs no session, and leaves no receipt.

use jeden_contracts::answer::Plan;
use jeden_contracts::blocker::Cause;
use jeden_contracts::change::Change;
use jeden_contracts::completion::{Completion, Mode};
use jeden_contracts::rules::{Approval, Grade, Place, RuleReport};
use jeden_contracts::terms::GivenTerms;
use jeden_engine::Runner;
use jeden_home::OperationError;
use jeden_home::secrets::redact_all;
use jeden_home::validation::plan_fault_in_words;
use jeden_proof::Trees;
use jeden_verifier::controller::{self, Draft};
use jeden_verifier::work::WorkState;
use jeden_workspace::{Commit, Repository, Snapshot};
use serde::Serialize;

use crate::checked_out::{CheckedOut, repository};
use crate::contract::write_contract;
use crate::scratch::{Scratch, Watcher};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Verdict {
    Proved,
    NeedsApproval,
    Refused,
    NotJudged,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct CommitVerdict {
    pub commit: String,
    pub subject: String,
    pub verdict: Verdict,
    pub grade: Option<Grade>,
    /// Why it is not proved.
    pub cause: Option<String>,
    /// Whether every check that ran passed on the commit itself, before any rule. `None` if none ran.
    pub checks_pass: Option<bool>,
    pub rules: Vec<RuleReport>,
    pub approvals: Vec<Approval>,
    pub unnoticed: Vec<Place>,
    pub exceptions: Vec<String>,
}

/// One store and one build cache serve all the commits.
struct CommitJudge<'a> {
    runner: &'a Runner,
    repository: Repository,
    scratch: Scratch,
    given: GivenTerms,
    watcher: Watcher<'a>,
}

/// Judges each of the last `count` commits against its first parent, newest first.
pub fn prove_history(
    runner: &Runner,
    count: usize,
    mut given: GivenTerms,
    watcher: Watcher<'_>,
) -> Result<Vec<CommitVerdict>, OperationError> {
    let repository = repository(runner)?;
    repository.fork_point(Some("HEAD")).map_err(OperationError::usage)?;
    let logs = (runner.home().find_logs)();
    let excluded = given.hidden_dir.iter().cloned().chain(logs).collect();
    let mut scratch = Scratch::under(runner.home(), runner.sandbox_policy(Vec::new()), excluded, watcher)?;
    scratch.prover = scratch.prover.taking(runner.shortcuts());
    if let Some(folder) = &given.hidden_dir {
        given.hidden_files = Some(scratch.tracker.import(folder)?.id());
    }
    given.no_review = true;

    let commits = repository.latest_commits(count)?;
    let (judge, redactor) = (CommitJudge { runner, repository, scratch, given, watcher }, runner.redactor());
    let mut verdicts = Vec::new();
    for (number, commit) in (1..).zip(&commits) {
        (watcher.status)(format!("commit {number} of {}: {}", commits.len(), commit.subject));
        let mut verdict = match judge.judge(commit) {
            Ok(state) => CommitVerdict::of(commit, state.published()),
            Err(OperationError::Usage(cause)) => CommitVerdict::not_judged(commit, cause),
            Err(error) => return Err(error),
        };
        let details = verdict.rules.iter_mut().map(|report| &mut report.detail);
        let diffs = verdict.approvals.iter_mut().map(|approval| &mut approval.diff);
        redact_all(&redactor, verdict.cause.iter_mut().chain(details).chain(diffs));
        verdicts.push(verdict);
    }
    Ok(verdicts)
}

impl CommitJudge<'_> {
    /// Takes the controller through the steps of a session that is never stored. A usage error is this commit's own.
    fn judge(&self, commit: &Commit) -> Result<WorkState, OperationError> {
        let parent = commit.parent.as_deref().ok_or_else(|| self.lack_of_a_parent())?;
        let (base, head) = (self.check_out(parent)?, self.check_out(&commit.id)?);
        if jeden_workspace::diff(&base, &head).is_empty() {
            return Err(OperationError::usage("it changes no file that jeden judges"));
        }
        let mut given = self.given.clone();
        write_contract(&mut given, &self.scratch.prover, &base)?;
        let plan = Plan { tasks: given.tasks.clone().unwrap_or_default(), ..Plan::default() };

        let mut state = WorkState::default();
        let (prompt, workspace) = (commit.subject.clone(), self.runner.workspace().to_owned());
        controller::apply(&mut state, Change::Requested { prompt, workspace, mode: Mode::Pursuit, given });
        let draft = Draft::given(&state.requests[0]).with_plan(&state, &plan, true);
        let draft = draft.map_err(plan_fault_in_words).map_err(OperationError::Usage)?;
        let baseline = self.scratch.baseline(&draft.terms, Trees { base: &base, head: Some(&head) }, self.watcher)?;
        self.scratch.prover.vet(&draft.terms, &baseline).map_err(OperationError::usage)?;
        let proof = Box::new(self.scratch.prove(&draft.terms, &baseline, &head, self.watcher)?);

        let checked = Change::Checked { request: draft.request, proof };
        for change in draft.freeze(&state, baseline, Vec::new()).into_iter().chain([Change::Started, checked]) {
            controller::apply(&mut state, change);
        }
        let judgement = controller::judge_by_checks(&state, head.id(), None);
        controller::apply(&mut state, judgement);
        Ok(state)
    }

    fn check_out(&self, commit: &str) -> Result<Snapshot, OperationError> {
        let difference = self.repository.difference(commit, &self.scratch.excluded)?;
        Ok(CheckedOut::of(&difference, &self.scratch.tracker)?.snapshot)
    }

    fn lack_of_a_parent(&self) -> OperationError {
        OperationError::usage(match self.repository.is_shallow() {
            true => "this clone is too shallow to hold its parent; run `git fetch --unshallow`",
            false => "it is the first commit, so it has no base",
        })
    }
}

impl CommitVerdict {
    fn not_judged(commit: &Commit, cause: String) -> Self {
        Self {
            commit: commit.id.clone(),
            subject: commit.subject.clone(),
            verdict: Verdict::NotJudged,
            grade: None,
            cause: Some(cause),
            checks_pass: None,
            rules: Vec::new(),
            approvals: Vec::new(),
            unnoticed: Vec::new(),
            exceptions: Vec::new(),
        }
    }

    fn of(commit: &Commit, state: Completion) -> Self {
        let verdict = match &state.blocker {
            _ if state.complete => Verdict::Proved,
            Some(blocker) if blocker.cause == Cause::ApprovalsMissing => Verdict::NeedsApproval,
            _ => Verdict::Refused,
        };
        let proof = state.requests.into_iter().find_map(|request| request.proof);
        let results = proof.as_ref().map(|proof| &proof.results).filter(|results| !results.is_empty());
        Self {
            commit: commit.id.clone(),
            subject: commit.subject.clone(),
            verdict,
            grade: state.grade,
            cause: state.blocker.map(|blocker| blocker.message),
            checks_pass: results.map(|results| results.iter().all(|result| !result.run.is_red())),
            rules: state.rules,
            approvals: state.approvals,
            unnoticed: state.unnoticed,
            exceptions: proof.map(|proof| proof.exceptions).unwrap_or_default(),
        }
    }
}
