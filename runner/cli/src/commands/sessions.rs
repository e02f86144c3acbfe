//! The commands that read recorded work.

use std::fmt::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, Subcommand};
use jeden_commands::slash::{Table, View};
use jeden_config::communication::Communication;
use jeden_home::Home;
use jeden_ledger::browse::{Found, Item, Kind};
use serde_json::json;

use super::export::{Artifact, Export};
use crate::error::Result;
use crate::flags::RunFlags;
use crate::output::redaction::RedactFlags;
use crate::output::style::{BOLD, DIM, hanging, one_line, printable};
use crate::output::summary::SummaryText;
use crate::output::{self, Format, view};
use crate::surroundings;

#[derive(Debug, Subcommand)]
pub enum Records {
    /// List sessions, newest first
    Sessions(Among),
    /// Find the sessions that hold a text, whatever its case
    SearchSessions {
        #[arg(allow_hyphen_values = true)]
        query: String,
        #[command(flatten)]
        among: Among,
    },
    /// Show a session's history and retained work
    Show {
        /// The session's id, its unique start, or the path of its folder
        session: String,
        /// Also show whole tool results, and what each stage was told
        #[arg(long)]
        full: bool,
        #[command(flatten)]
        redact: RedactFlags,
    },
    /// Write a session as JSON, Markdown or one HTML page
    Export(Export),
    /// List a session's artifacts
    Artifacts { session: String },
    /// Copy one artifact out
    Artifact(Artifact),
    /// Print only what was asked and answered in a session
    #[command(name = "recall_conversation", alias = "recall-conversation")]
    RecallConversation {
        /// [default: the workspace's latest]
        session: Option<String>,
        /// List the sessions instead
        #[arg(long, conflicts_with = "session")]
        list: bool,
        #[command(flatten)]
        among: Among,
        #[command(flatten)]
        redact: RedactFlags,
    },
}

#[derive(Debug, Args)]
pub struct Among {
    /// Only the sessions of this workspace
    #[arg(long, value_name = "DIR")]
    cwd: Option<PathBuf>,
    /// Only the newest N
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
}

impl Records {
    pub fn run(self, format: Format) -> Result<ExitCode> {
        let home = surroundings::home()?;
        match self {
            Self::Sessions(among) | Self::RecallConversation { list: true, among, .. } => {
                let found = home.sessions().list(among.workspace()?.as_deref())?;
                return view::print(&View::Sessions(among.newest(found)), format);
            }
            Self::SearchSessions { query, among } => {
                let found = home.sessions().search(&query, among.workspace()?.as_deref())?;
                return view::print(&View::Hits(among.newest(found)), format);
            }
            Self::Show { session, full, redact } => show(&home, &session, full, redact, format)?,
            Self::Export(export) => export.run(&home, format)?,
            Self::Artifacts { session } => artifacts(&home, &session, format)?,
            Self::Artifact(artifact) => artifact.run(&home, format)?,
            Self::RecallConversation { session, among, redact, .. } => {
                recall(&home, session.as_deref(), &among, redact, format)?
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

impl Among {
    fn workspace(&self) -> Result<Option<PathBuf>> {
        Ok(self.cwd.as_deref().map(Home::workspace).transpose()?)
    }

    fn newest<T>(&self, mut found: Found<T>) -> Found<T> {
        found.sessions.truncate(self.limit.unwrap_or(usize::MAX));
        found
    }
}

fn show(home: &Home, name: &str, full: bool, redact: RedactFlags, format: Format) -> Result<()> {
    let mut session = home.open_session(name)?;
    let (summary, history) = (
        jeden_changes::vouching::present_summary(home, &mut session)?,
        session.history(|kind| full || kind != Kind::Internal)?,
    );
    let (summary, history) = redact.of(home, &session).all((summary, history))?;
    if session.is_torn() {
        view::warn(&[format!("the last record is torn; `jeden resume {}` continues in a child session", session.id())]);
    }
    if format == Format::Json {
        let mut record = json!(summary);
        (record["state"], record["history"]) = (json!(session.state()), json!(history));
        return Ok(output::print_json(&record)?);
    }
    let place = session.state().cwd.to_string_lossy();
    output::print(&format!("{BOLD}{}{BOLD:#} in {}\n\n{}\n", session.id(), printable(&place), retold(&history, full)))?;
    let shown = Communication::default().effective();
    Ok(SummaryText { summary: &summary, shown, flags: &RunFlags::default() }.print(format)?)
}

fn recall(home: &Home, name: Option<&str>, among: &Among, redact: RedactFlags, format: Format) -> Result<()> {
    let session = match name {
        Some(name) => home.open_session(name)?,
        None => home.sessions().latest(&surroundings::workspace(among.cwd.as_deref())?)?,
    };
    let history = redact.of(home, &session).all(session.history(Kind::is_dialogue)?)?;
    Ok(match format {
        Format::Json => output::print_json(&json!({"session": session.id(), "history": history})),
        Format::Text => output::print(&retold(&history, true)),
    }?)
}

fn retold(history: &[Item], full: bool) -> String {
    const MARGIN: usize = 10;
    let mut text = String::new();
    for item in history {
        let (time, title) = (item.at.strftime("%T"), one_line(&item.title, 80));
        let _ = match item.kind {
            Kind::ToolCall | Kind::ToolResult if !full => {
                writeln!(text, "{DIM}{time}  {title}: {}{DIM:#}", one_line(&item.text, 100))
            }
            _ if item.text.is_empty() => writeln!(text, "{DIM}{time}{DIM:#}  {BOLD}{title}{BOLD:#}"),
            _ => writeln!(
                text,
                "{DIM}{time}{DIM:#}  {BOLD}{title}{BOLD:#}\n{:MARGIN$}{}",
                "",
                hanging(&item.text, MARGIN)
            ),
        };
    }
    text
}

fn artifacts(home: &Home, name: &str, format: Format) -> Result<()> {
    let session = home.open_session(name)?;
    let artifacts = session.artifacts().list()?;
    let rows = artifacts.iter().map(|artifact| vec![artifact.name.clone(), artifact.bytes.to_string()]);
    Ok(match format {
        Format::Json => output::print_json(&json!({"session": session.id(), "artifacts": artifacts})),
        Format::Text => output::print(&Table::new(&["NAME", "BYTES"], rows, "No artifacts.").to_string()),
    }?)
}
