//! Intake turns a request into tasks and criteria.

use jeden_contracts::answer::Plan;
use jeden_contracts::chat::Stage;
use jeden_contracts::completion::Request;
use jeden_contracts::proof::CheckRun;
use serde_json::Value;

use super::brief;
use super::inspection::Inspector;
use super::planning::Measured;
use crate::grammar::{any_of, boolean, list, object, one_of, short_text, some, text, word};
use crate::run::{Flow, Run};
use crate::window::Window;
use crate::{data, small_model};

const ROLE: &str = "You plan a request for another agent. You can read the workspace but not change it. \
Restate the request as tasks. Give each task criteria: short statements that will be true once it is done. \
Cover all of the request and add nothing. Write paths relative to the workspace, and name one only if it must exist or change.
A task's kind is \"work\" if it changes something, and \"answer\" if it only asks a question or asks for reading.";

const FULL_FORM: &str = r#"Read only as much as the plan needs, then answer with one JSON object:
{"tasks":[{"text":TASK,"kind":KIND,"criteria":[CRITERION]}],"mayEdit":[],"knownFailing":[],"exam":false}
A CRITERION is a statement, or {"text":STATEMENT,"check":CHECK} where code can settle it. Propose only checks that the change can affect, and that any correct solution passes.
mayEdit: globs of existing tests or test configuration, only if the request itself calls for changing them.
knownFailing: tests that fail today and have nothing to do with the request.
exam: true if the request adds or changes behaviour that tests can show; false for a refactor, documents or a question.
A CHECK is {"file":PATH,"contains":TEXT} or {"absent":PATH}"#;

pub struct Intake<'r, 'a> {
    pub run: &'r Run<'a>,
    pub request: &'r Request,
    pub ordered: &'r Measured,
}

impl Inspector for Intake<'_, '_> {
    type Answer = Plan;
    /// With whether intake asks for an exam.
    type Accepted = (Measured, bool);
    const STAGE: Stage = Stage::Intake;

    fn instructions(&self, window: Window) -> String {
        match (window.is_small, self.may_run()) {
            (true, _) => small_model::INTAKE.to_owned(),
            (false, true) => format!("{ROLE}\n{FULL_FORM} or {{\"command\":SHELL_COMMAND}}, which must exit 0."),
            (false, false) => format!("{ROLE}\n{FULL_FORM}."),
        }
    }

    fn opening(&mut self, material: usize) -> Flow<String> {
        let Measured { draft, snapshot, baseline } = self.ordered;
        if Window::of(self.run.runner, Self::STAGE).is_small {
            return Ok(self.request.prompt.clone());
        }
        let mut opening =
            format!("Files in the workspace:\n{}\n", data::mark(&data::file_list(snapshot, material / 16)));
        opening += &brief::checks(self.run, &draft.terms, baseline, material / 8);
        Ok(opening + &format!("\nThe request:\n{}", self.request.prompt))
    }

    fn grammar(&self, window: Window) -> Value {
        // A check that fails today cannot be met by an answer.
        let needs_work = self.ordered.baseline.runs.iter().any(CheckRun::is_red);
        let kind = || one_of(if needs_work { &["work"][..] } else { &["work", "answer"] });
        let task = |text, criteria| object([("text", text), ("kind", kind()), ("criteria", criteria)]);
        if window.is_small {
            let prompt = self.request.prompt.trim();
            let wording =
                || if prompt.len() <= small_model::SHORT_REQUEST_BYTES { word(prompt) } else { short_text(200) };
            return object([("tasks", some(task(wording(), some(wording(), 1)), 1))]);
        }
        let mut checks = vec![object([("file", text()), ("contains", text())]), object([("absent", text())])];
        checks.extend(self.may_run().then(|| object([("command", text())])));
        let criterion = any_of([text(), object([("text", text()), ("check", any_of(checks))])]);
        let tasks = list(task(text(), list(criterion)));
        object([("tasks", tasks), ("mayEdit", list(text())), ("knownFailing", list(text())), ("exam", boolean())])
    }

    fn offer(&mut self, plan: &Plan) -> Flow<Result<Self::Accepted, String>> {
        let measured = match self.run.read(|state| self.ordered.draft.clone().with_plan(state, plan, self.may_run())) {
            Ok(draft) => self.ordered.extend(self.run, draft)?,
            Err(refusal) => Err(refusal),
        };
        Ok(measured.map(|measured| (measured, plan.exam)))
    }
}

impl Intake<'_, '_> {
    fn may_run(&self) -> bool {
        self.run.runner.options.grants.command
    }
}
