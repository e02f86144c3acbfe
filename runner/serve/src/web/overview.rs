//! The workspace's sessions and backlogs, each with what it needs of a person.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Mutex;

use jeden_config::ApprovalMode;
use jeden_contracts::blocker::{Activity, Cause};
use jeden_contracts::completion::{Completion, Status};
use jeden_contracts::remedy::Remedy;
use jeden_contracts::rules::Grade;
use jeden_contracts::text::counted;
use jeden_ledger::Session;
use jeden_ledger::browse::{Found, Listed};
use jeden_reports::review::words;
use serde::Serialize;

use super::backlogs::{self, BacklogName};
use super::choices::{BacklogItem, Handover};
use super::runs::{RunState, Runs};
use super::site::{Result, Site};
use crate::locked;

#[derive(Serialize)]
pub struct Overview {
    workspace: String,
    /// The whole path.
    folder: String,
    /// What continued work may do.
    grants: Vec<&'static str>,
    backlogs: Vec<BacklogName>,
    #[serde(flatten)]
    found: Found<Entry>,
}

#[derive(Serialize)]
struct Entry {
    #[serde(flatten)]
    listed: Listed,
    #[serde(flatten)]
    standing: Standing,
}

#[derive(Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Standing {
    /// The status in words.
    verdict: String,
    grade: Option<Grade>,
    /// What a person is to do about it.
    need: Option<String>,
    is_only_proved: bool,
    /// It is listed with that backlog.
    backlog: Option<BacklogItem>,
}

/// The standing of each session, for as long as its transcript's length and its status stay the same.
#[derive(Default)]
pub struct Standings(Mutex<HashMap<String, (Version, Standing)>>);

type Version = (u64, Status);

impl Overview {
    pub fn of(site: &Site, runs: &Runs, standings: &Standings) -> Result<Self> {
        let Site { home, workspace, options } = site;
        let mode = home.sources(workspace).load().unwrap_or_default().settings.tools.approval_mode;
        let grants = [
            ("change files", options.grants.write || mode != ApprovalMode::AlwaysAsk),
            ("run commands", options.grants.command || mode == ApprovalMode::Yolo),
        ];
        let Found { sessions, skipped } = home.sessions().list(Some(workspace))?;
        let entry = |mut listed: Listed| {
            if runs.state(&listed.id) == RunState::Going && listed.status != Status::Complete {
                listed.status = Status::Running;
            }
            Entry { standing: standings.of(site, &listed), listed }
        };
        let mut sessions: Vec<Entry> = sessions.into_iter().map(entry).collect();
        excuse_the_superseded(&mut sessions);
        Ok(Self {
            workspace: workspace.file_name().unwrap_or_default().to_string_lossy().into(),
            folder: workspace.to_string_lossy().into(),
            grants: grants.into_iter().filter_map(|(name, is_given)| is_given.then_some(name)).collect(),
            backlogs: backlogs::names(site),
            found: Found { sessions, skipped },
        })
    }
}

/// Nobody is needed for a session that has gone on in a child, nor for a verdict of `jeden prove` that a later one follows.
fn excuse_the_superseded(newest_first: &mut [Entry]) {
    let (mut continued, mut has_later_verdict) = (HashSet::<(&str, &Path)>::new(), false);
    for Entry { listed, standing } in newest_first {
        if continued.contains(&(listed.id.as_str(), listed.cwd.as_path())) {
            (standing.need, standing.verdict) = (None, "continued".to_owned());
        }
        continued.extend(listed.parent.as_deref().map(|parent| (parent, listed.cwd.as_path())));
        if standing.is_only_proved && std::mem::replace(&mut has_later_verdict, true) {
            standing.need = None;
        }
    }
}

impl Standings {
    /// For when more than the transcript may have changed, as by a merge.
    pub fn forget(&self, id: &str) {
        locked(&self.0).remove(id);
    }

    fn of(&self, site: &Site, listed: &Listed) -> Standing {
        // A running session's transcript grows all the time, and its standing stays.
        let length = if listed.status == Status::Running { 0 } else { site.transcript_length(&listed.id).unwrap_or(0) };
        let version = (length, listed.status);
        if let Some((_, known)) = locked(&self.0).get(&listed.id).filter(|(known, _)| *known == version) {
            return known.clone();
        }
        let unreadable = || Standing {
            verdict: "damaged".to_owned(),
            need: Some("It cannot be read".to_owned()),
            ..Standing::default()
        };
        let standing = Standing::of(site, listed).unwrap_or_else(|_| unreadable());
        locked(&self.0).insert(listed.id.clone(), (version, standing.clone()));
        standing
    }
}

impl Standing {
    fn of(site: &Site, Listed { id, cwd, status, .. }: &Listed) -> Result<Self> {
        let sessions = site.home.sessions();
        // Most sessions are over, and their transcripts need not be read.
        if matches!(status, Status::Complete | Status::Cancelled)
            && *cwd == site.workspace
            && let Some(state) = sessions.recorded(id)
        {
            return Ok(Self::without_a_need(*status, &state));
        }
        let session = sessions.open_exactly(id)?;
        let backlog = BacklogItem::of(&session);
        let is_the_operators = backlog.is_none() && session.state().delegated_by.is_none();
        let need = is_the_operators.then(|| need(site, &session, *status)).flatten();
        Ok(Self { need, backlog, ..Self::without_a_need(*status, &session.work().published()) })
    }

    fn without_a_need(status: Status, state: &Completion) -> Self {
        let (cause, is_only_proved) = (state.blocker.as_ref().map(|it| it.cause), state.proved_base().is_some());
        Self {
            verdict: words::verdict(status, cause, is_only_proved),
            grade: state.grade,
            is_only_proved,
            ..Self::default()
        }
    }
}

fn need(site: &Site, session: &Session, status: Status) -> Option<String> {
    let (work, approvals) = (session.work(), ungranted_approvals(session));
    let (cause, remedy) = work.blocker.as_ref().map(|blocker| (blocker.cause, blocker.remedy.as_ref())).unzip();
    let words = match (status, cause) {
        (Status::Idle | Status::Running | Status::Cancelled, _) | (_, Some(Cause::LostRace | Cause::WrongTerms)) => {
            return None;
        }
        (Status::Complete, _) if Handover::of(&site.home, session)? == Handover::Waiting => "Review and apply",
        (Status::Complete, _) => return None,
        _ if approvals > 0 => return Some(format!("Approve {}", counted(approvals, "change"))),
        _ if remedy.flatten() == Some(&Remedy::Answer) => "Reply to its question",
        (Status::Failed, _) => "See why it failed",
        (Status::Blocked, _) if work.proved_base().is_some() => "See why it was refused",
        _ if work.proved_base().is_some() => return None,
        (Status::Blocked, _) => "Decide how it goes on",
        (_, Some(Cause::During(Activity::Operator))) if work.open_requests().next().is_none() => "Resume or cancel",
        _ => "Continue or cancel",
    };
    Some(words.to_owned())
}

fn ungranted_approvals(session: &Session) -> usize {
    let waiting = session.work().current_requests().filter(|request| request.grade.is_none()).filter_map(|request| {
        let (proof, granted) =
            (session.projection().latest_proof(request.id)?, &request.frozen.as_ref()?.terms.allowed);
        Some(proof.approvals.iter().filter(|approval| !granted.may_change.contains(&approval.test)).count())
    });
    waiting.sum()
}
