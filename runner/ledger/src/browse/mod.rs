//! Finding and reading recorded work: listing, search, history, export and spending.

mod export;
mod history;
mod search;
mod spending;
mod text;

use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::thread;

use jeden_contracts::completion::{RequestStatus, Status};
use jeden_contracts::transcript::FORMAT_VERSION;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

pub use self::export::Format;
pub use self::history::{Item, Kind};
pub use self::search::Hit;
pub use self::text::{Rewrite, fenced, one_line, printable, rewritten};
use crate::folder::{Asked, Glance, is_resumed, is_retired, read_glance};
use crate::session::is_leased;
use crate::{LedgerError, SessionRoot};

/// What was found among the sessions, newest first.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Found<T> {
    pub sessions: Vec<T>,
    /// Sessions that could not be read. They are never silently left out.
    pub skipped: Vec<Skipped>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Skipped {
    pub id: String,
    pub reason: String,
}

/// A session at a glance.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Listed {
    pub id: String,
    pub cwd: PathBuf,
    #[schemars(with = "String")]
    pub created_at: Timestamp,
    pub parent: Option<String>,
    pub status: Status,
    /// The start of the latest request.
    pub title: String,
}

impl SessionRoot {
    /// Every session, or those of one workspace. No transcript is read, so the cost does not grow with their length.
    pub fn list(&self, workspace: Option<&Path>) -> Result<Found<Listed>, LedgerError> {
        self.each(|id| self.listed(id, workspace))
    }

    fn listed(&self, id: &str, workspace: Option<&Path>) -> Result<Option<Listed>, LedgerError> {
        let state = self.state(id)?;
        if workspace.is_some_and(|workspace| !crate::belongs_to(&state, workspace)) {
            return Ok(None);
        }
        let folder = self.path().join(id);
        let Glance { status, requests, blocker, .. } = glance(&folder)?;
        let has_open_request = requests.iter().any(|request| request.status == RequestStatus::Open);
        let status = match status {
            Status::Running if !is_leased(&folder) => Status::Interrupted,
            _ if is_resumed(status, blocker.as_ref(), has_open_request) && is_leased(&folder) => Status::Running,
            recorded => recorded,
        };
        Ok(Some(Listed {
            id: id.to_owned(),
            cwd: state.cwd,
            created_at: state.created_at,
            parent: state.parent,
            status,
            title: requests.last().map(|request| one_line(&request.prompt, 120)).unwrap_or_default(),
        }))
    }

    /// Visits the sessions on every core.
    fn each<T: Send>(
        &self,
        visit: impl Fn(&str) -> Result<Option<T>, LedgerError> + Sync,
    ) -> Result<Found<T>, LedgerError> {
        let ids = self.ids()?;
        let share = ids.len().div_ceil(thread::available_parallelism().map_or(1, NonZero::get)).max(64);
        let visit_all = |ids: &[String]| ids.iter().map(|id| visit(id)).collect::<Vec<_>>();
        let outcomes: Vec<_> = thread::scope(|scope| {
            let workers: Vec<_> = ids.chunks(share).map(|ids| scope.spawn(|| visit_all(ids))).collect();
            let joined = workers.into_iter().map(|worker| worker.join());
            joined.flat_map(|outcomes| outcomes.unwrap_or_else(|panic| std::panic::resume_unwind(panic))).collect()
        });
        let mut found = Found { sessions: Vec::new(), skipped: Vec::new() };
        for (id, outcome) in ids.into_iter().zip(outcomes) {
            match outcome {
                Ok(session) => found.sessions.extend(session),
                Err(_) if is_retired(&self.path().join(&id)) => {}
                Err(error) => found.skipped.push(Skipped { id, reason: error.to_string() }),
            }
        }
        Ok(found)
    }
}

fn glance(folder: &Path) -> Result<Glance, LedgerError> {
    if let Some(glance) = read_glance(folder)? {
        return Ok(glance);
    }
    // The file is only a projection, so the transcript can stand in for it.
    let session = crate::Session::open(folder.to_owned())?;
    let work = session.work();
    let question = session.projection().latest_question.iter().map(|text| (text, RequestStatus::Done));
    let prompts = question.chain(work.requests.iter().map(|it| (&it.prompt, it.status)));
    let requests = prompts.map(|(prompt, status)| Asked { prompt: prompt.clone(), status });
    Ok(Glance {
        version: FORMAT_VERSION,
        status: work.status,
        requests: requests.collect(),
        blocker: work.blocker.clone(),
    })
}
