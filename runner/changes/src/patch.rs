//! `jeden diff`

use std::path::{Path, PathBuf};

use jeden_home::sessions::{is_of_a_backlog, workplace};
use jeden_home::{Home, OperationError};
use jeden_ledger::{Session, checkout_of};
use jeden_workspace::{Change, Destination, Entry, Patcher, Tracker};

use crate::attribution::{Scope, attribute};
use crate::reading;

pub struct SessionChanges {
    tracker: Tracker,
    destination: Destination,
    /// Where the content of a file may be that was too large to store.
    folders: [PathBuf; 2],
    pub list: Vec<Change>,
    /// Files that changed while the session ran or after it was killed, and that none of its steps touched.
    pub left_out: Vec<PathBuf>,
    /// The checkout's own ignored files, of which isolated work changed only its copies. No patch replaces them.
    pub private: Vec<PathBuf>,
}

impl SessionChanges {
    pub fn of(home: &Home, session: &Session) -> Result<Self, OperationError> {
        // A backlog removes the worktrees of its sessions, whose snapshots still hold all of their work.
        let is_over = is_of_a_backlog(session) && !session.state().cwd.exists() && !session.projection().is_at_work();
        let workplace = if is_over { checkout_of(session.state()) } else { workplace(session, None)? };
        let tracker = reading::tracker(home, session, workplace)?;
        let found = attribute(home, session, &tracker, Scope::of(session))?;
        let (unclaimed, list): (Vec<_>, Vec<_>) =
            found.edit.files.into_iter().partition(|change| found.unclaimed.contains(&change.path));
        let left_out = unclaimed.into_iter().map(|change| change.path).chain(found.foreign).collect();
        let checkout = Some(checkout_of(session.state())).filter(|folder| folder.is_dir()).unwrap_or(workplace);
        let folders = [workplace.to_owned(), checkout.to_owned()];
        let destination = reading::destination(home, session, checkout)?;
        let mut private = Vec::new();
        if session.state().isolation.is_some() {
            let tracked = destination.tracked_though_ignored()?;
            let is_private = |change: &&Change| change.alters_an_ignored_file() && !tracked.contains(&change.path);
            private.extend(list.iter().filter(is_private).map(|change| change.path.clone()));
        }
        Ok(Self { destination, tracker, folders, list, left_out, private })
    }

    /// For people: it only names binary and very long files.
    pub fn readable(&self) -> Result<Vec<u8>, OperationError> {
        let mut text = Vec::new();
        for change in self.list.iter().filter(|change| !Entry::alike(change.old.as_ref(), change.new.as_ref())) {
            let path = self.destination.prefix().join(&change.path);
            text.append(&mut self.tracker.patch(&Change { path, ..change.clone() })?);
        }
        Ok(text)
    }

    /// For `git apply`, with the changes that it lacks because their content was not kept.
    pub fn patch(&self) -> Result<(Vec<u8>, Vec<Change>), OperationError> {
        let patcher = Patcher::new(&self.tracker, &self.destination, &self.list)?;
        let (mut patch, mut lacking) = (Vec::new(), Vec::new());
        for mut change in self.list.iter().filter(|change| !self.private.contains(&change.path)).cloned() {
            recover(&self.tracker, &mut change, &self.folders.each_ref().map(PathBuf::as_path))?;
            if change.old.iter().chain(&change.new).all(|side| side.stored) {
                patch.append(&mut patcher.patch(&change)?);
            } else {
                lacking.push(change);
            }
        }
        Ok((patch, lacking))
    }
}

pub fn recover(tracker: &Tracker, change: &mut Change, folders: &[&Path]) -> Result<(), OperationError> {
    Ok(change.old.iter_mut().chain(&mut change.new).try_for_each(|side| tracker.recover(side, folders))?)
}
