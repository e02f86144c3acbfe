//! Gives the sessions of one workspace one pack of snapshots, as a hard link in each session's store.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use jeden_contracts::transcript::SessionState;

use crate::folder::STORE;
use crate::{Session, SessionRoot, files};

const SHARED_PACK: &str = "shared.pack";

/// The folder that the operator named, also for a session that works in a worktree of it.
pub fn checkout_of(state: &SessionState) -> &Path {
    state.isolation.as_ref().map_or(&state.cwd, |isolation| &isolation.origin)
}

impl SessionRoot {
    /// Makes the store of a new session in `folder`.
    pub(crate) fn make_store(&self, folder: &Path, state: &SessionState, parent: Option<&Session>) -> io::Result<()> {
        let store = folder.join(STORE);
        let pack = store.join(SHARED_PACK);
        fs::create_dir(&store)?;
        if let Some(parent) = parent {
            self.inherit_store(parent, &store)?;
        }
        if !pack.exists() && self.link_to_relative(state, &pack).is_none() {
            File::options().write(true).create_new(true).mode(0o600).open(&pack)?;
        }
        files::sync_folder(&store)
    }

    fn inherit_store(&self, parent: &Session, store: &Path) -> io::Result<()> {
        // A folder that was brought from elsewhere must stay as it is.
        let is_at_home = parent.path().starts_with(self.path());
        for item in fs::read_dir(parent.store_path()).into_iter().flatten() {
            let item = item?;
            let target = store.join(item.file_name());
            if !(is_at_home && item.file_name() == SHARED_PACK && fs::hard_link(item.path(), &target).is_ok()) {
                files::copy_file(&item.path(), &target)?;
            }
        }
        Ok(())
    }

    /// `None` for a workspace's first session, and on a file system without hard links.
    fn link_to_relative(&self, state: &SessionState, link: &Path) -> Option<()> {
        let is_relative = |id: &String| match &state.delegated_by {
            Some(delegator) => id == delegator,
            None => self.state(id).is_ok_and(|other| checkout_of(&other) == checkout_of(state)),
        };
        let ids = self.ids().ok()?.into_iter().filter(is_relative);
        let pack = ids.map(|id| self.path().join(id).join(STORE).join(SHARED_PACK)).find(|pack| pack.is_file())?;
        fs::hard_link(pack, link).ok()
    }
}
