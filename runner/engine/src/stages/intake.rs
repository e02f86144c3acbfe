//! Intake turns a request into tasks and criteria.

use jeden_contracts::answer::Plan;
use jeden_contracts::chat::Stage;
use jeden_contracts::proof::CheckRun;
use jeden_prompts::profile::{IntakeFacts, Profile};
use jeden_verifier::work::Request;
use serde_json::Value;

use super::inspection::Inspector;
use super::proposal::Proposal;
use crate::run::halt::Flow;
use crate::run::state::Run;

pub struct Intake<'a> {
    pub request: &'a Request,
    /// What the operator laid down.
    pub given: &'a Proposal,
}

impl Intake<'_> {
    fn facts(&self, run: &Run<'_>) -> IntakeFacts<'_> {
        // A check that fails today cannot be met by an answer.
        let needs_work = self.given.baseline.runs.iter().any(CheckRun::is_red);
        let kinds = if needs_work { &["work"][..] } else { &["work", "answer"] };
        IntakeFacts { request: &self.request.prompt, may_run: run.kit.runner.options().grants.command, kinds }
    }
}

impl Inspector for Intake<'_> {
    type Answer = Plan;
    /// With whether intake asks for an exam.
    type Accepted = (Proposal, bool);
    const STAGE: Stage = Stage::Intake;

    fn instructions(&self, run: &Run<'_>, profile: &Profile) -> String {
        (profile.intake_prompt)(&self.facts(run))
    }

    fn opening(&mut self, run: &Run<'_>, profile: &Profile, material: usize) -> Flow<String> {
        Ok(profile.background(|| self.given.in_words(run.kit, material) + "The request:\n") + &self.request.prompt)
    }

    fn grammar(&self, run: &Run<'_>, profile: &Profile) -> Value {
        (profile.intake_grammar)(&self.facts(run))
    }

    fn offer(&mut self, run: &mut Run<'_>, plan: &Plan) -> Flow<Result<Self::Accepted, String>> {
        Ok(self.given.with_plan(run, plan, self.facts(run).may_run)?.map(|planned| (planned, plan.exam)))
    }
}
