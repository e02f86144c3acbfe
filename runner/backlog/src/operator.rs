//! What the operator does to a backlog: begin a night, cancel items, and give them another go.

use std::collections::HashMap;

use jeden_contracts::Digest;
use jeden_contracts::blocker::Activity;
use jeden_contracts::job::NewRequest;
use jeden_home::OperationError;

use crate::board::{Backlog, Result, Versioned, write_of};
use crate::github::GitHub;
use crate::items::{Item, Listed};
use crate::night::{Budget, Entry, Night};
use crate::record::{Record, Spent, Stage, Waivers};
use crate::repository::REMOTE;
use crate::shelf::Write;
use crate::work::{dismiss, pull_request_branch};
use crate::{hidden, message};

#[derive(Debug, Default)]
pub struct Retry {
    /// Without any, every item that has stopped.
    pub names: Vec<String>,
    pub waivers: Waivers,
    /// Drop the work and the plan that there are.
    pub afresh: bool,
    pub budget: Budget,
}

impl Backlog {
    /// Takes up the night that a kill cut short, or else begins one in which all but cancelled items get another go.
    /// Returns the commit at which it made the branch, if there was none.
    pub fn begin_night(&self, mut listed: Vec<Listed>, budget: Budget) -> Result<Option<String>> {
        self.repository.require_recent_git()?;
        self.refuse_if_checked_out()?;
        let made_at = self.find_tip()?.is_none().then(|| self.create_branch()).transpose()?;
        if self.place.temporal.is_some() {
            listed.iter_mut().try_for_each(|it| self.send_hidden_files(&mut it.item))?;
        }
        let entry = |Listed { item, .. }: &Listed| Entry {
            name: item.name.clone(),
            identity: item.identity.clone(),
            after: item.after.clone(),
        };
        loop {
            let earlier = self.find_night()?;
            let is_new = earlier.as_ref().is_none_or(|night| night.value.ended.is_some());
            let Some(since) = self.bring_records_up_to_date(&listed, is_new)? else { continue };
            let night = Night::following(
                earlier.as_ref().map(|it| &it.value),
                &self.place,
                listed.iter().map(entry).collect(),
                since,
                budget,
            );
            if self.swap_night(earlier.map(|night| night.version), &night)? {
                return self.place.remember(&self.folder).map(|()| made_at);
            }
        }
    }

    /// The requests of the items that are not complete.
    pub fn open_requests(&self) -> Result<Vec<NewRequest>> {
        let records = self.records(&self.night()?)?;
        Ok(records.iter().filter(|record| !record.stage.is_complete()).map(|record| record.item.request()).collect())
    }

    /// Once this has returned, none of them can land. Returns their names.
    pub fn cancel(&self, names: &[String]) -> Result<Vec<String>> {
        let is_open = |stage: Stage| !stage.is_complete() && stage != Stage::Cancelled;
        let cancelled = self.change_items(names, "cancelled", is_open, |record| {
            record.stop(Stage::Cancelled, Activity::Operator, "the operator cancelled it");
        })?;
        self.edit_night(|night| night.revision += 1)?;
        Ok(cancelled)
    }

    /// Returns the names of the items that are open again.
    pub fn retry(&self, Retry { names, waivers, afresh, budget }: &Retry) -> Result<Vec<String>> {
        self.refuse_if_checked_out()?;
        let night = self.night()?;
        let reopened = self.change_items(names, "retried", Stage::is_stopped, |record| {
            if *afresh {
                record.drop_its_work();
            }
            let Waivers { answers, allowed } = &mut record.waivers;
            answers.extend_from_slice(&waivers.answers);
            allowed.may_edit.extend_from_slice(&waivers.allowed.may_edit);
            allowed.may_change.extend_from_slice(&waivers.allowed.may_change);
            allowed.known_failing.extend_from_slice(&waivers.allowed.known_failing);
            record.reopen();
        })?;
        for record in self.records(&night)?.iter().filter(|record| night.ended.is_some() && record.cost_tonight > 0.0) {
            self.edit(&record.item.name, |record| record.cost_tonight = 0.0)?;
        }
        self.edit_night(|night| {
            *night = Night::following(
                Some(night),
                &self.place,
                night.items.clone(),
                night.since.clone(),
                budget.or(night.budget),
            )
        })?;
        Ok(reopened)
    }

    /// Without names, it changes every item that fits.
    fn change_items(
        &self,
        names: &[String],
        wish: &str,
        fits: impl Fn(Stage) -> bool,
        change: impl Fn(&mut Record),
    ) -> Result<Vec<String>> {
        let records = self.records(&self.night()?)?;
        for name in names {
            let fault = match records.iter().find(|record| record.item.name == *name) {
                None => format!("the backlog has no item `{name}`"),
                Some(record) if record.stage.is_complete() => format!("{name} is complete, so it cannot be {wish}"),
                Some(_) => continue,
            };
            return Err(OperationError::Usage(format!("{fault}; see `jeden backlog status`")));
        }
        let is_meant = |record: &&Record| fits(record.stage) && (names.is_empty() || names.contains(&record.item.name));
        let mut changed = Vec::new();
        for name in records.iter().filter(is_meant).map(|record| &record.item.name) {
            let mut did_fit = false;
            self.edit(name, |record| {
                did_fit = fits(record.stage);
                if did_fit {
                    change(record);
                }
            })?;
            changed.extend(did_fit.then(|| name.clone()));
        }
        Ok(changed)
    }

