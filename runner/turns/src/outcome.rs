//! How a turn ended.

use jeden_contracts::completion::{Status, Summary, Usage};
use jeden_engine::{Compacted, Limit, Stop};

/// Goes with every answer to a question, wherever it is shown.
pub const UNVERIFIED: &str = "unverified: nothing has checked this answer";

pub enum Outcome {
    /// Work on the session's requests, however it ended.
    Worked {
        summary: Box<Summary>,
        limit: Option<Limit>,
    },
    /// A request's contract is frozen, and no work was done.
    Planned(Box<Summary>),
    /// A verdict on the working tree, in a session of its own.
    Proved(Box<Summary>),
    /// `usage` is that of this question alone.
    Answered {
        session: String,
        text: String,
        usage: Usage,
    },
    Notice(String),
    /// A question or a compaction that ended early. Retained work is as it was.
    Stopped {
        stop: Box<Stop>,
        limit: Option<Limit>,
    },
}

impl Outcome {
    /// `None` for what went well and says nothing of any work.
    pub fn status(&self) -> Option<Status> {
        match self {
            Self::Worked { summary, .. } | Self::Proved(summary) => Some(summary.completion.status),
            Self::Stopped { stop, .. } => Some(stop.status),
            Self::Planned(_) | Self::Answered { .. } | Self::Notice(_) => None,
        }
    }

    /// The limit that ended it.
    pub fn limit(&self) -> Option<Limit> {
        match self {
            Self::Worked { limit, .. } | Self::Stopped { limit, .. } if self.status() == Some(Status::Paused) => *limit,
            _ => None,
        }
    }

    pub(crate) fn compacted(Compacted { before, after }: Compacted) -> Self {
        Self::Notice(match after < before {
            true => {
                format!("The conversation went from {before} to {after} bytes. Criteria and checks are as they were.")
            }
            false => "The conversation is too short to gain from a summary, so it stays as it is.".to_owned(),
        })
    }
}
