//! What a command shows: as data, as a table to search, or as deterministic text.

use std::fmt;
use std::path::PathBuf;

use jeden_config::Entry;
use jeden_config::contracts::Source;
use jeden_config::workspace::{WorkspaceReport, WorkspaceStatus};
use jeden_contracts::completion::{Summary, Usage};
use jeden_contracts::view::SummaryView;
use jeden_home::settings::ContractsReport;
use jeden_ledger::Checkpoint;
use jeden_ledger::browse::{Found, Hit, Listed, Skipped, one_line};
use jeden_ledger::memory::{Job, Note, QueuedJob};
use jeden_ledger::usage::{Tally, UsageTotals};
use jeden_services::billing::Allowance;
use serde::Serialize;

use crate::files::{ChangedFile, Restored};

#[derive(Debug, Serialize)]
#[serde(tag = "view", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum View {
    Notice {
        message: String,
    },
    Help {
        commands: Vec<Synopsis>,
    },
    Tasks(Box<Summary>),
    /// Nothing to show yet: the front end is to have this run.
    #[serde(skip)]
    Errand(Errand),
    Diff {
        files: Vec<ChangedFile>,
        #[serde(skip_serializing_if = "Option::is_none")]
        diff: Option<String>,
        /// Changed files that are not known to be the session's.
        foreign: Vec<String>,
        /// The files are as they were before the session.
        undone: bool,
    },
    Restored(Restored),
    Model(ModelChoice),
    Checkpoint(Checkpoint),
    Checkpoints {
        checkpoints: Vec<Checkpoint>,
    },
    Rewound(Checkpoint),
    Attachments {
        attachments: Vec<TrayItem>,
    },
    Sessions(Found<Listed>),
    Hits(Found<Hit>),
    Usage {
        workspace: UsageTotals,
        this_session: Option<Usage>,
        /// Present if Platform Billing is configured, and has answered.
        #[serde(skip_serializing_if = "Option::is_none")]
        subscriptions: Option<Vec<Allowance>>,
        #[serde(skip_serializing_if = "Option::is_none")]
        billing_error: Option<String>,
    },
    Notes {
        notes: Vec<Note>,
        total: u32,
    },
    Queue {
        done: Vec<QueuedJob>,
        waiting: Vec<QueuedJob>,
    },
    Settings {
        settings: Vec<Entry>,
        warnings: Vec<String>,
    },
    Setting(Entry),
    Prompt {
        prompt: String,
        contracts: Box<ContractsReport>,
        warnings: Vec<String>,
    },
    Workspace(WorkspaceReport),
}

/// What a line asks for that takes a run.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Errand {
    Request(String),
    /// A request, as far as its frozen contract.
    Plan(String),
    Continue,
    Ask(String),
    Compact {
        focus: String,
    },
    Prove(ProofWishes),
}

/// They add to the terms that the front end was started with.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct ProofWishes {
    pub base: Option<String>,
    pub checks: Vec<String>,
    pub may_change: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct ModelChoice {
    /// That of the next turn.
    pub model: Option<String>,
    pub changed: bool,
    /// Empty where the endpoint lists none.
    pub offered: Vec<String>,
}

#[derive(Debug, Clone, Copy, Serialize)]
pub struct Synopsis {
    pub name: &'static str,
    pub arguments: &'static str,
    pub about: &'static str,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct TrayItem {
    pub id: usize,
    pub path: PathBuf,
    pub media_type: String,
    pub bytes: usize,
}

/// A view together with its text, for the wire.
#[derive(Debug, Serialize)]
pub struct Rendered<'a> {
    #[serde(flatten)]
    view: &'a View,
    /// Retained work has a `text` of its own: the final answer.
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Table {
    pub columns: &'static [&'static str],
    pub rows: Vec<Vec<String>>,
    /// What stands under the rows, or in their place.
    pub remark: String,
}

macro_rules! row {
    ($($cell:expr),*) => { vec![$($cell.to_string()),*] };
}

