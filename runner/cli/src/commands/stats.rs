//! `jeden stats`

use std::fmt::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use indicatif::HumanCount;
use jeden_ledger::usage::{Tally, UsageTotals};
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
        let totals = surroundings::home()?.sessions().spending(&workspace, |_, _| {});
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
    if totals.all.calls + totals.unreadable == 0 {
        return "No model call is recorded in this workspace yet.\n".to_owned();
    }
    let models = totals.by_model.iter().map(|(model, tally)| (one_line(model, 60), tally));
    let days = totals.by_day.iter().skip(totals.by_day.len().saturating_sub(DAYS_SHOWN));
    let models: Vec<_> = models.chain([("total".to_owned(), &totals.all)]).collect();
    let days: Vec<_> = days.map(|(day, tally)| (day.to_string(), tally)).collect();
    let width = models.iter().chain(&days).map(|(name, _)| name.chars().count()).max().unwrap_or_default();

    let mut text = table("model", &models, width) + "\n" + &table("day (UTC)", &days, width);
    if totals.all.unpriced_calls > 0 {
        let count = totals.all.unpriced_calls;
        let _ =
            writeln!(text, "\nCalls without a price: {count}. Set prices.MODEL.input and .output to price later ones.");
    }
    if totals.unreadable > 0 {
        let _ = writeln!(text, "\nRecords that are torn or damaged, and not counted: {}.", totals.unreadable);
    }
    text
}

fn table(title: &str, rows: &[(String, &Tally)], width: usize) -> String {
    let line =
        |name: &str, cells: [String; 6]| format!("{name:<width$}{}", cells.map(|cell| format!(" {cell:>12}")).concat());
    let headings = ["calls", "input", "output", "cache read", "cache write", "cost"].map(str::to_owned);
    let mut text = format!("{BOLD}{}{BOLD:#}\n", line(title, headings));
    for (name, Tally { calls, tokens, cost, unpriced_calls, .. }) in rows {
        let counts =
            [*calls, tokens.input_tokens, tokens.output_tokens, tokens.cache_read_tokens, tokens.cache_write_tokens];
        let [calls_made, input, output, read, written] = counts.map(|count| HumanCount(count).to_string());
        let cost = if unpriced_calls == calls { "-".to_owned() } else { format!("${cost:.4}") };
        let _ = writeln!(text, "{}", line(name, [calls_made, input, output, read, written, cost]));
    }
    text
}
