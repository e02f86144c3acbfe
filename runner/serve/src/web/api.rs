//! What the page may ask for. No call names a grant or a folder, so it can have no more than the server was given.

use std::path::PathBuf;

use hyper::StatusCode;
use jeden_config::contracts::Contracts;
use jeden_contracts::RequestId;
use jeden_contracts::change::{Control, Target};
use jeden_contracts::event::Event;
use jeden_contracts::job::{Job, Operation, RunOptions};
use jeden_engine::{CancellationToken, Frontend, Runner};
use jeden_home::Home;
use jeden_home::operator::{self, Act, Intervention};
use jeden_home::settings::CommunicationChange;
use jeden_ledger::Session;
use serde::{Deserialize, Serialize};

use super::http::{self, Response};
use super::reports::{Detail, Overview, Result, SettingsReport, Spending};

const DIFF_BYTES: usize = 512 << 10;

#[derive(Deserialize)]
#[serde(tag = "call", rename_all = "camelCase", deny_unknown_fields)]
enum Call {
    Overview,
    /// Null while the transcript still has the length that the page knows.
    Session {
        session: String,
        length: Option<u64>,
    },
    Diff {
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
    /// It is answered when the work has ended, and goes on if the page is closed.
    Continue {
        session: String,
    },
    Spending,
    Settings,
    SaveSettings {
        contracts: Option<Contracts>,
        communication: CommunicationChange,
    },
}

pub struct Api {
    pub home: Home,
    pub workspace: PathBuf,
    pub options: RunOptions,
}

/// The page follows the ledger, not events, so that it shows the runs of other processes alike.
struct Unwatched;

impl Frontend for Unwatched {
    fn event(&self, _: Event) {}
}

impl Api {
    pub fn respond(&self, body: &[u8], stop: &CancellationToken) -> Response {
        match serde_json::from_slice(body).map(|call| self.perform(call, stop)) {
            Ok(Ok(answer)) => http::ok("application/json", answer),
            Ok(Err(refusal)) => http::refusal(StatusCode::CONFLICT, refusal),
            Err(fault) => http::refusal(StatusCode::BAD_REQUEST, fault),
        }
    }

    fn perform(&self, call: Call, stop: &CancellationToken) -> Result<Vec<u8>> {
        let Self { home, workspace, options } = self;
        match call {
            Call::Overview => json(&Overview::of(home, workspace, options)?),
            Call::Session { session, length } => json(&Detail::unless_known(home, &self.own(&session)?, length)?),
            Call::Diff { session, request } => {
                json(&jeden_changes::checked_diff(&self.open(&session)?, request, DIFF_BYTES)?)
            }
            Call::Control { reason, .. } if reason.trim().is_empty() => Err("give a reason, for the record".into()),
            Call::Control { session, target, action, reason, revision } => self.intervene(
                &session,
                &Intervention { target: Some(target), revision, act: Act::Control { action, reason } },
            ),
            Call::Answer { session, text } => {
                self.intervene(&session, &Intervention { target: None, revision: None, act: Act::Answer { text } })
            }
            Call::Continue { session } => {
                let session = self.open(&session)?;
                let job = Job { operation: Operation::Continue, options: options.clone() };
                let runner = Runner::prepare(home, &session.state().cwd, &job, Some(&session))?;
                let mut session = home.writable(session)?;
                json(&runner.run(&mut session, job.operation, &Unwatched, stop)?)
            }
            Call::Spending => json(&Spending::of(home, workspace)?),
            Call::Settings => json(&SettingsReport::of(home, workspace)?),
            Call::SaveSettings { contracts, communication } => {
                home.set_communication(workspace, &communication)?;
                contracts.map(|contracts| home.set_contracts(workspace, &contracts)).transpose()?;
                json(&SettingsReport::of(home, workspace)?)
            }
        }
    }

    fn intervene(&self, session: &str, intervention: &Intervention) -> Result<Vec<u8>> {
        json(&operator::intervene(&mut self.home.writable(self.open(session)?)?, intervention)?)
    }

    /// The full id, if the session belongs to this workspace.
    fn own(&self, session: &str) -> Result<String> {
        let id = self.home.sessions().resolve(session)?;
        match jeden_ledger::belongs_to(&self.home.sessions().state(&id)?, &self.workspace) {
            true => Ok(id),
            false => Err(format!("session {id} belongs to another workspace; serve the page from there").into()),
        }
    }

    fn open(&self, session: &str) -> Result<Session> {
        Ok(self.home.sessions().open(&self.own(session)?)?)
    }
}

fn json(answer: &impl Serialize) -> Result<Vec<u8>> {
    Ok(serde_json::to_vec(answer)?)
}
