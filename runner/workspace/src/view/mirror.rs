//! Makes a folder an exact copy of a snapshot, touching only what differs.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ffi::OsStr;
use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use jeden_contracts::Digest;
use jeden_process::Cancelled;
use rustix::fs::lstat;

use super::calendar::{Calendar, Workspace, long_ago};
use crate::copy::{LARGEST_REWRITTEN, repointed};
use crate::files::{open_up, set_date};
use crate::redirect::{Relocation, may_name_the_project};
use crate::snapshot::Stamp;
use crate::{Entry, Error, Folder, FolderKind, Mode, Snapshot, Tracker, cannot, remove_all};

/// How objects, libraries, programs and classes begin.
const COMPILED: [&[u8]; 4] = [b"\x7fELF", b"!<arch>\n", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe"];

#[derive(Default)]
pub struct Mirror {
    calendar: Calendar,
    written: HashMap<PathBuf, Written>,
}

/// A file as it was put in the view. Any write moves its date, so while it bears the stamp it is unchanged.
struct Written {
    stamp: Stamp,
    digest: Digest,
    permissions: Option<u32>,
    /// `None` for a compiled file, which is always dated long ago. Nobody knows which sources it was built from.
    date: Option<SystemTime>,
}

/// What one run should find.
pub struct Scene<'a> {
    pub root: &'a Path,
    pub snapshot: &'a Snapshot,
    pub relocation: &'a Relocation,
    /// Paths in the view that somebody else fills.
    pub reserved: &'a BTreeSet<PathBuf>,
    /// Whether commands may keep build output outside the view.
    pub may_build_elsewhere: bool,
}

/// What is left once all that does not belong has gone.
#[derive(Default)]
struct Remains {
    intact: HashSet<PathBuf>,
    has_build_output: bool,
}

impl Mirror {
    pub fn update(&mut self, scene: &Scene<'_>, tracker: &Tracker, cancelled: Cancelled<'_>) -> Result<(), Error> {
        let Scene { root, snapshot, .. } = *scene;
        let (folders, mut remains) = (folders_of(scene), Remains::default());
        self.sweep(scene, &folders, Path::new(""), &mut remains).map_err(cannot("tidy", root))?;
        self.written.retain(|path, _| remains.intact.contains(path));
        for folder in folders.keys().map(|folder| root.join(folder).components().collect::<PathBuf>()) {
            open_up(&folder).map_err(cannot("create", &folder))?;
        }

        let workspace = Workspace { root: tracker.root(), files: &tracker.latest()?.unwrap_or_default() };
        self.calendar.turn_to(snapshot, workspace, remains.has_build_output || scene.may_build_elsewhere);
        for entry in snapshot.entries().iter().filter(|entry| entry.stored && !scene.reserved.contains(&entry.path)) {
            let (place, date) = (root.join(&entry.path), self.calendar.date_of_file(&entry.path));
            if let Some(written) = self.written.get_mut(&entry.path) {
                written.redate(&place, date).map_err(cannot("date", &place))?;
            } else if cancelled() {
                return Err(cannot("write", &place)(io::ErrorKind::Interrupted));
            } else {
                let content = as_seen_from_the_view(entry, tracker.read(entry)?, scene.relocation);
                let written = Written::create(&place, entry, &content, date).map_err(cannot("write", &place))?;
                self.written.insert(entry.path.clone(), written);
            }
        }
        Ok(())
    }

    /// Gives the folders their permissions and dates, once nothing more is put in them.
    pub fn close(&mut self, scene: &Scene<'_>, workspace: &Path) -> io::Result<()> {
        for (folder, permissions) in folders_of(scene).into_iter().rev() {
            let place = scene.root.join(folder);
            fs::set_permissions(&place, Permissions::from_mode(permissions))?;
            set_date(&place, self.calendar.date_of_folder(folder, workspace))?;
        }
        Ok(())
    }

    /// Has the next update write every file anew.
    pub fn distrust(&mut self) {
        self.written.clear();
    }

