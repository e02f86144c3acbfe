//! A piece of work as a person reviews it, in the words that they read. The page and `--html` only lay it out.

mod request;
pub mod words;

use std::path::Path;

use jeden_contracts::blocker::{Blocker, Cause};
use jeden_contracts::completion::{Status, Summary};
use jeden_contracts::rules::Grade;
use jeden_contracts::text::counted;
use jeden_contracts::view::SummaryView;
use jeden_ledger::Session;
use jeden_ledger::browse::{Rewrite, printable};
use serde::Serialize;

pub use self::request::{Audience, RequestReview};

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Review {
    pub session: String,
    pub status: Status,
    /// The status, as fits a pursuit or a verdict of `jeden prove`.
    pub verdict: String,
    pub grade: Option<Grade>,
    pub grade_meaning: Option<&'static str>,
    pub facts: Vec<String>,
    /// The files that have changed since the work was verified.
    pub outdated: Vec<String>,
    /// Why work stays open.
    pub stop: Option<Titled>,
    /// Where the work and its receipt lie.
    pub places: Vec<Titled>,
    /// The latest first.
    pub requests: Vec<RequestReview>,
    pub answer: Option<Titled>,
}

#[derive(Debug, Serialize)]
pub struct Titled {
    pub title: String,
    pub text: String,
}

impl Review {
    /// With the session, it also has a proof that a later answer or an approval has displaced. Every text goes through
    /// `redact`.
    pub fn of(summary: &Summary, session: Option<&Session>, audience: Audience, redact: Rewrite<'_>) -> Self {
        let hidden = request::hidden_commands(summary, audience);
        let clean = |text: &str| {
            let without = |text: String, command: &String| text.replace(command, "[hidden]");
            printable(&hidden.iter().fold(redact(text), without)).into_owned()
        };
        let titled = |title: &str, text: &str| Titled { title: title.to_owned(), text: clean(text) };
        let (state, view) = (&summary.completion, SummaryView::of(summary));

        let cause = state.blocker.as_ref().map(|blocker| blocker.cause);
        let base = state.proved_base().map(|base| format!("jeden prove against {:.12}", base.commit));
        let usage = (view.calls > 0).then(|| format!("{}, {}", counted(view.calls, "model call"), view.spent));
        let path = |title, path: &Path| titled(title, &path.to_string_lossy());
        let isolation = summary.isolation.iter().flat_map(|it| {
            [Some(titled("Branch", &it.branch)), it.worktree.exists().then(|| path("Worktree", &it.worktree))]
        });
        let answer_title = if state.complete { "The executor's account" } else { "Last answer, not verified" };
        let is_told_already = state.blocker.as_ref().is_some_and(|blocker| blocker.message == state.text);
        let requests = request::reviews(summary, session, audience, &clean);
        let mut approvals = requests.iter().flat_map(|request| &request.approvals).peekable();
        let is_approved = approvals.peek().is_some() && approvals.all(|approval| approval.is_granted);
        let stop = |blocker: &Blocker| match blocker.cause {
            Cause::ApprovalsMissing if is_approved => {
                titled("Every change is approved", "Once it is continued, the work is proved again.")
            }
            _ => titled(&words::stop_title(blocker), &blocker.message),
        };
        Self {
            session: summary.session.clone(),
            status: state.status,
            verdict: words::verdict(state.status, cause, base.is_some()),
            grade: state.grade,
            grade_meaning: state.grade.map(words::grade_meaning),
            facts: [Some(summary.session.clone()), base, usage].into_iter().flatten().collect(),
            outdated: view.outdated.iter().map(|path| clean(path)).collect(),
            stop: view.blocker.filter(|_| state.status != Status::Running).map(stop),
            places: isolation.flatten().chain(state.receipt.iter().map(|it| path("Receipt", it))).collect(),
            requests,
            answer: (!state.text.trim().is_empty() && !is_told_already)
                .then(|| titled(answer_title, state.text.trim())),
        }
    }
}
