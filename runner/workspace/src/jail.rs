//! The only way from a path that a model wrote to a file.
//!
//! A path is first read as text, into a [`Place`]. Each access then walks from the root one folder at a time without
//! following links, so a link that appears between the two steps still leads nowhere.

use std::ffi::OsStr;
use std::fmt;
use std::fs::{File, Metadata};
use std::io::{self, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use ignore::WalkBuilder;
use rustix::fs::{AtFlags, FileType, Mode, OFlags, mkdirat, openat, renameat, statat, unlinkat};
use rustix::io::Errno;

use crate::git_folder::checkout_around;

#[derive(Debug, thiserror::Error)]
pub enum JailError {
    #[error("{path} is outside the workspace; every path is taken from its root, {root}")]
    Outside { path: PathBuf, root: PathBuf },
    #[error("{path} contains `..`, which is refused; give the path from the workspace root, {root}")]
    ParentStep { path: PathBuf, root: PathBuf },
    #[error("{link} is a symbolic link, which is never followed; {real}")]
    Link { link: PathBuf, real: RealPath },
    #[error("{0} is closed to tools; work without it")]
    Masked(Place),
    #[error("{0} is jeden's own state, which no tool may change; write the work where the request asks for it")]
    OwnState(Place),
    #[error("{0} belongs to git's own folder, which no tool may change; write the work where the request asks for it")]
    GitState(Place),
    #[error("{0} does not exist; list_dir or glob_paths shows what does")]
    Missing(Place),
    #[error("{0} is a folder; name a file, or list it with list_dir")]
    Folder(Place),
    #[error("{0} is a file, so nothing can lie inside it")]
    NotFolder(PathBuf),
    #[error("{0} is not a regular file")]
    Special(Place),
    #[error("{0} already exists; choose another name, or delete it first")]
    Exists(Place),
    #[error("{place} has {bytes} bytes, and the limit here is {limit}")]
    TooLarge { place: Place, bytes: u64, limit: u64 },
    #[error("cannot access {path}: {cause}")]
    Io { path: PathBuf, cause: io::Error },
}

/// Where a path that passes through a link leads.
#[derive(Debug, thiserror::Error)]
pub enum RealPath {
    #[error("use the real path, {0}")]
    Inside(Place),
    #[error("the real path, {0}, is outside the workspace")]
    Outside(PathBuf),
    #[error("it leads to nothing that tools may use")]
    Closed,
}

impl JailError {
    /// Whether the jail forbade the access, as opposed to the access failing.
    pub fn is_refusal(&self) -> bool {
        use JailError::{GitState, Link, Masked, Outside, OwnState, ParentStep};
        matches!(self, Outside { .. } | ParentStep { .. } | Link { .. } | Masked(_) | OwnState(_) | GitState(_))
    }

    fn io(path: impl AsRef<Path>, cause: impl Into<io::Error>) -> Self {
        Self::Io { path: path.as_ref().to_owned(), cause: cause.into() }
    }
}

/// A path inside the workspace, relative to its root, that is not masked. It need not exist.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Place(PathBuf);

impl Place {
    /// The relative path; `.` for the root.
    pub fn as_path(&self) -> &Path {
        if self.is_root() { Path::new(".") } else { &self.0 }
    }

    pub fn is_root(&self) -> bool {
        self.0.as_os_str().is_empty()
    }

    fn name(&self) -> &OsStr {
        self.0.file_name().unwrap_or(OsStr::new("."))
    }
}

impl AsRef<Path> for Place {
    fn as_ref(&self) -> &Path {
        self.as_path()
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_path().display().fmt(f)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    File,
    Folder,
}

#[derive(Debug, Clone)]
pub struct Jail {
    root: PathBuf,
    /// The root as the operator spelled it, which may pass through a link.
    alias: PathBuf,
    masked: Arc<[PathBuf]>,
}

#[derive(Clone, Copy, PartialEq)]
enum Parents {
    Existing,
    Create,
}

const FOLDER: OFlags = OFlags::RDONLY.union(OFlags::DIRECTORY).union(OFlags::NOFOLLOW).union(OFlags::CLOEXEC);

impl Jail {
    /// Jails `root`. Nothing reaches the `masked` paths; those that lie outside the root need no mask and are dropped.
    pub fn new(root: &Path, masked: &[PathBuf]) -> Result<Self, JailError> {
        let alias = root.to_owned();
        let root = root.canonicalize().map_err(|cause| JailError::io(root, cause))?;
        let inside = |path: &PathBuf| Some(real_path(&root.join(path))?.strip_prefix(&root).ok()?.to_owned());
        let masked = masked.iter().filter_map(inside).collect();
        Ok(Self { root, alias, masked })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The masked paths, relative to the root.
    pub fn masked(&self) -> &[PathBuf] {
        &self.masked
    }

    /// Reads a relative path, or an absolute one inside the workspace.
    pub fn resolve(&self, path: impl AsRef<Path>) -> Result<Place, JailError> {
        let path = path.as_ref();
        let outside = || JailError::Outside { path: path.to_owned(), root: self.root.clone() };
        let relative = match path.is_absolute() {
            true => path.strip_prefix(&self.root).or_else(|_| path.strip_prefix(&self.alias)).map_err(|_| outside())?,
            false if path.starts_with("~") => return Err(outside()),
            false => path,
        };
        if relative.components().any(|part| part == Component::ParentDir) {
            return Err(JailError::ParentStep { path: path.to_owned(), root: self.root.clone() });
        }
        let place = Place(relative.components().filter(|part| *part != Component::CurDir).collect());
        if self.masks(&place.0) { Err(JailError::Masked(place)) } else { Ok(place) }
    }

    /// Like [`Self::resolve`], for a path that is about to change.
    pub fn resolve_writable(&self, path: impl AsRef<Path>) -> Result<Place, JailError> {
        let place = self.resolve(path)?;
        ensure_writable(&place)?;
        Ok(place)
    }

    /// What lies at a place, if anything. A link on the way and a special file are errors.
    pub fn kind(&self, place: &Place) -> Result<Option<Kind>, JailError> {
        match self.parent(place, Parents::Existing) {
            Ok(folder) => self.kind_in(&folder, place),
            Err(JailError::Missing(_)) => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// Opens a regular file for reading.
    pub fn open(&self, place: &Place) -> Result<File, JailError> {
        self.open_in(&self.parent(place, Parents::Existing)?, place)
    }

    /// Reads a whole file of at most `limit` bytes.
    pub fn read(&self, place: &Place, limit: u64) -> Result<Vec<u8>, JailError> {
        let file = self.open(place)?;
        let too_large = |bytes| JailError::TooLarge { place: place.clone(), bytes, limit };
        let size = file.metadata().map_err(|cause| JailError::io(place, cause))?.len();
        if size > limit {
            return Err(too_large(size));
        }
        let mut bytes = Vec::with_capacity(size as usize);
        file.take(limit.saturating_add(1)).read_to_end(&mut bytes).map_err(|cause| JailError::io(place, cause))?;
        if bytes.len() as u64 > limit { Err(too_large(bytes.len() as u64)) } else { Ok(bytes) }
    }

    /// Creates a file with its folders, or replaces it in one step and keeps its mode and owner.
    pub fn write(&self, place: &Place, bytes: &[u8]) -> Result<(), JailError> {
        ensure_writable(place)?;
        let folder = self.parent(place, Parents::Create)?;
        let old = match self.open_in(&folder, place) {
            Ok(file) => Some(file.metadata().map_err(|cause| JailError::io(place, cause))?),
            Err(JailError::Missing(_)) => None,
            Err(error) => return Err(error),
        };
        let draft = format!(".jeden-{:08x}{:08x}.tmp", std::process::id(), fastrand::u32(..));
        let published = write_draft(&folder, &draft, bytes, old.as_ref())
            .and_then(|()| Ok(renameat(&folder, &draft, &folder, place.name())?));
        if published.is_err() {
            let _ = unlinkat(&folder, &draft, AtFlags::empty());
        }
        published.map_err(|cause| JailError::io(place, cause))
    }

    /// Deletes a regular file.
    pub fn remove(&self, place: &Place) -> Result<(), JailError> {
        ensure_writable(place)?;
        let folder = self.parent(place, Parents::Existing)?;
        self.ensure_file(&folder, place)?;
        unlinkat(&folder, place.name(), AtFlags::empty()).map_err(|cause| JailError::io(place, cause))
    }

    /// Moves a regular file to a free place.
    pub fn rename(&self, from: &Place, to: &Place) -> Result<(), JailError> {
        ensure_writable(from)?;
        ensure_writable(to)?;
        let source = self.parent(from, Parents::Existing)?;
        self.ensure_file(&source, from)?;
        let target = self.parent(to, Parents::Create)?;
        if self.kind_in(&target, to)?.is_some() {
            return Err(JailError::Exists(to.clone()));
        }
        renameat(&source, from.name(), &target, to.name()).map_err(|cause| JailError::io(from, cause))
    }

    /// A walk from a place that honours ignore files, follows no link and enters neither `.git`, `.jeden` nor a mask.
    /// Its paths are absolute.
    pub fn walk(&self, place: &Place) -> Result<WalkBuilder, JailError> {
        self.kind(place)?.ok_or_else(|| JailError::Missing(place.clone()))?;
        let mut walk = WalkBuilder::new(self.absolute(place));
        let jail = self.clone();
        // Ignore files above the workspace apply only inside the same repository, and the user's global one never.
        let in_repository = checkout_around(&self.root).is_some();
        walk.hidden(false).git_global(false).require_git(in_repository).parents(in_repository || !place.is_root());
        walk.filter_entry(move |entry| {
            let relative = entry.path().strip_prefix(&jail.root).unwrap_or(entry.path());
            entry.file_name() != ".git" && relative != Path::new(".jeden") && !jail.masks(relative)
        });
        Ok(walk)
    }

    pub fn absolute(&self, place: &Place) -> PathBuf {
        if place.is_root() { self.root.clone() } else { self.root.join(&place.0) }
    }

    /// Letter case is ignored because some file systems ignore it.
    fn masks(&self, relative: &Path) -> bool {
        self.masked.iter().any(|mask| {
            let mut parts = relative.iter();
            mask.iter().all(|masked| parts.next().is_some_and(|part| part.eq_ignore_ascii_case(masked)))
        })
    }

    /// Opens the folder that holds a place.
    fn parent(&self, place: &Place, parents: Parents) -> Result<OwnedFd, JailError> {
        let mut folder =
            rustix::fs::open(&self.root, FOLDER, Mode::empty()).map_err(|cause| JailError::io(&self.root, cause))?;
        let mut walked = PathBuf::new();
        for part in place.0.parent().into_iter().flatten() {
            walked.push(part);
            let mut opened = openat(&folder, part, FOLDER, Mode::empty());
            if parents == Parents::Create && matches!(opened, Err(Errno::NOENT)) {
                opened = match mkdirat(&folder, part, Mode::from_raw_mode(0o777)) {
                    Ok(()) | Err(Errno::EXIST) => openat(&folder, part, FOLDER, Mode::empty()),
                    Err(cause) => Err(cause),
                };
            }
            folder = opened.map_err(|cause| match (cause, file_type(&folder, part)) {
                (Errno::NOENT, _) => JailError::Missing(place.clone()),
                (_, Ok(FileType::Symlink)) => self.link_error(&walked, place),
                (Errno::NOTDIR, _) => JailError::NotFolder(walked.clone()),
                _ => JailError::io(&walked, cause),
            })?;
        }
        Ok(folder)
    }

    fn kind_in(&self, folder: &OwnedFd, place: &Place) -> Result<Option<Kind>, JailError> {
        match file_type(folder, place.name()) {
            Ok(FileType::RegularFile) => Ok(Some(Kind::File)),
            Ok(FileType::Directory) => Ok(Some(Kind::Folder)),
            Ok(FileType::Symlink) => Err(self.link_error(&place.0, place)),
            Ok(_) => Err(JailError::Special(place.clone())),
            Err(Errno::NOENT) => Ok(None),
            Err(cause) => Err(JailError::io(place, cause)),
        }
    }

    fn ensure_file(&self, folder: &OwnedFd, place: &Place) -> Result<(), JailError> {
        match self.kind_in(folder, place)? {
            Some(Kind::File) => Ok(()),
            Some(Kind::Folder) => Err(JailError::Folder(place.clone())),
            None => Err(JailError::Missing(place.clone())),
        }
    }

    fn open_in(&self, folder: &OwnedFd, place: &Place) -> Result<File, JailError> {
        self.ensure_file(folder, place)?;
        // Non-blocking, in case a pipe has taken the file's name since.
        let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
        openat(folder, place.name(), flags, Mode::empty()).map(File::from).map_err(|cause| JailError::io(place, cause))
    }

    fn link_error(&self, link: &Path, place: &Place) -> JailError {
        let through_link = || {
            // The target is read by hand, because it need not exist.
            let link = self.root.join(link);
            let target = link.with_file_name(link.read_link().ok()?);
            let below = self.root.join(&place.0).strip_prefix(&link).ok()?.to_owned();
            let without_final_slash = |path: PathBuf| path.components().collect::<PathBuf>();
            real_path(&without_final_slash(target.join(below))).map(without_final_slash)
        };
        let real = match through_link() {
            Some(real) if real.starts_with(&self.root) => self.resolve(real).map_or(RealPath::Closed, RealPath::Inside),
            Some(real) => RealPath::Outside(real),
            None => RealPath::Closed,
        };
        JailError::Link { link: link.to_owned(), real }
    }
}

/// The canonical form of a path whose last parts may not exist yet.
fn real_path(path: &Path) -> Option<PathBuf> {
    path.ancestors().find_map(|above| Some(above.canonicalize().ok()?.join(path.strip_prefix(above).ok()?)))
}

fn ensure_writable(place: &Place) -> Result<(), JailError> {
    if place.0.iter().next().is_some_and(|first| first.eq_ignore_ascii_case(".jeden")) {
        return Err(JailError::OwnState(place.clone()));
    }
    if place.0.iter().any(|part| part.eq_ignore_ascii_case(".git")) {
        return Err(JailError::GitState(place.clone()));
    }
    Ok(())
}

fn file_type(folder: &OwnedFd, name: &OsStr) -> rustix::io::Result<FileType> {
    Ok(FileType::from_raw_mode(statat(folder, name, AtFlags::SYMLINK_NOFOLLOW)?.st_mode))
}

/// Whether this is what [`Jail::write`] leaves when its process is killed.
pub fn is_abandoned_draft(path: &Path) -> bool {
    let writer = || {
        let digits = path.file_name()?.to_str()?.strip_prefix(".jeden-")?.strip_suffix(".tmp")?;
        let number = u64::from_str_radix(digits, 16).ok().filter(|_| digits.len() == 16)?;
        rustix::process::Pid::from_raw(i32::try_from(number >> 32).ok()?)
    };
    writer().is_some_and(|writer| rustix::process::test_kill_process(writer) == Err(Errno::SRCH))
}

fn write_draft(folder: &OwnedFd, name: &str, bytes: &[u8], old: Option<&Metadata>) -> io::Result<()> {
    let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
    let mode = Mode::from_raw_mode(if old.is_some() { 0o600 } else { 0o666 });
    let mut file = File::from(openat(folder, name, flags, mode)?);
    file.write_all(bytes)?;
    if let Some(old) = old {
        // Only root may give a file away; anyone else becomes the owner of what they write.
        let _ = fchown(&file, Some(old.uid()), Some(old.gid()));
        file.set_permissions(old.permissions())?;
    }
    file.sync_data()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn jail() -> Jail {
        Jail { root: "/real/project".into(), alias: "/project".into(), masked: [PathBuf::from("held/out")].into() }
    }

    #[test]
    fn every_spelling_of_a_path_is_one_place() {
        for path in ["src/a.rs", "./src//a.rs", "/real/project/src/a.rs", "/project/src/./a.rs"] {
            assert_eq!(jail().resolve(path).unwrap().as_path(), Path::new("src/a.rs"), "{path}");
        }
        assert!(["", ".", "/project/"].iter().all(|path| jail().resolve(path).unwrap().is_root()));
    }

    #[test]
    fn what_leaves_the_root_or_enters_a_mask_is_refused() {
        for path in ["../a", "src/../a", "/real/project-2/a", "/project/../a", "~/a", "held/out", "Held/out/a.py"] {
            assert!(jail().resolve(path).unwrap_err().is_refusal(), "{path}");
        }
        assert!(["held", "held/outer"].iter().all(|path| jail().resolve(path).is_ok()));
    }

    #[test]
    fn state_folders_are_read_only() {
        for path in [".jeden", ".jeden/usage.json", ".git/hooks/pre-commit", "vendor/lib/.GIT/config"] {
            assert!(jail().resolve(path).is_ok() && jail().resolve_writable(path).is_err(), "{path}");
        }
        assert!([".gitignore", ".github/ci.yml"].iter().all(|path| jail().resolve_writable(path).is_ok()));
    }
}
