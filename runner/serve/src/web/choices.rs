//! What the operator can do about a session. The page offers these and nothing else, so each can work.

use std::collections::BTreeMap;
use std::path::PathBuf;

use jeden_contracts::change::{Control, Target};
use jeden_contracts::completion::{RequestStatus, Status, TaskStatus};
use jeden_contracts::remedy::Remedy;
use jeden_engine::Runner;
use jeden_home::operator::{controls_for, has_runnable_work};
use jeden_home::sessions::has_begun;
use jeden_home::{Home, OperationError};
use jeden_ledger::Session;
use jeden_reports::text::shell_line;
use serde::Serialize;

use super::site::Site;

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Choices {
    /// By the id of a request or a task.
    controls: BTreeMap<String, Vec<Control>>,
    /// Whether it takes an answer or an approval.
    can_amend: bool,
    /// What it waits to be told, even while it is paused.
    question: Option<String>,
    /// The command that would relax or mend its terms. The page has no button for that.
    waiver: Option<String>,
    continuation: Option<Continuation>,
    /// Present for isolated work that is the operator's to take.
    handover: Option<Handover>,
    /// The files that an undo would put back.
    undo: Vec<PathBuf>,
    redo: Vec<PathBuf>,
    /// That backlog continues and lands it.
    backlog: Option<BacklogItem>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
enum Continuation {
    Possible { terms: String, departures: Vec<String> },
    Impossible(String),
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Handover {
    Waiting,
    /// The checkout has all of it.
    Taken,
}

#[derive(Clone, Serialize)]
pub struct BacklogItem {
    name: String,
    branch: String,
}

impl BacklogItem {
    pub fn of(session: &Session) -> Option<Self> {
        let item = session.work().requests.first()?.given.item.as_ref()?;
        Some(Self { name: item.name.clone(), branch: item.branch.clone() })
    }
}

impl Choices {
    pub fn of(site: &Site, session: &Session, is_running: bool) -> Self {
        let (work, backlog) = (session.work(), BacklogItem::of(session));
        if work.proved_base().is_some() || session.state().delegated_by.is_some() || !session.state().cwd.exists() {
            return Self { backlog, ..Self::default() };
        }
        let controls = controls(session);
        if is_running {
            return Self { controls, backlog, ..Self::default() };
        }
        let stops = work.blocker.iter().chain(work.before_pause.iter().map(|(_, blocker)| blocker));
        let question = stops.filter(|it| it.remedy == Some(Remedy::Answer)).map(|it| it.message.clone()).next();
        let can_amend = work.requests.iter().any(|it| matches!(it.status, RequestStatus::Open | RequestStatus::Paused));
        let steering = Self { controls, can_amend, question, backlog, ..Self::default() };
        if steering.backlog.is_some() {
            return steering;
        }
        let handover = Handover::of(&site.home, session);
        // An undo in the worktree would leave the checkout as it is.
        let restorable = (handover != Some(Handover::Taken)).then(|| jeden_changes::restorable(&site.home, session));
        let restorable = restorable.and_then(Result::ok).unwrap_or_default();
        let is_wanted = work.status != Status::Cancelled || !restorable.by_undo.is_empty();
        Self {
            continuation: has_runnable_work(session).then(|| Continuation::of(session, site.runner_for(session))),
            waiver: waiver(session),
            handover: handover.filter(|_| is_wanted),
            undo: restorable.by_undo,
            redo: restorable.by_redo,
            ..steering
        }
    }
}

fn waiver(session: &Session) -> Option<String> {
    let remedy = session.work().blocker.as_ref()?.remedy.as_ref();
    let arguments = remedy.filter(|it| it.is_a_waiver() || matches!(it, Remedy::AddCheck(_)))?.arguments();
    let words = ["jeden", "todo"].into_iter().chain(arguments.iter().map(String::as_str));
    Some(shell_line(words.chain(["--session", session.id()])))
}

fn controls(session: &Session) -> BTreeMap<String, Vec<Control>> {
    let (work, mut controls) = (session.work(), BTreeMap::new());
    for request in &work.requests {
        controls.insert(request.id.to_string(), controls_for(session, Target::Request(request.id)));
        // An only task is steered through its request.
        let is_split = request.status == RequestStatus::Open && work.tasks_of(request.id).count() > 1;
        for task in work.tasks_of(request.id).filter(|_| is_split) {
            let mut own = controls_for(session, Target::Task(task.id));
            // Continuing takes up a blocked task anyway.
            own.retain(|control| *control != Control::Resume || task.status == TaskStatus::Paused);
            controls.insert(task.id.to_string(), own);
        }
    }
    controls
}

impl Continuation {
    fn of(session: &Session, runner: Result<Runner, OperationError>) -> Self {
        match runner {
            Ok(runner) => Self::Possible { terms: terms(&runner), departures: departures(session, &runner) },
            Err(error) => Self::Impossible(error.to_string()),
        }
    }
}

fn terms(runner: &Runner) -> String {
    let (grants, conditions) = (&runner.options().grants, runner.conditions());
    let allowance = match (grants.write, grants.command) {
        _ if conditions.executor.is_some() => "",
        (true, true) => ", which may change files and run commands",
        (true, false) => ", which may change files",
        (false, true) => ", which may run commands",
        (false, false) => ", which may only read. To let it change files, serve the page with --allow-write",
    };
    format!("It goes on with {}{allowance}.", conditions.worker())
}

/// What the operator must agree to before this runner goes on with the session.
pub fn departures(session: &Session, runner: &Runner) -> Vec<String> {
    match session.conditions() {
        Some(earlier) => runner.conditions().departures_from(&earlier),
        None if has_begun(session) => vec![format!(
            "The work will be done by {}. This session does not say who did it so far, or under what restrictions.",
            runner.conditions().worker()
        )],
        None => Vec::new(),
    }
}

impl Handover {
    /// `None` unless the session is isolated and has changed something.
    pub fn of(home: &Home, session: &Session) -> Option<Self> {
        let (projection, isolation) = (session.projection(), session.state().isolation.as_ref()?);
        let has_work = projection.periods.iter().any(|period| period.left != Some(period.found));
        let is_taken = !projection.is_at_work()
            && jeden_changes::is_merged(home, session, &isolation.branch).is_ok_and(|is_merged| is_merged);
        has_work.then_some(if is_taken { Self::Taken } else { Self::Waiting })
    }
}
