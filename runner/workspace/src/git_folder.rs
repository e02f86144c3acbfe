//! Finds where git keeps a checkout's history, and gives a copy of the checkout a repository of its own.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use crate::{listing, remove_all};

/// What git and its filters need of a repository, besides objects. Git-crypt and transcrypt keep their keys here.
const SHARED_PARTS: [&str; 10] =
    ["config", "crypt", "git-crypt", "hooks", "info", "logs", "packed-refs", "refs", "reftable", "shallow"];
/// What each worktree has for itself.
const PRIVATE_PARTS: [&str; 4] = ["HEAD", "config.worktree", "index", "info"];

pub struct GitFolder {
    /// The checkout's `.git`: this folder itself, a link to it, or a file that names it.
    marker: PathBuf,
    private: PathBuf,
    /// The same as `private`, except in a linked worktree.
    pub shared: PathBuf,
}

impl GitFolder {
    /// Of the checkout that holds this folder.
    pub fn around(folder: &Path) -> Option<Self> {
        Self::at(&checkout_around(folder)?.join(".git"))
    }

    pub fn at(marker: &Path) -> Option<Self> {
        let private = if marker.is_dir() { marker.canonicalize().ok()? } else { follow(marker, "gitdir: ")? };
        let shared = follow(&private.join("commondir"), "").unwrap_or_else(|| private.clone());
        let is_repository = private.join("HEAD").is_file() && shared.join("objects").is_dir();
        is_repository.then(|| Self { marker: marker.into(), private, shared })
    }

    /// Anyone who may write a checkout can make its `.git` name any repository. That alone must grant nothing.
    pub fn belongs_to_its_checkout(&self) -> bool {
        if self.private == self.marker {
            return self.shared == self.private;
        }
        if self.private != self.shared {
            return self.private.starts_with(self.shared.join("worktrees"))
                && follow(&self.private.join("gitdir"), "").is_some_and(|named| named == self.marker);
        }
        match self.setting("worktree") {
            // A submodule.
            Some(checkout) => self.shared.join(checkout).canonicalize().ok().as_deref() == self.marker.parent(),
            // `git init --separate-git-dir` leaves no way back. Such a folder is at least no other checkout's `.git`.
            None => !self.shared.ends_with(".git") && self.setting("bare").is_some_and(|bare| bare == "false"),
        }
    }

    /// Makes a repository that reads this one's objects and shares nothing else, so that no git command changes this one.
    pub fn copy_to(&self, place: &Path) -> io::Result<()> {
        remove_all(place)?;
        fs::create_dir_all(place.join("objects/info"))?;
        fs::write(place.join("objects/info/alternates"), self.shared.join("objects").as_os_str().as_bytes())?;
        SHARED_PARTS.iter().try_for_each(|part| copy_all(&self.shared.join(part), &place.join(part)))?;
        PRIVATE_PARTS.iter().try_for_each(|part| copy_all(&self.private.join(part), &place.join(part)))?;
        for part in listing(&self.private) {
            let name = part.file_name().unwrap_or_default();
            if name.as_bytes().starts_with(b"sharedindex.") {
                copy_all(&part, &place.join(name))?;
            }
        }
        if self.shared.join("lfs/objects").is_dir() {
            fs::create_dir(place.join("lfs"))?;
            symlink(self.shared.join("lfs/objects"), place.join("lfs/objects"))?;
        }
        // The last value counts, and an earlier one may name the real checkout.
        for settings in ["config", "config.worktree"].map(|name| place.join(name)).iter().filter(|it| it.exists()) {
            File::options().append(true).open(settings)?.write_all(b"\n[core]\n\tbare = false\n\tworktree = ..\n")?;
        }
        Ok(())
    }

    /// Has a copy read the objects from a folder inside itself, for the caller to mount them on. Returns its name.
    pub fn make_room_for_objects(copy: &Path) -> io::Result<&'static str> {
        const NAME: &str = "borrowed-objects";
        fs::create_dir(copy.join(NAME))?;
        fs::write(copy.join("objects/info/alternates"), format!("../{NAME}")).map(|()| NAME)
    }

    /// Git-crypt looks for its keys in a worktree's own folder, where a new one has none.
    pub fn share_keys(&self) -> io::Result<()> {
        let (keys, place) = (self.shared.join("git-crypt"), self.private.join("git-crypt"));
        if keys.is_dir() && !place.exists() { symlink(keys, place) } else { Ok(()) }
    }

    /// One of the `core` settings that git writes itself, and so in one form.
    fn setting(&self, name: &str) -> Option<String> {
        let text = fs::read_to_string(self.shared.join("config")).ok()?;
        let value = text.lines().find_map(|line| line.trim().strip_prefix(name)?.strip_prefix(" = "))?;
        Some(value.trim_matches('"').to_owned())
    }
}

/// The top of the checkout that holds a folder.
pub fn checkout_around(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|above| above.join(".git").exists())
}

/// The real path that a file of one line names.
fn follow(file: &Path, prefix: &str) -> Option<PathBuf> {
    let text = file.is_file().then(|| fs::read_to_string(file).ok())??;
    file.with_file_name(text.trim_end().strip_prefix(prefix)?).canonicalize().ok()
}

/// Git trusts an index only for files that are older than it, so copies keep their dates.
fn copy_all(from: &Path, to: &Path) -> io::Result<()> {
    match from.symlink_metadata() {
        Ok(found) if found.is_file() => {
            remove_all(to)?;
            fs::copy(from, to)?;
            File::open(to)?.set_modified(found.modified()?)
        }
        Ok(found) if found.is_dir() => {
            fs::create_dir_all(to)?;
            listing(from).iter().try_for_each(|item| copy_all(item, &to.join(item.file_name().unwrap_or_default())))
        }
        _ => Ok(()),
    }
}
