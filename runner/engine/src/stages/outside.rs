//! Another agent does the execution stage. It reads the brief on its input, and its exit is its claim.

use jeden_contracts::answer::{self, Action};
use jeden_contracts::chat::Stage;
use jeden_contracts::completion::{Completion, Status};
use jeden_contracts::event::Event;
use jeden_process::{Command, Ending, Output};
use jeden_tools::without_colours;
use jeden_verifier::controller;

use super::brief;
use super::execution::Claim;
use super::verification::Rounds;
use crate::OutsideExecutor;
use crate::run::{During, Flow, Halt, Run};

const STAGE: Stage = Stage::Execution;
const CHECK_OUTPUT_BYTES: usize = 8 << 10;
const CLAIM_BYTES: usize = 4 << 10;
const COMPLAINT_BYTES: usize = 600;

const INSTRUCTIONS: &str = r#"Do the work below in the current folder. Nobody is there to answer questions.
When you exit, the checks run, also with the original tests and test settings, so weakening those gains nothing.
End with a short account of what you did. If only the operator can unblock the work, make your last line {"action":"blocked","text":"what they must supply"}."#;

pub struct Outsider<'r, 'a> {
    run: &'r Run<'a>,
    executor: &'r OutsideExecutor,
    /// Ours, then the project's, which it may not find by itself.
    instructions: String,
    /// How its last run ended, if badly.
    complaint: Option<String>,
}

impl<'r, 'a> Outsider<'r, 'a> {
    pub fn new(run: &'r Run<'a>, executor: &'r OutsideExecutor) -> Self {
        let instructions =
            format!("{INSTRUCTIONS}\n\n{}", run.current_instructions(usize::MAX).prompt()).trim_end().to_owned();
        Self { run, executor, instructions, complaint: None }
    }

    /// Has it work until its claim is accepted or something ends the invocation.
    pub fn drive(mut self) -> Flow<()> {
        let (mut rounds, mut feedback) = (Rounds::default(), None);
        loop {
            let verified = self.work(feedback.as_deref()).and_then(|claim| rounds.verify(self.run, &claim));
            feedback = verified.map_err(|halt| self.explain(halt))?;
            if feedback.is_none() {
                return Ok(());
            }
        }
    }

    /// One round. The agent remembers nothing, so it gets the whole brief each time.
    fn work(&mut self, feedback: Option<&str>) -> Flow<Claim> {
        let run = self.run;
        run.gate(STAGE.as_str())?;
        run.budget.admit(STAGE).map_err(|reached| run.limit(STAGE.as_str(), &reached))?;
        run.frontend.event(Event::Stage { stage: STAGE });
        let brief = brief::for_executor(run, &run.read(Completion::clone), CHECK_OUTPUT_BYTES);
        let feedback = feedback.map(|text| format!("\nYou have worked on this before.\n{text}\n")).unwrap_or_default();
        let input = run.redactor.redact(&format!("{}\n\n{brief}{feedback}", self.instructions)).into_owned();

        let mut command =
            Command::shell(&self.executor.command).envs(self.executor.environment.clone()).stdin(&*input).keep(1 << 20);
        if let Some(attempt) = &run.runner.options.attempt {
            command = command.env("JEDEN_ATTEMPT", attempt.number.to_string());
        }
        // Its run may be long, and an operator's pause must not wait for the end of it.
        let output =
            run.step(|| run.sandbox.run_masked(command, &|| run.cancel.is_cancelled() || !self.is_wanted()))?;
        let output = output.during(run, STAGE.as_str())?;
        self.keep_log(&input, &output)?;
        run.gate(STAGE.as_str())?;
        if output.ending == Ending::Cancelled {
            // The operator paused the work and has resumed it already.
            return self.work(None);
        }

        self.complaint = (!output.success()).then(|| {
            format!("the executor {}: {}", output.ending, run.clip(output.stderr.text().trim(), COMPLAINT_BYTES))
        });
        match &self.complaint {
            // These are the shell's words for a command that it could not start.
            Some(complaint) if matches!(output.ending, Ending::Exited(126 | 127)) => {
                return Err(Halt::stop(Status::Failed, STAGE, format!("{complaint}; correct --executor")));
            }
            Some(complaint) => run.warn(complaint),
            None => {}
        }
        Ok(self.claim(without_colours(&output.stdout.text()).trim()))
    }

    /// When work stays open after a crash of the agent, that is the likelier cause.
    fn explain(&self, mut halt: Halt) -> Halt {
        if let (Halt::Stop { status: Status::Blocked | Status::Paused, blocker }, Some(complaint)) =
            (&mut halt, &self.complaint)
        {
            blocker.message += &format!("\nIn the last round {complaint}");
        }
        halt
    }

    fn is_wanted(&self) -> bool {
        let mut session = self.run.session();
        session.refresh().is_ok() && controller::has_runnable_work(session.completion())
    }

    fn claim(&self, printed: &str) -> Claim {
        let (kind, text) = match answer::read(printed.lines().last().unwrap_or_default(), None) {
            Ok(Action::Blocked { text }) if !text.trim().is_empty() => (controller::Claim::Blocked, text),
            _ => (controller::Claim::Final, printed.to_owned()),
        };
        Claim { kind, text: self.run.clip(&text, CLAIM_BYTES), report: None }
    }

    fn keep_log(&self, input: &str, Output { ending, stdout, stderr, .. }: &Output) -> Flow<()> {
        let (command, stdout, stderr) = (&self.executor.command, stdout.text(), stderr.text());
        let log =
            format!("$ {command}\n--- input\n{input}\n--- output\n{stdout}\n--- errors\n{stderr}\n--- it {ending}\n");
        let name = format!("executor-{}.log", self.run.read(|state| state.revision));
        let artifacts = self.run.session().artifacts();
        Ok(artifacts.save(&name, self.run.redactor.redact(&log).as_bytes()).map(drop)?)
    }
}
