//! A transcript retold for people.

use std::fmt::Write;

use jeden_contracts::answer::{self, Action};
use jeden_contracts::change::{Change, Judgement};
use jeden_contracts::chat::Stage;
use jeden_contracts::completion::Task;
use jeden_contracts::tool::ToolStatus;
use jeden_contracts::transcript::{ModelReply, Record};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::transcript::{Entry, Reader};
use crate::{LedgerError, Session};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Item {
    pub sequence: u64,
    #[schemars(with = "String")]
    pub at: Timestamp,
    pub kind: Kind,
    pub title: String,
    pub text: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// The operator's words.
    Request,
    /// The executor's words along the way.
    Message,
    /// The executor's final answer, whether or not it was accepted.
    Answer,
    ToolCall,
    ToolResult,
    /// What the controller or the operator decided.
    Decision,
    /// What the executor was told, and all that an inspection saw or said. It may reveal hidden checks.
    Internal,
}

impl Kind {
    /// Whether it is part of what the operator and the executor said to each other.
    pub fn is_dialogue(self) -> bool {
        matches!(self, Self::Request | Self::Message | Self::Answer)
    }
}

impl Session {
    /// The items of the wanted kinds, oldest first, abandoned lineages included.
    pub fn history(&self, wanted: impl Fn(Kind) -> bool) -> Result<Vec<Item>, LedgerError> {
        let (mut reader, mut history) = (Reader::open(&self.transcript_path())?, Vec::new());
        while let Some(entry) = reader.next_entry()? {
            history.extend(Item::all_of(&entry)?.into_iter().filter(|item| wanted(item.kind)));
        }
        Ok(history)
    }
}

impl Item {
    /// What one record tells.
    pub fn all_of(entry: &Entry) -> Result<Vec<Self>, LedgerError> {
        let (sequence, at) = (entry.sequence, entry.time()?);
        let told = retell(entry.record()?).into_iter();
        Ok(told.map(|Told { kind, title, text }| Self { sequence, at, kind, title, text }).collect())
    }
}

pub(super) struct Told {
    pub kind: Kind,
    pub title: String,
    pub text: String,
}

fn told(kind: Kind, title: impl Into<String>, text: impl Into<String>) -> Told {
    Told { kind, title: title.into(), text: text.into() }
}

fn in_stage(stage: Stage, kind: Kind, title: &str, text: impl Into<String>) -> Told {
    match stage {
        Stage::Execution => told(kind, title, text),
        Stage::Ask if matches!(kind, Kind::ToolCall | Kind::ToolResult) => told(kind, title, text),
        inspection => told(Kind::Internal, format!("{title} ({inspection})"), text),
    }
}

pub(super) fn retell(record: Record) -> Vec<Told> {
    let decision = |title: String, text: String| Some(told(Kind::Decision, title, text));
    let single = match record {
        Record::Reply(reply) => return retell_reply(&reply),
        Record::SessionStarted(state) => {
            state.parent.and_then(|parent| decision(format!("Resumed from {parent}"), String::new()))
        }
        Record::CompletionChanged(change) => retell_change(change),
        Record::Prompt(prompt) => Some(in_stage(prompt.stage, Kind::Internal, "Prompt", prompt.content)),
        Record::ToolResult(result) => {
            let verb = match result.outcome.status {
                ToolStatus::Ok => "returned",
                ToolStatus::Failed => "failed",
                ToolStatus::Refused => "was refused",
                ToolStatus::Interrupted => "was interrupted",
            };
            Some(in_stage(result.stage, Kind::ToolResult, &format!("{} {verb}", result.tool), result.outcome.text))
        }
        Record::Asked { question } => Some(told(Kind::Request, "Question", question)),
        Record::Replied { text } => Some(told(Kind::Answer, "Unverified answer", text)),
        Record::Interjected { text } => Some(told(Kind::Request, "Said during the work", text)),
        Record::GuestActed { role, act, text } => decision(format!("Guest with the {role} link: {act}"), text),
        Record::ModelChosen { model } => decision("Model".into(), model.unwrap_or_else(|| "as in the settings".into())),
        Record::ContextReplaced { reason, .. } => decision("Context replaced".into(), reason),
        Record::Attached(file) => decision("Attached".into(), file.path.display().to_string()),
        Record::Delegated { session, .. } => decision(format!("Delegated to session {session}"), String::new()),
        Record::Applied { into } => decision("Applied".into(), into.display().to_string()),
        Record::Checkpoint { label } => decision("Checkpoint".into(), label),
        Record::Rewound { checkpoint, .. } => decision(format!("Rewound to {}", checkpoint.short()), String::new()),
        Record::CompletionRejected { stage, refusal, .. } => decision(format!("Answer refused ({stage})"), refusal),
        Record::ContractViolation { message, .. } => decision("Answer refused".into(), message),
        _ => None,
    };
    single.into_iter().collect()
}

fn retell_reply(reply: &ModelReply) -> Vec<Told> {
    let content = &reply.message.content;
    let words = match answer::read::<Action>(content, None) {
        Ok(Action::Message { text }) => text,
        // It is told as the call or the claim that it became.
        Ok(_) => String::new(),
        Err(_) => content.trim().to_owned(),
    };
    let message = (!words.is_empty()).then(|| in_stage(reply.stage, Kind::Message, "Message", words));
    let calls = reply.calls().map(|call| in_stage(reply.stage, Kind::ToolCall, &call.name, &call.arguments));
    message.into_iter().chain(calls).collect()
}

fn retell_change(change: Change) -> Option<Told> {
    Some(match change {
        Change::Requested { prompt, .. } => told(Kind::Request, "Request", prompt),
        Change::Answered { request, text } => told(Kind::Request, format!("Addition to {request}"), text),
        Change::Claimed { text, .. } => told(Kind::Answer, "Answer", text),
        Change::Frozen { request, tasks, .. } => told(Kind::Decision, format!("Plan for {request}"), plan(&tasks)),
        Change::Amended { request, note, .. } => told(Kind::Decision, format!("Amended {request}"), note),
        Change::Judged(judgement) => told(Kind::Decision, "Verdict", verdict(&judgement)),
        Change::Stopped { status, blocker } => told(Kind::Decision, format!("Stopped: {status}"), blocker.message),
        Change::Controlled { targets, action, reason } => {
            let targets: Vec<_> = targets.iter().map(ToString::to_string).collect();
            told(Kind::Decision, format!("The operator {} {}", action.past_tense(), targets.join(", ")), reason)
        }
        _ => return None,
    })
}

fn plan(tasks: &[Task]) -> String {
    let mut text = String::new();
    for task in tasks {
        let _ = writeln!(text, "{} {}", task.id, task.text);
        for criterion in &task.criteria {
            let _ = writeln!(text, "  {}. {}", criterion.index, criterion.text);
        }
    }
    text.trim_end().to_owned()
}

fn verdict(judgement: &Judgement) -> String {
    let tasks = judgement.tasks.iter().map(|task| format!("{} {}: {}", task.task, task.status, task.explanation));
    tasks.chain(judgement.cause.iter().map(|cause| cause.message.clone())).collect::<Vec<_>>().join("\n")
}
