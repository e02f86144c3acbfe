//! `jeden prove --history N`

use std::fmt::{self, Display, Formatter};
use std::process::ExitCode;

use anstyle::Style;
use jeden_contracts::rules::Grade;
use jeden_contracts::terms::GivenTerms;
use jeden_engine::Runner;
use jeden_judging::{CommitVerdict, Verdict};
use serde::Serialize;

use crate::error::Result;
use crate::invocation;
use crate::output::style::{BAD, BOLD, DIM, GOOD, WARN, one_line};
use crate::output::{self, Format};

/// In the order of the last line.
const WORDS: [&str; 6] = ["checked", "tested", "untested", "needs approval", "refused", "not judged"];

#[derive(Serialize)]
struct History {
    commits: Vec<CommitVerdict>,
}

/// The table is the result, so it exits 0 whatever the verdicts are.
pub fn run(runner: &Runner, count: usize, given: GivenTerms, format: Format) -> Result<ExitCode> {
    let history = History {
        commits: invocation::offline(|watcher| jeden_judging::prove_history(runner, count, given, watcher))?,
    };
    match format {
        Format::Json => output::print_json(&history),
        Format::Text => output::print(&history.to_string()),
    }?;
    Ok(ExitCode::SUCCESS)
}

impl Display for History {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "{BOLD}{:<8}  {:<14}  SUBJECT{BOLD:#}", "COMMIT", "VERDICT")?;
        for commit in &self.commits {
            let (word, style) = verdict_of(commit);
            writeln!(f, "{:.8}  {style}{word:<14}{style:#}  {}", commit.commit, one_line(&commit.subject, 72))?;
            if let Some(remark) = remark_on(commit) {
                writeln!(f, "{:26}{DIM}{}{DIM:#}", "", one_line(&remark, 200))?;
            }
        }
        let count = |word: &&str| {
            let count = self.commits.iter().filter(|commit| verdict_of(commit).0 == *word).count();
            (count > 0).then(|| format!("{count} {word}"))
        };
        writeln!(f, "\n{}", WORDS.iter().filter_map(count).collect::<Vec<_>>().join(", "))
    }
}

fn verdict_of(commit: &CommitVerdict) -> (&'static str, Style) {
    match (commit.verdict, commit.grade) {
        (Verdict::Proved, Some(Grade::Checked)) => ("checked", GOOD),
        (Verdict::Proved, Some(Grade::Tested)) => ("tested", GOOD),
        (Verdict::Proved, _) => ("untested", Style::new()),
        (Verdict::NeedsApproval, _) => ("needs approval", WARN),
        (Verdict::Refused, _) => ("refused", BAD),
        (Verdict::NotJudged, _) => ("not judged", DIM),
    }
}

fn remark_on(commit: &CommitVerdict) -> Option<String> {
    if commit.verdict != Verdict::NeedsApproval {
        return commit.cause.clone();
    }
    Some(commit.approvals.iter().map(|approval| approval.test.as_str()).collect::<Vec<_>>().join(", "))
}
