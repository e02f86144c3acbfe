//! What the proof would have said of each of the last commits. It needs no session, and leaves no receipt.

use jeden_contracts::answer::Plan;
use jeden_contracts::change::Change;
use jeden_contracts::completion::{Blocker, Completion, Mode};
use jeden_contracts::rules::{Approval, Grade, Place, RuleReport};
use jeden_contracts::terms::Orders;
use jeden_verifier::controller::{self, Draft};
use jeden_workspace::{Commit, Repository, Snapshot};
use serde::Serialize;

use super::{CheckedOut, write_contract};
use crate::offline::{Scratch, Watcher};
use crate::run::secrets::redact_all;
use crate::{EngineError, Runner};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Standing {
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
    pub verdict: Standing,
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
struct Bench<'a> {
    runner: &'a Runner,
    repository: Repository,
    scratch: Scratch,
    orders: Orders,
    watcher: Watcher<'a>,
}

impl Runner {
    /// Judges each of the last `count` commits against its first parent, newest first.
    pub fn prove_history(
        &self,
        count: usize,
        mut orders: Orders,
        watcher: Watcher<'_>,
    ) -> Result<Vec<CommitVerdict>, EngineError> {
        let repository = self.repository()?;
        repository.fork_point(Some("HEAD")).map_err(EngineError::usage)?;
        let logs = self.options.logs.map_or_else(Vec::new, |find| find());
        let excluded = orders.hidden_dir.iter().cloned().chain(logs).collect();
        let scratch = Scratch::under(&self.engine, self.sandbox_policy(Vec::new()), excluded, watcher)?;
        if let Some(folder) = &orders.hidden_dir {
            orders.hidden_files = Some(scratch.tracker.import(folder)?.id());
        }
        orders.no_review = true;

        let commits = repository.latest_commits(count)?;
        let (bench, redactor) = (Bench { runner: self, repository, scratch, orders, watcher }, self.redactor());
        let mut verdicts = Vec::new();
        for (number, commit) in (1..).zip(&commits) {
            (watcher.status)(format!("commit {number} of {}: {}", commits.len(), commit.subject));
            let mut verdict = match bench.judge(commit) {
                Ok(state) => CommitVerdict::of(commit, state),
                Err(EngineError::Usage(cause)) => CommitVerdict::not_judged(commit, cause),
                Err(error) => return Err(error),
            };
            let details = verdict.rules.iter_mut().map(|report| &mut report.detail);
            let diffs = verdict.approvals.iter_mut().map(|approval| &mut approval.diff);
            redact_all(&redactor, verdict.cause.iter_mut().chain(details).chain(diffs));
            verdicts.push(verdict);
        }
        Ok(verdicts)
    }
}

impl Bench<'_> {
    /// Takes the controller through the steps of a session that is never stored. A usage error is this commit's own.
    fn judge(&self, commit: &Commit) -> Result<Completion, EngineError> {
        let parent = commit.parent.as_deref().ok_or_else(|| self.lack_of_a_parent())?;
        let (base, head) = (self.check_out(parent)?, self.check_out(&commit.id)?);
        if jeden_workspace::diff(&base, &head).is_empty() {
            return Err(EngineError::usage("it changes no file that jeden judges"));
        }
        let mut orders = self.orders.clone();
        write_contract(&mut orders, &self.scratch.prover, &base)?;
        let plan = Plan { tasks: orders.tasks.clone().unwrap_or_default(), ..Plan::default() };

        let mut state = Completion::default();
        let (prompt, workspace) = (commit.subject.clone(), self.runner.workspace.clone());
        controller::apply(&mut state, Change::Requested { prompt, workspace, mode: Mode::Pursuit, orders });
        let draft = Draft::ordered(&state.requests[0]).with_plan(&state, &plan, true).map_err(EngineError::Usage)?;
        let baseline = self.scratch.baseline(&draft.terms, &base, self.watcher)?;
        self.scratch.prover.vet(&draft.terms, &baseline).map_err(EngineError::usage)?;
        let proof = Box::new(self.scratch.prove(&draft.terms, &baseline, &head, self.watcher)?);

        let checked = Change::Checked { request: draft.request, proof };
        for change in draft.freeze(&state, baseline, Vec::new()).into_iter().chain([Change::Started, checked]) {
            controller::apply(&mut state, change);
        }
        let judgement = controller::judge_by_checks(&state, head.id(), None);
        controller::apply(&mut state, judgement);
        Ok(state)
    }

    fn check_out(&self, commit: &str) -> Result<Snapshot, EngineError> {
        let difference = self.repository.difference(commit, &self.scratch.excluded)?;
        Ok(CheckedOut::of(&difference, &self.scratch.tracker)?.snapshot)
    }

    fn lack_of_a_parent(&self) -> EngineError {
        EngineError::usage(match self.repository.is_shallow() {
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
            verdict: Standing::NotJudged,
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
            _ if state.complete => Standing::Proved,
            Some(blocker) if blocker.operation == Blocker::APPROVAL => Standing::NeedsApproval,
            _ => Standing::Refused,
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
