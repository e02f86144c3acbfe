//! What a job on a hosted session came to.

use jeden_commands::slash::View;
use jeden_contracts::completion::{Status, Summary};
use jeden_reports::markdown::Markdown;
use jeden_turns::{Outcome, UNVERIFIED};

use crate::events::Ending;

pub struct Finished {
    pub product: Product,
    /// The session's work afterwards.
    pub retained: Box<Summary>,
}

pub enum Product {
    View(Box<View>),
    Outcome(Outcome),
}

/// Its `completion` is always that of the hosted session. An answer and a proof of the tree are told in the text.
impl From<Finished> for Ending {
    fn from(Finished { product, retained }: Finished) -> Self {
        let text = match product {
            Product::View(view) => view.to_string(),
            Product::Outcome(Outcome::Worked { summary, .. } | Outcome::Planned(summary)) => return (*summary).into(),
            Product::Outcome(Outcome::Proved(summary)) => Markdown(&summary).to_string(),
            Product::Outcome(Outcome::Answered { text, .. }) => format!("{text}\n\n({UNVERIFIED})"),
            Product::Outcome(Outcome::Notice(text)) => text,
            Product::Outcome(Outcome::Stopped { stop, .. }) => match stop.status {
                Status::Failed => return Self::error(stop.blocker.message),
                status => format!("{status}: {}", stop.blocker.message),
            },
        };
        Self::Result { text, completion: retained }
    }
}
