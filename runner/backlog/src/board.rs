//! A backlog's records and its branch, wherever they lie.

use std::path::{Path, PathBuf};

use jeden_contracts::Digest;
use jeden_contracts::blocker::Activity;
use jeden_home::{Home, OperationError};
use jeden_ledger::files::Lock;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::night::Night;
use crate::place::{Address, Place, Temporal};
use crate::record::{Record, Stage};
use crate::repository::Repository;
use crate::schedule::{Standing, Survey};
use crate::shelf::{FolderShelf, RemoteShelf, Shelf, Write};

pub(crate) type Result<T> = std::result::Result<T, OperationError>;

const NIGHT: &str = "night";
const FORMAT: u32 = 1;
const JOBS_ON_ONE_MACHINE: usize = 2;
/// Workers have limits of their own. This one keeps the work near the tip.
const JOBS_ON_WORKERS: usize = 32;

pub struct Backlog {
    pub(crate) home: Home,
    pub(crate) place: Place,
    pub(crate) repository: Repository,
    pub(crate) shelf: Box<dyn Shelf>,
    /// What this machine keeps of it. No command can read it.
    pub(crate) folder: PathBuf,
    /// Where its refs begin.
    namespace: String,
}

/// A value, and the version of the shelf's text that it was read from.
pub(crate) struct Versioned<T> {
    pub value: T,
    pub version: String,
}

#[derive(Serialize, Deserialize)]
struct Document<T> {
    version: u32,
    #[serde(flatten)]
    value: T,
}

impl Backlog {
    pub fn open(home: &Home, place: Place) -> Result<Self> {
        let repository = Repository::around(home, &place.workspace)?;
        let name = &place.branch;
        if ["-", "refs/", "origin/"].iter().any(|start| name.starts_with(start))
            || name == "HEAD"
            || repository.text(&["check-ref-format", &format!("refs/heads/{name}")]).is_err()
        {
            return Err(OperationError::Usage(format!(
                "`{name}` will not do as the name of a branch; give a plain one, such as night"
            )));
        }
        let inside = place.workspace.strip_prefix(repository.root()).unwrap_or(Path::new(""));
        let namespace = format!("refs/jeden/{}", Digest::of(format!("{}\0{name}", inside.display())).short());
        let folder = place.folder(home, &repository, &namespace)?;
        let shelf: Box<dyn Shelf> = match place.temporal {
            Some(_) => {
                repository.remote_url()?;
                Box::new(RemoteShelf::open(repository.clone(), namespace.clone(), &folder)?)
            }
            None => Box::new(FolderShelf {
                folder: folder.clone(),
                repository: repository.clone(),
                namespace: namespace.clone(),
            }),
        };
        let mut home = home.clone();
        home.withheld.extend_from_slice(&place.withheld);
        Ok(Self { home, place, repository, shelf, folder, namespace })
    }

    /// A backlog on Temporal that was started from another clone.
    pub fn find_on_the_remote(home: &Home, workspace: PathBuf, branch: &str, server: &str) -> Result<Place> {
        let temporal = Temporal { server: server.to_owned(), task_queue: String::new(), heartbeat: Default::default() };
        let place = Place {
            workspace,
            branch: branch.to_owned(),
            pull_requests: false,
            temporal: Some(temporal),
            withheld: Vec::new(),
        };
        let Night { temporal, pull_requests, .. } = Self::open(home, place.clone())?.night()?;
        Ok(Place { temporal, pull_requests, ..place })
    }

    pub fn place(&self) -> &Place {
        &self.place
    }

    /// `None` unless it runs on Temporal.
    pub fn address(&self) -> Result<Option<Address>> {
        let Place { workspace, branch, pull_requests, temporal: Some(temporal), .. } = self.place.clone() else {
            return Ok(None);
        };
        let folder = workspace.strip_prefix(self.repository.root()).unwrap_or(Path::new("")).to_owned();
        Ok(Some(Address {
            repository: self.repository.remote_url()?.as_str().into(),
            folder,
            branch,
            pull_requests,
            temporal,
        }))
    }

