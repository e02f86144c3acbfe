//! What the page may ask for. No call names a grant or a folder, so it can have no more than the server was given.

use hyper::StatusCode;
use jeden_changes::Direction;
use jeden_contracts::RequestId;
use jeden_contracts::change::{Control, Target};
use jeden_contracts::job::Operation;
use jeden_engine::CancellationToken;
use jeden_home::operator::{self, Act, Amendment, Intervention};
use jeden_home::settings::{CommunicationChange, ContractsChange};
use serde::{Deserialize, Serialize};

use super::backlogs::BacklogName;
use super::detail::{Detail, Known};
use super::http::{self, Response};
use super::overview::{Overview, Standings};
use super::runs::{Runs, Unwatched};
use super::settings::SettingsReport;
use super::site::{Result, Site};
use super::spending::Spending;
use super::{choices, handing};

const DIFF_BYTES: usize = 512 << 10;
const DIFF_LINES: usize = 8000;

#[derive(Deserialize)]
#[serde(tag = "call", rename_all = "camelCase", rename_all_fields = "camelCase", deny_unknown_fields)]
enum Call {
    Overview,
    /// Null while the session still has the stamp, or its transcript the length, that the caller knows.
    Session {
        session: String,
        stamp: Option<String>,
        length: Option<u64>,
    },
    /// A request's diff as one text.
    Diff {
        session: String,
        request: RequestId,
    },
    /// The same by file and line, with its marks.
    Changes {
        session: String,
        request: RequestId,
    },
    Control {
        session: String,
        target: Target,
        action: Control,
        reason: String,
        revision: Option<u64>,
    },
    Answer {
        session: String,
        text: String,
    },
    /// `revision` is the one at which the operator saw the test's change.
    Approve {
        session: String,
        request: RequestId,
        test: String,
        revision: u64,
    },
    /// Continues the work and is answered at once. It starts nothing unless `accepted` is all that would differ.
    Start {
        session: String,
        accepted: Vec<String>,
    },
    /// Continues it without asking, and is answered when it has ended.
    Continue {
        session: String,
    },
    Apply {
        session: String,
        dry_run: bool,
    },
    Undo {
        session: String,
    },
    Redo {
        session: String,
    },
    Backlog {
        backlog: BacklogName,
    },
    CancelItem {
        backlog: BacklogName,
        item: String,
    },
    Spending {
        since: Option<String>,
    },
    Settings,
    SaveSettings {
        contracts: Option<ContractsChange>,
        communication: CommunicationChange,
    },
}

#[derive(Serialize)]
struct Start {
    session: String,
    /// What has yet to be accepted. If there is any, nothing was started.
    departures: Vec<String>,
}

pub struct Api {
    site: Site,
    runs: Runs,
    standings: Standings,
}

impl Api {
    pub fn new(site: Site) -> Self {
        Self { site, runs: Runs::default(), standings: Standings::default() }
    }

    pub fn respond(&self, body: &[u8], stop: &CancellationToken) -> Response {
        match serde_json::from_slice(body).map(|call| self.perform(call, stop)) {
            Ok(Ok(answer)) => http::ok("application/json", answer),
            Ok(Err(refusal)) => http::refusal(StatusCode::CONFLICT, refusal),
            Err(fault) => http::refusal(StatusCode::BAD_REQUEST, fault),
        }
    }

    fn perform(&self, call: Call, stop: &CancellationToken) -> Result<Vec<u8>> {
        let (site, home) = (&self.site, &self.site.home);
        match call {
            Call::Overview => json(&Overview::of(site, &self.runs, &self.standings)?),
            Call::Session { session, stamp, length } => json(&self.detail(&session, &Known { length, stamp })?),
            Call::Diff { session, request } => {
                json(&jeden_changes::checked_diff(&site.open(&session)?, request, DIFF_BYTES)?)
            }
            Call::Changes { session, request } => {
                json(&jeden_changes::reviewed_diff(&site.open(&session)?, request, DIFF_LINES, &str::to_owned)?)
            }
            Call::Control { reason, .. } if reason.trim().is_empty() => Err("give a reason, for the record".into()),
            Call::Control { session, target, action, reason, revision } => {
                self.intervene(&session, Some(target), revision, Act::Control { action, reason })
            }
            Call::Answer { session, text } => self.intervene(&session, None, None, Act::Answer { text }),
            Call::Approve { test, .. } if test.is_empty() => Err("name the test to approve".into()),
            Call::Approve { session, request, test, revision } => {
                let act = Act::Amend { amendments: vec![Amendment::MayChange(test)], reason: String::new() };
                self.intervene(&session, Some(Target::Request(request)), Some(revision), act)
            }
            Call::Start { session, accepted } => json(&self.start(&session, &accepted, stop)?),
            Call::Continue { session } => {
                let session = home.sessions().follow(site.open(&session)?)?;
                let runner = site.runner_for(&session)?;
                json(&runner.run(&mut home.writable(session)?, Operation::Continue, &Unwatched, stop)?)
            }
            Call::Apply { session, dry_run } => {
                json(&handing::apply(home, &mut site.open_to_change(&session)?, dry_run)?)
            }
            Call::Undo { session } => {
                json(&handing::restore(home, &mut site.open_to_change(&session)?, Direction::Undo)?)
            }
            Call::Redo { session } => {
                json(&handing::restore(home, &mut site.open_to_change(&session)?, Direction::Redo)?)
            }
            Call::Backlog { backlog } => json(&backlog.report(site)?),
            Call::CancelItem { backlog, item } => json(&backlog.cancel(site, item, stop)?),
            Call::Spending { since } => json(&Spending::of(site, since.as_deref())?),
            Call::Settings => json(&SettingsReport::of(site)?),
            Call::SaveSettings { contracts, communication } => {
                home.change_settings(&site.workspace, &contracts.unwrap_or_default(), &communication)?;
                json(&SettingsReport::of(site)?)
            }
        }
    }

    fn detail(&self, session: &str, known: &Known) -> Result<Option<Detail>> {
        let id = self.site.own(session)?;
        if known.stamp.is_none() {
            self.standings.forget(&id);
        }
        Detail::unless_known(&self.site, &id, self.runs.state(&id), known)
    }

    fn intervene(&self, session: &str, target: Option<Target>, revision: Option<u64>, act: Act) -> Result<Vec<u8>> {
        json(&operator::intervene(&mut self.site.open_to_change(session)?, &Intervention { target, revision, act })?)
    }

    fn start(&self, session: &str, accepted: &[String], stop: &CancellationToken) -> Result<Start> {
        let session = self.site.home.sessions().follow(self.site.open(session)?)?;
        let runner = self.site.runner_for(&session)?;
        let departures = choices::departures(&session, &runner);
        if departures.iter().any(|departure| !accepted.contains(departure)) {
            return Ok(Start { session: session.id().to_owned(), departures });
        }
        let session = self.site.home.writable(session)?;
        let started = Start { session: session.id().to_owned(), departures: Vec::new() };
        self.runs.start(runner, session, stop);
        Ok(started)
    }
}

fn json(answer: &impl Serialize) -> Result<Vec<u8>> {
    Ok(serde_json::to_vec(answer)?)
}
