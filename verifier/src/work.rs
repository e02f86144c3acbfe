//! Retained work as the controller sees it: the sum of a ledger's changes.
//!
//! None of this is stored or sent, so it may change freely. [`WorkState::published`] makes the form that is.

use std::path::PathBuf;

use jeden_contracts::answer::DeliveryReport;
use jeden_contracts::blocker::Blocker;
use jeden_contracts::completion::{self, Assurance, Completion, Frozen, Mode, RequestStatus, Status, Task};
use jeden_contracts::proof::{CheckResult, Proof};
use jeden_contracts::rules::{Approval, Approved, Grade};
use jeden_contracts::terms::{Base, FrozenCheck, GivenTerms, Strike};
use jeden_contracts::{RequestId, TaskId};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct WorkState {
    pub status: Status,
    /// How many changes led here.
    pub revision: u64,
    /// The latest final answer.
    pub answer: String,
    pub report: Option<DeliveryReport>,
    pub receipt: Option<PathBuf>,
    pub requests: Vec<Request>,
    pub tasks: Vec<Task>,
    pub blocker: Option<Blocker>,
    /// How the work had stopped before the operator paused it. That holds again once it is resumed.
    pub before_pause: Option<(Status, Blocker)>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Request {
    pub id: RequestId,
    pub prompt: String,
    pub workspace: PathBuf,
    pub mode: Mode,
    pub status: RequestStatus,
    /// It was closed before a later request came, so it no longer decides the session's status.
    pub archived: bool,
    pub given: GivenTerms,
    /// Absent until intake's plan is accepted.
    pub frozen: Option<Frozen>,
    /// What the operator has supplied since.
    pub answers: Vec<String>,
    /// The checks on the latest final answer.
    pub proof: Option<Proof>,
    pub struck: Vec<Strike>,
    /// The changes to earlier tests that the review approved.
    pub approved: Vec<Approved>,
    /// Present once it is accepted.
    pub grade: Option<Grade>,
}

impl WorkState {
    pub fn is_complete(&self) -> bool {
        self.status == Status::Complete
    }

    /// The lowest of the current requests' grades, once all are accepted.
    pub fn grade(&self) -> Option<Grade> {
        self.current_requests().map(|request| request.grade).min().flatten().filter(|_| self.is_complete())
    }

    /// What still waits for an approval.
    pub fn approvals(&self) -> impl Iterator<Item = &Approval> {
        self.current_requests().flat_map(|request| &request.proof).flat_map(|proof| &proof.approvals)
    }

    /// The base, if this is a verdict on work that somebody else did.
    pub fn proved_base(&self) -> Option<&Base> {
        self.requests.first()?.given.base.as_deref()
    }

    pub fn request(&self, id: RequestId) -> Option<&Request> {
        self.requests.iter().find(|request| request.id == id)
    }

    /// The requests that decide the status.
    pub fn current_requests(&self) -> impl DoubleEndedIterator<Item = &Request> {
        self.requests.iter().filter(|request| !request.archived)
    }

    /// The requests that a runner may work on.
    pub fn open_requests(&self) -> impl Iterator<Item = &Request> {
        self.requests.iter().filter(|request| request.status == RequestStatus::Open)
    }

    /// The requests that a receipt speaks of.
    pub fn accepted_requests(&self) -> impl DoubleEndedIterator<Item = &Request> {
        self.current_requests().filter(|request| request.status == RequestStatus::Done)
    }

    pub fn task(&self, id: TaskId) -> Option<&Task> {
        self.tasks.iter().find(|task| task.id == id)
    }

    pub fn tasks_of(&self, request: RequestId) -> impl Iterator<Item = &Task> {
        self.tasks.iter().filter(move |task| task.request_id == request)
    }

    /// The tasks that the next review must cover. Done ones are among them, since later work may undo them.
    pub fn open_tasks(&self) -> impl Iterator<Item = &Task> {
        self.open_requests().flat_map(|request| self.tasks_of(request.id)).filter(|task| !task.status.is_withheld())
    }

    pub fn published(&self) -> Completion {
        let latest_proof = self.current_requests().rev().find_map(|request| request.proof.as_ref());
        Completion {
            status: self.status,
            complete: self.is_complete(),
            revision: self.revision,
            text: self.answer.clone(),
            report: self.report.clone(),
            assurance: self.grade().map(Assurance::of),
            grade: self.grade(),
            rules: latest_proof.map(|proof| proof.rules.clone()).unwrap_or_default(),
            approvals: self.approvals().cloned().collect(),
            unnoticed: latest_proof.map(|proof| proof.unnoticed.clone()).unwrap_or_default(),
            receipt: self.receipt.clone(),
            requests: self.requests.iter().map(Request::published).collect(),
            tasks: self.tasks.clone(),
            blocker: self.blocker.clone(),
            changed_since: Vec::new(),
        }
    }
}

impl Request {
    /// Each frozen check that has run on the latest final answer, with its result.
    pub fn results(&self) -> impl Iterator<Item = (&FrozenCheck, &CheckResult)> {
        self.frozen.iter().flat_map(|frozen| &frozen.terms.checks).filter_map(|check| {
            Some((check, self.proof.as_ref()?.results.iter().find(|result| result.run.check == check.id)?))
        })
    }

    fn published(&self) -> completion::Request {
        let Self { id, prompt, workspace, mode, status, archived, given, frozen, answers, proof, .. } = self.clone();
        completion::Request {
            id,
            prompt,
            workspace,
            mode,
            status,
            archived,
            given,
            frozen,
            answers,
            proof,
            struck: self.struck.clone(),
            assurance: self.grade.map(Assurance::of),
            grade: self.grade,
            approved: self.approved.clone(),
        }
    }
}
