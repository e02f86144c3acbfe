//! Turns the operator's terms and intake's plan into frozen tasks and terms.

use jeden_contracts::answer::{Plan, PlannedTask, TaskKind};
use jeden_contracts::change::Change;
use jeden_contracts::completion::{Criterion, Finding, Frozen, Task, TaskStatus};
use jeden_contracts::proof::Baseline;
use jeden_contracts::terms::{Check, CheckOrigin, Exam, FrozenCheck, GivenTerms, Terms};
use jeden_contracts::{CheckId, RequestId, TaskId};

use super::faults::{ContractFault, PlanFault, TaskFault};
use crate::work::{Request, WorkState};

/// A request's tasks and terms, before they are frozen.
#[derive(Debug, Clone, PartialEq)]
pub struct Draft {
    pub request: RequestId,
    pub tasks: Vec<Task>,
    pub terms: Terms,
}

impl Draft {
    /// Only what the operator laid down.
    pub fn given(request: &Request) -> Self {
        let given = &request.given;
        let mut terms =
            Terms { hidden_files: given.hidden_files, ..given.inherited_terms().cloned().unwrap_or_default() };
        terms.protect.extend_from_slice(&given.protect);
        terms.allowed.may_edit.extend_from_slice(&given.may_edit);
        terms.allowed.known_failing.extend_from_slice(&given.known_failing);
        terms.allowed.may_change.extend_from_slice(&given.may_change);
        for (origin, commands) in [(CheckOrigin::Operator, &given.checks), (CheckOrigin::Hidden, &given.hidden_checks)]
        {
            for command in commands {
                add_check(&mut terms, origin, Check::Command { command: command.clone() }, Author::Operator);
            }
        }
        Self { request: request.id, tasks: Vec::new(), terms }
    }

    /// Adds a plan's tasks, or says why the plan is refused. `may_run` is whether it may bring commands of its own.
    pub fn with_plan(mut self, state: &WorkState, plan: &Plan, may_run: bool) -> Result<Self, PlanFault> {
        if plan.tasks.is_empty() {
            return Err(PlanFault::NoTask);
        }
        let given = state.request(self.request).map(|request| &request.given);
        let is_contract = given.is_some_and(|given| given.tasks.is_some());
        let author = if is_contract { Author::Operator } else { Author::Model };
        for (number, planned) in (1..).zip(&plan.tasks) {
            self.vet(planned, may_run).map_err(|fault| PlanFault::Task(number, fault))?;
            let id = TaskId(state.tasks.len() + number);
            let criteria = (1..).zip(&planned.criteria).map(|(index, planned)| {
                let check = planned.check().cloned();
                if let Some(check) = &check {
                    add_check(&mut self.terms, CheckOrigin::Criterion { task: id, index }, check.clone(), author);
                }
                Criterion { index, text: planned.text().to_owned(), check, finding: Finding::default() }
            });
            self.tasks.push(Task {
                id,
                request_id: self.request,
                text: planned.text.clone(),
                kind: planned.kind,
                status: TaskStatus::InProgress,
                explanation: String::new(),
                criteria: criteria.collect(),
            });
        }
        if !given.is_some_and(GivenTerms::is_foreign) {
            self.terms.proposed.may_edit.extend_from_slice(&plan.may_edit);
            self.terms.proposed.known_failing.extend_from_slice(&plan.known_failing);
        }
        Ok(self)
    }

    pub fn with_exam(mut self, exam: Exam) -> Self {
        add_check(&mut self.terms, CheckOrigin::Exam, Check::Command { command: exam.command.clone() }, Author::Model);
        self.terms.exam = Some(exam);
        self
    }

    /// `None` when the operator has paused or cancelled the request meanwhile, or it is frozen already.
    pub fn freeze(self, state: &WorkState, baseline: Baseline, exceptions: Vec<String>) -> Option<Change> {
        state.open_requests().find(|request| request.id == self.request && request.frozen.is_none())?;
        let frozen = Box::new(Frozen { terms: self.terms, baseline, exceptions });
        Some(Change::Frozen { request: self.request, tasks: self.tasks, frozen })
    }

    fn vet(&self, task: &PlannedTask, may_run: bool) -> Result<(), TaskFault> {
        if task.text.trim().is_empty() {
            return Err(TaskFault::NoText);
        }
        if task.kind == TaskKind::Work && task.criteria.is_empty() {
            return Err(TaskFault::NoCriterion);
        }
        for (index, criterion) in (1..).zip(&task.criteria) {
            let is_ordered = |check: &Check| {
                self.terms.checks.iter().any(|own| own.origin == CheckOrigin::Operator && own.check == *check)
            };
            match criterion.check() {
                _ if criterion.text().trim().is_empty() => return Err(TaskFault::CriterionWithoutText(index)),
                Some(
                    Check::Command { command: text } | Check::File { file: text, .. } | Check::Absent { absent: text },
                ) if text.trim().is_empty() => {
                    return Err(TaskFault::EmptyCheck(index));
                }
                Some(check @ Check::Command { .. }) if !may_run && !is_ordered(check) => {
                    return Err(TaskFault::UngrantedCommand(index, check.clone()));
                }
                _ => {}
            }
        }
        Ok(())
    }
}

/// Who wrote a check.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Author {
    Operator,
    Model,
}

/// A check that stands twice runs once, unless one of the two is hidden.
pub(super) fn add_check(terms: &mut Terms, origin: CheckOrigin, check: Check, author: Author) {
    let same = |own: &FrozenCheck| own.check == check && !own.origin.is_hidden() && !origin.is_hidden();
    if !terms.checks.iter().any(same) {
        let id = CheckId(terms.checks.iter().map(|own| own.id.0).max().unwrap_or(0) + 1);
        let pipefail = author == Author::Model && matches!(check, Check::Command { .. });
        terms.checks.push(FrozenCheck { id, origin, check, pipefail });
    }
}

/// Finds the faults of a written contract that need no run to show.
pub fn vet_contract(given: &GivenTerms) -> Result<(), ContractFault> {
    let blank = Draft { request: RequestId(0), tasks: Vec::new(), terms: Terms::default() };
    if given.no_review && given.tasks.is_none() {
        return Err(ContractFault::Missing);
    }
    for (number, task) in (1..).zip(given.tasks.iter().flatten()) {
        blank.vet(task, true).map_err(|fault| ContractFault::Task(number, fault))?;
        let unchecked = task.criteria.iter().position(|criterion| criterion.check().is_none());
        let has_only_checks = given.no_review && given.earlier_review().is_none();
        if let Some(index) = unchecked.or(task.criteria.is_empty().then_some(0)).filter(|_| has_only_checks) {
            return Err(ContractFault::Task(number, TaskFault::NoCheck(index + 1)));
        }
    }
    Ok(())
}

/// The executor's word that a task is done. `None` if the task is not open.
pub fn request_verification(state: &WorkState, id: TaskId) -> Option<Change> {
    state.open_tasks().any(|task| task.id == id).then_some(Change::VerificationRequested { task: id })
}
