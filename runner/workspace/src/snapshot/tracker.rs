//! Takes snapshots of one workspace and keeps them in one store.

use std::fs::{self, File};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use jeden_contracts::Digest;

use super::entry::{Entry, Mode};
use super::pack::Batch;
use super::scan::Scan;
use super::store::{Audience, Store};
use super::walk::{Survey, Walk};
use super::{Outline, Snapshot, manifest};
use crate::{Error, cannot};

/// A larger file is never read whole.
const LARGEST_RECOVERED: u64 = 1 << 30;

pub struct Tracker {
    root: PathBuf,
    /// Relative to the root.
    excluded: Vec<PathBuf>,
    cancelled: Box<dyn Fn() -> bool + Send + Sync>,
    store: Mutex<Store>,
    last: Mutex<Option<Survey>>,
    /// Every round asks for the same baseline.
    last_loaded: Mutex<Option<Snapshot>>,
}

impl Tracker {
    /// The store is a folder that depends on nothing outside it. Several processes may share one.
    pub fn open(root: impl AsRef<Path>, store: impl AsRef<Path>) -> Result<Self, Error> {
        let tracker = Self {
            root: root.as_ref().canonicalize().map_err(cannot("open the workspace", root.as_ref()))?,
            excluded: Vec::new(),
            cancelled: Box::new(|| false),
            store: Mutex::new(Store::open(store.as_ref())?),
            last: Mutex::default(),
            last_loaded: Mutex::default(),
        };
        Ok(tracker.excluding([store]))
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

    /// Once this says `true`, reading a tree ends in [`Error::Cancelled`].
    #[must_use]
    pub fn cancelled_by(self, cancelled: impl Fn() -> bool + Send + Sync + 'static) -> Self {
        Self { cancelled: Box::new(cancelled), ..self }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The workspace as it is now. The snapshot is on the disk when this returns.
    pub fn snapshot(&self) -> Result<Snapshot, Error> {
        let _span = tracing::debug_span!("snapshot", kind = "stored").entered();
        let mut last = lock(&self.last);
        let previous = self.previous(&mut last)?;
        let mut objects = lock(&self.store);
        let survey = objects.write(Audience::EveryStore, &self.cancelled, |batch| {
            let mut survey = Walk::new(&self.root, &self.excluded, previous, batch).run()?;
            let (old, new) = (&previous.snapshot, &survey.snapshot);
            if old.0.id.get().is_some() && old.is_same_as(new) {
                survey.snapshot = old.clone();
            } else {
                store(new, batch)?;
            }
            Ok(survey)
        })?;
        objects.set_latest(survey.snapshot.id())?;
        Ok(last.insert(survey).snapshot.clone())
    }

    /// The workspace as it is now, leaving no trace in the store. Its files can be read while this tracker lasts.
    pub fn peek(&self) -> Result<Snapshot, Error> {
        let _span = tracing::debug_span!("snapshot", kind = "peek").entered();
        let mut last = lock(&self.last);
        let previous = self.previous(&mut last)?;
        lock(&self.store).write(Audience::ThisProcess, &self.cancelled, |batch| {
            Ok(Walk::new(&self.root, &self.excluded, previous, batch).run()?.snapshot)
        })
    }

    fn previous<'a>(&self, last: &'a mut Option<Survey>) -> Result<&'a Survey, Error> {
        Ok(match last {
            Some(survey) => survey,
            None => last.insert(Survey { snapshot: self.latest()?.unwrap_or_default(), ..Survey::default() }),
        })
    }

    /// What the file system says of the workspace now. No file is read and nothing is stored.
    pub fn outline(&self) -> Result<Outline, Error> {
        let _span = tracing::debug_span!("snapshot", kind = "outline").entered();
        let previous = self.previous(&mut lock(&self.last))?.snapshot.clone();
        let root = File::open(&self.root).map_err(cannot("read", &self.root))?;
        let scan = Scan { root: &self.root, excluded: &self.excluded, previous: &previous, cancelled: &self.cancelled };
        Ok(Outline::of(&self.root, scan.run(root.as_fd())?))
    }

