//! A session as one file. It holds the local transcript's text, so nothing in it is redacted.

use std::fmt::Write;
use std::io;
use std::path::Path;

use askama::Template;
use jeden_contracts::completion::{Criterion, Summary};
use jeden_contracts::transcript::{FORMAT_VERSION, SessionState};
use serde::Serialize;
use serde_json::value::RawValue;

use super::history::{Item, Kind};
use super::{fenced, one_line};
use crate::error::At;
use crate::transcript::Reader;
use crate::{Artifact, LedgerError, Session};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    Json,
    Markdown,
    Html,
}

impl Format {
    /// The format that a file's name asks for; JSON where it names none.
    pub fn of(path: &Path) -> Self {
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("md" | "markdown") => Self::Markdown,
            Some("html" | "htm") => Self::Html,
            _ => Self::Json,
        }
    }
}

#[derive(Serialize)]
struct Whole<'a> {
    version: u32,
    state: &'a SessionState,
    #[serde(flatten)]
    summary: Summary,
    artifacts: Vec<Artifact>,
    /// Each line exactly as it is stored, so that its checksum still holds.
    events: Vec<Box<RawValue>>,
}

#[derive(Template)]
#[template(path = "session.html")]
struct Page<'a> {
    state: &'a SessionState,
    summary: Summary,
    items: Vec<Item>,
}

impl Session {
    pub fn export(&mut self, format: Format) -> Result<String, LedgerError> {
        let summary = self.current_summary()?;
        let state = self.state();
        let rendered = match format {
            Format::Json => {
                let (artifacts, events) = (self.artifacts().list()?, self.events()?);
                let whole = Whole { version: FORMAT_VERSION, state, summary, artifacts, events };
                serde_json::to_string_pretty(&whole).map(|text| text + "\n").map_err(io::Error::from)
            }
            Format::Markdown => Page { state, summary, items: self.history(|kind| kind != Kind::Internal)? }
                .markdown()
                .map_err(io::Error::other),
            Format::Html => Page { state, summary, items: self.history(|_| true)? }.render().map_err(io::Error::other),
        };
        rendered.at("export", self.path())
    }

    fn events(&self) -> Result<Vec<Box<RawValue>>, LedgerError> {
        let path = self.transcript_path();
        let (mut reader, mut events) = (Reader::open(&path)?, Vec::new());
        while let Some(entry) = reader.next_entry()? {
            events.push(serde_json::from_slice(entry.line).map_err(io::Error::from).at("read", &path)?);
        }
        Ok(events)
    }
}

impl Page<'_> {
    fn is_folded(item: &Item) -> bool {
        matches!(item.kind, Kind::ToolCall | Kind::ToolResult | Kind::Internal)
    }

    fn preview(item: &Item) -> String {
        one_line(&item.text, 100)
    }

    fn verdict(criterion: &Criterion) -> &'static str {
        match criterion.finding.satisfied {
            Some(true) => "met",
            Some(false) => "unmet",
            None => "unreviewed",
        }
    }

    fn markdown(&self) -> Result<String, std::fmt::Error> {
        let Summary { session, completion, usage, .. } = &self.summary;
        let mut out = format!("# Session {}\n\n", inline(session));
        writeln!(out, "- Status: {}", completion.status)?;
        if let Some(blocker) = &completion.blocker {
            writeln!(out, "- Open because: {}", inline(&blocker.message))?;
        }
        writeln!(out, "- Workspace: {}", inline(&self.state.cwd.to_string_lossy()))?;
        writeln!(out, "- Started: {:.0}", self.state.created_at)?;
        writeln!(out, "- Used: {} tokens in {} calls\n\n## Tasks\n", usage.total_tokens, usage.calls)?;
        for task in &completion.tasks {
            writeln!(out, "- **{}** ({}) {}", task.id, task.status, inline(&task.text))?;
            for criterion in &task.criteria {
                writeln!(out, "  {}. {}: {}", criterion.index, Self::verdict(criterion), inline(&criterion.text))?;
            }
        }
        writeln!(out, "\n## History")?;
        for item in &self.items {
            writeln!(out, "\n### {}", inline(&item.title))?;
            if !item.text.is_empty() {
                writeln!(out, "\n{}", fenced("text", item.text.trim_end()))?;
            }
        }
        Ok(out)
    }
}

/// Text that stays text within a line of Markdown.
fn inline(text: &str) -> String {
    let mut escaped = String::new();
    let mut previous = ' ';
    for letter in one_line(text, usize::MAX).chars() {
        if r"\`*[]<>&~|".contains(letter) || (letter == '_' && !previous.is_alphanumeric()) {
            escaped.push('\\');
        }
        escaped.push(letter);
        previous = letter;
    }
    escaped
}
