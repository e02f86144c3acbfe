//! Retained work as the terminal shows it: the plan, the verdict after a turn, and the whole list.

use std::fmt::{self, Write};

use jeden_config::communication::Communication;
use jeden_contracts::completion::{Criterion, RequestStatus, Status, Summary, Task, Usage};
use jeden_contracts::rules::Grade;

use crate::flags::RunFlags;
use crate::output::hints::offers_a_waiver;
use crate::output::shell_line;
use crate::output::style::{BOLD, DIM, NAME, hanging, printable};
use crate::output::summary::{SummaryView, is_on_hold, mark, outdated_note, status_style};

pub const NONE: &str = "No retained tasks. A request stays here until it is verified.";

/// How many requests are neither verified nor given up.
pub fn open(summary: &Summary) -> usize {
    let statuses = summary.completion.requests.iter().map(|request| request.status);
    statuses.filter(|status| matches!(status, RequestStatus::Open | RequestStatus::Paused)).count()
}

pub fn plan(task: &Task) -> String {
    let heading = format!("{NAME}{}{NAME:#} {BOLD}{}{BOLD:#}\n", task.id, hanging(&task.text, 3));
    heading + &task.criteria.iter().map(criterion).collect::<String>()
}

fn criterion(criterion: &Criterion) -> String {
    format!("   {} {}\n", mark(criterion.finding.satisfied), hanging(&criterion.text, 5))
}

/// The criteria that were judged, the status, and how to go on.
pub fn verdict(summary: &Summary) -> String {
    let completion = &summary.completion;
    let current = completion.requests.iter().filter(|request| !request.archived);
    let tasks = current.flat_map(|request| completion.tasks_of(request.id));
    let judged = tasks.filter(|task| task.criteria.iter().any(|criterion| criterion.finding.satisfied.is_some()));
    format!("\n{}{}", judged.map(plan).collect::<String>(), ending(summary))
}

/// Every request with its criteria, checks and evidence.
pub fn list(summary: Option<&Summary>) -> String {
    let Some(summary) = summary.filter(|summary| !summary.completion.requests.is_empty()) else {
        return NONE.into();
    };
    let view = SummaryView { summary, shown: Communication::default().effective(), flags: &RunFlags::default() };
    let requests = fmt::from_fn(|f| {
        summary.completion.requests.iter().try_for_each(|request| view.request(f, request))?;
        view.report(f)
    });
    format!("{}\n{}", requests.to_string().trim_start(), ending(summary))
}

fn ending(Summary { session, completion, usage, .. }: &Summary) -> String {
    let (status, style) = (completion.status, status_style(completion.status));
    let detail = match (&completion.blocker, completion.grade) {
        (_, Some(Grade::Checked)) => "· a check that failed before passes now".to_owned(),
        (_, Some(Grade::Tested)) => "· tested by its own tests".to_owned(),
        (_, Some(Grade::Untested)) => "· reviewed on evidence".to_owned(),
        (Some(blocker), None) => format!("· {}", hanging(&blocker.message, 2)),
        (None, None) => String::new(),
    };
    let mut text = format!("{style}{status}{style:#} {detail} {DIM}· {}{DIM:#}\n", spent(usage));
    text += &outdated_note(completion);
    if matches!(status, Status::Complete | Status::Cancelled | Status::Running | Status::Idle) {
        return text;
    }
    let blocker = completion.blocker.clone().unwrap_or_default();
    let mut offer = |command: &str, effect: &str| {
        let _ = writeln!(text, "  {BOLD}{}{BOLD:#} {DIM}{effect}{DIM:#}", printable(command));
    };
    if is_on_hold(completion) {
        offer("/todo resume", "lifts the pause");
    }
    let words = ["jeden", "todo"].into_iter().chain(blocker.lifted_by.iter().map(String::as_str));
    let lift = shell_line(words.chain(["--session", session]));
    let mut offers = vec![("/todo continue", "takes the work up again")];
    if !blocker.lifted_by.is_empty() {
        offers.insert(usize::from(offers_a_waiver(&blocker)), (&lift, "in a shell, and only if you agree"));
    }
    offers.into_iter().for_each(|(command, effect)| offer(command, effect));
    offer("/todo cancel", "gives it up");
    text
}

fn spent(usage: &Usage) -> String {
    let cost = usage.cost_in_words().map(|cost| format!(", {cost}")).unwrap_or_default();
    format!("{} tokens{cost}", usage.total_tokens)
}
