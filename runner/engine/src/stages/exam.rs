//! The exam stage writes hidden tests from the request, before any work.

use jeden_contracts::chat::Stage;
use jeden_contracts::terms::Exam;
use jeden_prompts::brief;
use jeden_prompts::common::ExamPrompt;
use jeden_prompts::grammar::{list, object, text};
use jeden_prompts::profile::Profile;
use jeden_verifier::work::Request;
use serde_json::Value;

use super::inspection::Inspector;
use super::proposal::Proposal;
use crate::run::halt::Flow;
use crate::run::state::Run;

pub struct ExamWriter<'a> {
    pub request: &'a Request,
    pub planned: &'a Proposal,
}

impl Inspector for ExamWriter<'_> {
    type Answer = Exam;
    type Accepted = Proposal;
    const STAGE: Stage = Stage::Exam;

    fn instructions(&self, _: &Run<'_>, _: &Profile) -> String {
        ExamPrompt { is_kept: self.request.given.keep_exam }.to_string()
    }

    fn opening(&mut self, run: &Run<'_>, _: &Profile, material: usize) -> Flow<String> {
        Ok(self.planned.in_words(run.kit, material) + &brief::request(self.request, &self.planned.draft.tasks))
    }

    fn grammar(&self, _: &Run<'_>, _: &Profile) -> Value {
        let files = list(object([("path", text()), ("content", text())]));
        object([("files", files), ("command", text()), ("interface", list(text())), ("conflicts", list(text()))])
    }

    fn offer(&mut self, run: &mut Run<'_>, exam: &Exam) -> Flow<Result<Proposal, String>> {
        self.planned.extend(run.kit, self.planned.draft.clone().with_exam(exam.clone()))
    }
}
