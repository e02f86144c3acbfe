//! `jeden doctor`

use std::fmt::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use jeden_commands::doctor::{Diagnosis, Health, diagnose};
use serde_json::json;

use crate::error::Result;
use crate::output::style::{BAD, DIM, GOOD, WARN, hanging};
use crate::output::{self, Format};
use crate::surroundings;

const DETAIL_COLUMN: usize = 21;

#[derive(Debug, Args)]
pub struct Doctor {
    /// The workspace [default: the current folder]
    #[arg(long, value_name = "DIR")]
    cwd: Option<PathBuf>,
    /// The model to try, instead of JEDEN_MODEL
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
}

impl Doctor {
    pub fn run(self, format: Format) -> Result<ExitCode> {
        let workspace = surroundings::workspace(self.cwd.as_deref())?;
        let checks = diagnose(&surroundings::home()?, &workspace, self.model.as_ref());
        let healthy = checks.iter().all(|check| check.status != Health::Failed);
        match format {
            Format::Json => output::print_json(&json!({"healthy": healthy, "checks": checks}))?,
            Format::Text => output::print(&checks.iter().map(lines).collect::<String>())?,
        }
        Ok(if healthy { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

fn lines(Diagnosis { name, status, detail, fix }: &Diagnosis) -> String {
    let (style, word) = match status {
        Health::Ok => (GOOD, "ok"),
        Health::Warning => (WARN, "warning"),
        Health::Failed => (BAD, "failed"),
    };
    let mut text = format!("{style}{word:<9}{style:#}{name:<12}{}\n", hanging(detail, DETAIL_COLUMN));
    if let Some(fix) = fix {
        let _ = writeln!(text, "{:DETAIL_COLUMN$}{DIM}fix:{DIM:#} {}", "", hanging(fix, DETAIL_COLUMN));
    }
    text
}
