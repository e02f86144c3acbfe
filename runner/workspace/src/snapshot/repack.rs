//! Works out what some stores need of their shared packs, and writes one pack with just that.
//!
//! No pack is changed. A store takes the new one in a single rename, and one that does not keeps its link to the old.

use std::collections::hash_map::Entry as Slot;
use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use jeden_contracts::Digest;

use super::Snapshot;
use super::pack::{Batch, Pack};
use super::store::{OWN_PACK, SHARED_PACK};
use crate::{Error, cannot};

/// A file's device and inode.
type FileId = (u64, u64);

#[derive(Default)]
pub struct Repack {
    packs: HashMap<FileId, Pack>,
    /// Each object that is needed, and the pack that has it.
    needed: HashMap<Digest, FileId>,
    /// The pages of which every object is among those.
    finished_pages: HashSet<Digest>,
    bytes: u64,
}

impl Repack {
    /// Where a store keeps its link to a shared pack.
    pub fn shared_pack(store: &Path) -> PathBuf {
        store.join(SHARED_PACK)
    }

    /// The size of what is needed so far.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// Adds what a store needs. Any of `mentioned` that names a snapshot keeps all its files; the rest do no harm.
    pub fn include(&mut self, store: &Path, mentioned: &[Digest]) -> Result<(), Error> {
        let path = Self::shared_pack(store);
        let Ok(file) = path.metadata() else { return Ok(()) };
        let source = (file.dev(), file.ino());
        match self.packs.entry(source) {
            Slot::Occupied(mut known) => known.get_mut().ensure_whole()?,
            Slot::Vacant(unknown) => unknown.insert(Pack::open(&path)?).ensure_whole()?,
        }
        let mut own = Pack::open(&store.join(OWN_PACK))?;
        own.refresh()?;
        for &digest in mentioned.iter().chain(&own.latest()) {
            self.need(digest, source);
            let index = self.read(digest, source, &own).unwrap_or_default();
            if let (pages, []) = index.as_chunks() {
                pages.iter().for_each(|page| self.need_page(Digest(*page), source, &own));
            }
        }
        Ok(())
    }

    fn need_page(&mut self, page: Digest, source: FileId, own: &Pack) {
        if self.finished_pages.contains(&page) {
            return;
        }
        let mut is_finished = self.need(page, source);
        let Some(part) = self.read(page, source, own).and_then(|records| Snapshot::decode(&records)) else { return };
        for entry in part.entries().iter().filter(|entry| entry.stored) {
            is_finished &= self.need(entry.digest, source);
        }
        if is_finished {
            self.finished_pages.insert(page);
        }
    }

    /// Returns whether the new pack will have the object.
    fn need(&mut self, digest: Digest, source: FileId) -> bool {
        if let Slot::Vacant(slot) = self.needed.entry(digest) {
            let Some(span) = self.packs[&source].span(digest) else { return false };
            slot.insert(source);
            self.bytes += span.size();
        }
        true
    }

    fn read(&self, digest: Digest, source: FileId, own: &Pack) -> Option<Vec<u8>> {
        self.packs[&source].read(digest).or_else(|| own.read(digest))
    }

    /// Whether a new pack would be smaller than the old ones.
    pub fn saves_room(&self) -> bool {
        let holds_more = |pack: &Pack| pack.digests().any(|digest| !self.needed.contains_key(&digest));
        self.packs.len() > 1 || self.packs.values().any(holds_more)
    }

    /// Writes the new pack into an empty folder on the stores' file system.
    pub fn write(&self, folder: &Path) -> Result<(), Error> {
        let mut objects: Vec<_> = self.needed.iter().collect();
        objects
            .sort_by_cached_key(|(digest, source)| (**source, self.packs[*source].span(**digest).map(|at| at.offset)));
        let mut pack = Pack::open(&Self::shared_pack(folder))?;
        let mut batch = Batch::new(&mut pack, None, &|| false);
        for (&digest, source) in objects {
            let intact =
                [&self.packs[source]].into_iter().chain(self.packs.values()).find_map(|pack| pack.read(digest));
            // An object that has rotted everywhere is lost either way.
            intact.map_or(Ok(()), |bytes| batch.add_hashed(digest, &bytes))?;
        }
        batch.flush()?;
        pack.seal(None)
    }

    /// Has a store that was included, and has not been written since, take the pack that is in `folder`.
    pub fn adopt(folder: &Path, store: &Path) -> Result<(), Error> {
        let (link, place) = (folder.join("link"), Self::shared_pack(store));
        if !place.exists() {
            return Ok(());
        }
        fs::hard_link(Self::shared_pack(folder), &link)
            .and_then(|()| fs::rename(&link, &place))
            .and_then(|()| File::open(store)?.sync_all())
            .map_err(cannot("replace", &place))
    }
}
