//! `jeden baseline`

use std::fmt::{self, Display};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use jeden_contracts::terms::{Allowances, Terms};
use jeden_judging::{CheckSurvey, SurveyOptions};

use crate::error::Result;
use crate::output::style::{BAD, BOLD, GOOD, WARN, hanging, printable};
use crate::output::{self, Format};
use crate::{invocation, surroundings};

const NAMES_SHOWN: usize = 12;
const OUTPUT_LINES_SHOWN: usize = 8;

#[derive(Debug, Args)]
pub struct Baseline {
    /// A command to try [default: the project's own test command]
    #[arg(long, value_name = "CMD")]
    check: Vec<String>,
    /// How often to run each check in a scratch view, to find flaky tests
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..))]
    runs: u8,
    /// Files that would not be pinned
    #[arg(long, value_name = "GLOB")]
    may_edit: Vec<String>,
    /// More files that would be pinned
    #[arg(long, value_name = "GLOB")]
    protect: Vec<String>,
    /// The workspace [default: the current folder]
    #[arg(long, value_name = "DIR")]
    cwd: Option<PathBuf>,
}

impl Baseline {
    pub fn run(self, format: Format) -> Result<ExitCode> {
        let (home, workspace) = (surroundings::home()?, surroundings::workspace(self.cwd.as_deref())?);
        let allowed = Allowances { may_edit: self.may_edit, ..Allowances::default() };
        let terms = Terms { allowed, protect: self.protect, ..Terms::default() };
        let options = SurveyOptions { checks: self.check, terms, runs: self.runs.into() };
        let survey = invocation::offline(|watcher| jeden_judging::survey(&home, &workspace, options, watcher))?;
        if format == Format::Json {
            output::print_json(&survey)?;
            return Ok(ExitCode::SUCCESS);
        }
        let mut text: String = survey.checks.iter().map(|check| Report(check).to_string()).collect();
        let checks = survey.checks.iter().flat_map(|check| ["--check", check.command.as_str()]);
        let next = output::shell_line(["jeden", "pursue", "OBJECTIVE", "--allow-write"].into_iter().chain(checks));
        let lead = if survey.suggested { "That is the project's own test command. To use it" } else { "To use it" };
        text += &format!("{lead}:\n  {}\n", printable(&next));
        output::print(&text)?;
        Ok(ExitCode::SUCCESS)
    }
}

struct Report<'a>(&'a CheckSurvey);

impl Display for Report<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let check = self.0;
        let (style, verdict) = match (check.passes, check.unsteady) {
            (true, _) => (GOOD, "passes"),
            (false, true) => (WARN, "sometimes fails"),
            (false, false) => (BAD, "fails"),
        };
        let seconds = check.duration_ms as f64 / 1000.0;
        writeln!(f, "{BOLD}{}{BOLD:#} {style}{verdict}{style:#} in {seconds:.1} s", printable(&check.command))?;
        match check.tests {
            Some(0) => writeln!(f, "  tests    {WARN}none ran{WARN:#}"),
            Some(count) => writeln!(f, "  tests    {count}"),
            None => {
                writeln!(f, "  tests    no known runner reported, so the exit status and the pinned files would decide")
            }
        }?;
        names(f, "failing", &check.failing)?;
        names(f, "flaky", &Vec::from_iter(check.flaky.iter().cloned()))?;
        names(f, "pinned", &check.pinned)?;
        match check.view_agrees {
            true => writeln!(f, "  view     a scratch view gives the same result as the workspace"),
            false => writeln!(f, "  view     {WARN}a scratch view gives another result than the workspace{WARN:#}"),
        }?;
        let lines: Vec<&str> = check.output.trim().lines().collect();
        if !check.view_agrees || (!check.passes && check.failing.is_empty() && check.flaky.is_empty()) {
            let tail = lines[lines.len().saturating_sub(OUTPUT_LINES_SHOWN)..].join("\n");
            writeln!(f, "  output   {}", hanging(&tail, 11))?;
        }
        writeln!(f)
    }
}

fn names(f: &mut fmt::Formatter<'_>, label: &str, all: &[String]) -> fmt::Result {
    let mut shown: Vec<String> = all.iter().take(NAMES_SHOWN).cloned().collect();
    shown
        .extend((all.len() > NAMES_SHOWN).then(|| format!("and {} more, which --json lists", all.len() - NAMES_SHOWN)));
    if shown.is_empty() { Ok(()) } else { writeln!(f, "  {label:<9}{}", hanging(&shown.join("\n"), 11)) }
}
