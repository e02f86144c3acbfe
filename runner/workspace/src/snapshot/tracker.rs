//! Takes snapshots of one workspace and keeps them in one store.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use jeden_contracts::Digest;

use super::pack::{Batch, Pack};
use super::walk::{Survey, Walk};
use super::{Entry, Mode, Snapshot, manifest};
use crate::{Error, cannot};

pub struct Tracker {
    root: PathBuf,
    /// Relative to the root.
    excluded: Vec<PathBuf>,
    pack: Mutex<Pack>,
    last: Mutex<Option<Survey>>,
    /// Every round asks for the same baseline.
    last_loaded: Mutex<Option<Snapshot>>,
}

impl Tracker {
    /// The store is a folder that depends on nothing outside it. Several processes may share one.
    pub fn open(root: impl AsRef<Path>, store: impl AsRef<Path>) -> Result<Self, Error> {
        let root = root.as_ref().canonicalize().map_err(cannot("open the workspace", root.as_ref()))?;
        let pack = Mutex::new(Pack::open(store.as_ref())?);
        Ok(Self { root, excluded: Vec::new(), pack, last: Mutex::default(), last_loaded: Mutex::default() }
            .excluding([store]))
    }

    /// Leaves out paths that may lie in the workspace without being part of it, such as the hidden files.
    #[must_use]
    pub fn excluding(mut self, paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        for path in paths {
            let path = path.as_ref().canonicalize().unwrap_or_else(|_| path.as_ref().into());
            self.excluded.extend(path.strip_prefix(&self.root).map(PathBuf::from));
        }
        self
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The workspace as it is now. The snapshot is on the disk when this returns.
    pub fn snapshot(&self) -> Result<Snapshot, Error> {
        let mut last = lock(&self.last);
        let previous = match last.take() {
            Some(survey) => survey,
            None => Survey { snapshot: self.latest()?.unwrap_or_default(), valid_for: Vec::new() },
        };
        let survey = lock(&self.pack).write(|batch| {
            let mut survey = Walk::new(&self.root, &self.excluded, &previous, batch).run()?;
            let (old, new) = (&previous.snapshot, &survey.snapshot);
            if old.0.id.get().is_some() && old.is_same_as(new) {
                survey.snapshot = old.clone();
            } else {
                store(new, batch)?;
            }
            batch.set_latest(survey.snapshot.id());
            Ok(survey)
        })?;
        Ok(last.insert(survey).snapshot.clone())
    }

    /// The last snapshot of the workspace in this store, whichever process took it.
    pub fn latest(&self) -> Result<Option<Snapshot>, Error> {
        let id = lock(&self.pack).latest()?;
        id.map(|id| self.load(id)).transpose()
    }

    /// Stores another folder, such as the hidden files.
    pub fn import(&self, folder: impl AsRef<Path>) -> Result<Snapshot, Error> {
        let folder = folder.as_ref().canonicalize().map_err(cannot("read", folder.as_ref()))?;
        lock(&self.pack).write(|batch| {
            let snapshot = Walk::new(&folder, &[], &Survey::default(), batch).run()?.snapshot;
            store(&snapshot, batch).map(|()| snapshot)
        })
    }

    /// Stores a snapshot that was derived from others, so that [`Tracker::load`] finds it.
    pub fn save(&self, snapshot: &Snapshot) -> Result<(), Error> {
        lock(&self.pack).write(|batch| store(snapshot, batch))
    }

    pub fn load(&self, id: Digest) -> Result<Snapshot, Error> {
        let mut last_loaded = lock(&self.last_loaded);
        if let Some(snapshot) = last_loaded.as_ref().filter(|snapshot| snapshot.id() == id) {
            return Ok(snapshot.clone());
        }
        let mut pack = lock(&self.pack);
        let mut records = Vec::new();
        for page in pack.read(id)?.as_chunks().0 {
            records.append(&mut pack.read(Digest(*page))?);
        }
        let snapshot = manifest::decode(&records).ok_or_else(|| pack.damaged(id))?;
        snapshot.0.id.get_or_init(|| id);
        Ok(last_loaded.insert(snapshot).clone())
    }

    pub fn read(&self, entry: &Entry) -> Result<Vec<u8>, Error> {
        if entry.stored { lock(&self.pack).read(entry.digest) } else { Err(Error::NotStored(entry.path.clone())) }
    }

    /// Stores some content as a file that can be laid over a snapshot.
    pub fn entry(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>, mode: Mode) -> Result<Entry, Error> {
        let path = manifest::inside(path.as_ref()).ok_or_else(|| Error::Outside(path.as_ref().into()))?;
        let digest = lock(&self.pack).write(|batch| batch.add(content.as_ref()))?;
        let size = content.as_ref().len() as u64;
        Ok(Entry { path, mode, permissions: None, digest, size, ignored: false, stored: true })
    }
}

fn store(snapshot: &Snapshot, batch: &mut Batch<'_>) -> Result<(), Error> {
    let manifest = manifest::encode(snapshot);
    manifest.pages.iter().try_for_each(|(digest, page)| batch.add_hashed(*digest, page))?;
    let id = batch.add(&manifest.index)?;
    snapshot.0.id.get_or_init(|| id);
    Ok(())
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
