//! The backlogs that were run for the workspace.

use jeden_backlog::temporal::Server;
use jeden_backlog::{Backlog, Place, Report};
use jeden_engine::CancellationToken;
use serde::{Deserialize, Serialize};

use super::site::{Result, Site};

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct BacklogName {
    branch: String,
    /// Its records lie on the git remote, so the page reads them only when it is asked to.
    is_remote: bool,
}

#[derive(Serialize)]
pub struct BacklogReport {
    headline: String,
    /// The sessions of its items that are on this machine.
    sessions: Vec<String>,
    #[serde(flatten)]
    report: Report,
}

/// The latest first. No backlog is opened for this.
pub fn names(site: &Site) -> Vec<BacklogName> {
    Place::all_of(&site.home, &site.workspace).iter().map(BacklogName::of).collect()
}

impl BacklogName {
    fn of(place: &Place) -> Self {
        Self { branch: place.branch.clone(), is_remote: place.temporal.is_some() }
    }

    pub fn report(&self, site: &Site) -> Result<BacklogReport> {
        let report = self.open(site)?.report(&[])?;
        let here = site.home.sessions().ids()?;
        let sessions = report.items.iter().filter_map(|item| item.session.clone()).filter(|id| here.contains(id));
        Ok(BacklogReport { headline: report.headline(), sessions: sessions.collect(), report })
    }

    pub fn cancel(&self, site: &Site, item: String, stop: &CancellationToken) -> Result<Vec<String>> {
        let backlog = self.open(site)?;
        let cancelled = backlog.cancel(&[item])?;
        Server::notify(&backlog, stop).map_err(|error| {
            format!("it is cancelled and cannot land, but its worker was not told to stop: {error}")
        })?;
        Ok(cancelled)
    }

    fn open(&self, site: &Site) -> Result<Backlog> {
        let place = Place::all_of(&site.home, &site.workspace).into_iter().find(|place| Self::of(place) == *self);
        let missing =
            || format!("no backlog of this workspace lands on {}; `jeden backlog run` starts one", self.branch);
        Ok(Backlog::open(&site.home, place.ok_or_else(missing)?)?)
    }
}
