//! The commands that take open work up again.

use jeden_contracts::chat::Stage;
use jeden_contracts::completion::{Blocker, Status, Summary};

use super::shell_line;
use super::summary::is_on_hold;
use crate::flags::RunFlags;

/// For a listing, which knows nothing of the flags that the work ran under.
pub const FORGOTTEN: &str =
    "add any grants again, and any --executor, --no-network, --require-sandbox and limits: none is remembered";
/// How an endpoint's failure words its advice when the model may be at fault.
const DOUBTS_THE_MODEL: [&str; 2] = ["another model", "the model's name"];

/// In the order in which to try them. `flags` are those of the invocation that has just ended.
pub fn next_commands(summary: &Summary, flags: &RunFlags) -> Vec<String> {
    let Summary { session, completion, .. } = summary;
    let blocker = completion.blocker.clone().unwrap_or_default();
    let mut flags = flags.clone();
    if completion.status == Status::Failed && DOUBTS_THE_MODEL.iter().any(|words| blocker.message.contains(words)) {
        let is_reviewer = blocker.operation == Stage::Review.as_str() && flags.review_model.is_some();
        let refused = if is_reviewer { &mut flags.review_model } else { &mut flags.model };
        refused.iter_mut().for_each(|name| *name = "ANOTHER_MODEL".to_owned());
    }
    let mut words = flags.to_repeat();
    for grant in &blocker.missing_grants {
        if !words.contains(grant) {
            words.extend(grant.split(' ').map(str::to_owned));
        }
    }

    let mut commands = Vec::from_iter(is_on_hold(completion).then(|| todo(session, &["resume".into()], &[])));
    let (go_on, lift) = (todo(session, &["continue".into()], &words), todo(session, &blocker.lifted_by, &[]));
    match () {
        () if blocker.lifted_by.is_empty() => commands.push(go_on),
        () if offers_a_waiver(&blocker) => commands.extend([go_on, lift + "   # only if you agree; then continue"]),
        () => commands.extend([lift + "   # only if you agree", go_on]),
    }
    commands
}

/// Planning needs no grant, but the work does.
pub fn run_the_plan(session: &str, flags: &RunFlags) -> String {
    let (mut flags, is_own_executor) = (flags.clone(), flags.executor.is_none());
    flags.allow_write |= is_own_executor;
    let command = todo(session, &["continue".into()], &flags.to_repeat());
    match is_own_executor && !flags.allow_command {
        true => command + "   # add --allow-command to let it run commands",
        false => command,
    }
}

/// Whether what lifts the blocker relaxes a proof rule. That is the last thing to try.
pub fn offers_a_waiver(blocker: &Blocker) -> bool {
    blocker.lifted_by.iter().any(|word| word == "--known-failing" || word == "--may-edit")
}

fn todo(session: &str, action: &[String], flags: &[String]) -> String {
    let words = ["jeden", "todo"].into_iter().chain(action.iter().map(String::as_str));
    shell_line(words.chain(["--session", session]).chain(flags.iter().map(String::as_str)))
}
