//! The executor works until it makes a claim. Its conversation lasts across rounds and invocations.

use jeden_config::ToolCalls;
use jeden_contracts::answer::{self, Action, DeliveryReport, Inspection, TaskKind, Unusable};
use jeden_contracts::chat::Stage;
use jeden_contracts::completion::{Frozen, Mode, Status};
use jeden_contracts::event::Event;
use jeden_contracts::tool::SeenFile;
use jeden_contracts::transcript::{Record, Rule, Turn};
use jeden_verifier::controller;
use jeden_workspace::Snapshot;

use super::instructions::Instructions;
use super::system_prompt::ExecutorPrompt;
use super::{brief, compaction, surroundings, system_prompt};
use crate::conversation::{Ask, Calls, Conversation, Said};
use crate::grammar::{list, object, one_of, short_text, text, word};
use crate::run::{Flow, Halt, Run};
use crate::stall::{self, Pace, Steps};
use crate::window::Window;
use crate::{data, pairing, small_model};

const STAGE: Stage = Stage::Execution;
const FINAL_FORM: &str = r#"{"action":"final","text":TEXT,"report":REPORT}"#;

/// The executor's word, which proves nothing.
pub struct Claim {
    pub kind: controller::Claim,
    pub text: String,
    pub report: Option<DeliveryReport>,
}

pub struct Executor<'r, 'a> {
    run: &'r Run<'a>,
    conversation: Conversation<'r, 'a>,
    mode: Mode,
    /// What the model was last told about the open work, and the revision that it was made from.
    brief: (String, u64),
    steps: Steps,
    /// The fault of the previous answer, if it was unusable. A second one in a row ends the turn.
    unusable: Option<Unusable>,
    /// Nothing has been done since a claim was refused or, with a small model, since the baseline.
    owes_action: bool,
    files: small_model::Files,
    instructions: Instructions<'r, 'a>,
    /// The system, the date and git, as the model was told at the start. Empty for a small model.
    surroundings: String,
    /// The background processes that the last claim ended.
    ended_processes: Vec<String>,
}

impl<'r, 'a> Executor<'r, 'a> {
    /// Takes up the session's conversation where it stopped, or begins it.
    pub fn resume(run: &'r Run<'a>) -> Flow<Self> {
        run.gate(STAGE.as_str())?;
        let runner = run.runner;
        let mode = run.read(|state| state.open_requests().last().map(|request| request.mode)).unwrap_or_default();
        let window = Window::of(runner, STAGE);
        let context = run.current_instructions(window.material());
        let skills = runner.engine.sources(&runner.workspace).skills(run.tools.masked());
        skills.warnings.iter().for_each(|warning| run.warn(warning));
        let system = ExecutorPrompt {
            settings: &runner.settings,
            context: &context,
            skills: &skills,
            mode,
            is_small: window.is_small,
            may_change_tests: run.read(brief::lists_tests_that_may_change),
        };

        let toolbox = run.tools.executor(runner.options.grants.clone());
        let seen = run.session().projection().seen.clone();
        toolbox.remember(&seen.into_iter().map(|(path, sha256)| SeenFile { path, sha256 }).collect::<Vec<_>>());
        let mut conversation = Conversation::open(run, STAGE, system.text(), Some(toolbox))?;
        let tree = run.snapshot(STAGE.as_str())?;
        let turns = pairing::mend(run)?;
        conversation.restart(&turns);
        if let Some(attached) = run.unseen_attachments(window.input() as usize * 2) {
            conversation.add(Turn::Prompt(attached))?;
        }

        let mut executor = Self {
            run,
            conversation,
            mode,
            brief: Default::default(),
            steps: Steps::default(),
            unusable: None,
            owes_action: false,
            files: small_model::Files::default(),
            instructions: Instructions::in_tree(run, tree.clone(), window.material() / 2),
            surroundings: if window.is_small { String::new() } else { surroundings::for_executor(run) },
            ended_processes: Vec::new(),
        };
        executor.refresh_brief();
        executor.open(&tree, turns.is_empty())?;
        Ok(executor)
    }

    pub fn work(&mut self) -> Flow<Claim> {
        loop {
            self.run.gate(STAGE.as_str())?;
            if self.refresh_brief() {
                self.conversation
                    .tell(format!("The operator has changed the work. This is what is open now.\n{}", self.brief.0))?;
            }
            if self.conversation.is_full() {
                let kept = self.what_outlasts_compaction();
                compaction::compact(self.run, &mut self.conversation, &kept)?;
            }
            if let Some(context) = self.run.take_hook_context() {
                self.conversation.tell(context)?;
            }
            let tool_calls = self.run.runner.settings.tool_calls;
            let said = self.conversation.ask(self.next_ask(), |text, spent| read_action(text, spent, tool_calls))?;
            match said {
                Said::Overflow(error) => {
                    let kept = self.what_outlasts_compaction();
                    compaction::after_overflow(self.run, &mut self.conversation, &kept, error)?
                }
                Said::Unusable(unusable) => self.correct(unusable)?,
                Said::Calls(calls) => self.serve(&calls)?,
                Said::Remark(text) => self.go_on_after(text)?,
                Said::Answer(action) => {
                    self.unusable = None;
                    if let Some(claim) = self.take(action)? {
                        // They must neither answer a check nor write while the work is judged.
                        self.ended_processes = self.run.stop_background_processes()?;
                        return Ok(claim);
                    }
                }
            }
        }
    }

