//! Another agent does the execution stage. It reads the brief on its input, and its exit is its claim.

use std::cell::RefCell;

use jeden_contracts::answer::{self, Action};
use jeden_contracts::chat::Stage;
use jeden_contracts::completion::Status;
use jeden_contracts::event::Event;
use jeden_home::sandbox;
use jeden_process::{Command, Ending, Output};
use jeden_prompts::common::OUTSIDE_EXECUTOR;
use jeden_prompts::{brief, dialogue};
use jeden_tools::without_colours;
use jeden_verifier::controller;

use super::claim::{Claim, Executor};
use super::interjections;
use crate::context::instructions;
use crate::frontend::Frontend;
use crate::run::halt::{During, Flow, Halt, Stop};
use crate::run::kit::Kit;
use crate::run::state::Run;

const STAGE: Stage = Stage::Execution;
const CHECK_OUTPUT_BYTES: usize = 8 << 10;
const CLAIM_BYTES: usize = 4 << 10;
const COMPLAINT_BYTES: usize = 600;

pub struct OutsideExecutor<'c> {
    /// A shell line.
    command: &'c str,
    /// Ours, then the project's, which it may not find by itself.
    instructions: String,
    /// How its last run ended, if badly.
    complaint: Option<String>,
}

impl<'c> OutsideExecutor<'c> {
    pub fn new(command: &'c str) -> Self {
        Self { command, instructions: String::new(), complaint: None }
    }

    fn start(&self, run: &mut Run<'_>, input: &str) -> Flow<Output> {
        let kit = run.kit;
        let environment = kit.runner.home().executor_environment.clone();
        let mut command = Command::shell(self.command).envs(environment).stdin(input).keep(1 << 20);
        if let Some(attempt) = &kit.runner.attempt {
            command = command.env("JEDEN_ATTEMPT", attempt.to_string());
        }
        let output = run.step(|run| {
            // Its run may be long, and an operator's pause must not wait for the end of it.
            let run = RefCell::new(run);
            kit.sandbox.run_masked(command, &|| kit.cancel.is_cancelled() || !run.borrow_mut().is_wanted())
        });
        output?.during(STAGE)
    }

    fn keep_log(&self, run: &Run<'_>, input: &str, Output { ending, stdout, stderr, .. }: &Output) -> Flow<()> {
        let (command, stdout, stderr) = (self.command, stdout.text(), stderr.text());
        let log =
            format!("$ {command}\n--- input\n{input}\n--- output\n{stdout}\n--- errors\n{stderr}\n--- it {ending}\n");
        let name = format!("executor-{}.log", run.state().revision);
        Ok(run.journal.session.artifacts().save(&name, run.kit.redactor.redact(&log).as_bytes()).map(drop)?)
    }
}

impl Executor for OutsideExecutor<'_> {
    fn prepare(&mut self, kit: &Kit<'_>) {
        sandbox::make_room_for(self.command, &kit.sandbox).inspect(|warning| kit.reporter.warn(warning));
    }

    /// The agent remembers nothing, so it gets the whole brief each time.
    fn work(&mut self, run: &mut Run<'_>, feedback: Option<&str>) -> Flow<Claim> {
        let kit = run.kit;
        if self.instructions.is_empty() {
            self.instructions = format!("{OUTSIDE_EXECUTOR}\n\n{}", instructions::current(kit, usize::MAX).prompt());
        }
        run.gate(STAGE)?;
        interjections::take(run)?;
        run.budget.admit(STAGE)?;
        kit.reporter.event(Event::Stage { stage: STAGE });
        let brief = brief::for_executor(&kit.redactor, run.state(), CHECK_OUTPUT_BYTES);
        let said = dialogue::interjections(&run.inbox.interjections);
        let before = feedback.map(|text| format!("\nYou have worked on this before.\n{text}\n")).unwrap_or_default();
        let input = format!("{}\n\n{brief}{before}{said}", self.instructions.trim_end());
        let input = kit.redactor.redact(&input).into_owned();

        let output = self.start(run, &input)?;
        self.keep_log(run, &input, &output)?;
        run.gate(STAGE)?;
        if output.ending == Ending::Cancelled {
            // The operator paused the work and has resumed it already.
            return self.work(run, None);
        }
        // It reads nothing while it runs, so its next step is another run.
        if !interjections::take(run)?.is_empty() {
            return self.work(run, Some(feedback.unwrap_or("The operator has said more since.")));
        }
        let complain =
            || format!("the executor {}: {}", output.ending, kit.clip(output.stderr.text().trim(), COMPLAINT_BYTES));
        self.complaint = (!output.success()).then(complain);
        match &self.complaint {
            // These are the shell's words for a command that it could not start.
            Some(complaint) if matches!(output.ending, Ending::Exited(126 | 127)) => {
                return Err(Halt::stop(Status::Failed, STAGE, format!("{complaint}; correct --executor")));
            }
            Some(complaint) => kit.reporter.warn(complaint),
            None => {}
        }
        Ok(claim(kit, without_colours(&output.stdout.text()).trim()))
    }

    /// When work stays open after a crash of the agent, that is the likelier cause.
    fn explain(&self, mut stop: Stop) -> Stop {
        if let (Status::Blocked | Status::Paused, Some(complaint)) = (stop.status, &self.complaint) {
            stop.blocker.message += &format!("\nIn the last round {complaint}");
        }
        stop
    }
}

fn claim(kit: &Kit<'_>, printed: &str) -> Claim {
    let (kind, text) = match answer::read(printed.lines().last().unwrap_or_default(), None) {
        Ok(Action::Blocked { text }) if !text.trim().is_empty() => (controller::Claim::Blocked, text),
        _ => (controller::Claim::Final, printed.to_owned()),
    };
    Claim { kind, ..Claim::done_unseen(kit.clip(&text, CLAIM_BYTES)) }
}
