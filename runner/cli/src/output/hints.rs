//! The commands that take open work up again.

use jeden_contracts::chat::Stage;
use jeden_contracts::completion::{Blocker, Completion, Status, Summary};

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

/// The `jeden prove` that this verdict came from, with the flags that would lift its blocker. `None` if none would.
pub fn prove_with_waiver(completion: &Completion, flags: &RunFlags) -> Option<String> {
    let waiver = completion.blocker.as_ref()?.lifted_by.strip_prefix(&["amend".to_owned()])?;
    let request = completion.requests.first()?;
    let (orders, base) = (&request.orders, completion.proved_base()?);
    let path = |path: &std::path::Path| path.to_string_lossy().into_owned();
    let is_elsewhere = std::env::current_dir().is_ok_and(|here| here != request.workspace);
    let valued = [
        ("--cwd", Vec::from_iter(is_elsewhere.then(|| path(&request.workspace)))),
        ("--base", vec![format!("{:.12}", base.commit)]),
        ("--request", Vec::from_iter((!orders.no_review).then(|| request.prompt.clone()))),
        ("--check", orders.checks.clone()),
        ("--hidden-check", orders.hidden_checks.clone()),
        ("--hidden-dir", Vec::from_iter(orders.hidden_dir.as_deref().map(path))),
        ("--protect", orders.protect.clone()),
        ("--require", Vec::from_iter(orders.require.map(|required| required.least_grade().to_string()))),
        ("--may-edit", orders.may_edit.clone()),
        ("--may-change", orders.may_change.clone()),
        ("--known-failing", orders.known_failing.clone()),
    ];
    let switches = [
        ("--exam", orders.exam == Some(true)),
        ("--no-exam", orders.exam == Some(false)),
        ("--keep-exam", orders.keep_exam),
    ];
    let repeated = flags.to_repeat();
    let mut words = vec!["jeden", "prove"];
    for (flag, values) in &valued {
        words.extend(values.iter().flat_map(|value| [*flag, value]));
    }
    words.extend(switches.iter().filter(|(_, is_on)| *is_on).map(|(flag, _)| *flag));
    words.extend(repeated.iter().chain(waiver).map(String::as_str));
    Some(shell_line(words))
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
