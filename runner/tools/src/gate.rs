//! What every call passes, in this order: its schema, the hooks and its grant. The tool itself then meets the jail.

use std::fmt::Display;

use jeden_contracts::tool::ToolOutcome;
use jeden_secrets::REDACTED;
use serde_json::Value;

use crate::context::Context;
use crate::error::{Result, ToolError, refused};
use crate::host::{Approval, ApprovalRequest};
use crate::network::{Address, is_granted};
use crate::schema::Manual;
use crate::tool::{Callable, Effect};
use crate::{files, input, line_range};

/// Something that only the operator can allow.
pub(crate) enum Need<'a> {
    Write,
    Command,
    Host(&'a Address),
}

pub(crate) fn pass(tool: &dyn Callable, input: Value, cx: &Context<'_>) -> Result<ToolOutcome> {
    let (name, hooks) = (tool.name(), &cx.extensions.hooks);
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

/// Goes on only if the operator has allowed it, by a flag or when asked.
pub(crate) fn require(need: &Need<'_>, detail: impl FnOnce() -> String, cx: &Context<'_>) -> Result<()> {
    let flag = match need {
        Need::Write if !cx.grants.write => "--allow-write".to_owned(),
        Need::Command if !cx.grants.command => "--allow-command".to_owned(),
        Need::Host(address) if !is_granted(address, &cx.grants.hosts) => format!("--allow-host {address}"),
        _ => return Ok(()),
    };
    let request = ApprovalRequest { tool: cx.tool, detail: &detail(), flag: Some(&flag) };
    ask(&request, ToolError::MissingGrant { tool: cx.tool.into(), flag: flag.clone() }, cx)
}

/// No flag stands in for a person here.
fn ask_for_hook(question: &str, detail: &str, cx: &Context<'_>) -> Result<()> {
    let request = ApprovalRequest { tool: cx.tool, detail: &format!("{question}\n{detail}"), flag: None };
    let advice = "Nobody is there to approve it. Do not repeat it: find another way, or answer that you are blocked";
    ask(&request, refused(format!("{question}\n{advice}")), cx)
}

fn ask(request: &ApprovalRequest<'_>, if_nobody_answers: ToolError, cx: &Context<'_>) -> Result<()> {
    match tracing::debug_span!("approval").in_scope(|| cx.host.approve(request)) {
        Approval::Granted => cx.ensure_running(),
        Approval::Denied => {
            // An interruption ends the question too, and is no verdict on the call.
            cx.ensure_running()?;
            Err(refused("the operator declined this call. Do not repeat it; find another way"))
        }
        Approval::NobodyToAsk => Err(if_nobody_answers),
    }
}

pub(crate) fn mended(input: Value, name: &str, manual: &Manual) -> Result<Value> {
    input::mend(input, &manual.schema).map_err(|fault| unfit(fault, name, manual))
}

/// Refuses an input, and shows the right form.
pub(crate) fn unfit(fault: impl Display, name: &str, manual: &Manual) -> ToolError {
    refused(format!("{fault}. Call {}", manual.signature(name)))
}
