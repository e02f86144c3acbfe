//! Where a backlog stands, for a person, a script and CI.

use std::collections::HashSet;
use std::fmt::Write;
use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use jeden_attest::junit::{Case, Outcome};
use jeden_attest::signature_path;
use jeden_contracts::Digest;
use jeden_contracts::blocker::{Blocker, Cause};
use jeden_contracts::completion::Status;
use jeden_contracts::remedy::Remedy;
use jeden_contracts::rules::Grade;
use jeden_home::OperationError;
use jeden_reports::markdown::{fenced, inline};
use jeden_reports::text::{one_line, shell_line};
use serde::Serialize;

use crate::board::{Backlog, Result};
use crate::night::{Entry, Night};
use crate::record::{Acceptance, Record, Spent, Stage};

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    /// Whether every item has landed, or has its pull request.
    pub complete: bool,
    pub branch: String,
    /// Whether the night is still going on.
    pub running: bool,
    pub items: Vec<ItemReport>,
    /// The commits that the branch has gained from elsewhere, and that the backlog cannot vouch for.
    pub foreign_commits: Vec<String>,
    pub spent: Spent,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ItemReport {
    pub name: String,
    pub status: &'static str,
    #[serde(skip)]
    pub stage: Stage,
    /// Where it stands, for people.
    pub detail: String,
    pub after: Vec<String>,
    pub session: Option<String>,
    pub landed: Option<String>,
    pub pull_request: Option<String>,
    /// The commit of its work so far.
    pub work: Option<String>,
    pub grade: Option<Grade>,
    pub receipt: Option<PathBuf>,
    pub blocker: Option<Blocker>,
    /// The commands that take it further, in the order in which to try them.
    pub next: Vec<String>,
    pub spent: Spent,
    /// In Markdown.
    #[serde(skip)]
    summary: String,
}

impl Backlog {
    /// `flags` are those that a command must repeat to go on as this one did.
    pub fn report(&self, flags: &[String]) -> Result<Report> {
        let night = self.night()?;
        let records = self.records(&night)?;
        let running = night.ended.is_none() && (self.place.temporal.is_some() || self.try_lease()?.is_none());
        let (mut items, mut spent) = (Vec::new(), Spent::default());
        for (entry, record) in night.items.iter().zip(&records) {
            let mut item = self.report_on(record, entry)?;
            if !running && !record.stage.is_complete() && !record.stage.is_stopped() {
                (item.status, item.detail) = why_it_waits(entry, &night, &records);
            }
            if record.stage.is_stopped() || !running && !record.stage.is_complete() {
                item.next = self.commands_for(first_obstacle(entry, &night, &records).unwrap_or(record), flags);
            }
            spent += record.spent;
            items.push(item);
        }
        let complete = records.iter().all(|record| record.stage.is_complete());
        let mut report =
            Report { complete, branch: self.place.branch.clone(), running, items, foreign_commits: Vec::new(), spent };
        if !running {
            self.compare_with_the_tip(&mut report, &night)?;
        }
        Ok(report)
    }

    /// Somebody may have added to the branch, or reset it.
    fn compare_with_the_tip(&self, report: &mut Report, night: &Night) -> Result<()> {
        let tip = self.find_tip()?;
        // A branch that was rewritten may have lost the commit that the night began at.
        let range =
            |tip| self.repository.text(&["rev-list", "--first-parent", &format!("{}..{tip}", night.since)]).ok();
        let listing = tip.as_ref().and_then(range).unwrap_or_default();
        let commits: HashSet<&str> = listing.lines().collect();
        let is_there = |commit: &str| {
            commits.contains(commit) || tip.as_ref().is_some_and(|tip| self.repository.contains(tip, commit))
        };
        for item in &mut report.items {
            if let Some(commit) = item.landed.take_if(|commit| !is_there(commit)) {
                (item.stage, item.status, report.complete) = (Stage::Waiting, "waiting", false);
                item.detail =
                    format!("it landed as {commit:.12}, which the branch no longer has; another run does it anew");
            }
            // For `git show`. The report holds without it.
            item.work.iter().filter(|_| item.stage.is_stopped()).for_each(|commit| drop(self.shelf.obtain(commit)));
        }
        let own: HashSet<_> = report.items.iter().filter_map(|item| item.landed.as_deref()).collect();
        let foreign = listing.lines().filter(|commit| !own.contains(commit) && !self.place.pull_requests);
        report.foreign_commits = foreign.map(str::to_owned).collect();
        Ok(())
    }