    pub fn survey(&self) -> Result<Survey> {
        let night = self.night()?;
        let position = |name: &String| night.items.iter().position(|entry| entry.name == *name);
        let orders = night.items.iter().map(|entry| entry.after.iter().filter_map(position).collect());
        let items = self.records(&night)?.iter().map(standing).zip(orders).collect();
        let usual = if self.place.temporal.is_some() { JOBS_ON_WORKERS } else { JOBS_ON_ONE_MACHINE };
        Ok(Survey {
            revision: night.revision,
            jobs: night.budget.jobs.unwrap_or(usual),
            max_cost: night.budget.max_cost,
            items,
        })
    }

    /// Returns false if the operator has changed something since that revision, so that there may be more to do.
    pub fn end_night(&self, revision: u64) -> Result<bool> {
        let ended = self.edit_night(|night| {
            if night.revision == revision {
                night.ended.get_or_insert_with(jiff::Timestamp::now);
            }
        })?;
        Ok(ended.revision == revision)
    }

    /// For an item whose steps keep failing for a reason of the machine's.
    pub fn give_up(&self, name: &str, cause: &str) -> Result<Standing> {
        let record = self.edit(name, |record| {
            if !record.stage.is_complete() && !record.stage.is_stopped() {
                record.stop(Stage::Failed, Activity::Run, cause);
            }
        })?;
        Ok(standing(&record))
    }

    /// `None` while a process runs the backlog on this machine.
    pub(crate) fn try_lease(&self) -> Result<Option<Lock>> {
        Lock::try_for(&self.folder.join("lease")).map_err(OperationError::machine)
    }

    pub(crate) fn branch_ref(&self) -> String {
        format!("refs/heads/{}", self.place.branch)
    }

    pub(crate) fn find_tip(&self) -> Result<Option<String>> {
        if !self.place.is_on_the_remote() {
            return Ok(self.repository.resolve(&self.branch_ref()));
        }
        let Some(tip) = self.repository.remote_ref(&self.branch_ref())? else { return Ok(None) };
        let last_seen = format!("{}/tip", self.namespace);
        if self.repository.resolve(&last_seen).as_ref() != Some(&tip) {
            self.repository.fetch(&[&tip])?;
            // It only lets the next fetch ask for less.
            let _ = self.repository.text(&["update-ref", &last_seen, &tip]);
        }
        Ok(Some(tip))
    }

    pub(crate) fn tip(&self) -> Result<String> {
        let gone = || format!("the branch {} was deleted; `jeden backlog run` makes it again", self.place.branch);
        self.find_tip()?.ok_or_else(|| OperationError::Usage(gone()))
    }

    /// Moving a branch that is checked out would make its files look edited.
    pub(crate) fn refuse_if_checked_out(&self) -> Result<()> {
        let Some(place) = self.repository.user_of(&self.branch_ref())?.filter(|_| !self.place.is_on_the_remote())
        else {
            return Ok(());
        };
        Err(OperationError::Usage(format!(
            "the branch {} is checked out in {place}, and a backlog leaves every checkout as it is; switch to another \
             branch there, or give another to --land",
            self.place.branch
        )))
    }

    pub(crate) fn find_night(&self) -> Result<Option<Versioned<Night>>> {
        Ok(self.read(&[NIGHT.to_owned()])?.pop().flatten())
    }

    pub(crate) fn night(&self) -> Result<Night> {
        self.find_night()?.map(|night| night.value).ok_or_else(|| self.never_run())
    }

    pub(crate) fn swap_night(&self, replaces: Option<String>, night: &Night) -> Result<bool> {
        self.shelf.swap(&[Write { key: NIGHT.to_owned(), replaces, text: to_text(night)?, keeps: None }])
    }

