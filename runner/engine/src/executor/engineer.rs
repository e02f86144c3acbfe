//! jeden's own executor: a model with tools. Its conversation lasts across rounds and invocations.

use jeden_config::ToolCalls;
use jeden_contracts::answer::{self, Action, DeliveryReport, Inspection, TaskKind, Unusable};
use jeden_contracts::chat::{Stage, ToolCall};
use jeden_contracts::completion::{Mode, Status};
use jeden_contracts::event::Event;
use jeden_contracts::tool::ToolOutcome;
use jeden_contracts::transcript::{Record, Rule, Turn};
use jeden_prompts::common::{CORRECTION, HOW_TO_BE_BLOCKED, REPORT};
use jeden_prompts::profile::{Guide, Situation};
use jeden_prompts::system_prompt::asks_for_plain_words;
use jeden_prompts::window::Window;
use jeden_prompts::{brief, data};
use jeden_verifier::controller;
use jeden_verifier::work::WorkState;

use super::claim::{Claim, Executor};
use super::{compaction, interjections, opening};
use crate::agent::conversation::Conversation;
use crate::agent::dialogue::{self, Agent, Fault, Reaction};
use crate::agent::model_call::{Calls, Choices};
use crate::agent::stall::Pace;
use crate::context::instructions::Instructions;
use crate::context::surroundings::{self, GitState};
use crate::frontend::Frontend;
use crate::run::halt::{Flow, Halt};
use crate::run::hooks;
use crate::run::kit::Kit;
use crate::run::state::Run;

const STAGE: Stage = Stage::Execution;

#[derive(Default)]
pub struct ModelExecutor {
    git: GitState,
    /// From its first round on.
    at_work: Option<(Engineer, Conversation)>,
    /// The background processes that the last claim ended.
    ended_processes: Vec<String>,
}

impl Executor for ModelExecutor {
    fn prepare(&mut self, kit: &Kit<'_>) {
        self.git = GitState::ask(kit);
    }

    fn work(&mut self, run: &mut Run<'_>, feedback: Option<&str>) -> Flow<Claim> {
        let (engineer, conversation) = match &mut self.at_work {
            Some(at_work) => at_work,
            idle => idle.insert(Engineer::begin(run, std::mem::take(&mut self.git))?),
        };
        if let Some(feedback) = feedback {
            engineer.send_back(run, conversation, feedback, &self.ended_processes)?;
        }
        let claim = dialogue::converse(run, conversation, engineer)?;
        let claim = claim.map_err(|fault| Halt::stop(Status::Failed, STAGE, fault.cause))?;
        // They must neither answer a check nor write while the work is judged.
        self.ended_processes = match run.recorder.is_shadowed() {
            true => run.step(|run| run.kit.tools.stop_background_processes())?,
            false => Vec::new(),
        };
        Ok(claim)
    }
}

struct Engineer {
    mode: Mode,
    tool_calls: ToolCalls,
    guide: Box<dyn Guide>,
    instructions: Instructions,
    /// What the model was last told about the open work.
    brief: String,
    /// The revision that the brief was made from.
    revision: u64,
    /// The system, the date and git, as the model was told at the start.
    surroundings: String,
    /// Nothing has been done since a claim was refused. Left the choice, a model may repeat that claim for ever.
    owes_action: bool,
}

impl Engineer {
    /// Takes up the session's conversation where it stopped, or begins it.
    fn begin(run: &mut Run<'_>, git: GitState) -> Flow<(Self, Conversation)> {
        run.gate(STAGE)?;
        let mode = run.state().open_requests().last().map(|request| request.mode).unwrap_or_default();
        let (mut conversation, tree, is_new) = opening::take_up(run, mode)?;
        let (kit, window) = (run.kit, conversation.window);
        let mut engineer = Self {
            mode,
            tool_calls: kit.runner.settings().tool_calls,
            guide: (window.profile.guide)(),
            instructions: Instructions::in_tree(kit, tree.clone(), window.material() / 2),
            brief: String::new(),
            revision: 0,
            surroundings: window.profile.background(|| surroundings::for_executor(kit, git)),
            owes_action: false,
        };
        engineer.refresh_brief(run, window);
        for call in engineer.guide.first_calls(run.state(), &tree, window.material() as u64 / 2) {
            dialogue::make_calls(run, &mut conversation, &mut engineer, &Calls::inline(call))?;
        }
        let is_untouched =
            run.state().open_requests().flat_map(|it| &it.frozen).any(|it| it.baseline.snapshot == tree.id());
        engineer.owes_action = window.profile.acts_before_claiming && is_untouched && has_work(run.state());
        let lead = window.profile.background(|| opening::lead(&kit.runner.options().grants, &tree, is_new));
        conversation.tell(run, format!("{}{lead}{}", engineer.surroundings, engineer.brief))?;
        Ok((engineer, conversation))
    }

