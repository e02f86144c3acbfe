//! Makes a folder an exact copy of a snapshot, touching only what differs.
//!
//! A rewritten file is dated now even when its content is an older one, so build tools that compare times see every
//! change, and an untouched file costs them nothing.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use jeden_contracts::Digest;

use crate::remove::remove_all;
use crate::snapshot::Stamp;
use crate::{Entry, Error, FolderKind, Mode, Snapshot, Tracker, cannot};

/// How objects, libraries, programs and classes begin.
const COMPILED: [&[u8]; 4] = [b"\x7fELF", b"!<arch>\n", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe"];
/// The start of 2000: older than any source, and recent enough for a zip file.
const LONG_AGO: Duration = Duration::from_secs(946_684_800);

#[derive(Default)]
pub struct Mirror {
    /// Files whose content is known for as long as they bear the stamp.
    known: HashMap<PathBuf, (Stamp, Digest)>,
}

impl Mirror {
    pub fn update(&mut self, root: &Path, snapshot: &Snapshot, tracker: &Tracker) -> Result<(), Error> {
        let mut intact = HashSet::new();
        let swept = fs::create_dir_all(root).and_then(|()| self.sweep(root, Path::new(""), snapshot, &mut intact));
        swept.map_err(cannot("tidy", root))?;
        for entry in snapshot.entries().iter().filter(|entry| entry.stored && !intact.contains(entry.key())) {
            let path = root.join(&entry.path);
            create(&path, entry.mode, &tracker.read(entry)?).map_err(cannot("write", &path))?;
        }
        Ok(())
    }

    /// Removes all that the snapshot lacks or has otherwise, and notes the files that may stay.
    fn sweep<'a>(
        &mut self,
        root: &Path,
        folder: &Path,
        snapshot: &'a Snapshot,
        intact: &mut HashSet<&'a [u8]>,
    ) -> io::Result<()> {
        let absolute = root.join(folder);
        if absolute.metadata()?.permissions().mode() & 0o700 != 0o700 {
            fs::set_permissions(&absolute, PermissionsExt::from_mode(0o755))?;
        }
        for item in fs::read_dir(absolute)?.collect::<io::Result<Vec<_>>>()? {
            let (path, place) = (folder.join(item.file_name()), item.path());
            if !item.file_type()?.is_dir() {
                match snapshot.get(&path).filter(|entry| self.matches(&place, entry)) {
                    Some(entry) => drop(intact.insert(entry.key())),
                    None => fs::remove_file(place)?,
                }
            } else if !snapshot.under(&path).is_empty() {
                self.sweep(root, &path, snapshot, intact)?;
            } else if snapshot.get(&path).is_some() || FolderKind::of(&place) != Some(FolderKind::Build) {
                remove_all(&place)?;
            }
        }
        Ok(())
    }

    fn matches(&mut self, place: &Path, entry: &Entry) -> bool {
        let now = SystemTime::now();
        let Ok(stat) = rustix::fs::lstat(place) else { return false };
        let stamp = Stamp::of(&stat);
        if !entry.stored || Mode::of(&stat) != Some(entry.mode) || stat.st_size as u64 != entry.size {
            return false;
        }
        if self.known.get(&entry.path) == Some(&(stamp, entry.digest)) {
            return true;
        }
        let content = match entry.mode {
            Mode::Symlink => fs::read_link(place).map(|target| target.into_os_string().into_encoded_bytes()),
            _ => fs::read(place),
        };
        let same = content.is_ok_and(|content| Digest::of(content) == entry.digest);
        if same && stamp.is_settled(now) {
            self.known.insert(entry.path.clone(), (stamp, entry.digest));
        }
        same
    }
}

fn create(path: &Path, mode: Mode, content: &[u8]) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    if mode == Mode::Symlink {
        return symlink(OsStr::from_bytes(content), path);
    }
    let permissions = if mode == Mode::Executable { 0o755 } else { 0o644 };
    let mut file = File::options().write(true).create_new(true).mode(permissions).open(path)?;
    file.write_all(content)?;
    if COMPILED.iter().any(|start| content.starts_with(start)) {
        // Nobody knows which sources it was built from, so `make` must not take it for fresh.
        file.set_modified(SystemTime::UNIX_EPOCH + LONG_AGO)?;
    }
    Ok(())
}
