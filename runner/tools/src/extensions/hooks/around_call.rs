//! The hooks that run before and after a tool call.

use jeden_contracts::tool::{ToolOutcome, ToolStatus};
use serde_json::{Value, json};

use super::call::ShownCall;
use super::event::Event;
use super::hook::Firing;
use super::likeness::Likeness;
use super::{Hooks, Verdict};
use crate::context::Context;

impl Hooks {
    /// A hook is asked once for each file of a call. It may change `input`, and the next hook sees the change.
    pub fn before_tool(&self, input: &mut Value, cx: &Context<'_>) -> Verdict {
        let firing = Firing { event: Event::PreToolUse, subject: cx.tool, setup: cx.setup, cancel: cx.cancel };
        let mut verdict = Verdict::default();
        for hook in self.of(firing.event) {
            for likeness in Likeness::of(cx.tool, input, cx) {
                let Some(call) = ShownCall::to(hook, input, &likeness, cx) else { continue };
                let ruling = self.ask(hook, call.facts(), &firing);
                ruling.warning.iter().for_each(|warning| cx.host.warn_once(warning));
                verdict.context.extend(ruling.context);
                verdict.question = verdict.question.or(ruling.question);
                let unfit =
                    |field| format!("the hook {} changes `{field}`, which this call cannot take over", hook.name);
                verdict.blocked = ruling.objection.or_else(|| call.update(input, ruling.input).err().map(unfit));
                if verdict.blocked.is_some() {
                    return verdict;
                }
            }
        }
        verdict
    }

    /// For [`Self::after_tool`]. Once a call has run, it may no longer show which files it concerns.
    pub fn likenesses_for_later(&self, input: &Value, cx: &Context<'_>) -> Vec<Likeness> {
        self.of(Event::PostToolUse).next().map_or_else(Vec::new, |_| Likeness::of(cx.tool, input, cx))
    }

    /// The context that hooks add to a result. It is too late to block.
    pub fn after_tool(
        &self,
        input: &Value,
        likenesses: &[Likeness],
        result: &ToolOutcome,
        cx: &Context<'_>,
    ) -> Vec<String> {
        let firing = Firing { event: Event::PostToolUse, subject: cx.tool, setup: cx.setup, cancel: cx.cancel };
        let mut context = Vec::new();
        for hook in self.of(firing.event) {
            for likeness in likenesses {
                let Some(call) = ShownCall::to(hook, input, likeness, cx) else { continue };
                // The other agent's hooks count on a call that ran, and on a file that is there.
                if call.is_foreign() && (result.status == ToolStatus::Refused || likeness.removes_file) {
                    continue;
                }
                let ruling = self.ask(hook, with_result(call.facts(), likeness, result), &firing);
                ruling.warning.iter().for_each(|warning| cx.host.warn_once(warning));
                context.extend(ruling.context.into_iter().chain(ruling.objection));
            }
        }
        context
    }
}

fn with_result(mut facts: Value, likeness: &Likeness, result: &ToolOutcome) -> Value {
    let is_ok = result.status == ToolStatus::Ok;
    facts["result"] = json!({"ok": is_ok, "text": result.text});
    let mut response = json!({"success": is_ok, "text": result.text});
    if let Some(file) = likeness.field("file_path") {
        response["filePath"] = file.clone();
    }
    if likeness.field("command").is_some() {
        // Our commands print both streams as one, below a line that says how they ended.
        response["stdout"] = result.text.split_once('\n').map_or("", |(_, output)| output).into();
        response["stderr"] = "".into();
        response["interrupted"] = (result.status == ToolStatus::Interrupted).into();
    }
    facts["tool_response"] = response;
    facts
}
