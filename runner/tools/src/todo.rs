//! The model's view of the retained tasks.

use jeden_contracts::tool::ToolOutcome;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::context::Context;
use crate::error::{Result, refused};
use crate::tool::{Effect, Tool, said};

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