impl View {
    pub fn rendered(&self) -> Rendered<'_> {
        Rendered { view: self, text: (!matches!(self, Self::Tasks(_))).then(|| self.to_string()) }
    }

    /// What went wrong on the way, without stopping the command.
    pub fn warnings(&self) -> Vec<String> {
        match self {
            Self::Settings { warnings, .. } | Self::Prompt { warnings, .. } => warnings.clone(),
            Self::Sessions(Found { skipped, .. }) | Self::Hits(Found { skipped, .. }) => {
                skipped.iter().map(|Skipped { id, reason }| format!("skipped {id}: {reason}")).collect()
            }
            Self::Diff { undone: true, .. } => vec!["these changes are undone; `/undo redo` brings them back".into()],
            Self::Diff { foreign, .. } if !foreign.is_empty() => {
                let paths = one_line(&foreign.join(", "), 400);
                vec![format!("left out, because no step of the session is known to have changed them: {paths}")]
            }
            Self::Model(ModelChoice { model: Some(model), changed: true, offered })
                if !offered.is_empty() && !offered.contains(model) =>
            {
                vec![format!("the endpoint does not list {model}; `/model` shows those that it does")]
            }
            _ => Vec::new(),
        }
    }

    /// Whether the command did only a part of what it was to do.
    pub fn falls_short(&self) -> bool {
        matches!(self, Self::Restored(done) if !done.refused.is_empty())
    }

    pub fn table(&self) -> Table {
        match self {
            Self::Notice { message } => Table::remark(message),
            Self::Errand(_) => Table::default(),
            Self::Diff { files, .. } if files.is_empty() => Table::remark("This session has changed nothing."),
            Self::Diff { diff: Some(diff), .. } if !diff.is_empty() => {
                Table::remark(diff.strip_suffix('\n').unwrap_or(diff))
            }
            Self::Diff { files, .. } => Table::remark(Vec::from_iter(files.iter().map(ToString::to_string)).join("\n")),
            Self::Restored(done) => Table::remark(done.to_string().trim_end()),
            Self::Model(choice) => model(choice),
            Self::Help { commands } => {
                let usage = |command: &Synopsis| [command.about, command.arguments].join(": ");
                let rows = commands.iter().map(|command| row![command.name, usage(command).trim_end_matches(": ")]);
                Table::new(&["COMMAND", "WHAT IT DOES"], rows, "")
            }
            Self::Tasks(summary) => tasks(&SummaryView::of(summary)),
            Self::Checkpoint(Checkpoint { id, .. }) => {
                Table::remark(format!("Checkpoint {id}; `/rewind {id}` returns to it."))
            }
            Self::Rewound(Checkpoint { id, .. }) => {
                Table::remark(format!("The conversation is back at {id}. Files and retained tasks are as they were."))
            }
            Self::Checkpoints { checkpoints } => {
                let rows =
                    checkpoints.iter().map(|mark| row![mark.id, mark.at.strftime("%F %T"), mark.turns, mark.label]);
                Table::new(&["ID", "TIME (UTC)", "TURNS", "LABEL"], rows, "No checkpoints.")
            }
            Self::Attachments { attachments } => {
                let rows =
                    attachments.iter().map(|file| row![file.id, file.media_type, file.bytes, file.path.display()]);
                Table::new(&["ID", "TYPE", "BYTES", "PATH"], rows, "Nothing is attached.")
            }
            Self::Sessions(Found { sessions, .. }) => {
                let rows =
                    sessions.iter().map(|one| row![one.id, one.status, one.cwd.display(), one_line(&one.title, 60)]);
                Table::new(&["SESSION", "STATUS", "WORKSPACE", "REQUEST"], rows, "No sessions.")
            }
            Self::Hits(Found { sessions, .. }) => {
                let rows = sessions.iter().map(|hit| row![hit.session.id, hit.session.status, hit.excerpt]);
                Table::new(&["SESSION", "STATUS", "MATCH"], rows, "No session holds that text.")
            }
            Self::Usage { workspace, this_session, subscriptions, billing_error } => {
                let remark = subscriptions.as_deref().map(quota).or_else(|| billing_error.clone()).unwrap_or_default();
                Table { remark, ..usage(workspace, this_session.as_ref()) }
            }
            Self::Notes { notes, .. } => {
                Table::new(&["ID", "NOTE"], notes.iter().map(|note| row![note.id, note.text]), "No notes.")
            }
            Self::Queue { done, waiting } => {
                let rows = done
                    .iter()
                    .map(|queued| job(queued, "done"))
                    .chain(waiting.iter().map(|queued| job(queued, "waiting")));
                Table::new(&["JOB", "STATE", "WORK"], rows, "The queue is empty.")
            }
            Self::Settings { settings, .. } => {
                let rows = settings.iter().map(|entry| row![entry.key, one_line(&entry.text(), 40), entry.origin]);
                Table::new(&["KEY", "VALUE", "ORIGIN"], rows, "")
            }
            Self::Setting(entry) => {
                Table::remark(format!("{} = {}\norigin: {}", entry.key, entry.text(), entry.origin))
            }
            Self::Prompt { prompt, contracts, .. } => Table::remark(format!(
                "{prompt}\n\nTask contract: version {}. Communication contract: {}. Functionality contract: {}.",
                contracts.task_contract.version,
                source(contracts.communication_source),
                source(contracts.functionality_source),
            )),
            Self::Workspace(report) => Table::remark(workspace(report)),
        }
    }
}