    /// The last snapshot of the workspace in this store, whichever process took it.
    pub fn latest(&self) -> Result<Option<Snapshot>, Error> {
        let id = lock(&self.store).latest()?;
        id.map(|id| self.load(id)).transpose()
    }

    /// Stores another folder, such as the hidden files. No other store gets them.
    pub fn import(&self, folder: impl AsRef<Path>) -> Result<Snapshot, Error> {
        let _span = tracing::debug_span!("snapshot", kind = "import").entered();
        let folder = folder.as_ref().canonicalize().map_err(cannot("read", folder.as_ref()))?;
        lock(&self.store).write(Audience::ThisStore, &self.cancelled, |batch| {
            let snapshot = Walk::new(&folder, &[], &Survey::default(), batch).run()?.snapshot;
            store(&snapshot, batch).map(|()| snapshot)
        })
    }

    /// Stores a snapshot that was derived from others, so that [`Tracker::load`] finds it in any later process.
    pub fn save(&self, snapshot: &Snapshot) -> Result<(), Error> {
        let mut objects = lock(&self.store);
        objects.keep(snapshot.entries().iter().map(|entry| entry.digest))?;
        objects.write(Audience::EveryStore, &|| false, |batch| store(snapshot, batch))
    }

    pub fn load(&self, id: Digest) -> Result<Snapshot, Error> {
        let mut last_loaded = lock(&self.last_loaded);
        if let Some(snapshot) = last_loaded.as_ref().filter(|snapshot| snapshot.id() == id) {
            return Ok(snapshot.clone());
        }
        let mut objects = lock(&self.store);
        let mut records = Vec::new();
        for page in objects.read(id)?.as_chunks().0 {
            records.append(&mut objects.read(Digest(*page))?);
        }
        let snapshot = Snapshot::decode(&records).ok_or_else(|| objects.damaged(id))?;
        snapshot.0.id.get_or_init(|| id);
        Ok(last_loaded.insert(snapshot).clone())
    }

    pub fn read(&self, entry: &Entry) -> Result<Vec<u8>, Error> {
        if entry.stored { lock(&self.store).read(entry.digest) } else { Err(Error::NotStored(entry.path.clone())) }
    }

    /// Makes a file that can be laid over a snapshot. It lasts as long as this tracker, unless a snapshot that has it
    /// is [saved](Tracker::save).
    pub fn entry(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>, mode: Mode) -> Result<Entry, Error> {
        let path = manifest::inside(path.as_ref()).ok_or_else(|| Error::Outside(path.as_ref().into()))?;
        let digest = lock(&self.store).hold(content.as_ref())?;
        let size = content.as_ref().len() as u64;
        Ok(Entry { path, mode, permissions: None, digest, size, ignored: false, stored: true })
    }

    /// Makes a file that was too large to store readable, if one of the folders still has that very content.
    pub fn recover(&self, entry: &mut Entry, folders: &[&Path]) -> Result<(), Error> {
        if entry.stored || entry.ignored || entry.size > LARGEST_RECOVERED {
            return Ok(());
        }
        for path in folders.iter().map(|folder| folder.join(&entry.path)) {
            if path.symlink_metadata().is_ok_and(|found| found.is_file() && found.len() == entry.size)
                && let Ok(bytes) = fs::read(&path)
                && lock(&self.store).hold(&bytes)? == entry.digest
            {
                entry.stored = true;
                break;
            }
        }
        Ok(())
    }
}

fn store(snapshot: &Snapshot, batch: &mut Batch<'_>) -> Result<(), Error> {
    let manifest = snapshot.encode();
    manifest.pages.iter().try_for_each(|(digest, page)| batch.add_hashed(*digest, page))?;
    let id = batch.add(&manifest.index)?;
    snapshot.0.id.get_or_init(|| id);
    Ok(())
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
