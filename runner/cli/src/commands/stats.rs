//! `jeden stats`

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use indicatif::HumanCount;
use jeden_ledger::usage::{Row, Since, Statement, Tally, UsageTotals};
use jeden_serve::web::Page;

use crate::error::{CliError, Result};
use crate::flags::RunFlags;
use crate::output::style::{BOLD, one_line};
use crate::output::{self, Format};
use crate::{signals, surroundings};

const DAYS_SHOWN: usize = 14;

#[derive(Debug, Args)]
pub struct Stats {
    /// The workspace [default: the current folder]
    #[arg(long, value_name = "DIR")]
    cwd: Option<PathBuf>,
    /// Count only the calls of the last 12h, 7d, 4w and so on, or those from a day on, such as 2026-03-01 (UTC)
    #[arg(long, value_name = "PERIOD", conflicts_with = "serve")]
    since: Option<Since>,
    /// Serve the Tasks page on 127.0.0.1; work that it continues gets the grants and limits given here
    #[arg(long)]
    serve: bool,
    /// The page's port [default: any that is free]
    #[arg(long, value_name = "N", requires = "serve")]
    port: Option<u16>,
    #[command(flatten)]
    flags: RunFlags,
}

impl Stats {
    pub fn run(self, format: Format) -> Result<ExitCode> {
        if self.serve {
            return self.serve_page(format);
        }
        if self.flags != RunFlags::default() {
            return Err(CliError::Usage("grants, limits and models apply only with --serve".into()));
        }
        let workspace = surroundings::workspace(self.cwd.as_deref())?;
        let totals = surroundings::home()?.sessions().spending(&workspace, self.since, |_, _| {});
        let totals = totals.map_err(|error| CliError::Failed(error.to_string()))?;
        match format {
            Format::Json => output::print_json(&totals)?,
            Format::Text => output::print(&report(&totals))?,
        }
        Ok(ExitCode::SUCCESS)
    }

    fn serve_page(&self, format: Format) -> Result<ExitCode> {
        self.flags.refuse_reports()?;
        let (home, workspace) = (surroundings::home()?, surroundings::workspace(self.cwd.as_deref())?);
        let page = Page::bind(home, workspace, self.flags.options(), self.port.unwrap_or(0))
            .map_err(|error| CliError::Failed(format!("cannot listen on 127.0.0.1: {error}; try another --port")))?;
        let (stop, url) = (signals::cancel_on_signal()?, page.url());
        match format {
            Format::Json => output::print_json(&serde_json::json!({ "url": url }))?,
            Format::Text => output::print(&format!("The Tasks page is at {BOLD}{url}{BOLD:#}\nCtrl-C stops it.\n"))?,
        }
        page.serve(&stop)?;
        Ok(ExitCode::SUCCESS)
    }
}

fn report(totals: &UsageTotals) -> String {
    let Statement { period, total, models, mut days, mut remarks } = Statement::of(totals);
    if totals.all.calls + totals.unreadable == 0 {
        let when = if totals.since.is_some() { "for that period" } else { "yet" };
        return format!("No model call is recorded in this workspace {when}.\n");
    }
    let last_left_out = totals.by_day.keys().rev().nth(DAYS_SHOWN).filter(|_| totals.since.is_none());
    if let Some((last, first)) = last_left_out.zip(totals.by_day.keys().next()) {
        days.retain(|row| row.day > Some(*last));
        remarks.push(format!(
            "The totals count every day, and the last {DAYS_SHOWN} are listed. --since {first} lists all."
        ));
    }
    let model = |row: &Row| one_line(row.model.as_deref().unwrap_or("total"), 60);
    let day = |row: &Row| row.day.map(|day| day.to_string()).unwrap_or_default();
    let by_model = table(&["model"], models.iter().chain([&total]).map(|row| (vec![model(row)], row)));
    let by_day = table(&["day (UTC)", "model"], days.iter().map(|row| (vec![day(row), model(row)], row)));
    let parts = [period, by_model, by_day].into_iter().chain(remarks);
    parts.collect::<Vec<_>>().join("\n\n") + "\n"
}

/// Each row's names are set to the left, and its figures to the right.
fn table<'r>(titles: &[&str], rows: impl Iterator<Item = (Vec<String>, &'r Row)>) -> String {
    let headings = titles.iter().chain(&["calls", "input", "output", "cache read", "cache write", "cost"]);
    let mut lines: Vec<Vec<String>> = vec![headings.map(|heading| heading.to_string()).collect()];
    for (names, Row { tally: Tally { calls, tokens, .. }, cost_in_words, .. }) in rows {
        let counts =
            [*calls, tokens.input_tokens, tokens.output_tokens, tokens.cache_read_tokens, tokens.cache_write_tokens];
        let figures = counts.map(|count| HumanCount(count).to_string());
        lines.push(names.into_iter().chain(figures).chain([cost_in_words.clone()]).collect());
    }
    let widest = |column: usize| lines.iter().map(|line| line[column].chars().count()).max().unwrap_or_default();
    let widths: Vec<usize> = (0..lines[0].len()).map(widest).collect();
    let laid_out = |line: &Vec<String>| {
        let cell = |(column, (text, &width)): (usize, (&String, &usize))| {
            if column < titles.len() { format!("{text:<width$}") } else { format!("{text:>width$}") }
        };
        line.iter().zip(&widths).enumerate().map(cell).collect::<Vec<_>>().join("  ")
    };
    let heading = format!("{BOLD}{}{BOLD:#}", laid_out(&lines[0]));
    [heading].into_iter().chain(lines[1..].iter().map(laid_out)).collect::<Vec<_>>().join("\n")
}
