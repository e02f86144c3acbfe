//! Makes private copies of files and folders, with their permissions and dates, and keeps them up to date.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, ErrorKind, Read, Seek};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use jeden_process::Cancelled;
use rustix::fs::{SeekFrom, lstat, seek};
use rustix::io::Errno;

use crate::files::{open_up, open_up_to, set_date};
use crate::git_folder::GitFolder;
use crate::redirect::{Relocation, leaves, may_name_the_project};
use crate::snapshot::Stamp;
use crate::{FolderKind, listing, remove_all};

/// No script or settings file is longer.
pub const LARGEST_REWRITTEN: u64 = 8 << 20;
/// What it costs to copy a file of no size, as that many bytes.
const COST_OF_A_FILE: u64 = 8 << 10;
/// Tools keep these in `node_modules`, and would answer from them for other sources.
pub const PACKAGE_CACHES: [&str; 3] = [".cache", ".vite", ".vite-temp"];

pub enum Treatment {
    Omit,
    /// Byte for byte.
    Verbatim,
    /// With links, scripts and settings that name the project rewritten to name the copy.
    Repoint,
}

/// For each copy, the stamps of the original and of the copy when they were last the same.
pub type Copies = HashMap<PathBuf, (Stamp, Stamp)>;

pub struct Copier<'a> {
    /// Links that stay inside this folder are copied as they are.
    pub project: &'a Path,
    pub relocation: &'a Relocation,
    pub treatment: &'a dyn Fn(&Path, &Metadata) -> Treatment,
    /// Whether the finished programs in a folder of build output are copied. The rest of it never is.
    pub wants_programs: &'a dyn Fn(&Path) -> bool,
    pub cancelled: Cancelled<'a>,
    pub copies: &'a mut Copies,
    /// What this user may not read, such as a container's volume.
    pub unreadable: Vec<PathBuf>,
}

impl Copier<'_> {
    /// Makes `to` the same as `from`, without caches and build output. What was built at `to` stays.
    pub fn copy(&mut self, from: &Path, to: &Path) -> io::Result<()> {
        self.item(from, to, false)
    }

    fn item(&mut self, from: &Path, to: &Path, is_installed: bool) -> io::Result<()> {
        if (self.cancelled)() {
            return Err(ErrorKind::Interrupted.into());
        }
        let Ok(found) = from.symlink_metadata() else { return remove_all(to) };
        let copied = match (self.treatment)(from, &found) {
            Treatment::Omit => remove_all(to),
            _ if from.ends_with(".git") => self.repository(from, to),
            _ if found.is_dir() => self.folder(from, to, &found, is_installed),
            Treatment::Verbatim => self.file(from, to, &found, &Relocation::default()),
            Treatment::Repoint => self.file(from, to, &found, self.relocation),
        };
        match copied {
            Err(error) if error.kind() == ErrorKind::PermissionDenied => self.unreadable.push(from.into()),
            // Somebody removed it meanwhile.
            Err(_) if from.symlink_metadata().is_err() => {}
            other => other?,
        }
        Ok(())
    }

    fn repository(&self, marker: &Path, to: &Path) -> io::Result<()> {
        let is_allowed = |git: &GitFolder| {
            git.shared.metadata().is_ok_and(|found| !matches!((self.treatment)(&git.shared, &found), Treatment::Omit))
        };
        GitFolder::at(marker).filter(is_allowed).map_or_else(|| remove_all(to), |git| git.copy_to(to))
    }

    fn folder(&mut self, from: &Path, to: &Path, found: &Metadata, is_installed: bool) -> io::Result<()> {
        let kind = if is_installed { Some(FolderKind::Dependencies) } else { FolderKind::of(from) };
        match kind {
            Some(FolderKind::Build) => return self.build_output(from, to),
            Some(FolderKind::Cache) => return remove_all(to),
            _ if is_package_cache(from) => return remove_all(to),
            _ => {}
        }
        let names: HashSet<_> = fs::read_dir(from)?.map(|item| Ok(item?.file_name())).collect::<io::Result<_>>()?;
        open_up(to)?;
        for item in fs::read_dir(to)? {
            let item = item?;
            if !names.contains(&item.file_name()) && FolderKind::of(&item.path()) != Some(FolderKind::Build) {
                remove_all(&item.path())?;
            }
        }
        names.iter().try_for_each(|name| self.item(&from.join(name), &to.join(name), kind.is_some()))?;
        fs::set_permissions(to, found.permissions())?;
        set_date(to, found.modified()?)
    }

    fn build_output(&mut self, from: &Path, to: &Path) -> io::Result<()> {
        if to.is_symlink() {
            remove_all(to)?;
        }
        for program in programs_in(from).iter().filter(|_| (self.wants_programs)(from)) {
            let place = to.join(program.strip_prefix(from).unwrap_or(program));
            open_up_to(to.parent().unwrap_or(to), &place)?;
            self.item(program, &place, false)?;
        }
        Ok(())
    }

    fn file(&mut self, from: &Path, to: &Path, found: &Metadata, relocation: &Relocation) -> io::Result<()> {
        let original = Stamp::of(&lstat(from)?);
        if lstat(to).is_ok_and(|copy| self.copies.get(to) == Some(&(original, Stamp::of(&copy)))) {
            return Ok(());
        }
        remove_all(to)?;
        if found.is_symlink() {
            let target = fs::read_link(from)?;
            let moved = || relocation.path(&target).or_else(|| relocation.path(&from.canonicalize().ok()?));
            symlink(leaves(from, self.project).then(moved).flatten().as_ref().unwrap_or(&target), to)?;
        } else if found.is_file() {
            let source = File::open(from)?;
            let copy = File::options().write(true).create_new(true).mode(0o600).open(to)?;
            let may_mislead = !relocation.is_empty() && found.len() <= LARGEST_REWRITTEN && may_name_the_project(from);
            match may_mislead {
                true => fs::write(to, repointed(fs::read(from)?, relocation))?,
                false => copy_content(&source, &copy, found)?,
            }
            copy.set_permissions(Permissions::from_mode(found.mode() & 0o777))?;
        } else {
            return Ok(());
        }
        set_date(to, found.modified()?)?;
        self.copies.insert(to.into(), (original, Stamp::of(&lstat(to)?)));
        Ok(())
    }
}