    /// Hands a refused claim back with its cause.
    pub fn send_back(&mut self, feedback: &str) -> Flow<()> {
        self.owes_action = self.has_work();
        self.run.frontend.event(Event::Stage { stage: STAGE });
        let ended = match self.ended_processes.join(", ") {
            ids if ids.is_empty() => ids,
            ids => format!("\nYour answer ended the background processes {ids}; start again what you need."),
        };
        // In plain words, a blocker reads as a claim.
        let is_plain = system_prompt::asks_for_plain_words(&self.run.runner.settings, self.mode);
        let way_out = if is_plain { format!("\n{}", system_prompt::HOW_TO_BE_BLOCKED) } else { String::new() };
        self.conversation.tell(format!("{feedback}{ended}{way_out}"))?;
        self.pace("claim", "")
    }

    fn open(&mut self, tree: &Snapshot, is_new: bool) -> Flow<()> {
        let grants = &self.run.runner.options.grants;
        let granted = match (grants.write, grants.command) {
            (true, true) => "You may write files and run commands.",
            (true, false) => "You may write files; commands need approval.",
            (false, true) => "You may run commands; the writing tools need approval.",
            (false, false) => "Writes and commands need approval.",
        };
        let window = self.conversation.window;
        if !window.is_small {
            let lead = match is_new {
                true => format!("Files in the workspace:\n{}", data::file_list(tree, 600)),
                false => "This is what is open now. Look at what was already done before you repeat anything.\n".into(),
            };
            return self.conversation.tell(format!("{}{lead}{granted}\n{}", self.surroundings, self.brief.0));
        }
        let reads;
        (self.files, reads) = self.run.read(|state| small_model::Files::of(state, tree, window.material() as u64 / 2));
        for read in reads {
            self.serve(&Calls::unasked(read))?;
        }
        let is_untouched = |frozen: &Frozen| frozen.baseline.snapshot == tree.id();
        self.owes_action = self.has_work()
            && self.run.read(|state| state.open_requests().flat_map(|open| &open.frozen).any(is_untouched));
        self.conversation.tell(self.brief.0.clone())
    }

    /// A folder's instructions are not part of it, and come again when they are next needed.
    fn what_outlasts_compaction(&mut self) -> String {
        self.instructions.forget_folders();
        format!("{}{}", self.brief.0, self.surroundings)
    }

    fn has_work(&self) -> bool {
        self.run.read(|state| state.open_tasks().any(|task| task.kind == TaskKind::Work))
    }

    /// Whether the brief now reads differently.
    fn refresh_brief(&mut self) -> bool {
        let Some(state) = self.run.read(|state| (state.revision != self.brief.1).then(|| state.clone())) else {
            return false;
        };
        // A small model does better without the baseline's output, and gets the output of each failure later.
        let window = self.conversation.window;
        let brief =
            brief::for_executor(self.run, &state, if window.is_small { 0 } else { window.material().min(16_000) / 8 });
        let has_changed = brief != self.brief.0;
        self.brief = (brief, state.revision);
        has_changed
    }

    fn next_ask(&self) -> Ask {
        let window = self.conversation.window;
        let prose = || match window.is_small {
            true if self.has_work() => small_model::sentence(),
            true => short_text(600),
            false => text(),
        };
        let plain = |action| object([("action", word(action)), ("text", prose())]);
        let part = || {
            let status = one_of(["done", "not_applicable", "blocked"]);
            object([("status", status), ("explanation", prose()), ("evidence", list(text()))])
        };
        let mut answers =
            if window.is_small { self.files.actions(&self.run.runner.options.grants) } else { Vec::new() };
        answers.extend((!window.is_small || self.run.lacks_a_grant()).then(|| plain("blocked")));
        answers.extend((!window.is_small).then(|| plain("message")));
        // Left the choice, a small model repeats a refused claim for ever.
        answers.extend((!self.owes_action).then(|| match self.mode {
            Mode::Pursuit => plain("final"),
            Mode::Turn => {
                let report = object(DeliveryReport::PARTS.map(|name| (name, part())));
                object([("action", word("final")), ("text", prose()), ("report", report)])
            }
        }));
        let was_cut_off = self.unusable.as_ref().is_some_and(|unusable| unusable.cut_off);
        Ask { answers, may_call: true, max_tokens: window.output.saturating_mul(if was_cut_off { 2 } else { 1 }) }
    }

