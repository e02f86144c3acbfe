//! The exam stage writes hidden tests from the request, before any work.

use jeden_contracts::chat::Stage;
use jeden_contracts::completion::Request;
use jeden_contracts::terms::Exam;
use serde_json::Value;

use super::brief;
use super::inspection::Inspector;
use super::planning::Measured;
use crate::data;
use crate::grammar::{list, object, text};
use crate::run::{Flow, Run};
use crate::window::Window;

const INSTRUCTIONS: &str = r#"You write hidden tests for a request that another agent will carry out and that has not been started. You can read the workspace but not change it.
Go through the request, and the documents that it points to, clause by clause. For each clause write at least one named test:
- with inputs that no visible test uses, so that copied answers fail;
- at its boundaries: empty, zero, one, the limit and one past it, wherever the clause reaches them;
- for each error that it names, that the error is raised and nothing else changes;
- where it states a property ("always", "never", "any order", a round trip), over many inputs from a fixed seed.
Half-done work must fail: cover every function, case and path that the request lists, not only the first.
Assume nothing that the request and the workspace do not state. The tests must fail today and pass for any correct solution.
Use the project's own test runner, and a command that runs only your tests and prints each test's name.
Answer with one JSON object:
{"files":[{"path":NEW_FILE,"content":TEXT}],"command":SHELL_COMMAND,"interface":[],"conflicts":[]}
interface: the names and signatures that your tests assume, never their inputs. The other agent is told nothing else.
conflicts: the name, as its runner prints it, of each visible test that expects something that the request rules out. The operator decides on those."#;

const TO_BE_KEPT: &str = "Your tests will stay in the project. Name, place and format them as its own are, so that its \
    test command finds them.";

pub struct ExamWriter<'r, 'a> {
    pub run: &'r Run<'a>,
    pub request: &'r Request,
    pub planned: &'r Measured,
}

impl Inspector for ExamWriter<'_, '_> {
    type Answer = Exam;
    type Accepted = Measured;
    const STAGE: Stage = Stage::Exam;

    fn instructions(&self, _: Window) -> String {
        if self.request.orders.keep_exam { format!("{INSTRUCTIONS}\n{TO_BE_KEPT}") } else { INSTRUCTIONS.to_owned() }
    }

    fn opening(&mut self, material: usize) -> Flow<String> {
        let Measured { draft, snapshot, baseline } = self.planned;
        Ok(format!(
            "Files in the workspace:\n{}\n{}\n{}",
            data::mark(&data::file_list(snapshot, material / 16)),
            brief::checks(self.run, &draft.terms, baseline, material / 8),
            brief::request(self.request, &draft.tasks),
        ))
    }

    fn grammar(&self, _: Window) -> Value {
        let files = list(object([("path", text()), ("content", text())]));
        object([("files", files), ("command", text()), ("interface", list(text())), ("conflicts", list(text()))])
    }

    fn offer(&mut self, exam: &Exam) -> Flow<Result<Measured, String>> {
        self.planned.extend(self.run, self.planned.draft.clone().with_exam(exam.clone()))
    }
}
