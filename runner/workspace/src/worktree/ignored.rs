//! Copies into a worktree what git leaves out and checks need: local settings, generated files and dependencies.

use std::fs;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use crate::{Error, FolderKind, cannot};

/// Outside dependency folders, a larger file is linked to instead.
const LARGEST_COPIED: u64 = 64 << 20;

struct Copier<'a> {
    checkout: &'a Path,
    worktree: &'a Path,
    withheld: &'a [PathBuf],
    unreadable: Vec<PathBuf>,
}

/// Returns the paths that it may not read, such as a container's volume.
pub fn copy(checkout: &Path, worktree: &Path, paths: &[PathBuf], withheld: &[PathBuf]) -> Result<Vec<PathBuf>, Error> {
    let mut copier = Copier { checkout, worktree, withheld, unreadable: Vec::new() };
    for path in paths {
        let path = path.components().as_path();
        let folders = path.ancestors().skip(1).filter(|folder| folder.file_name().is_some());
        // The outermost says what a path is part of.
        let kind = folders.filter_map(|folder| FolderKind::of(&checkout.join(folder))).last();
        copier.item(path, kind).map_err(cannot("copy", &checkout.join(path)))?;
    }
    copier.unreadable.sort();
    copier.unreadable.dedup();
    Ok(copier.unreadable)
}

impl Copier<'_> {
    fn item(&mut self, path: &Path, within: Option<FolderKind>) -> io::Result<()> {
        match self.copy(path, within) {
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
                self.unreadable.push(path.to_owned());
                Ok(())
            }
            copied => copied,
        }
    }

    fn copy(&mut self, path: &Path, within: Option<FolderKind>) -> io::Result<()> {
        let (from, to) = (self.checkout.join(path), self.worktree.join(path));
        let Ok(found) = from.symlink_metadata() else { return Ok(()) };
        let kind = within.or_else(|| FolderKind::of(&from));
        if kind.is_some_and(|kind| kind != FolderKind::Dependencies) || self.is_withheld(path) {
            return Ok(());
        }
        if found.is_dir() {
            return fs::read_dir(from)?.try_for_each(|item| self.item(&path.join(item?.file_name()), kind));
        }
        if to.symlink_metadata().is_ok() {
            return Ok(());
        }
        to.parent().map_or(Ok(()), fs::create_dir_all)?;
        match () {
            () if found.is_symlink() => symlink(self.moved(fs::read_link(from)?), to),
            () if !found.is_file() => Ok(()),
            () if kind.is_none() && found.len() > LARGEST_COPIED => symlink(from, to),
            () if kind.is_some() && may_name_the_checkout(path) => self.copy_repointed(&from, &to),
            () => fs::copy(from, to).map(drop),
        }
    }

    fn is_withheld(&self, path: &Path) -> bool {
        let is_usage = |path: &Path| {
            path.parent().is_some_and(|folder| folder.ends_with(".jeden"))
                && path.file_name().is_some_and(|name| name.as_bytes().starts_with(b"usage"))
        };
        // The worktrees themselves may lie inside the checkout.
        self.worktree.parent().is_some_and(|worktrees| self.checkout.join(path).starts_with(worktrees))
            || self.withheld.iter().any(|withheld| path.starts_with(withheld))
            || path.ancestors().any(is_usage)
    }

    fn moved(&self, target: PathBuf) -> PathBuf {
        target.strip_prefix(self.checkout).map(|inside| self.worktree.join(inside)).unwrap_or(target)
    }

    /// Left as they are, these files would have the worktree's checks import the checkout's code.
    fn copy_repointed(&self, from: &Path, to: &Path) -> io::Result<()> {
        match String::from_utf8(fs::read(from)?) {
            Ok(text) => {
                fs::write(to, text.replace(&*self.checkout.to_string_lossy(), &self.worktree.to_string_lossy()))?
            }
            Err(binary) => fs::write(to, binary.as_bytes())?,
        }
        fs::set_permissions(to, from.metadata()?.permissions())
    }
}

/// The scripts of an environment, and the files of an editable install.
fn may_name_the_checkout(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().as_bytes();
    path.parent().is_some_and(|folder| folder.ends_with("bin") || folder.ends_with(".bin"))
        || name.ends_with(b".pth")
        || name.starts_with(b"__editable__")
}
