//! The review reads the workspace and the controller's observations, never the executor's conversation.

use std::fmt::Write;

use jeden_contracts::answer::Review;
use jeden_contracts::chat::{Stage, ToolCall};
use jeden_contracts::completion::{Criterion, Task};
use jeden_contracts::proof::Proof;
use jeden_contracts::rules::Approval;
use jeden_contracts::terms::CheckOrigin;
use jeden_contracts::tool::{ToolOutcome, ToolStatus};
use jeden_prompts::grammar::{boolean, list, object, one_of, some, text, tuple, word};
use jeden_prompts::profile::{Profile, ReviewFacts};
use jeden_prompts::{brief, data};
use jeden_verifier::controller::{self, ReviewFault, Round};
use jeden_verifier::evidence::Observation;
use jeden_verifier::place::Places;
use jeden_verifier::work::{Request, WorkState};
use jeden_workspace::Snapshot;
use serde_json::{Value, json};

use super::inspection::Inspector;
use super::observe::Observed;
use crate::executor::claim::Claim;
use crate::run::halt::{During, Flow};
use crate::run::kit::Kit;
use crate::run::state::Run;

pub struct Reviewer<'a> {
    claim: &'a Claim,
    tree: &'a Snapshot,
    /// As it was when the attempt began.
    state: WorkState,
    observed: Observed,
}

impl<'a> Reviewer<'a> {
    pub fn new(state: &WorkState, claim: &'a Claim, tree: &'a Snapshot) -> Self {
        Self { claim, tree, state: state.clone(), observed: Observed::default() }
    }

    fn proofs(&self) -> impl Iterator<Item = &Proof> {
        self.state.open_requests().flat_map(|request| &request.proof)
    }

    fn facts(&self) -> ReviewFacts {
        let mut results = self.state.open_requests().flat_map(Request::results);
        ReviewFacts {
            exam_fails: results.any(|(check, result)| check.origin == CheckOrigin::Exam && result.refusal.is_some()),
            has_changed_tests: self.state.approvals().next().is_some(),
            has_disputes: self.proofs().any(|proof| !proof.disputed.is_empty()),
        }
    }

    /// What the review may approve or strike.
    fn decisions(&self, kit: &Kit<'_>, budget: usize) -> String {
        let mut text = String::new();
        for Approval { test, diff } in self.state.approvals() {
            let _ = writeln!(
                text,
                "Changed earlier test {test}:\n{}",
                kit.quote(diff, budget / self.state.approvals().count())
            );
        }
        for test in self.proofs().flat_map(|proof| &proof.disputed) {
            let _ = writeln!(text, "Disputed test: {test}");
        }
        text
    }

    fn claim_in_words(&self, kit: &Kit<'_>, budget: usize) -> String {
        let lead = match self.claim.kind {
            controller::Claim::Final => "The agent claims to be done:",
            controller::Claim::Blocked => {
                "The agent says that it is blocked. Confirm that (\"blocked\") or refuse it (\"continue\"):"
            }
        };
        let mut text = self.claim.text.clone();
        for (name, part) in self.claim.report.iter().flat_map(|report| report.parts()) {
            let _ = write!(text, "\n{name} ({}): {}", part.status, part.explanation);
        }
        format!("{lead}\n{}\n", kit.quote(&text, budget))
    }

    /// The evidence on offer is what the controller would count, so a small model cannot cite its way to a refusal.
    fn criterion_grammar(&self, task: &Task, criterion: &Criterion) -> Vec<(&'static str, Value)> {
        let workspace = self.state.request(task.request_id).map_or("".as_ref(), |request| request.workspace.as_path());
        let places = Places::named_in(&criterion.text, workspace);
        let citable: Vec<_> = self.observed.observations.supporting(&places).collect();
        let evidence = if citable.is_empty() {
            json!({"type": "array", "maxItems": 0})
        } else {
            some(one_of(&citable), citable.len())
        };
        let index = json!({"type": "integer", "enum": [criterion.index]});
        vec![("index", index), ("satisfied", boolean()), ("evidence", evidence)]
    }
}