    /// Hands a refused claim back with its cause.
    fn send_back(
        &mut self,
        run: &mut Run<'_>,
        conversation: &mut Conversation,
        feedback: &str,
        ended: &[String],
    ) -> Flow<()> {
        self.owes_action = has_work(run.state());
        run.kit.reporter.event(Event::Stage { stage: STAGE });
        let mut text = feedback.to_owned();
        if !ended.is_empty() {
            text += &format!(
                "\nYour answer ended the background processes {}; start again what you need.",
                ended.join(", ")
            );
        }
        // In plain words, a blocker reads as a claim.
        if asks_for_plain_words(run.kit.runner.settings(), self.mode) {
            text += &format!("\n{HOW_TO_BE_BLOCKED}");
        }
        conversation.tell(run, text)?;
        dialogue::end_step(run, conversation, self, "claim", "")
    }

    /// Whether the brief now reads differently.
    fn refresh_brief(&mut self, run: &Run<'_>, window: Window) -> bool {
        if std::mem::replace(&mut self.revision, run.state().revision) == self.revision {
            return false;
        }
        let brief = brief::for_executor(
            &run.kit.redactor,
            run.state(),
            window.profile.baseline_output_bytes.min(window.material() / 8),
        );
        std::mem::replace(&mut self.brief, brief) != self.brief
    }

    /// A folder's instructions are not part of it, and come again when they are next needed.
    fn what_outlasts_compaction(&mut self, run: &Run<'_>) -> String {
        self.instructions.forget_folders();
        let said = jeden_prompts::dialogue::interjections(&run.inbox.interjections);
        format!("{}{}{said}", self.brief, self.surroundings)
    }
}

impl Agent for Engineer {
    type Answer = Action;
    type Outcome = Claim;
    const FORGIVES: bool = true;

    fn choices(&mut self, run: &mut Run<'_>, conversation: &mut Conversation) -> Flow<Choices> {
        run.gate(STAGE)?;
        if self.refresh_brief(run, conversation.window) {
            conversation
                .tell(run, format!("The operator has changed the work. This is what is open now.\n{}", self.brief))?;
        }
        if conversation.is_full() {
            let lasting = self.what_outlasts_compaction(run);
            compaction::compact(run, conversation, &lasting)?;
        }
        pass_on_interjections(run, conversation)?;
        if let Some(context) = hooks::take_context(run) {
            conversation.tell(run, context)?;
        }
        let situation = Situation {
            mode: self.mode,
            grants: &run.kit.runner.options().grants,
            has_work: has_work(run.state()),
            lacks_a_grant: !run.inbox.missing_grants.is_empty(),
            may_claim: !self.owes_action,
        };
        Ok(Choices { answers: self.guide.answers(&situation), may_call: true })
    }

    /// A model with native calls ends its work by saying what it did. That is a claim like any other.
    fn read(&mut self, text: &str, spent_budget: Option<u32>) -> Result<Inspection<Action>, Unusable> {
        match answer::read(text, spent_budget) {
            Ok(Action::Tool { tool, input }) => Ok(Inspection::Tool { tool, input }),
            Ok(action) => Ok(Inspection::Answer(action)),
            Err(unusable) => match answer::plain_words(text) {
                Some(words) if self.tool_calls == ToolCalls::Native && spent_budget.is_none() => {
                    Ok(Inspection::Answer(Action::Final { text: words.to_owned(), report: None }))
                }
                _ => Err(unusable),
            },
        }
    }

    fn take(&mut self, run: &mut Run<'_>, conversation: &mut Conversation, action: Action) -> Flow<Reaction<Claim>> {
        // The answer was written without them, and they may be what it lacks.
        if matches!(action, Action::Final { .. } | Action::Blocked { .. }) && pass_on_interjections(run, conversation)?
        {
            return Ok(Reaction::GoOn);
        }
        let claim = |kind, text, report| Reaction::Done(Claim { kind, text, report, commands_are_recorded: true });
        Ok(match action {
            Action::Blocked { text } => claim(controller::Claim::Blocked, text, None),
            Action::Final { text, .. } if self.mode == Mode::Pursuit => claim(controller::Claim::Final, text, None),
            Action::Final { text, report } => match DeliveryReport::read(report) {
                Ok(report) => claim(controller::Claim::Final, text, Some(report)),
                Err(fault) => correct_report(run, conversation, fault).map(|()| Reaction::GoOn)?,
            },
            Action::Message { text } => Reaction::Remark(text),
            Action::Tool { .. } => Reaction::GoOn,
        })
    }

