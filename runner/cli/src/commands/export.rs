//! `jeden export` and `jeden artifact`

use std::fs;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use jeden_home::Home;
use jeden_ledger::Session;
use jeden_ledger::browse;
use serde_json::json;

use crate::error::{CliError, Result};
use crate::output::redaction::{RedactFlags, Redaction};
use crate::output::style::printable;
use crate::output::{self, Format};

#[derive(Debug, Args)]
pub struct Export {
    session: String,
    #[command(flatten)]
    to: Destination,
    /// [default: by the output's extension, else json]
    #[arg(long)]
    format: Option<ExportFormat>,
}

#[derive(Debug, Args)]
pub struct Artifact {
    session: String,
    name: String,
    #[command(flatten)]
    to: Destination,
}

#[derive(Debug, Args)]
struct Destination {
    /// [default: stdout]
    output: Option<PathBuf>,
    /// Replace the output if it exists
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    redact: RedactFlags,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
enum ExportFormat {
    Json,
    #[value(alias = "md")]
    Markdown,
    Html,
}

impl Export {
    pub fn run(self, home: &Home, format: Format) -> Result<()> {
        let kind = match self.format {
            Some(ExportFormat::Json) => browse::Format::Json,
            Some(ExportFormat::Markdown) => browse::Format::Markdown,
            Some(ExportFormat::Html) => browse::Format::Html,
            None => self.to.file().map_or(browse::Format::Json, browse::Format::of),
        };
        let mut session = home.open_session(&self.session)?;
        let redaction = self.to.redaction(home, &session);
        let text = session.export(kind, &|text| redaction.text(text))?;
        let is_its_own_record = kind == browse::Format::Json && self.to.file().is_none();
        self.to.deliver(home, text.as_bytes(), if is_its_own_record { Format::Text } else { format })
    }
}

impl Artifact {
    pub fn run(self, home: &Home, format: Format) -> Result<()> {
        let Self { session, name, to } = self;
        let opened = home.open_session(&session)?;
        let artifacts = opened.artifacts();
        if !artifacts.list()?.iter().any(|artifact| artifact.name == name) {
            let message = format!("there is no artifact `{name}`; `jeden artifacts {session}` lists them");
            return Err(CliError::Usage(message));
        }
        to.deliver(home, &to.redaction(home, &opened).0.redact_bytes(&artifacts.read(&name)?), format)
    }
}

impl Destination {
    fn file(&self) -> Option<&Path> {
        self.output.as_deref().filter(|path| *path != "-")
    }

    fn redaction(&self, home: &Home, session: &Session) -> Redaction {
        let flags = if self.file().is_some() { self.redact.only_if_asked() } else { self.redact };
        flags.of(home, session)
    }

    fn deliver(&self, home: &Home, bytes: &[u8], format: Format) -> Result<()> {
        let Some(path) = self.file() else { return print(bytes, format) };
        let root = home.sessions().path().canonicalize();
        if path.canonicalize().is_ok_and(|existing| root.is_ok_and(|root| existing.starts_with(root))) {
            return Err(CliError::Usage(format!(
                "{} is part of a session's record; name another file",
                path.display()
            )));
        }
        if !self.force && would_lose_something(path, bytes) {
            return Err(CliError::Usage(format!("{} exists; name another file, or add --force", path.display())));
        }
        let written = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(path, bytes));
        written.map_err(|error| CliError::Failed(format!("cannot write {}: {error}", path.display())))?;
        Ok(match format {
            Format::Json => output::print_json(&json!({"output": path.to_string_lossy(), "bytes": bytes.len()})),
            Format::Text => output::print(&format!("Wrote {} ({} bytes).\n", path.display(), bytes.len())),
        }?)
    }
}

fn would_lose_something(path: &Path, new: &[u8]) -> bool {
    let has_content = path.metadata().is_ok_and(|found| found.is_file() && found.len() > 0);
    has_content && !fs::read(path).is_ok_and(|old| old == new)
}

fn print(bytes: &[u8], format: Format) -> Result<()> {
    let not_text = |_| CliError::Usage("that is not text, so JSON cannot hold it; name an output file".into());
    Ok(match format {
        Format::Json => {
            output::print_json(&json!({"bytes": bytes.len(), "text": str::from_utf8(bytes).map_err(not_text)?}))
        }
        Format::Text if io::stdout().is_terminal() => output::print(&printable(&String::from_utf8_lossy(bytes))),
        Format::Text => output::print_bytes(bytes),
    }?)
}