impl Inspector for Reviewer<'_> {
    type Answer = Review;
    type Accepted = ();
    const STAGE: Stage = Stage::Review;

    fn instructions(&self, _: &Run<'_>, profile: &Profile) -> String {
        (profile.review_prompt)(&self.facts())
    }

    fn opening(&mut self, run: &Run<'_>, _: &Profile, material: usize) -> Flow<String> {
        self.state.clone_from(run.state());
        self.observed = Observed::of(run, self.claim, self.tree, material)?;
        let mut text = String::new();
        for request in self.state.open_requests() {
            text += &brief::request(request, self.state.tasks_of(request.id));
        }
        text += &self.claim_in_words(run.kit, material / 8);
        let _ = write!(text, "Observations:\n{}", self.observed.text);
        text += &self.decisions(run.kit, material / 6);
        let findings: Vec<&str> = self.proofs().flat_map(|proof| &proof.findings).map(String::as_str).collect();
        if !findings.is_empty() {
            let _ = writeln!(text, "Look closely at these:\n{}", run.kit.quote(&findings.join("\n"), material / 6));
        }
        Ok(text)
    }

    fn grammar(&self, _: &Run<'_>, profile: &Profile) -> Value {
        let (explanation, facts) = (profile.explanation, self.facts());
        let explained = |mut verdict: Vec<(&'static str, Value)>| {
            if profile.explains_every_verdict {
                verdict.insert(1, ("explanation", text()));
            }
            object(verdict)
        };
        let task = |task: &Task| {
            let criteria = task.criteria.iter().map(|criterion| explained(self.criterion_grammar(task, criterion)));
            let (criteria, status) = (tuple(criteria), one_of(["done", "continue", "blocked"]));
            object([
                ("taskId", word(task.id)),
                ("explanation", explanation()),
                ("status", status),
                ("criteria", criteria),
            ])
        };
        let request = |request: &Request| {
            // Where the request is its own criterion, the verdict on that criterion has answered this already.
            let mut criteria = self.state.tasks_of(request.id).flat_map(|task| &task.criteria);
            let is_settled = criteria.any(|criterion| criterion.text == request.prompt.trim());
            let covered = if is_settled { json!({"type": "boolean", "enum": [true]}) } else { boolean() };
            explained(vec![("requestId", word(request.id)), ("covered", covered)])
        };
        let mut parts = vec![
            ("tasks", tuple(self.state.open_tasks().map(task))),
            ("requests", tuple(self.state.open_requests().map(request))),
        ];
        let tests = || list(object([("test", text()), ("explanation", explanation())]));
        parts.extend((facts.exam_fails || facts.has_disputes).then(|| ("struck", tests())));
        parts.extend(facts.has_changed_tests.then(|| ("approved", tests())));
        object(parts)
    }

    fn worked_tree(&self) -> Option<&Snapshot> {
        Some(self.tree)
    }

    fn see(&mut self, call: &ToolCall, outcome: &mut ToolOutcome) {
        let opened: Vec<_> = outcome.places.iter().map(|place| place.display().to_string()).collect();
        let heading = self.observed.heading(Observation {
            subject: format!("{} {}", call.name, opened.join(", ")).trim_end().to_owned(),
            places: outcome.places.clone(),
            // A call that opened nothing, such as one that describes a tool, has seen nothing of the work.
            succeeded: outcome.status == ToolStatus::Ok && !opened.is_empty(),
        });
        outcome.text = format!("{heading}\n{}", data::mark(&outcome.text));
    }

    fn offer(&mut self, run: &mut Run<'_>, review: &Review) -> Flow<Result<(), String>> {
        let tree = run.kit.tracker.snapshot().during(Self::STAGE)?.id();
        let round = Round { claim: self.claim.kind, tree, observations: &self.observed.observations };
        run.gate(Self::STAGE)?;
        let judged = run.journal.decide(|state| controller::judge(state, round, review))?;
        Ok(judged.map_err(|faults| faults.iter().map(in_words).collect::<Vec<_>>().join("; ")))
    }
}

fn in_words(fault: &ReviewFault) -> String {
    match fault {
        ReviewFault::NoVerdict(task) => format!("the review has no verdict on task {task}"),
        ReviewFault::Criterion(task, index, fault) => format!("task {task} criterion {index} {fault}"),
        ReviewFault::BlockedWithoutReason(task) => {
            format!("task {task} is called blocked without saying what the operator must supply")
        }
        ReviewFault::CoverageUnsaid(request) => format!("the review does not say whether request {request} is covered"),
    }
}
