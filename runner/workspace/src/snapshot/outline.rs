//! Tells which paths were touched between two moments, without reading a file.

use std::collections::HashMap;
use std::ffi::OsString;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::Stamp;
use super::scan::{Item, Kind};

#[derive(Default)]
pub struct Outline(HashMap<OsString, Mark>);

#[derive(PartialEq)]
enum Mark {
    File(Stamp),
    Folder { mode: Option<u32> },
}

impl Outline {
    pub(super) fn of(root: &Path, mut items: Vec<Item>) -> Self {
        let mut marks = HashMap::new();
        while let Some(Item { path, kind }) = items.pop() {
            let mark = match kind {
                Kind::File(_, stamp) => Mark::File(stamp),
                Kind::Folder(inside) => {
                    items.extend(inside);
                    Mark::Folder { mode: root.join(&path).symlink_metadata().ok().map(|folder| folder.mode()) }
                }
                Kind::Skipped(_) => continue,
            };
            marks.insert(path.into(), mark);
        }
        Self(marks)
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.0.keys().map(Path::new)
    }

    /// The files and folders that have come, gone or changed.
    pub fn touched_since(&self, earlier: &Self) -> Vec<PathBuf> {
        let changed = self.0.iter().filter(|(path, mark)| earlier.0.get(*path) != Some(mark)).map(|(path, _)| path);
        let gone = earlier.0.keys().filter(|path| !self.0.contains_key(*path));
        changed.chain(gone).map(PathBuf::from).collect()
    }
}
