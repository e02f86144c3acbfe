//! What the page may ask for. No call names a grant or a folder, so it can have no more than the server was given.

use std::error::Error;
use std::path::PathBuf;

use jeden_config::contracts::Contracts;
use jeden_contracts::RequestId;
use jeden_contracts::change::{Control, Target};
use jeden_contracts::event::Event;
use jeden_engine::operator::{self, Act, Intervention};
use jeden_engine::{CancellationToken, CommunicationChange, Engine, Frontend, Operation, RunOptions, Session};
use serde::{Deserialize, Serialize};

use super::http::Response;
use super::reports::{Detail, Overview, SettingsReport, Spending};

const DIFF_BYTES: usize = 512 << 10;

pub type Result<T> = std::result::Result<T, Box<dyn Error>>;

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
    pub engine: Engine,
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
            Ok(Ok(answer)) => Response::ok("application/json", answer),
            Ok(Err(refusal)) => Response::refusal(409, refusal),
            Err(fault) => Response::refusal(400, fault),
        }
    }

    fn perform(&self, call: Call, stop: &CancellationToken) -> Result<Vec<u8>> {
        let Self { engine, workspace, options } = self;
        match call {
            Call::Overview => json(&Overview::of(self)?),
            Call::Session { session, length } => json(&Detail::unless_known(self, &self.own(&session)?, length)?),
            Call::Diff { session, request } => {
                json(&jeden_engine::checked_diff(&self.open(&session)?, request, DIFF_BYTES)?)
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
                let runner = engine.prepare(&session.state().cwd, options.clone())?;
                let mut session = engine.writable(session)?;
                json(&runner.run(&mut session, Operation::Continue, &Unwatched, stop)?)
            }
            Call::Spending => json(&Spending::of(self)?),
            Call::Settings => json(&SettingsReport::of(self)?),
            Call::SaveSettings { contracts, communication } => {
                engine.set_communication(workspace, &communication)?;
                contracts.map(|contracts| engine.set_contracts(workspace, &contracts)).transpose()?;
                json(&SettingsReport::of(self)?)
            }
        }
    }

    fn intervene(&self, session: &str, intervention: &Intervention) -> Result<Vec<u8>> {
        json(&operator::intervene(&mut self.engine.writable(self.open(session)?)?, intervention)?)
    }

    /// The full id, if the session belongs to this workspace.
    fn own(&self, session: &str) -> Result<String> {
        let id = self.engine.sessions().resolve(session)?;
        match jeden_ledger::belongs_to(&self.engine.sessions().state(&id)?, &self.workspace) {
            true => Ok(id),
            false => Err(format!("session {id} belongs to another workspace; serve the page from there").into()),
        }
    }

    fn open(&self, session: &str) -> Result<Session> {
        Ok(self.engine.sessions().open(&self.own(session)?)?)
    }
}

fn json(answer: &impl Serialize) -> Result<Vec<u8>> {
    Ok(serde_json::to_vec(answer)?)
}