    fn show_remark(&self, run: &Run<'_>, remark: &str) {
        let text = match answer::read(remark, None) {
            Ok(Action::Message { text }) => text,
            Ok(_) => String::new(),
            Err(_) => remark.trim().to_owned(),
        };
        if !text.is_empty() {
            run.kit.reporter.event(Event::AssistantMessage { text });
        }
    }

    fn edit_result(&mut self, run: &Run<'_>, call: &ToolCall, outcome: &mut ToolOutcome) {
        self.owes_action &= !self.guide.see(call, outcome);
        let holds =
            |turn: &Turn, text: &str| matches!(turn, Turn::ToolResult(result) if result.outcome.text.contains(text));
        let is_in_sight = |text: &str| run.journal.session.projection().context.iter().any(|turn| holds(turn, text));
        self.instructions.add_to(run.kit, call, outcome, is_in_sight);
    }

    fn keep_pace(&mut self, run: &mut Run<'_>, conversation: &mut Conversation, pace: Pace, action: &str) -> Flow<()> {
        let steps = match pace {
            Pace::Moving => return Ok(()),
            Pace::Repeating => {
                return conversation
                    .tell(run, "You are repeating the same steps with the same results. Do something else.");
            }
            Pace::Stalled { cycle: 1 } => "step".to_owned(),
            Pace::Stalled { cycle } => format!("{cycle} steps"),
        };
        let last_step = run.kit.clip(action.trim(), 200);
        let mut message = format!("no progress: the executor keeps repeating the same {steps}, ending in: {last_step}");
        if let Some(cause) = &run.state().blocker {
            message += &format!(". Last cause: {}", cause.message);
        }
        Err(Halt::stop(Status::Blocked, STAGE, message))
    }

    fn make_room(&mut self, run: &mut Run<'_>, conversation: &mut Conversation) -> Flow<bool> {
        let lasting = self.what_outlasts_compaction(run);
        compaction::after_overflow(run, conversation, &lasting)
    }

    fn record_fault(&self, run: &mut Run<'_>, fault: &Fault) -> Flow<()> {
        record_violation(run, Rule::ModelAnswer, fault.cause.clone(), fault.excerpt.clone())
    }

    fn correct(&mut self, run: &mut Run<'_>, conversation: &mut Conversation, fault: &Fault) -> Flow<()> {
        let advice = if fault.cut_off {
            "Say less, or work in smaller steps."
        } else if asks_for_plain_words(run.kit.runner.settings(), self.mode) {
            "Call a tool, or give your final answer in plain words."
        } else {
            "Call a tool, or answer with one JSON action."
        };
        conversation.tell(run, format!("{CORRECTION} {}.\n{}\n{advice}", fault.cause, data::mark(&fault.excerpt)))
    }
}

/// Returns whether there were any.
fn pass_on_interjections(run: &mut Run<'_>, conversation: &mut Conversation) -> Flow<bool> {
    let said = interjections::take(run)?;
    if !said.is_empty() {
        conversation.tell(run, jeden_prompts::dialogue::interjections(&said).trim())?;
    }
    Ok(!said.is_empty())
}

/// Unlike an unusable answer, a report is corrected for as long as steps remain.
fn correct_report(run: &mut Run<'_>, conversation: &mut Conversation, fault: Unusable) -> Flow<()> {
    let message = format!("the delivery report is malformed: {fault}");
    record_violation(run, Rule::DeliveryReport, message.clone(), fault.excerpt)?;
    if !run.budget.has_steps() || matches!(conversation.steps.push("report", &message), Pace::Stalled { .. }) {
        return Err(Halt::stop(Status::Failed, STAGE, message));
    }
    let form = conversation.window.profile.final_form;
    conversation.tell(run, format!("Give the final answer again{form}: {message}.\n{REPORT}"))
}

fn record_violation(run: &mut Run<'_>, rule: Rule, message: String, excerpt: String) -> Flow<()> {
    run.kit.reporter.status(&message);
    Ok(run.journal.record(Record::ContractViolation { rule, message, excerpt })?)
}

fn has_work(state: &WorkState) -> bool {
    state.open_tasks().any(|task| task.kind == TaskKind::Work)
}