    pub(crate) fn edit_night(&self, mut change: impl FnMut(&mut Night)) -> Result<Night> {
        loop {
            let Versioned { value: old, version } = self.find_night()?.ok_or_else(|| self.never_run())?;
            let mut night = old.clone();
            change(&mut night);
            if night == old || self.swap_night(Some(version), &night)? {
                return Ok(night);
            }
        }
    }

    pub(crate) fn find_records<'n>(
        &self,
        names: impl IntoIterator<Item = &'n str>,
    ) -> Result<Vec<Option<Versioned<Record>>>> {
        self.read(&names.into_iter().map(key_of).collect::<Vec<_>>())
    }

    /// In the night's order.
    pub(crate) fn records(&self, night: &Night) -> Result<Vec<Record>> {
        let found =
            self.find_records(night.items.iter().map(|entry| entry.name.as_str()))?.into_iter().zip(&night.items);
        found.map(|(record, entry)| record.map(|it| it.value).ok_or_else(|| no_record(&entry.name))).collect()
    }

    pub(crate) fn record(&self, name: &str) -> Result<Versioned<Record>> {
        self.find_records([name])?.pop().flatten().ok_or_else(|| no_record(name))
    }

    /// Returns the record as it is afterwards. `change` is called again if somebody else wrote first.
    pub(crate) fn edit(&self, name: &str, mut change: impl FnMut(&mut Record)) -> Result<Record> {
        loop {
            let Versioned { value: old, version } = self.record(name)?;
            let mut record = old.clone();
            change(&mut record);
            if record == old || self.shelf.swap(&[write_of(&record, Some(version))?])? {
                return Ok(record);
            }
        }
    }

    fn read<T: DeserializeOwned>(&self, keys: &[String]) -> Result<Vec<Option<Versioned<T>>>> {
        let parse = |key: &String, text: &str| match serde_json::from_str::<Document<T>>(text) {
            Ok(Document { version: FORMAT, value }) => Ok(value),
            other => {
                let fault =
                    other.map_or_else(|error| error.to_string(), |it| format!("its format is version {}", it.version));
                let place = if self.place.temporal.is_some() {
                    self.namespace.clone()
                } else {
                    self.folder.display().to_string()
                };
                Err(OperationError::Machine(format!(
                    "cannot read the backlog's record {key} in {place}: {fault}. If a newer jeden wrote it, upgrade; \
                     else delete it, and run the backlog again"
                )))
            }
        };
        let stored = self.shelf.read(keys)?.into_iter().zip(keys);
        stored
            .map(|(it, key)| {
                it.map(|it| Ok(Versioned { value: parse(key, &it.text)?, version: it.version })).transpose()
            })
            .collect()
    }

    fn never_run(&self) -> OperationError {
        let branch = &self.place.branch;
        OperationError::Usage(format!("no backlog has run for the branch {branch}; start one with `jeden backlog run`"))
    }
}

pub(crate) fn standing(record: &Record) -> Standing {
    Standing { name: record.item.name.clone(), stage: record.stage, cost: record.cost_tonight }
}

pub(crate) fn write_of(record: &Record, replaces: Option<String>) -> Result<Write> {
    let keeps = record.work.as_ref().filter(|_| record.stage != Stage::Landed).map(|work| work.commit.clone());
    Ok(Write { key: key_of(&record.item.name), replaces, text: to_text(record)?, keeps })
}

/// A name may hold what neither a ref nor every file system can.
fn key_of(name: &str) -> String {
    format!("item-{}", Digest::of(name).short())
}

fn to_text(value: &impl Serialize) -> Result<String> {
    serde_json::to_string(&Document { version: FORMAT, value }).map_err(OperationError::machine)
}

fn no_record(name: &str) -> OperationError {
    OperationError::Machine(format!("the record of item {name} is gone; `jeden backlog run` makes it again"))
}