    fn serve(&mut self, calls: &Calls) -> Flow<()> {
        self.unusable = None;
        let remark = match answer::read(&calls.remark, None) {
            Ok(Action::Message { text }) => text,
            Ok(_) => String::new(),
            Err(_) => calls.remark.trim().to_owned(),
        };
        if !remark.is_empty() {
            self.run.frontend.event(Event::AssistantMessage { text: remark });
        }
        let (mut results, is_small) = (String::new(), self.conversation.window.is_small);
        self.conversation.serve(calls, |call, outcome| {
            results += &outcome.text;
            // A small model would read one file and claim again.
            self.owes_action &= is_small && !outcome.places.is_empty() && outcome.diff.is_none();
            if is_small {
                self.files.present(call, outcome);
            }
            self.instructions.add_to(call, outcome, |section| is_in_conversation(self.run, section));
        })?;
        self.pace(&stall::signature(&calls.list), &results)
    }

    fn take(&mut self, action: Action) -> Flow<Option<Claim>> {
        let claim = |kind, text, report| Ok(Some(Claim { kind, text, report }));
        match action {
            Action::Blocked { text } => claim(controller::Claim::Blocked, text, None),
            Action::Final { text, .. } if self.mode == Mode::Pursuit => claim(controller::Claim::Final, text, None),
            Action::Final { text, report } => match DeliveryReport::read(report) {
                Ok(report) => claim(controller::Claim::Final, text, Some(report)),
                Err(fault) => self.correct_report(&fault).map(|()| None),
            },
            Action::Message { text } => self.go_on_after(text).map(|()| None),
            Action::Tool { .. } => Ok(None),
        }
    }

    fn go_on_after(&mut self, text: String) -> Flow<()> {
        self.run.frontend.event(Event::AssistantMessage { text });
        self.conversation.tell("Go on.")?;
        self.pace("message", "")
    }

    fn correct(&mut self, unusable: Unusable) -> Flow<()> {
        let (message, excerpt) = (unusable.to_string(), unusable.excerpt.clone());
        self.run.status(&message);
        self.run.record(Record::ContractViolation {
            rule: Rule::ModelAnswer,
            message: message.clone(),
            excerpt: excerpt.clone(),
        })?;
        let advice = if unusable.cut_off {
            "Say less, or work in smaller steps."
        } else if system_prompt::asks_for_plain_words(&self.run.runner.settings, self.mode) {
            "Call a tool, or give your final answer in plain words."
        } else {
            "Call a tool, or answer with one JSON action."
        };
        if self.unusable.replace(unusable).is_some() {
            return Err(Halt::stop(Status::Failed, STAGE, message));
        }
        self.conversation.tell(format!("Nothing was done with that: {message}.\n{}\n{advice}", data::mark(&excerpt)))
    }

    /// Unlike an unusable answer, a report is corrected for as long as steps remain.
    fn correct_report(&mut self, fault: &Unusable) -> Flow<()> {
        let message = format!("the delivery report is malformed: {fault}");
        self.run.status(&message);
        self.run.record(Record::ContractViolation {
            rule: Rule::DeliveryReport,
            message: message.clone(),
            excerpt: fault.excerpt.clone(),
        })?;
        if !self.run.budget.has_steps() || matches!(self.steps.push("report", &message), Pace::Stalled { .. }) {
            return Err(Halt::stop(Status::Failed, STAGE, message));
        }
        let form = if self.conversation.window.is_small { String::new() } else { format!(", as {FINAL_FORM}") };
        self.conversation.tell(format!("Give the final answer again{form}: {message}.\n{}", system_prompt::REPORT))
    }

    fn pace(&mut self, action: &str, result: &str) -> Flow<()> {
        match self.steps.push(action, result) {
            Pace::Moving => Ok(()),
            Pace::Repeating => {
                self.conversation.tell("You are repeating the same steps with the same results. Do something else.")
            }
            Pace::Stalled { cycle } => {
                let steps = if cycle == 1 { "step".to_owned() } else { format!("{cycle} steps") };
                let mut message = format!(
                    "no progress: the executor keeps repeating the same {steps}, ending in: {}",
                    self.run.clip(action.trim(), 200)
                );
                if let Some(cause) = self.run.read(|state| state.blocker.clone()) {
                    message += &format!(". Last cause: {}", cause.message);
                }
                Err(Halt::stop(Status::Blocked, STAGE, message))
            }
        }
    }
}

/// Whether a tool's result that the model can still see holds this text.
fn is_in_conversation(run: &Run<'_>, text: &str) -> bool {
    let holds_it = |turn: &Turn| matches!(turn, Turn::ToolResult(result) if result.outcome.text.contains(text));
    run.session().projection().context.iter().any(holds_it)
}

/// A model with native calls ends its work by saying what it did. That is a claim like any other.
fn read_action(text: &str, spent_budget: Option<u32>, tool_calls: ToolCalls) -> Result<Inspection<Action>, Unusable> {
    match answer::read(text, spent_budget) {
        Ok(Action::Tool { tool, input }) => Ok(Inspection::Tool { tool, input }),
        Ok(action) => Ok(Inspection::Answer(action)),
        Err(unusable) => match answer::plain_words(text) {
            Some(words) if tool_calls == ToolCalls::Native && spent_budget.is_none() => {
                Ok(Inspection::Answer(Action::Final { text: words.to_owned(), report: None }))
            }
            _ => Err(unusable),
        },
    }
}
