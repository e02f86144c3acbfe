//! Retained work as the terminal shows it: the plan, the verdict after a turn, and the whole list.

use std::fmt::{self, Write};

use jeden_contracts::completion::{Criterion, RequestStatus, Summary, Task};
use jeden_contracts::rules::Grade;
use jeden_contracts::view::{NextStep, SummaryView};

use crate::output::hints;
use crate::output::style::{BOLD, DIM, NAME, hanging, printable};
use crate::output::summary::{mark, outdated_note, status_style, write_report, write_request};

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
    let view = SummaryView::of(summary);
    let judged = view.current_tasks().filter(|task| task.criteria.iter().any(|it| it.finding.satisfied.is_some()));
    format!("\n{}{}", judged.map(plan).collect::<String>(), ending(&view))
}

/// Every request with its criteria, checks and evidence.
pub fn list(summary: Option<&Summary>) -> String {
    let Some(summary) = summary.filter(|summary| !summary.completion.requests.is_empty()) else {
        return NONE.into();
    };
    let view = SummaryView::of(summary);
    let requests = fmt::from_fn(|f| {
        view.requests.iter().try_for_each(|request| write_request(f, request))?;
        write_report(f, summary)
    });
    format!("{}\n{}", requests.to_string().trim_start(), ending(&view))
}

fn ending(view: &SummaryView<'_>) -> String {
    let (status, style) = (view.status, status_style(view.status));
    let detail = match (view.blocker, view.grade) {
        (_, Some(Grade::Checked)) => "· a check that failed before passes now".to_owned(),
        (_, Some(Grade::Tested)) => "· tested by its own tests".to_owned(),
        (_, Some(Grade::Untested)) => "· reviewed on evidence".to_owned(),
        (Some(blocker), None) => format!("· {}", hanging(&blocker.message, 2)),
        (None, None) => String::new(),
    };
    let mut text = format!("{style}{status}{style:#} {detail} {DIM}· {}{DIM:#}\n{}", view.spent, outdated_note(view));
    let offers = view.next_steps.iter().map(|step| match step {
        NextStep::Resume => ("/todo resume".to_owned(), "lifts the pause"),
        NextStep::Continue => ("/todo continue".to_owned(), "takes the work up again"),
        NextStep::Apply(remedy) => {
            (hints::todo(view.session, &remedy.arguments(), &[]), "in a shell, and only if you agree")
        }
    });
    let give_up = (!view.next_steps.is_empty()).then(|| ("/todo cancel".to_owned(), "gives it up"));
    for (command, effect) in offers.chain(give_up) {
        let _ = writeln!(text, "  {BOLD}{}{BOLD:#} {DIM}{effect}{DIM:#}", printable(&command));
    }
    text
}
