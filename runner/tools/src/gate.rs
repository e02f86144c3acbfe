//! What every call passes, in this order: its schema, the hooks and its grant. The tool itself then meets the jail.

use jeden_contracts::tool::ToolOutcome;
use jeden_secrets::REDACTED;
use serde_json::Value;

use crate::context::Context;
use crate::error::{Result, refused};
use crate::grants::{Need, ask_for_hook, require};
use crate::input::{self, mended, unfit};
use crate::tool::{Callable, Effect};
use crate::{files, line_range};

pub(crate) fn pass(tool: &dyn Callable, input: Value, cx: &Context<'_>) -> Result<ToolOutcome> {
    let (name, hooks) = (tool.name(), cx.hooks);
    let _span = tracing::debug_span!("tool", name).entered();
    let cx = &Context { tool: name, ..*cx };
    if let Some(reason) = hooks.halt() {
        return Err(refused(reason));
    }
    let mut input = mended(input, name, tool.manual())?;
    if tool.effect() == Effect::Read {
        line_range::fold_into_selector(&mut input, &tool.manual().schema)
            .map_err(|fault| unfit(fault, name, tool.manual()))?;
    }
    let acts = matches!(tool.effect(), Effect::Write | Effect::Run);
    // Looked for before the hooks, since the model cannot leave out what they add.
    let unheeded = input::unheeded(&input, &tool.manual().schema).filter(|_| acts).map(str::to_owned);
    let mut verdict = hooks.before_tool(&mut input, cx);
    cx.ensure_running()?;
    if let Some(reason) = verdict.blocked {
        return Err(refused(reason));
    }
    let input = mended(input, name, tool.manual())?;
    let detail = || tool.preview(&input, cx).unwrap_or_else(|| input.to_string());
    if tool.effect() == Effect::Run && cx.knowledge.may_stand_for_secret(&input.to_string().replace("\\n", "\n")) {
        return Err(refused(format!(
            "{REDACTED} stands for a secret that you cannot see, and this would use the marker in its place. \
             Refer to the secret by its name, and leave the lines that hold it as they are"
        )));
    }
    match (&verdict.question, tool.effect()) {
        // Whoever allows this very call need not be asked about its grant as well.
        (Some(question), _) => ask_for_hook(question, &detail(), cx)?,
        (None, Effect::Write) => require(&Need::Write, detail, cx)?,
        (None, Effect::Run) => require(&Need::Command, detail, cx)?,
        // What these need, if anything, shows only as they run.
        (None, Effect::Read | Effect::Session | Effect::Network | Effect::Extension) => {}
    }
    if let Some(field) = unheeded {
        return Err(unfit(format!("{name} has no input `{field}`, so nothing was done"), name, tool.manual()));
    }
    let likenesses = hooks.likenesses_for_later(&input, cx);
    let mut outcome = tool.call(&input, cx).unwrap_or_else(ToolOutcome::from);
    verdict.context.extend(hooks.after_tool(&input, &likenesses, &outcome, cx));
    if !likenesses.is_empty() {
        files::follow_reformatting(&mut outcome, cx);
    }
    for context in verdict.context {
        outcome.text.extend(["\n[From a hook] ", &context]);
    }
    Ok(outcome)
}
