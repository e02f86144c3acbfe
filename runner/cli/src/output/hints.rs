//! The commands that take open work up again.

use jeden_contracts::blocker::{Activity, Blocker, Cause};
use jeden_contracts::completion::Completion;
use jeden_contracts::remedy::Remedy;
use jeden_contracts::view::{NextStep, SummaryView};

use super::shell_line;
use crate::flags::RunFlags;

/// For a listing, which knows nothing of the flags that the work ran under.
pub const FORGOTTEN: &str =
    "add any grants again, and any --executor, --no-network, --require-sandbox and limits: none is remembered";

/// `flags` are those of the invocation that has just ended.
pub fn next_commands(view: &SummaryView<'_>, flags: &RunFlags) -> Vec<String> {
    let command = |step: &NextStep<'_>| match step {
        NextStep::Resume => todo(view.session, &["resume".into()], &[]),
        NextStep::Continue => todo(view.session, &["continue".into()], &flags_to_go_on(view.blocker, flags.clone())),
        NextStep::Apply(remedy) => {
            let then = if remedy.is_a_waiver() { "; then continue" } else { "" };
            format!("{}   # only if you agree{then}", todo(view.session, &remedy.arguments(), &[]))
        }
    };
    view.next_steps.iter().map(command).collect()
}

/// The same flags again, with the grants that were lacking, and without a model that cannot serve.
fn flags_to_go_on(blocker: Option<&Blocker>, mut flags: RunFlags) -> Vec<String> {
    if let Some(Cause::ModelUnavailable(activity)) = blocker.map(|blocker| blocker.cause) {
        let is_reviewer = activity == Activity::Review && flags.work.review_model.is_some();
        let refused = if is_reviewer { &mut flags.work.review_model } else { &mut flags.work.model };
        refused.iter_mut().for_each(|name| *name = "ANOTHER_MODEL".to_owned());
    }
    let mut words = flags.to_repeat();
    for grant in blocker.iter().flat_map(|blocker| &blocker.missing_grants) {
        if !words.contains(grant) {
            words.extend(grant.split(' ').map(str::to_owned));
        }
    }
    words
}

/// The `jeden prove` that this verdict came from, with the flags that would lift its blocker. `None` if none would.
pub fn prove_with_waiver(completion: &Completion, flags: &RunFlags) -> Option<String> {
    let waiver =
        completion.blocker.as_ref()?.remedy.as_ref().map(Remedy::allowing_flags).filter(|it| !it.is_empty())?;
    let request = completion.requests.first()?;
    let (given, base) = (&request.given, completion.proved_base()?);
    let path = |path: &std::path::Path| path.to_string_lossy().into_owned();
    let is_elsewhere = std::env::current_dir().is_ok_and(|here| here != request.workspace);
    let valued = [
        ("--cwd", Vec::from_iter(is_elsewhere.then(|| path(&request.workspace)))),
        ("--base", vec![format!("{:.12}", base.commit)]),
        ("--request", Vec::from_iter((!given.no_review).then(|| request.prompt.clone()))),
        ("--check", given.checks.clone()),
        ("--hidden-check", given.hidden_checks.clone()),
        ("--hidden-dir", Vec::from_iter(given.hidden_dir.as_deref().map(path))),
        ("--protect", given.protect.clone()),
        ("--require", Vec::from_iter(given.require.map(|required| required.least_grade().to_string()))),
        ("--may-edit", given.may_edit.clone()),
        ("--may-change", given.may_change.clone()),
        ("--known-failing", given.known_failing.clone()),
    ];
    let switches = [
        ("--exam", given.exam == Some(true)),
        ("--no-exam", given.exam == Some(false)),
        ("--keep-exam", given.keep_exam),
    ];
    let repeated = flags.to_repeat();
    let mut words = vec!["jeden", "prove"];
    for (flag, values) in &valued {
        words.extend(values.iter().flat_map(|value| [*flag, value]));
    }
    words.extend(switches.iter().filter(|(_, is_on)| *is_on).map(|(flag, _)| *flag));
    words.extend(repeated.iter().chain(&waiver).map(String::as_str));
    Some(shell_line(words))
}

/// Planning needs no grant, but the work does.
pub fn run_the_plan(session: &str, flags: &RunFlags) -> String {
    let (mut flags, is_own_executor) = (flags.clone(), flags.work.executor.is_none());
    flags.work.allow_write |= is_own_executor;
    let command = todo(session, &["continue".into()], &flags.to_repeat());
    match is_own_executor && !flags.work.allow_command {
        true => command + "   # add --allow-command to let it run commands",
        false => command,
    }
}

pub fn todo(session: &str, action: &[String], flags: &[String]) -> String {
    let words = ["jeden", "todo"].into_iter().chain(action.iter().map(String::as_str));
    shell_line(words.chain(["--session", session]).chain(flags.iter().map(String::as_str)))
}
