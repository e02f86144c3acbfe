//! `--junit`, `--summary` and `--html`: the files that say how an invocation ended.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{fs, io};

use clap::Args;
use jeden_attest::junit::{self, Case, Suite};
use jeden_contracts::completion::Summary;
use jeden_engine::Runner;
use jeden_reports::html::Document;
use jeden_reports::markdown::{Markdown, fenced};

use super::html;
use crate::error::{CliError, Result};

#[derive(Debug, Clone, Default, PartialEq, Args)]
pub struct Reports {
    /// Write JUnit XML, with a case for each criterion and check
    #[arg(long, value_name = "FILE", help_heading = "Reports")]
    junit: Option<PathBuf>,
    /// Write Markdown for a pull request
    #[arg(long, value_name = "FILE", help_heading = "Reports")]
    summary: Option<PathBuf>,
    /// Write what the Tasks page shows, as one read-only file
    #[arg(long, value_name = "FILE", help_heading = "Reports")]
    html: Option<PathBuf>,
}

impl Reports {
    /// Runs a command, and reports an error that leaves it without a summary. A path that cannot be written is found
    /// now rather than in the morning, and no earlier run's report outlives a crash of this one.
    pub fn covering_errors<T>(&self, command: impl FnOnce() -> Result<T>) -> Result<T> {
        self.paths().try_for_each(|path| clear(path))?;
        command().inspect_err(|error| drop(self.write_failure(&error.to_string())))
    }

    pub fn real_paths(&self) -> Vec<PathBuf> {
        self.paths().filter_map(|path| real_path(path)).collect()
    }

    fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.junit.iter().chain(&self.summary).chain(&self.html)
    }

    pub fn write(&self, summary: &Summary, runner: &Runner) -> Result<()> {
        if self.paths().next().is_none() {
            return Ok(());
        }
        let (home, redactor) = (runner.home(), runner.redactor());
        let document = || {
            let session = home.sessions().open_exactly(&summary.session).ok();
            // A diff may show a secret that the workspace no longer holds.
            let of_the_session = session.as_ref().map(|session| home.redactor_for(session));
            let redactor = of_the_session.as_ref().unwrap_or(&redactor);
            Document::Run(html::work(summary, session.as_ref(), redactor, html::DIFF_LINES).into())
        };
        let markdown = Markdown(summary).to_string();
        self.save(jeden_reports::cases(summary, &redactor), &redactor.redact(&markdown), document)
    }

    fn write_failure(&self, message: &str) -> Result<()> {
        let markdown = format!("## Not verified: failed\n\n{}", fenced(message));
        self.save(vec![jeden_reports::failure(message)], &markdown, || Document::Failure(message.to_owned()))
    }

    pub fn save(&self, cases: Vec<Case>, markdown: &str, document: impl FnOnce() -> Document) -> Result<()> {
        if let Some(path) = &self.html {
            write_file(path, document().html().as_bytes())?;
        }
        if let Some(path) = &self.junit {
            let mut xml = Vec::new();
            junit::write(&[Suite { name: "jeden".into(), started: SystemTime::now(), cases }], &mut xml)?;
            write_file(path, &xml)?;
        }
        self.summary.iter().try_for_each(|path| write_file(path, markdown.as_bytes()))
    }
}

/// Comes before the work.
pub fn clear(path: &Path) -> Result<()> {
    make_way(path).map_err(|error| CliError::Usage(cannot_write(path, &error)))
}

/// The file does not exist yet, but its folder does.
pub fn real_path(path: &Path) -> Option<PathBuf> {
    Some(Path::new(".").join(path).parent()?.canonicalize().ok()?.join(path.file_name()?))
}

/// Leaves no file behind, so that a report in the workspace is no part of the work.
fn make_way(path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    if is_stream(path) {
        return Ok(());
    }
    if path.symlink_metadata().is_ok_and(|found| found.is_dir()) {
        return Err(io::Error::other("it is a folder; name a file"));
    }
    // The executor may have put a link here.
    let _ = fs::remove_file(path);
    fs::File::create_new(path).and_then(|_| fs::remove_file(path))
}

pub fn write_file(path: &Path, content: &[u8]) -> Result<()> {
    let opened = make_way(path).and_then(|()| fs::File::options().create(true).append(true).open(path));
    opened.and_then(|mut file| file.write_all(content)).map_err(|error| CliError::Failed(cannot_write(path, &error)))
}

/// Such as `/dev/stdout`, behind which there may be a log.
fn is_stream(path: &Path) -> bool {
    path.starts_with("/proc") || path.starts_with("/dev") && !path.starts_with("/dev/shm")
}

fn cannot_write(path: &Path, error: &io::Error) -> String {
    format!("cannot write the report {}: {error}", path.display())
}