/// A program keeps its bytes: a longer path would move all that follows it.
pub fn repointed(content: Vec<u8>, relocation: &Relocation) -> Vec<u8> {
    if content.contains(&0) { content } else { relocation.text(&content).unwrap_or(content) }
}

/// What Cargo has finished. Without its records of how, it takes none of them for up to date.
fn programs_in(output: &Path) -> Vec<PathBuf> {
    let finished = ["debug", "release"].iter().flat_map(|profile| listing(&output.join(profile)));
    finished.filter(|path| path.metadata().is_ok_and(|found| found.is_file() && found.mode() & 0o100 != 0)).collect()
}

fn is_package_cache(folder: &Path) -> bool {
    folder.parent().is_some_and(|above| above.ends_with("node_modules"))
        && PACKAGE_CACHES.iter().any(|cache| folder.ends_with(cache))
}

/// Holes stay holes, and file systems that can share blocks do.
fn copy_content(mut source: &File, mut copy: &File, found: &Metadata) -> io::Result<()> {
    if bytes_on_disk(found) >= found.len() {
        return io::copy(&mut source, &mut copy).map(drop);
    }
    let mut end = 0;
    loop {
        let start = match seek(source, SeekFrom::Data(end)) {
            Err(Errno::NXIO) => return copy.set_len(found.len()),
            start => start?,
        };
        end = seek(source, SeekFrom::Hole(start))?;
        source.seek(io::SeekFrom::Start(start))?;
        copy.seek(io::SeekFrom::Start(start))?;
        io::copy(&mut source.take(end - start), &mut copy)?;
    }
}

pub fn bytes_on_disk(found: &Metadata) -> u64 {
    found.blocks() * 512
}

/// What a copy would take, in bytes. Counting stops once that is past `limit`.
pub fn cost(path: &Path, limit: u64) -> u64 {
    let mut total = 0;
    let mut waiting = vec![path.to_owned()];
    while let Some(path) = waiting.pop().filter(|_| total <= limit) {
        let Ok(found) = path.symlink_metadata() else { continue };
        total += bytes_on_disk(&found).max(COST_OF_A_FILE);
        if !found.is_dir() || is_package_cache(&path) {
            continue;
        }
        match FolderKind::of(&path) {
            None | Some(FolderKind::Dependencies) => waiting.extend(listing(&path)),
            Some(FolderKind::Build) => waiting.extend(programs_in(&path)),
            Some(FolderKind::Cache | FolderKind::Repository) => {}
        }
    }
    total
}

/// The bytes that copies in a folder may take: at most `most`, and a quarter of what its disk has free.
pub fn allowance(folder: &Path, most: u64) -> u64 {
    let disk = folder.ancestors().find_map(|above| rustix::fs::statvfs(above).ok());
    disk.map_or(most, |disk| (disk.f_bavail.saturating_mul(disk.f_frsize) / 4).min(most))
}
