//! One request of a review: its criteria, its checks, the proof's rules and what waits for an approval.

use jeden_contracts::RequestId;
use jeden_contracts::completion::{Criterion, Request, RequestStatus, Summary, Task, TaskStatus};
use jeden_contracts::diff::{Line, lines_of};
use jeden_contracts::proof::CheckRun;
use jeden_contracts::rules::{Approval, RuleOutcome, RuleReport};
use jeden_contracts::terms::Check;
use jeden_contracts::text::counted;
use jeden_contracts::view::{CheckView, RequestView, SummaryView};
use jeden_ledger::Session;
use jeden_ledger::browse::Rewrite;
use serde::Serialize;

use super::words;
use crate::text::shell_line;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Audience {
    Operator,
    /// An executor may be among them, so of a hidden check or the exam they get only the result.
    Anyone,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct RequestReview {
    pub id: RequestId,
    pub prompt: String,
    pub status: RequestStatus,
    /// False if it was closed before a later request came.
    pub is_current: bool,
    pub tasks: Vec<TaskReview>,
    pub checks: Vec<CheckReview>,
    /// What a person must look at comes first.
    pub rules: Vec<RuleReview>,
    /// The checks and rules are about an earlier answer, or earlier terms.
    pub is_proof_outdated: bool,
    pub approvals: Vec<ApprovalReview>,
    /// Where changes begin that no check notices.
    pub unnoticed: Vec<String>,
    pub notes: Vec<String>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct TaskReview {
    pub id: String,
    pub text: String,
    pub status: TaskStatus,
    pub status_in_words: String,
    pub explanation: String,
    pub criteria: Vec<CriterionReview>,
}

#[derive(Debug, Serialize)]
pub struct CriterionReview {
    pub text: String,
    pub holds: Option<bool>,
    pub explanation: String,
    pub evidence: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct CheckReview {
    pub id: String,
    pub name: String,
    pub holds: Option<bool>,
    pub refusal: Option<String>,
    pub runs: Vec<RunReview>,
}

#[derive(Debug, Serialize)]
pub struct RunReview {
    /// When it ran, and what the controller made of it.
    pub title: String,
    /// `None` if it is hidden from the audience.
    pub output: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct RuleReview {
    pub title: &'static str,
    pub outcome: &'static str,
    pub tone: &'static str,
    pub detail: String,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ApprovalReview {
    pub test: String,
    pub is_granted: bool,
    /// What grants it on a command line.
    pub flag: String,
    pub lines: Vec<Line>,
}

/// The hidden checks as messages quote them.
pub(super) fn hidden_commands(summary: &Summary, audience: Audience) -> Vec<String> {
    let of_request = |Request { given, frozen, .. }: &Request| -> Vec<String> {
        let checks = frozen.iter().flat_map(|frozen| &frozen.terms.checks);
        let frozen = checks.filter(|check| check.origin.is_hidden()).map(|check| check.check.clone());
        let given = given.hidden_checks.iter().map(|command| Check::Command { command: command.clone() });
        frozen.chain(given).map(|check| check.to_string()).collect()
    };
    summary.completion.requests.iter().filter(|_| audience == Audience::Anyone).flat_map(of_request).collect()
}

/// The latest first.
pub(super) fn reviews(
    summary: &Summary,
    session: Option<&Session>,
    audience: Audience,
    clean: Rewrite<'_>,
) -> Vec<RequestReview> {
    let mut shown = summary.clone();
    for request in &mut shown.completion.requests {
        let displaced = || session?.projection().latest_proof(request.id).cloned();
        request.proof = request.proof.clone().or_else(displaced);
        if audience == Audience::Anyone {
            request.struck.clear();
        }
    }
    let writer = Writer { audience, clean };
    let view = SummaryView::of(&shown);
    view.requests
        .iter()
        .zip(&summary.completion.requests)
        .rev()
        .map(|(view, stored)| writer.request(view, stored))
        .collect()
}

struct Writer<'a> {
    audience: Audience,
    clean: Rewrite<'a>,
}

impl Writer<'_> {
    fn request(&self, view: &RequestView<'_>, stored: &Request) -> RequestReview {
        let mut rules: Vec<&RuleReport> = view.proof.iter().flat_map(|proof| &proof.rules).collect();
        rules.sort_by_key(|report| std::cmp::Reverse(report.outcome));
        let is_unfinished = matches!(stored.status, RequestStatus::Open | RequestStatus::Paused);
        let approvals = view.proof.iter().flat_map(|proof| &proof.approvals).filter(|_| is_unfinished);
        let struck = (self.audience == Audience::Anyone && !stored.struck.is_empty())
            .then(|| format!("the review struck {} from the exam", counted(stored.struck.len(), "test")));
        let answers = stored.answers.iter().map(|text| format!("You answered: {text}"));
        let notes = view.notes_beside_rules().cloned().chain(struck).chain(answers);
        RequestReview {
            id: view.id,
            prompt: (self.clean)(view.prompt),
            status: view.status,
            is_current: view.is_current,
            tasks: view.tasks.iter().map(|task| self.task(view, task)).collect(),
            checks: view.checks.iter().map(|check| self.check(check)).collect(),
            rules: rules.into_iter().map(|report| self.rule(report)).collect(),
            is_proof_outdated: view.proof.is_some() && stored.proof.is_none(),
            approvals: approvals.map(|approval| self.approval(approval, stored)).collect(),
            unnoticed: view.proof.iter().flat_map(|it| &it.unnoticed).map(|it| (self.clean)(&it.to_string())).collect(),
            notes: notes.map(|note| (self.clean)(&note)).collect(),
        }
    }

    fn task(&self, request: &RequestView<'_>, task: &Task) -> TaskReview {
        let criterion = |criterion: &Criterion| {
            let Criterion { text, finding, .. } = criterion;
            CriterionReview {
                text: (self.clean)(text),
                holds: request.refusal_of(criterion).map_or(finding.satisfied, |_| Some(false)),
                explanation: (self.clean)(&finding.explanation),
                evidence: finding.evidence.iter().map(|seen| (self.clean)(&seen.subject)).collect(),
            }
        };
        TaskReview {
            id: task.id.to_string(),
            text: (self.clean)(&task.text),
            status: task.status,
            status_in_words: words::task_status(task.status),
            explanation: if task.status == TaskStatus::Done { String::new() } else { (self.clean)(&task.explanation) },
            criteria: task.criteria.iter().map(criterion).collect(),
        }
    }

    fn check(&self, check: &CheckView<'_>) -> CheckReview {
        let is_withheld = check.is_hidden() && self.audience == Audience::Anyone;
        let name = match &check.frozen.check {
            _ if is_withheld => check.public_name(),
            Check::Command { command } if check.is_hidden() => format!("{command}  # {}", check.public_name()),
            Check::Command { command } => command.clone(),
            other => other.to_string(),
        };
        let run = |when: &str, verdict: &str, run: &CheckRun| RunReview {
            title: format!("{when}: {verdict}"),
            output: (!is_withheld).then(|| (self.clean)(&run.output)),
        };
        let latest = check.latest.map(|latest| {
            let verdict = match (check.holds, latest.is_red()) {
                (Some(true), false) => "passed",
                (Some(true), true) => "passed, but for failures that are excused",
                (_, true) => "failed",
                (_, false) => "refused by a rule",
            };
            run("Latest run", verdict, latest)
        });
        let before = check.before.map(|before| {
            let when = if before.remembered { "Before the work, in an earlier proof" } else { "Before the work" };
            run(when, if before.is_red() { "failed" } else { "passed" }, before)
        });
        CheckReview {
            id: check.id().to_string(),
            name: (self.clean)(&name),
            holds: check.holds,
            refusal: check.refusal.filter(|_| !is_withheld).map(self.clean),
            runs: latest.into_iter().chain(before).collect(),
        }
    }

    fn rule(&self, RuleReport { rule, outcome, detail }: &RuleReport) -> RuleReview {
        let tone = match outcome {
            RuleOutcome::Held => "good",
            RuleOutcome::Refused => "bad",
            RuleOutcome::NeedsApproval => "warn",
            RuleOutcome::NotApplied => "muted",
        };
        RuleReview { title: rule.title(), outcome: outcome.in_words(), tone, detail: (self.clean)(detail) }
    }

    fn approval(&self, Approval { test, diff }: &Approval, request: &Request) -> ApprovalReview {
        ApprovalReview {
            test: (self.clean)(test),
            is_granted: request.frozen.iter().any(|frozen| frozen.terms.allowed.may_change.contains(test)),
            flag: (self.clean)(&shell_line(["--may-change", test])),
            lines: lines_of(&(self.clean)(diff)).collect(),
        }
    }
}
