//! One session, as the page is told it.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use jeden_changes::Trees;
use jeden_contracts::RequestId;
use jeden_contracts::completion::{Status, Summary};
use jeden_contracts::view::SummaryView;
use jeden_ledger::Session;
use jeden_reports::review::{Audience, Review};
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};

use super::activity::{self, Happening};
use super::choices::Choices;
use super::runs::RunState;
use super::site::{Result, Site};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Detail {
    review: Review,
    /// What the operator can do about it now.
    choices: Choices,
    /// What it is at, while it runs.
    doing: Option<String>,
    /// Why the run that this server last began did not get going.
    fault: Option<String>,
    /// The child that has taken over from a torn session.
    continued_in: Option<String>,
    /// A word for each request that has a diff. It changes when the diff does.
    diffs: BTreeMap<RequestId, String>,
    activity: Vec<Happening>,
    stamp: String,
    length: u64,
    summary: Summary,
    /// The [`SummaryView`] of that.
    view: Box<RawValue>,
}

/// What a caller has seen already.
pub struct Known {
    pub length: Option<u64>,
    pub stamp: Option<String>,
}

impl Detail {
    pub fn unless_known(site: &Site, id: &str, run: RunState, known: &Known) -> Result<Option<Self>> {
        let (sessions, length) = (site.home.sessions(), site.transcript_length(id)?);
        // A run that dies leaves the transcript as it was, and so does a new session that takes over or changes its files.
        let stamp = word_for((length, sessions.is_running(id), &run, sessions.ids()?.first()));
        if known.length == Some(length) || known.stamp.as_ref() == Some(&stamp) {
            return Ok(None);
        }
        let mut session = sessions.open_exactly(id)?;
        let mut summary = jeden_changes::vouching::present_summary(&site.home, &mut session)?;
        let is_running = run == RunState::Going || session.is_running();
        if is_running && jeden_home::operator::has_runnable_work(&session) {
            (summary.completion.status, summary.completion.blocker) = (Status::Running, None);
        }
        let (activity, continued_in) = (activity::latest(&session)?, sessions.heir_of(&session)?);
        Ok(Some(Self {
            review: Review::of(&summary, Some(&session), Audience::Operator, &str::to_owned),
            choices: if continued_in.is_some() { Choices::default() } else { Choices::of(site, &session, is_running) },
            doing: is_running.then(|| activity::doing(&session, summary.completion.status, &activity)),
            fault: run.fault().filter(|_| !is_running),
            continued_in,
            diffs: diff_words(&session),
            view: to_raw_value(&SummaryView::of(&summary))?,
            summary,
            activity,
            stamp,
            length,
        }))
    }
}

fn diff_words(session: &Session) -> BTreeMap<RequestId, String> {
    let marks = |id| session.projection().latest_proof(id).map(|proof| (proof.unnoticed.len(), &proof.changed_pins));
    let word = |id| Some((id, word_for((Trees::of(session, id)?, marks(id)))));
    session.work().requests.iter().filter_map(|request| word(request.id)).collect()
}

fn word_for(value: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    format!("{:x}", hasher.finish())
}
