//! What only the operator can allow, and how they are asked.

use crate::context::Context;
use crate::error::{Result, ToolError, refused};
use crate::host::{Approval, ApprovalRequest};
use crate::network::{Address, is_granted};

/// Something that only the operator can allow.
pub(crate) enum Need<'a> {
    Write,
    Command,
    Host(&'a Address),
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
pub(crate) fn ask_for_hook(question: &str, detail: &str, cx: &Context<'_>) -> Result<()> {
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
