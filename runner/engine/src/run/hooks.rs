//! The moments of a run at which hooks have a say. They can stop work or send it back, and never accept it.

use jeden_contracts::blocker::{Activity, Blocker};
use jeden_contracts::completion::Status;
use jeden_contracts::remedy::Remedy;
use jeden_tools::Moment;
use jeden_verifier::controller;

use super::halt::{Flow, Halt, Stop};
use super::state::{HOOK_BYTES, Run};

/// Announces the session, the first time that this process takes it up, and each request that no model has seen.
pub fn open(run: &mut Run<'_>) -> Flow<()> {
    let (kit, id) = (run.kit, run.journal.session.id().to_owned());
    if run.parent.is_none() && !kit.runner.home().has_started(&id) {
        kit.tools.warnings().iter().for_each(|warning| kit.reporter.warn(warning));
        let is_new = run.state().requests.len() == 1 && run.state().revision <= 2;
        start(run, if is_new { "startup" } else { "resume" })?;
        kit.runner.home().note_start(&id);
    }
    let author = if run.parent.is_some() { "agent" } else { "user" };
    let unplanned: Vec<_> = run.state().open_requests().filter(|request| request.frozen.is_none()).cloned().collect();
    for request in unplanned {
        if let Some(reason) = announce(run, Moment::Prompt { text: &request.prompt, author })? {
            return Err(
                Stop::blocked(Blocker::new(Activity::Hook, reason).lifted_by(Remedy::Cancel(request.id))).into()
            );
        }
    }
    Ok(())
}

pub fn start(run: &mut Run<'_>, source: &str) -> Flow<()> {
    let objection = announce(run, Moment::SessionStart { source })?;
    objection.map_or(Ok(()), |reason| Err(Halt::stop(Status::Blocked, Activity::Hook, reason)))
}

/// Whether a hook has sent a final answer back.
pub fn hold_back(run: &mut Run<'_>, answer: &str) -> Flow<bool> {
    let again = run.state().blocker.as_ref().is_some_and(|last| last.cause == Activity::Hook.into());
    let Some(reason) = announce(run, Moment::Stop { answer, again })? else { return Ok(false) };
    run.journal.change(|state| controller::send_back(state, Blocker::new(Activity::Hook, reason)))?;
    Ok(true)
}

/// Why a hook keeps words that are no request from the model, if one does.
pub fn objection_to(run: &mut Run<'_>, text: &str) -> Flow<Option<String>> {
    announce(run, Moment::Prompt { text, author: "user" })
}

/// What hooks have added for the executor since it was last told.
pub fn take_context(run: &mut Run<'_>) -> Option<String> {
    let added = std::mem::take(&mut run.inbox.hook_context);
    (!added.is_empty()).then(|| format!("From the operator's hooks:\n{}", run.kit.clip(&added.join("\n"), HOOK_BYTES)))
}

/// The reason, if a hook blocks.
fn announce(run: &mut Run<'_>, moment: Moment<'_>) -> Flow<Option<String>> {
    let kit = run.kit;
    let announce = || kit.tools.announce(moment, &kit.cancel);
    let verdict = if kit.tools.has_hooks() && !run.is_aside { run.step(|_| announce())? } else { announce() };
    if kit.cancel.is_cancelled() {
        return Err(Halt::Cancelled(Activity::Hook));
    }
    run.obey_hooks()?;
    run.inbox.hook_context.extend(verdict.context);
    Ok(verdict.blocked.map(|reason| kit.clip(&reason, HOOK_BYTES)))
}