    /// Returns the commit that all of the items come after, or `None` if somebody wrote to a record meanwhile.
    fn bring_records_up_to_date(&self, listed: &[Listed], is_new_night: bool) -> Result<Option<String>> {
        // Before the tip, so that no record names a later commit than it.
        let stored = self.find_records(listed.iter().map(|it| it.item.name.as_str()))?;
        let tip = self.tip()?;
        let mut landed = message::landed_in(&self.repository, &tip)?;
        landed.retain(|found| listed.iter().any(|it| it.item.identity == found.identity));
        let commits: HashMap<_, _> = landed.iter().rev().map(|found| (&found.identity, &found.commit)).collect();

        let mut writes = Vec::new();
        for (Listed { item, .. }, stored) in listed.iter().zip(stored) {
            let (old, version) = stored.map(|Versioned { value, version }| (value, version)).unzip();
            let mut record = old.clone().map_or_else(|| Record::new(item.clone()), |old| of_this_request(old, item));
            self.compare_with_the_branch(&mut record, commits.get(&item.identity).copied(), &tip)?;
            adopt_new_terms(&mut record, item);
            if is_new_night {
                (record.cost_tonight, record.spent_of_its_budget) = (0.0, Spent::default());
            }
            if is_new_night && record.stage.is_stopped() && record.stage != Stage::Cancelled {
                record.reopen();
            }
            if let Some(latest) = record.session.as_ref().filter(|_| record.stage.is_complete()) {
                dismiss(self, &latest.id);
            }
            if old.as_ref() != Some(&record) {
                writes.push(write_of(&record, version)?);
            }
        }
        let since = landed.last().and_then(|oldest| self.repository.resolve(&format!("{}^", oldest.commit)));
        Ok(self.shelf.swap(&writes)?.then(|| since.unwrap_or(tip)))
    }

    /// The branch decides what has landed: the records may be new, or older than a kill, a reset or a merge.
    fn compare_with_the_branch(&self, record: &mut Record, found: Option<&String>, tip: &str) -> Result<()> {
        // Anybody can write a trailer. Of an open item whose past is known, only its own proved commit counts.
        let is_credible = |commit: &&String| {
            let is_own = record.work.as_ref().is_some_and(|work| work.commit == **commit && work.acceptance.is_some());
            is_own || record.stage.is_complete() || record.stage == Stage::Waiting && record.plan.is_none()
        };
        let still_there = || record.landed.as_ref().filter(|commit| self.repository.contains(tip, commit));
        let mut landed = found.filter(is_credible).or_else(still_there).cloned();
        if landed.is_none() && record.stage == Stage::Proposed && self.place.pull_requests {
            match GitHub::new(&self.home, &self.repository).pull_request(&pull_request_branch(&record.item))? {
                Some(request) if request.is_open() => return Ok(()),
                Some(request) if request.merged_as().is_some() => landed = request.merged_as().cloned(),
                _ => record.stop(Stage::Cancelled, Activity::Operator, "its pull request was closed"),
            }
        }
        if landed.is_some() {
            (record.stage, record.landed, record.blocker) = (Stage::Landed, landed, None);
        } else if record.stage.is_complete() {
            // Whoever took it off the branch did not want that work.
            record.drop_its_work();
            record.reopen();
        }
        Ok(())
    }

    fn create_branch(&self) -> Result<String> {
        let no_commit = || OperationError::usage("this repository has no commit for the branch to start at; make one");
        let (head, branch) = (self.repository.resolve("HEAD").ok_or_else(no_commit)?, self.branch_ref());
        match self.place.is_on_the_remote() {
            true => self.repository.text(&[
                "push",
                "--quiet",
                &format!("--force-with-lease={branch}:"),
                REMOTE,
                &format!("{head}:{branch}"),
            ]),
            false => self.repository.text(&["update-ref", "-m", "jeden backlog: start", &branch, &head, ""]),
        }
        .map_err(|error| OperationError::Usage(format!("cannot make the branch {}: {error}", self.place.branch)))?;
        Ok(head)
    }

    fn send_hidden_files(&self, item: &mut Item) -> Result<()> {
        let Some(folder) = item.given.hidden_dir.take() else { return Ok(()) };
        let text = hidden::pack(&folder)?;
        let key = hidden::key(*item.hidden_files.insert(Digest::of(&text)));
        // It fails only if the same text is there.
        self.shelf.swap(&[Write { key, replaces: None, text, keeps: None }]).map(drop)
    }
}

/// An edited request starts anew, though it has the name of an earlier one.
fn of_this_request(mut record: Record, item: &Item) -> Record {
    if record.item.identity == item.identity {
        return record;
    }
    record.end_session();
    Record {
        fence: record.fence,
        session: record.session,
        cost_tonight: record.cost_tonight,
        ..Record::new(item.clone())
    }
}

/// Under other flags or in another order, open work stays and must be proved again.
fn adopt_new_terms(record: &mut Record, item: &Item) {
    if record.item != *item && !record.stage.is_complete() {
        (record.item, record.plan, record.objection, record.held_to) = (item.clone(), None, None, Default::default());
        record.work.iter_mut().for_each(|work| work.is_finished = true);
        record.require_a_new_proof();
        if record.stage != Stage::Cancelled {
            record.reopen();
        }
    }
}
