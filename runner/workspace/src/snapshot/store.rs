//! The objects of one store folder.
//!
//! Its `shared.pack`, if it has one, is a hard link to a file that other stores hold too, and takes the workspace's
//! content. So every folder is whole by itself, and can be copied or deleted alone.

use std::fs;
use std::path::{Path, PathBuf};

use jeden_contracts::Digest;

use super::Cancelled;
use super::pack::{Batch, Pack};
use crate::{Error, cannot};

pub const OWN_PACK: &str = "objects.pack";
pub const SHARED_PACK: &str = "shared.pack";

/// Who else may have some objects.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Audience {
    EveryStore,
    ThisStore,
    /// They go when the store is closed.
    ThisProcess,
}

pub struct Store {
    folder: PathBuf,
    /// Its seals name the latest snapshot.
    own: Pack,
    shared: Option<Pack>,
    /// Made-up content that no later process needs.
    scratch: Option<Pack>,
}

impl Store {
    pub fn open(folder: &Path) -> Result<Self, Error> {
        fs::create_dir_all(folder).map_err(cannot("create", folder))?;
        let mut own = Pack::open(&folder.join(OWN_PACK))?;
        own.refresh()?;
        let shared = folder.join(SHARED_PACK);
        let shared = if shared.exists() { Some(open_shared(&shared, own.is_unused())?) } else { None };
        Ok(Self { folder: folder.to_owned(), own, shared, scratch: None })
    }

    pub fn latest(&mut self) -> Result<Option<Digest>, Error> {
        self.own.refresh()?;
        Ok(self.own.latest())
    }

    pub fn set_latest(&mut self, snapshot: Digest) -> Result<(), Error> {
        self.own.seal(Some(snapshot))
    }

    pub fn read(&mut self, digest: Digest) -> Result<Vec<u8>, Error> {
        if let Some(bytes) = self.find(digest) {
            return Ok(bytes);
        }
        self.own.refresh()?;
        self.shared.as_mut().map_or(Ok(()), Pack::refresh)?;
        self.find(digest).ok_or_else(|| self.damaged(digest))
    }

    fn find(&self, digest: Digest) -> Option<Vec<u8>> {
        self.shared.iter().chain([&self.own]).chain(&self.scratch).find_map(|pack| pack.read(digest))
    }

    pub fn damaged(&self, digest: Digest) -> Error {
        Error::Damaged { store: self.folder.clone(), digest }
    }

    /// Adds objects. Those that are to last are on the disk when this returns.
    pub fn write<T>(
        &mut self,
        audience: Audience,
        cancelled: Cancelled<'_>,
        fill: impl FnOnce(&mut Batch<'_>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let mut batch = match (audience, &mut self.shared) {
            (Audience::ThisProcess, shared) => {
                let scratch = match &mut self.scratch {
                    Some(scratch) => scratch,
                    none => none.insert(Pack::temporary(&self.folder)?),
                };
                Batch::new(scratch, Some(shared.as_mut().unwrap_or(&mut self.own)), cancelled)
            }
            (Audience::EveryStore, Some(shared)) => Batch::new(shared, None, cancelled),
            (_, shared) => Batch::new(&mut self.own, shared.as_mut(), cancelled),
        };
        let value = fill(&mut batch)?;
        batch.flush()?;
        if audience != Audience::ThisProcess {
            self.shared.as_mut().map_or(Ok(()), |shared| shared.seal(None))?;
            self.own.seal(None)?;
        }
        Ok(value)
    }

    /// Keeps some content for as long as this process has the store open.
    pub fn hold(&mut self, bytes: &[u8]) -> Result<Digest, Error> {
        self.write(Audience::ThisProcess, &|| false, |batch| batch.add(bytes))
    }

    /// Stores for good those of the objects that are only held.
    pub fn keep(&mut self, digests: impl Iterator<Item = Digest>) -> Result<(), Error> {
        let scratch = self.scratch.take();
        let kept = self.write(Audience::EveryStore, &|| false, |batch| {
            digests
                .filter_map(|digest| scratch.as_ref()?.read(digest))
                .try_for_each(|bytes| batch.add(&bytes).map(drop))
        });
        self.scratch = scratch;
        kept
    }
}

/// A store that needs nothing yet of a damaged pack starts a new one, so that the damage spreads no further.
fn open_shared(path: &Path, is_new: bool) -> Result<Pack, Error> {
    let mut pack = Pack::open(path)?;
    match pack.ensure_whole() {
        Err(Error::BrokenStore(_)) if is_new => {
            fs::remove_file(path).map_err(cannot("remove", path))?;
            Pack::open(path)
        }
        // What lies before the damage can still be read.
        Ok(()) | Err(Error::BrokenStore(_)) => Ok(pack),
        Err(error) => Err(error),
    }
}