    fn report_on(&self, record: &Record, entry: &Entry) -> Result<ItemReport> {
        // The branch may have the item from a backlog whose records are gone.
        let is_proved = |_: &&Acceptance| {
            record.landed.is_none()
                || record.pull_request.is_some()
                || record.landed.as_ref() == record.work.as_ref().map(|it| &it.commit)
        };
        let acceptance = record.acceptance().filter(is_proved);
        let latest_session = || record.session.as_ref().map(|latest| latest.id.clone());
        Ok(ItemReport {
            name: entry.name.clone(),
            status: status(record.stage),
            stage: record.stage,
            detail: in_words(record) + if self.is_answered(record) { "\n(answered since)" } else { "" },
            after: entry.after.clone(),
            session: acceptance.map(|acceptance| acceptance.session.clone()).or_else(latest_session),
            landed: record.landed.clone(),
            pull_request: record.pull_request.clone(),
            work: record.work.as_ref().map(|work| work.commit.clone()),
            grade: acceptance.map(|acceptance| acceptance.grade),
            receipt: acceptance.filter(|_| record.stage.is_complete()).map(|it| self.save_receipt(it)).transpose()?,
            blocker: record.blocker.clone(),
            next: Vec::new(),
            spent: record.spent,
            summary: acceptance.map(|acceptance| acceptance.summary.clone()).unwrap_or_default(),
        })
    }

    /// Whether the question that it stopped at has been answered in its session, on this machine.
    fn is_answered(&self, record: &Record) -> bool {
        let asks = |blocker: &Option<Blocker>| blocker.as_ref().is_some_and(|it| it.remedy == Some(Remedy::Answer));
        let session = record.session.as_ref().filter(|_| record.stage.is_stopped() && asks(&record.blocker));
        let session = session.and_then(|latest| self.home.sessions().open_exactly(&latest.id).ok());
        session.is_some_and(|session| session.work().status != Status::Paused && !asks(&session.work().blocker))
    }

    /// Under the digest that its commit names.
    fn save_receipt(&self, Acceptance { receipt, signature, .. }: &Acceptance) -> Result<PathBuf> {
        let path = self.folder.join(format!("receipt-{}.json", Digest::of(receipt).short()));
        for (path, text) in [(&path, receipt), (&signature_path(&path), signature)] {
            if !path.metadata().is_ok_and(|found| found.len() == text.len() as u64) {
                fs::write(path, text)
                    .map_err(|error| OperationError::Machine(format!("cannot write {}: {error}", path.display())))?;
            }
        }
        Ok(path)
    }

    fn commands_for(&self, record: &Record, flags: &[String]) -> Vec<String> {
        let name = record.item.name.as_str();
        let retry = |more: &[String]| {
            let lacking = record.blocker.iter().flat_map(|blocker| &blocker.missing_grants);
            let grants = lacking
                .filter(|grant| !flags.contains(grant) && self.place.temporal.is_none())
                .flat_map(|it| it.split(' '));
            let mut words = vec!["jeden", "backlog", "retry", "--land", &self.place.branch];
            words.extend(self.place.temporal.iter().flat_map(|temporal| ["--temporal", &temporal.server]));
            words.extend(more.iter().chain(flags).map(String::as_str).chain(grants));
            words.extend(name.starts_with('-').then_some("--"));
            words.push(name);
            shell_line(words)
        };
        match record.blocker.as_ref().and_then(|blocker| blocker.remedy.as_ref()) {
            _ if record.stage == Stage::Proposed => {
                vec!["# merge its pull request, and run the backlog again".to_owned()]
            }
            _ if record.blocker.as_ref().is_some_and(|blocker| blocker.cause == Cause::WrongTerms) => {
                vec!["# correct its file or the flags, and run the backlog again".to_owned()]
            }
            Some(Remedy::Answer) if !self.is_answered(record) => {
                vec![retry(&["--answer".into(), "YOUR ANSWER".into()])]
            }
            Some(remedy @ Remedy::Allow(..)) => {
                let allow = format!("{}   # only if you agree", retry(&remedy.allowing_flags()));
                if remedy.is_a_waiver() { vec![retry(&[]), allow] } else { vec![allow] }
            }
            _ => vec![retry(&[])],
        }
    }
}

impl Report {
    pub fn headline(&self) -> String {
        let (done, all) = (self.items.iter().filter(|item| item.stage.is_complete()).count(), self.items.len());
        let is_proposed = self.items.iter().any(|item| item.stage == Stage::Proposed);
        let (items, verb) =
            (if all == 1 { "item" } else { "items" }, if is_proposed { "proposed for" } else { "landed on" });
        format!("{done} of {all} {items} {verb} {}", self.branch)
    }

