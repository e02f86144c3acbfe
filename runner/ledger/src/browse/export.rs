//! A session as one file. It holds the local transcript's text.

use std::fmt::Write;
use std::io;
use std::path::Path;

use askama::Template;
use jeden_contracts::completion::{Criterion, Summary};
use jeden_contracts::text::counted;
use jeden_contracts::transcript::{FORMAT_VERSION, SessionState};
use jeden_contracts::view::SummaryView;
use serde::Serialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::history::{Item, Kind};
use super::{Rewrite, fenced, one_line, printable, rewritten};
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
    /// Each line exactly as it is stored, so that its checksum still holds, unless something in it was redacted.
    events: Vec<Box<RawValue>>,
}

#[derive(Template)]
#[template(path = "session.html")]
struct Page<'a> {
    state: &'a SessionState,
    view: SummaryView<'a>,
    items: &'a [Item],
}

impl Session {
    /// Every text goes through `redact`. Escape sequences stay only in JSON, which spells them out.
    pub fn export(&mut self, format: Format, redact: Rewrite<'_>) -> Result<String, LedgerError> {
        let summary = self.current_summary()?;
        let rendered = match format {
            Format::Json => {
                let (artifacts, events) = (self.artifacts().list()?, self.events(redact)?);
                let summary = rewritten(&summary, redact).map_err(io::Error::from).at("export", self.path())?;
                let whole = Whole { version: FORMAT_VERSION, state: self.state(), summary, artifacts, events };
                serde_json::to_string_pretty(&whole).map(|text| text + "\n").map_err(io::Error::from)
            }
            Format::Markdown => self
                .page(summary, |kind| kind != Kind::Internal, redact, |page| page.markdown())?
                .map_err(io::Error::other),
            Format::Html => self.page(summary, |_| true, redact, |page| page.render())?.map_err(io::Error::other),
        };
        rendered.at("export", self.path())
    }

    fn page<T>(
        &self,
        summary: Summary,
        wanted: fn(Kind) -> bool,
        redact: Rewrite<'_>,
        render: fn(Page<'_>) -> T,
    ) -> Result<T, LedgerError> {
        let parts = (self.state().clone(), summary, self.history(wanted)?);
        let clean = rewritten(&parts, &|text| redact(&printable(&redact(text))));
        let (state, summary, items) = clean.map_err(io::Error::from).at("export", self.path())?;
        Ok(render(Page { state: &state, view: SummaryView::of(&summary), items: &items }))
    }

    fn events(&self, redact: Rewrite<'_>) -> Result<Vec<Box<RawValue>>, LedgerError> {
        let path = self.transcript_path();
        let (mut reader, mut events) = (Reader::open(&path)?, Vec::new());
        while let Some(entry) = reader.next_entry()? {
            events.push(event(entry.line, redact).map_err(io::Error::from).at("read", &path)?);
        }
        Ok(events)
    }
}

fn event(line: &[u8], redact: Rewrite<'_>) -> serde_json::Result<Box<RawValue>> {
    let stored: Value = serde_json::from_slice(line)?;
    match rewritten(&stored, redact)? {
        redacted if redacted == stored => serde_json::from_slice(line),
        redacted => serde_json::value::to_raw_value(&redacted),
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
        let SummaryView { session, status, blocker, calls, spent, requests, .. } = &self.view;
        let mut out = format!("# Session {}\n\n", inline(session));
        writeln!(out, "- Status: {status}")?;
        if let Some(blocker) = blocker {
            writeln!(out, "- Open because: {}", inline(&blocker.message))?;
        }
        writeln!(out, "- Workspace: {}", inline(&self.state.cwd.to_string_lossy()))?;
        writeln!(out, "- Started: {:.0}", self.state.created_at)?;
        writeln!(out, "- Used: {spent} in {}\n\n## Tasks\n", counted(*calls, "call"))?;
        for task in requests.iter().flat_map(|request| &request.tasks) {
            writeln!(out, "- **{}** ({}) {}", task.id, task.status, inline(&task.text))?;
            for criterion in &task.criteria {
                writeln!(out, "  {}. {}: {}", criterion.index, Self::verdict(criterion), inline(&criterion.text))?;
            }
        }
        writeln!(out, "\n## History")?;
        for item in self.items {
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
