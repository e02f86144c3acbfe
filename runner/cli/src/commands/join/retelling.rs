//! The host's notes as text.

use jeden_contracts::completion::Status;
use jeden_contracts::guest::{GuestAct, GuestRole};
use jeden_share::{Note, Standing};

use crate::output::progress::purpose;
use crate::output::style::{BAD, BOLD, DIM, NAME, WARN, coloured_diff, hanging, hunks, one_line};
use crate::output::summary::status_style;

const MARGIN: usize = 10;
const DIFF_LINES: usize = 24;

/// `before` is how the work stood until now.
pub fn of(note: &Note, before: Option<&Standing>, role: GuestRole) -> String {
    match note {
        Note::Standing(now) => changes(now, before.filter(|it| it.session == now.session), role),
        Note::Stage { stage } => line(stage.as_str(), purpose(*stage)),
        Note::Status { message } => said("jeden", message),
        Note::Message { text } => said("executor", text),
        Note::Interjection { text } => said("heard", text),
        Note::Call { tool, subject } => line("", &one_line(&format!("{tool} {subject}"), 100)),
        Note::CallFailed { text } => line("", &format!("{BAD}✗{BAD:#} {}", one_line(text, 200))),
        Note::Diff { diff } => {
            let shown = hunks(diff).enumerate().map(|(index, text)| if index < DIFF_LINES { text } else { "…" });
            let shown = Vec::from_iter(shown.take(DIFF_LINES + 1)).join("\n");
            coloured_diff(&shown).lines().map(|text| line("", text)).collect()
        }
        Note::Acted { role, act, text } => said("guest", &format!("({role}) {act} {text}")),
        Note::Refused { reason, .. } => line("", &format!("{WARN}refused:{WARN:#} {}", hanging(reason, MARGIN))),
        Note::Closed => format!("{DIM}The host has left.{DIM:#}\n"),
        Note::Rotated { .. } | Note::Unknown => String::new(),
    }
}

fn changes(now: &Standing, before: Option<&Standing>, role: GuestRole) -> String {
    let (mut text, unknown) = (String::new(), Standing::default());
    let before = before.unwrap_or_else(|| {
        text += &said("session", &now.session);
        &unknown
    });
    for request in now.requests.iter().filter(|request| before.requests.iter().all(|it| it.id != request.id)) {
        text += &said("request", &format!("{} {}", request.id, request.prompt));
    }
    for task in now.tasks.iter().filter(|task| before.tasks.iter().all(|it| it.id != task.id)) {
        text += &line("plan", &format!("{} {}", task.id, one_line(&task.text, 160)));
        for (criterion, number) in task.criteria.iter().zip(1..) {
            text += &line("", &format!("  {number}. {}", one_line(criterion, 160)));
        }
    }
    if (now.status, &now.blocker) == (before.status, &before.blocker) {
        return text;
    }
    match (now.status, &now.blocker) {
        (Status::Running, Some(cause)) => text += &said("jeden", &format!("not accepted: {cause}")),
        (Status::Running | Status::Idle, _) => {}
        (status, cause) => {
            text.extend(now.answer.iter().map(|answer| format!("\n{}\n", hanging(answer, 0))));
            let detail = cause.as_ref().or(now.grade.as_ref()).map(|it| format!(" · {}", hanging(it, 2)));
            let style = status_style(status);
            text += &format!("\n{style}{status}{style:#}{}\n", detail.unwrap_or_default());
        }
    }
    if now.blocked_at.is_some() && role.may(GuestAct::Answer) {
        text += &format!("{BOLD}Type your answer, and press Enter.{BOLD:#}\n");
    }
    text
}

fn said(label: &str, text: &str) -> String {
    line(label, &hanging(text, MARGIN))
}

fn line(label: &str, text: &str) -> String {
    format!("{NAME}{label:<9}{NAME:#} {}\n", text.trim_end())
}
