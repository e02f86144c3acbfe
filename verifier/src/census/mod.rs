//! The test census: which tests a run reported, and whether two runs agree.
//!
//! Runners are recognised by what they print, so it does not matter how a check reaches them.

mod compare;
mod evidence;
mod hooks;
mod junit;
mod launch;
pub mod name;
mod owners;
mod pipefail;
mod rewriting;
mod roll;
mod runners;
mod status;
mod streams;
mod tally;
#[cfg(test)]
mod tests;
mod text;

use std::collections::BTreeMap;

pub use compare::{Shortfall, shortfall};
pub use evidence::{Evidence, Reading, Report};
use jeden_contracts::proof::Census;
pub use launch::script;
pub use owners::owners;
pub(crate) use runners::is_runner;
use runners::{ALL, Printed, TestRunner};
pub use runners::{ReportPlace, report_places};
pub use status::{cut_short, explains_status, replayed};
use tally::merge;

use crate::pinning::Reach;

pub fn read(evidence: &Evidence<'_>) -> Reading {
    let (output, roll) = roll::split(evidence.output);
    let lines: Vec<&str> = output.lines().map(str::trim_end).collect();
    let streams = streams::split(&lines);
    let census_of = |runner: &&dyn TestRunner| {
        let read_stream = |stream: &Vec<&str>| {
            let lines = runners::lines_for(*runner, stream);
            runner.read(&Printed { lines: &lines, reach: evidence.reach, tree: evidence.tree })
        };
        let census = streams.iter().filter_map(read_stream).reduce(merge)?;
        Some(roll::complete(census, roll))
    };
    let printed = ALL.iter().filter_map(census_of).reduce(merge);
    let Reading { census: reported, unread } = junit::read(evidence.reports, output);
    let census = match printed {
        Some(printed) if ALL.iter().any(|runner| runner.runs_unprinted(evidence.reach)) => {
            Some(reported.into_iter().fold(printed, merge))
        }
        // Reports describe the same run, so they count only when the output does not name every test.
        Some(printed) if printed.is_named() && printed.ran > 0 => Some(printed),
        printed => fuller(printed, reported),
    };
    Reading { census, unread }
}

/// The census of some output and JUnit documents, with nothing known of the check.
pub fn take(output: &str, reports: &[String]) -> Option<Census> {
    let reports: Vec<Report> =
        reports.iter().map(|text| Report { path: String::new(), text: Ok(text.clone()) }).collect();
    read(&Evidence { output, reports: &reports, reach: &Reach::default(), tree: &BTreeMap::new() }).census
}

/// What the check itself printed, without the lines that only say that a test passed.
pub fn without_passes(output: &str) -> String {
    let marks: Vec<&str> = ALL.iter().flat_map(|runner| runner.pass_marks()).copied().collect();
    let is_pass = |line: &str| marks.iter().any(|mark| line.trim_start().starts_with(mark));
    roll::split(output).0.split_inclusive('\n').filter(|line| !is_pass(line)).collect()
}

/// A report may add names, but it never hides a failure that was printed.
fn fuller(printed: Option<Census>, reported: Option<Census>) -> Option<Census> {
    match (printed, reported) {
        (Some(printed), Some(reported)) if printed.ran > reported.ran || printed.is_clean() != reported.is_clean() => {
            Some(printed)
        }
        (printed, reported) => reported.or(printed),
    }
}