    pub fn note_on_foreign_commits(&self) -> Option<String> {
        let short: Vec<_> = self.foreign_commits.iter().map(|commit| format!("{commit:.12}")).collect();
        let listed = one_line(&short.join(", "), 200);
        (!short.is_empty()).then(|| format!("The branch also has commits that are none of these items': {listed}"))
    }

    /// One for each item.
    pub fn cases(&self) -> Vec<Case> {
        let case = |item: &ItemReport| {
            let reason = one_line(&item.detail, 300);
            let outcome = match item.stage {
                Stage::Landed | Stage::Proposed => Outcome::Passed,
                Stage::Failed => Outcome::Error(reason),
                // An item that was not tried is not done, and CI must not look green for it.
                _ => Outcome::Failed(reason),
            };
            let output = item.next.iter().fold(item.detail.clone(), |text, command| text + "\n" + command);
            Case {
                name: item.name.clone(),
                duration: Duration::from_secs(item.spent.time().as_secs()),
                outcome,
                output,
            }
        };
        self.items.iter().map(case).collect()
    }

    pub fn markdown(&self) -> String {
        let mut text = format!("# {}\n\n| Item | Status | Detail |\n|---|---|---|\n", inline(&self.headline()));
        for ItemReport { name, status, detail, .. } in &self.items {
            let _ = writeln!(text, "| {} | {status} | {} |", inline(name), inline(detail));
        }
        text.extend(self.note_on_foreign_commits().map(|note| format!("\n{note}\n")));
        for item in self.items.iter().filter(|item| !item.next.is_empty()) {
            let _ = write!(
                text,
                "\n## {}\n\n{}\nTo go on:\n\n{}",
                inline(&item.name),
                fenced(&item.detail),
                fenced(&item.next.join("\n"))
            );
        }
        for item in self.items.iter().filter(|item| item.stage.is_complete() && !item.summary.is_empty()) {
            let _ = write!(
                text,
                "\n<details><summary>The proof</summary>\n\n**{}**\n\n{}\n</details>\n",
                inline(&item.name),
                item.summary
            );
        }
        text
    }
}

fn status(stage: Stage) -> &'static str {
    match stage {
        Stage::Waiting => "waiting",
        Stage::Working | Stage::Proved | Stage::Landing => "running",
        Stage::Landed | Stage::Proposed => "complete",
        Stage::Blocked => "blocked",
        Stage::Paused => "paused",
        Stage::Failed => "failed",
        Stage::Cancelled => "cancelled",
    }
}

pub(crate) fn in_words(record: &Record) -> String {
    let grade = record.acceptance().map(|acceptance| format!(", {}", acceptance.grade)).unwrap_or_default();
    match (record.stage, &record.objection, &record.blocker) {
        (Stage::Landed, ..) => format!("landed as {:.12}{grade}", record.landed.as_deref().unwrap_or_default()),
        (Stage::Proposed, ..) => format!("proposed in {}{grade}", record.pull_request.as_deref().unwrap_or_default()),
        (Stage::Proved, ..) => format!("proved{grade}; it waits for its turn to land"),
        (Stage::Landing, ..) => "landing".to_owned(),
        (Stage::Working, ..) => "being worked on".to_owned(),
        (Stage::Waiting, Some(objection), _) => {
            format!("back with the executor: {}", one_line(&objection.message, 300))
        }
        (stage, _, Some(blocker)) => format!("{}: {}", status(stage), blocker.message),
        (stage, ..) => status(stage).to_owned(),
    }
}

/// The status and the detail of an open item, when no night is going on.
fn why_it_waits(entry: &Entry, night: &Night, records: &[Record]) -> (&'static str, String) {
    match (first_obstacle(entry, night, records), night.ended) {
        (Some(other), _) if other.stage == Stage::Proposed => {
            ("waiting", format!("waits until the pull request of {} is merged", other.item.name))
        }
        (Some(other), _) => ("waiting", format!("waits for {}", other.item.name)),
        (None, Some(_)) if night.budget.max_cost.is_some() => {
            ("paused", "paused: the night's --total-cost is spent".to_owned())
        }
        (None, _) => ("interrupted", "interrupted; the same command goes on with it".to_owned()),
    }
}

/// The earliest of the items that this one waits for.
fn first_obstacle<'r>(entry: &Entry, night: &Night, records: &'r [Record]) -> Option<&'r Record> {
    let awaited = |entry: &Entry| {
        night
            .items
            .iter()
            .zip(records)
            .find(|(other, record)| record.stage != Stage::Landed && entry.after.contains(&other.name))
    };
    std::iter::successors(awaited(entry), |(other, _)| awaited(other)).last().map(|(_, record)| record)
}