fn tasks(view: &SummaryView<'_>) -> Table {
    let mut rows = Vec::new();
    for request in &view.requests {
        rows.push(row![request.id, request.status, one_line(request.prompt, 100)]);
        rows.extend(request.tasks.iter().map(|task| row![format!("  {}", task.id), task.status, task.text]));
    }
    let mut remark = format!("Session {} is {}", view.session, view.status_with_cause());
    if !view.outdated.is_empty() {
        let paths = one_line(&view.outdated.join(", "), 200);
        remark += &format!(", for earlier files. Changed since, and not verified: {paths}");
    }
    Table { remark, ..Table::new(&["ID", "STATUS", "WORK"], rows, "") }
}

fn model(ModelChoice { model, changed, offered }: &ModelChoice) -> Table {
    let remark = match model {
        Some(model) if *changed => format!("This session goes on with {model}."),
        Some(model) => format!("The model is {model}; `/model NAME` chooses another for this session."),
        None => "No model is named; `/model NAME` chooses one for this session.".to_owned(),
    };
    Table { remark, ..Table::new(&["OFFERED"], offered.iter().filter(|_| !changed).map(|name| row![name]), "") }
}

fn usage(workspace: &UsageTotals, session: Option<&Usage>) -> Table {
    let dollars = |cost: Option<f64>| cost.map_or("no price".to_owned(), |cost| format!("${cost:.4}"));
    let tally = |name: &str, tally: &Tally| {
        let cost = (tally.unpriced_calls < tally.calls).then_some(tally.cost);
        row![name, tally.calls, tally.tokens.prompt(), tally.tokens.output_tokens, tally.total_tokens, dollars(cost)]
    };
    let own = session.map(|used| {
        row![
            "this session",
            used.calls,
            used.tokens.prompt(),
            used.tokens.output_tokens,
            used.total_tokens,
            dollars(used.cost)
        ]
    });
    let models = workspace.by_model.iter().map(|(model, used)| tally(&format!("  {model}"), used));
    let rows = own.into_iter().chain([tally("this workspace", &workspace.all)]).chain(models);
    Table::new(&["", "CALLS", "INPUT", "OUTPUT", "TOKENS", "COST"], rows, "")
}

fn quota(allowances: &[Allowance]) -> String {
    match allowances {
        [] => "Platform Billing lists no subscription.".to_owned(),
        _ => Vec::from_iter(allowances.iter().map(ToString::to_string)).join("\n"),
    }
}

fn job(queued: &QueuedJob, state: &str) -> Vec<String> {
    match &queued.job {
        Job::Remember { text } => row![queued.id, state, format!("remember: {}", one_line(text, 80))],
        Job::Reindex => row![queued.id, state, "rebuild the index"],
    }
}

fn source(source: Source) -> &'static str {
    match source {
        Source::Default => "default",
        Source::Operator => "operator",
        Source::Disabled => "disabled",
    }
}

fn workspace(WorkspaceReport { status, workspace, sessions }: &WorkspaceReport) -> String {
    let status = match status {
        WorkspaceStatus::Discovered => "discovered",
        WorkspaceStatus::Adopted => "adopted",
        WorkspaceStatus::Unchanged => "unchanged",
        WorkspaceStatus::NotAdopted => {
            return "No workspace is adopted; `jeden workspace adopt PATH` chooses one.".into();
        }
    };
    let path = workspace.clone().unwrap_or_default();
    format!("{status}: {}\nsessions: {} accepted, {} rejected", path.display(), sessions.accepted, sessions.rejected)
}

impl Table {
    pub fn new(columns: &'static [&'static str], rows: impl IntoIterator<Item = Vec<String>>, if_empty: &str) -> Self {
        let flat = |row: Vec<String>| row.iter().map(|cell| cell.replace(char::is_control, " ")).collect();
        let rows: Vec<_> = rows.into_iter().map(flat).collect();
        Self { columns, remark: if rows.is_empty() { if_empty.to_owned() } else { String::new() }, rows }
    }

    fn remark(text: impl ToString) -> Self {
        Self { remark: text.to_string(), ..Self::default() }
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.rows.is_empty() {
            let heading: Vec<String> = self.columns.iter().map(ToString::to_string).collect();
            let lines = || [&heading].into_iter().chain(&self.rows);
            let width =
                |column: usize| lines().filter_map(|row| row.get(column)).map(|cell| cell.chars().count()).max();
            let widths: Vec<usize> = (0..heading.len()).filter_map(width).collect();
            for row in lines() {
                let padded = row
                    .iter()
                    .zip(&widths)
                    .map(|(cell, width)| cell.clone() + &" ".repeat(width - cell.chars().count()));
                writeln!(f, "{}", padded.collect::<Vec<_>>().join("  ").trim_end())?;
            }
        }
        if self.remark.is_empty() { Ok(()) } else { writeln!(f, "{}", self.remark) }
    }
}

impl fmt::Display for View {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.table().fmt(f)
    }
}