    /// Removes all that the snapshot lacks or has otherwise.
    fn sweep(
        &mut self,
        scene: &Scene<'_>,
        folders: &BTreeMap<&Path, u32>,
        folder: &Path,
        remains: &mut Remains,
    ) -> io::Result<()> {
        let absolute: PathBuf = scene.root.join(folder).components().collect();
        open_up(&absolute)?;
        for item in fs::read_dir(absolute)?.collect::<io::Result<Vec<_>>>()? {
            let (path, place) = (folder.join(item.file_name()), item.path());
            let (is_folder, entry) = (item.file_type()?.is_dir(), scene.snapshot.get(&path));
            let is_build = || entry.is_none_or(|entry| entry.mode == Mode::Symlink) && is_build_output(&place);
            if is_folder && scene.snapshot.under(&path).is_empty() && is_build() {
                remains.has_build_output = true;
            } else if scene.reserved.contains(&path) {
                continue;
            } else if is_folder && folders.contains_key(&*path) {
                self.sweep(scene, folders, &path, remains)?;
            } else if entry.is_some_and(|entry| self.written.get(&path).is_some_and(|it| it.is(entry, &place))) {
                remains.intact.insert(path);
            } else {
                // Cargo may have built what a check made of this file, and that output stays.
                if path.extension().is_some_and(|extension| extension == "rs") {
                    self.calendar.forget(&path);
                }
                remove_all(&place)?;
            }
        }
        Ok(())
    }
}

impl Written {
    fn create(place: &Path, entry: &Entry, content: &[u8], date: SystemTime) -> io::Result<Self> {
        remove_all(place)?;
        if entry.mode == Mode::Symlink {
            symlink(OsStr::from_bytes(content), place)?;
        } else {
            let mut file = File::options().write(true).create_new(true).mode(0o600).open(place)?;
            file.write_all(content)?;
            file.set_permissions(Permissions::from_mode(permissions_of(entry)))?;
        }
        let date = Some(date).filter(|_| !COMPILED.iter().any(|start| content.starts_with(start)));
        set_date(place, date.unwrap_or_else(long_ago))?;
        Ok(Self { stamp: Stamp::of(&lstat(place)?), digest: entry.digest, permissions: entry.permissions, date })
    }

    fn is(&self, entry: &Entry, place: &Path) -> bool {
        let Ok(stat) = lstat(place) else { return false };
        // A clock of whole seconds cannot tell a write from the date that the file was given in that second.
        let is_telling = self.stamp.changed.subsec_nanos() != 0 || self.stamp.modified != self.stamp.changed;
        (self.digest, self.permissions) == (entry.digest, entry.permissions)
            && (self.stamp, Some(entry.mode)) == (Stamp::of(&stat), Mode::of(&stat))
            && entry.stored
            && is_telling
    }

    fn redate(&mut self, place: &Path, date: SystemTime) -> io::Result<()> {
        if self.date.is_some_and(|old| old != date) {
            set_date(place, date)?;
            (self.stamp, self.date) = (Stamp::of(&lstat(place)?), Some(date));
        }
        Ok(())
    }
}

/// Every folder of the scene with its permissions, each before those inside it.
fn folders_of<'a>(scene: &Scene<'a>) -> BTreeMap<&'a Path, u32> {
    let snapshot = scene.snapshot;
    let mut folders = BTreeMap::from([(Path::new(""), Folder::USUAL_PERMISSIONS)]);
    // Neighbours have the same folders above them, and comparing paths is slow.
    let neighbours = snapshot.entries().chunk_by(|one, next| folder_text(one) == folder_text(next));
    let files = neighbours.map(|entries| &entries[0].path);
    for path in files.chain(snapshot.folders().iter().map(|folder| &folder.path)).chain(scene.reserved) {
        for folder in path.ancestors().skip(1) {
            if folders.insert(folder, Folder::USUAL_PERMISSIONS).is_some() {
                break;
            }
        }
    }
    folders.extend(snapshot.folders().iter().map(|folder| (&*folder.path, folder.permissions)));
    folders
}

fn folder_text(entry: &Entry) -> Option<&OsStr> {
    entry.path.parent().map(Path::as_os_str)
}

fn is_build_output(folder: &Path) -> bool {
    FolderKind::of(folder) == Some(FolderKind::Build)
}

/// Without the bits that would let a copy run as whoever made the view.
fn permissions_of(entry: &Entry) -> u32 {
    let is_executable = entry.mode == Mode::Executable;
    let known = entry.permissions.filter(|bits| (bits & 0o100 != 0) == is_executable);
    known.map_or(if is_executable { 0o755 } else { 0o644 }, |bits| bits & 0o777)
}

/// A link or a build file that names the project by its absolute path would lead out of the view.
fn as_seen_from_the_view(entry: &Entry, content: Vec<u8>, relocation: &Relocation) -> Vec<u8> {
    if entry.mode == Mode::Symlink {
        let target = Path::new(OsStr::from_bytes(&content));
        let moved = target.is_absolute().then(|| relocation.destination(target)).flatten();
        return moved.map_or(content, |moved| moved.into_os_string().into_encoded_bytes());
    }
    let may_mislead = !relocation.is_empty() && entry.size <= LARGEST_REWRITTEN && may_name_the_project(&entry.path);
    if may_mislead { repointed(content, relocation) } else { content }
}
