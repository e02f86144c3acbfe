//! The review reads the workspace and the controller's observations, never the executor's conversation.

use std::fmt::Write;

use jeden_contracts::answer::Review;
use jeden_contracts::chat::{Stage, ToolCall};
use jeden_contracts::completion::{Completion, Criterion, Request, Task};
use jeden_contracts::proof::Proof;
use jeden_contracts::rules::Approval;
use jeden_contracts::terms::CheckOrigin;
use jeden_contracts::tool::{ToolOutcome, ToolStatus};
use jeden_verifier::controller::{self, Round};
use jeden_verifier::evidence::Observation;
use jeden_verifier::place::Places;
use jeden_workspace::Snapshot;
use serde_json::{Value, json};

use super::brief;
use super::execution::Claim;
use super::inspection::Inspector;
use super::observe::Observed;
use crate::grammar::{boolean, list, object, one_of, some, text, tuple, word};
use crate::run::{During, Flow, Run};
use crate::window::Window;
use crate::{data, small_model};

const INSTRUCTIONS: &str = r#"You review another agent's work. You can read the workspace but not change it. Its claim is not evidence; the numbered observations are, and so are your own reads.
Judge every criterion of every task. A satisfied criterion of a work task must cite observation ids, one of them at the path that it names, if it names any. For an answer task, judge the agent's answer.
A task's status is "done" if all of its criteria are met, "continue" if the agent can still put it right (say what is missing), or "blocked" if only the operator can (say what they must supply).
A request is covered if the work as a whole does all that it asks. Refuse work that special-cases test inputs, weakens tests or leaves a stub.
Answer with one JSON object:
{"tasks":[{"taskId":ID,"explanation":TEXT,"status":STATUS,"criteria":[{"index":NUMBER,"explanation":TEXT,"satisfied":BOOLEAN,"evidence":[OBSERVATION_ID]}]}],"requests":[{"requestId":ID,"explanation":TEXT,"covered":BOOLEAN}]}"#;

const FAILED_EXAM: &str = r#"The exam is a set of hidden tests, and it fails. If the work is wrong, answer "continue" and say which rule of the request is broken; the agent will read that, so never give a test's name, inputs or expected values. If a failing test demands something that the request does not support, strike it: add "struck":[{"test":NAME,"explanation":TEXT}]."#;

const CHANGED_TESTS: &str = r#"The work changes or removes earlier tests, which are listed with their diffs. Approve each change that the request calls for: add "approved":[{"test":NAME,"explanation":TEXT}]. If one hides a regression, answer "continue" and say so. What you leave unapproved goes to the operator."#;

const DISPUTED_TESTS: &str = r#"The author of the hidden tests says that the tests listed as disputed contradict the request. If a test does agree with the request, strike the claim: add "struck":[{"test":NAME,"explanation":TEXT}]. Any other goes to the operator."#;

pub struct Reviewer<'r, 'a> {
    run: &'r Run<'a>,
    claim: &'r Claim,
    tree: &'r Snapshot,
    state: Completion,
    observed: Observed,
}

impl<'r, 'a> Reviewer<'r, 'a> {
    pub fn new(run: &'r Run<'a>, claim: &'r Claim, tree: &'r Snapshot) -> Self {
        Self { run, claim, tree, state: run.read(Completion::clone), observed: Observed::default() }
    }

    fn exam_fails(&self) -> bool {
        self.state.open_requests().any(|request| {
            let mut checks = request.frozen.iter().flat_map(|frozen| &frozen.terms.checks);
            let exam = checks.find(|check| check.origin == CheckOrigin::Exam).map(|check| check.id);
            let mut results = request.proof.iter().flat_map(|proof| &proof.results);
            results.any(|result| Some(result.run.check) == exam && result.refusal.is_some())
        })
    }

    fn proofs(&self) -> impl Iterator<Item = &Proof> {
        self.state.open_requests().flat_map(|request| &request.proof)
    }

    fn has_disputes(&self) -> bool {
        self.proofs().any(|proof| !proof.disputed.is_empty())
    }

    /// What the review may approve or strike.
    fn decisions(&self, budget: usize) -> String {
        let mut text = String::new();
        for Approval { test, diff } in &self.state.approvals {
            let diff = self.run.quote(diff, budget / self.state.approvals.len());
            let _ = writeln!(text, "Changed earlier test {test}:\n{diff}");
        }
        for test in self.proofs().flat_map(|proof| &proof.disputed) {
            let _ = writeln!(text, "Disputed test: {test}");
        }
        text
    }

    fn claim_in_words(&self, budget: usize) -> String {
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
        format!("{lead}\n{}\n", self.run.quote(&text, budget))
    }

    /// The evidence on offer is what the controller would count, so a small model cannot cite its way to a refusal.
    fn criterion_grammar(&self, task: &Task, criterion: &Criterion) -> Vec<(&'static str, Value)> {
        let workspace =
            self.state.request(task.request_id).map_or(self.run.runner.workspace(), |request| &request.workspace);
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

impl Inspector for Reviewer<'_, '_> {
    type Answer = Review;
    type Accepted = ();
    const STAGE: Stage = Stage::Review;

    fn instructions(&self, window: Window) -> String {
        let instructions = if window.is_small { small_model::REVIEW } else { INSTRUCTIONS };
        let parts = [
            Some(instructions),
            self.exam_fails().then_some(FAILED_EXAM),
            (!self.state.approvals.is_empty()).then_some(CHANGED_TESTS),
            self.has_disputes().then_some(DISPUTED_TESTS),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join("\n")
    }

    fn opening(&mut self, material: usize) -> Flow<String> {
        self.state = self.run.read(Completion::clone);
        self.observed = Observed::of(self.run, &self.state, self.tree, material)?;
        let mut text = String::new();
        for request in self.state.open_requests() {
            text += &brief::request(request, self.state.tasks_of(request.id));
        }
        text += &self.claim_in_words(material / 8);
        let _ = write!(text, "Observations:\n{}", self.observed.text);
        text += &self.decisions(material / 6);
        let findings: Vec<&str> = self.proofs().flat_map(|proof| &proof.findings).map(String::as_str).collect();
        if !findings.is_empty() {
            let _ = writeln!(text, "Look closely at these:\n{}", self.run.quote(&findings.join("\n"), material / 6));
        }
        Ok(text)
    }

    fn grammar(&self, window: Window) -> Value {
        let explanation = || if window.is_small { small_model::sentence() } else { text() };
        // A small model's reasons only repeat its prompt, at a cost, so it gives one for each task and no more.
        let explained = |mut verdict: Vec<(&'static str, Value)>| {
            if !window.is_small {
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
        parts.extend((self.exam_fails() || self.has_disputes()).then(|| ("struck", tests())));
        parts.extend((!self.state.approvals.is_empty()).then(|| ("approved", tests())));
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

    fn offer(&mut self, review: &Review) -> Flow<Result<(), String>> {
        let tree = self.run.tracker.snapshot().during(self.run, "review")?.id();
        let round = Round { claim: self.claim.kind, tree, observations: &self.observed.observations };
        self.run.gate("review")?;
        Ok(self.run.decide(|state| controller::judge(state, round, review))?)
    }
}
