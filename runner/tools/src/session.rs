//! The tools that the session itself serves. Nothing that they return is evidence.

use jeden_contracts::tool::ToolOutcome;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::context::Context;
use crate::error::{Result, failed, refused};
use crate::host::MemoryRequest;
use crate::outcome::said;
use crate::tool::{Effect, Tool};

/// Tasks and notes; done asks for verification
///
/// No call removes a task, changes its criteria or completes it.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct Todo {
    op: Op,
    /// For add: your own notes.
    items: Option<Vec<String>>,
    /// For done: a task's id, such as t1.
    task: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Op {
    #[serde(alias = "view", alias = "show")]
    List,
    #[serde(alias = "append", alias = "init")]
    Add,
    #[serde(alias = "complete")]
    Done,
}

impl Tool for Todo {
    const NAME: &str = "todo";
    const EFFECT: Effect = Effect::Session;

    fn run(self, cx: &Context<'_>) -> Result<ToolOutcome> {
        let given = |text: &String| !text.trim().is_empty();
        let mut items: Vec<String> = self.items.into_iter().flatten().filter(given).collect();
        let task = self.task.filter(given);
        let answer = match self.op {
            Op::List => cx.host.list_tasks(),
            Op::Done => cx.host.request_verification(task.as_deref()),
            Op::Add => {
                if items.is_empty() {
                    items.push(task.ok_or_else(|| refused("add needs `items`, a list of notes"))?);
                }
                cx.host.add_notes(&items)
            }
        };
        answer.map(said).map_err(refused)
    }
}

/// Asks the operator what only they can know or decide
///
/// With nobody there, the work stops until they answer, so ask only if you cannot go on without.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct AskUser {
    question: String,
    /// Answers to choose from.
    options: Option<Vec<String>>,
}

impl Tool for AskUser {
    const NAME: &str = "ask_user";
    const EFFECT: Effect = Effect::Session;

    fn run(self, cx: &Context<'_>) -> Result<ToolOutcome> {
        let question = filled(Some(&self.question), "question")?;
        cx.host.ask_user(question, &self.options.unwrap_or_default()).map(said).map_err(failed)
    }
}

/// Hands a part of the work to a fresh agent, and tells you whether it was verified
///
/// The agent has your grants and budget, but sees nothing of this conversation.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct DelegateTask {
    /// A request that stands on its own.
    task: String,
}

impl Tool for DelegateTask {
    const NAME: &str = "delegate_task";
    const EFFECT: Effect = Effect::Session;

    fn run(self, cx: &Context<'_>) -> Result<ToolOutcome> {
        cx.host.delegate(filled(Some(&self.task), "task")?).map(said).map_err(failed)
    }
}

/// Keeps and finds notes about this workspace, across sessions
#[derive(Deserialize, JsonSchema)]
pub(crate) struct Memory {
    op: MemoryOp,
    /// For remember: the note. For forget: its id.
    text: Option<String>,
    /// For recall: words to look for.
    query: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum MemoryOp {
    #[serde(alias = "add", alias = "save", alias = "store", alias = "retain", alias = "write")]
    Remember,
    #[serde(alias = "search", alias = "query", alias = "read")]
    Recall,
    List,
    #[serde(alias = "delete", alias = "remove")]
    Forget,
}

impl Tool for Memory {
    const NAME: &str = "memory";
    const EFFECT: Effect = Effect::Session;

    fn run(self, cx: &Context<'_>) -> Result<ToolOutcome> {
        let (text, query) = (filled(self.text.as_ref(), "text"), filled(self.query.as_ref(), "query"));
        let request = match self.op {
            MemoryOp::Remember => MemoryRequest::Remember(text?),
            MemoryOp::Recall => query.or(text).map_or(MemoryRequest::List, MemoryRequest::Recall),
            MemoryOp::List => MemoryRequest::List,
            MemoryOp::Forget => MemoryRequest::Forget(text.or_else(|missing| query.map_err(|_| missing))?),
        };
        cx.host.memory(request).map(said).map_err(failed)
    }
}

/// Shows what was asked and answered in an earlier session of this workspace, or lists those sessions
#[derive(Deserialize, JsonSchema)]
pub(crate) struct RecallConversation {
    /// An id, or its start. Leave it out for the list.
    session: Option<String>,
}

impl Tool for RecallConversation {
    const NAME: &str = "recall_conversation";
    const EFFECT: Effect = Effect::Session;

    fn run(self, cx: &Context<'_>) -> Result<ToolOutcome> {
        cx.host.recall_conversation(filled(self.session.as_ref(), "session").ok()).map(said).map_err(failed)
    }
}

fn filled<'a>(text: Option<&'a String>, name: &str) -> Result<&'a str> {
    text.map(|text| text.trim()).filter(|text| !text.is_empty()).ok_or_else(|| refused(format!("`{name}` is empty")))
}

/// Reads a skill: instructions for one kind of work
#[derive(Deserialize, JsonSchema)]
pub(crate) struct ReadSkill {
    name: String,
    /// Another file of the skill, from its folder; by default, its SKILL.md.
    file: Option<String>,
}

impl Tool for ReadSkill {
    const NAME: &str = "read_skill";
    const EFFECT: Effect = Effect::Session;

    fn run(self, cx: &Context<'_>) -> Result<ToolOutcome> {
        let file = self.file.filter(|file| !file.trim().is_empty());
        cx.host.read_skill(self.name.trim(), file.as_deref()).map(said).map_err(refused)
    }
}
