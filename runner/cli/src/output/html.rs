//! `--html`: what the page shows of some work, less its secrets and its hidden checks.

use std::path::Path;

use jeden_backlog::{ItemReport, Report};
use jeden_changes::{Trees, reviewed_diff};
use jeden_contracts::completion::Summary;
use jeden_contracts::diff::Diff;
use jeden_home::{Home, secrets};
use jeden_ledger::Session;
use jeden_reports::html::{Document, Item, Work};
use jeden_reports::review::{Audience, Review};
use jeden_secrets::Redactor;

pub const DIFF_LINES: usize = 8000;
const BACKLOG_LINES: usize = 80_000;
const NO_SESSION: &str = "The run kept no session to take the diff from.";

/// A diff that cannot be read is no reason to withhold the verdict.
pub fn work(summary: &Summary, session: Option<&Session>, redactor: &Redactor, diff_lines: usize) -> Work {
    let redact = |text: &str| redactor.redact(text).into_owned();
    let lacking = |why: String| Diff { remarks: vec![why], ..Diff::default() };
    let diff = |id| match session {
        None => Some(lacking(NO_SESSION.to_owned())),
        Some(session) => Trees::of(session, id).map(|_| {
            let read = reviewed_diff(session, id, diff_lines, &redact);
            read.unwrap_or_else(|error| lacking(format!("The diff cannot be read: {error}")))
        }),
    };
    let mut review = Review::of(summary, session, Audience::Anyone, &redact);
    review.requests.retain(|request| request.is_current);
    let diffs = review.requests.iter().filter_map(|request| Some((request.id, diff(request.id)?))).collect();
    Work { review, diffs }
}

/// The items that need a person come first. The items share one allowance of lines, so the file stays one that opens.
pub fn backlog(home: &Home, workspace: &Path, report: &Report) -> Document {
    let settings = home.sources(workspace).load().unwrap_or_default().settings;
    let redactor = secrets::current(&settings.secrets, home, workspace);
    let redact = |text: &String| redactor.redact(text).into_owned();
    let diff_lines = (BACKLOG_LINES / report.items.len().max(1)).min(DIFF_LINES);
    let work_of = |id: &String| {
        let mut session = home.sessions().open_exactly(id).ok()?;
        Some(work(&session.current_summary().ok()?, Some(&session), &home.redactor_for(&session), diff_lines))
    };
    let item = |item: &ItemReport| Item {
        name: item.name.clone(),
        status: item.status,
        detail: redact(&item.detail),
        next: item.next.iter().map(redact).collect(),
        work: item.session.as_ref().and_then(work_of),
    };
    let mut items: Vec<&ItemReport> = report.items.iter().collect();
    items.sort_by_key(|item| (item.stage.is_complete(), !item.stage.is_stopped()));
    Document::Backlog { headline: report.headline(), items: items.into_iter().map(item).collect() }
}
