//! The page's view of some work as one file. It has no script and no control, and loads nothing.

use std::collections::BTreeMap;

use askama::Template;
use jeden_contracts::RequestId;
use jeden_contracts::diff::{Diff, Line};

use crate::review::Review;

/// The page uses it too.
pub const STYLE: &str = include_str!("../templates/review.css");

#[derive(Debug, Template)]
#[template(path = "work.html")]
pub struct Work {
    pub review: Review,
    pub diffs: BTreeMap<RequestId, Diff>,
}

/// An item of a backlog.
#[derive(Debug)]
pub struct Item {
    pub name: String,
    pub status: &'static str,
    pub detail: String,
    /// The commands that take it further.
    pub next: Vec<String>,
    /// `None` unless its session is on this machine.
    pub work: Option<Work>,
}

#[derive(Debug)]
pub enum Document {
    Run(Box<Work>),
    Backlog {
        headline: String,
        items: Vec<Item>,
    },
    /// An error left the run without a summary.
    Failure(String),
}

#[derive(Template)]
#[template(path = "report.html")]
struct File<'d> {
    document: &'d Document,
}

impl Document {
    pub fn html(&self) -> String {
        File { document: self }.to_string()
    }

    fn title(&self) -> String {
        match self {
            Self::Run(work) => work.review.verdict.clone(),
            Self::Backlog { headline, .. } => headline.clone(),
            Self::Failure(_) => "failed".to_owned(),
        }
    }
}

impl Work {
    fn diff_of(&self, request: &RequestId) -> Option<&Diff> {
        self.diffs.get(request)
    }

    /// The class, the sign and the words for it.
    fn mark(holds: &Option<bool>) -> (&'static str, char, &'static str) {
        match holds {
            Some(true) => ("good", '✓', "met"),
            Some(false) => ("bad", '✗', "not met"),
            None => ("muted", '○', "not judged yet"),
        }
    }

    /// Each line, and whether it is the first of a run that no check notices.
    fn flagged(lines: &[Line]) -> impl Iterator<Item = (&Line, bool)> {
        let earlier = [false].into_iter().chain(lines.iter().map(|line| line.is_unnoticed));
        lines.iter().zip(earlier).map(|(line, follows_one)| (line, line.is_unnoticed && !follows_one))
    }
}
