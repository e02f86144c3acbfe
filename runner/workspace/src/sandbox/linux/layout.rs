//! Turns a command's rights into a list of mounts.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use jeden_process::Command;

use crate::sandbox::access::{Access, StandIn};
use crate::{Error, cannot};

const TMP: &str = "/tmp";
const LARGEST_COPIED: u64 = 16 << 20;

pub enum Mount {
    Writable(PathBuf),
    ReadOnly(PathBuf),
    /// The real folder, with writes going to a layer. Read-only where the kernel refuses that.
    Layered {
        upper: PathBuf,
        work: PathBuf,
    },
    /// A view's files, laid over a screen and the real folder.
    Screened {
        screen: PathBuf,
        upper: PathBuf,
        work: PathBuf,
    },
    /// What a path in the workspace was before a view covered it, read-only.
    Uncovered(PathBuf),
    /// An empty folder in memory.
    Empty {
        writable: bool,
    },
    Processes,
}

/// By target. Path order puts each mount before those inside it.
pub type Mounts = BTreeMap<PathBuf, Mount>;

pub fn plan(
    mut command: Command,
    access: &Access,
    raw_devices: &[PathBuf],
    own_processes: bool,
) -> Result<(Command, Mounts), Error> {
    let mut mounts = Mounts::new();
    mounts.extend(access.writable.iter().map(|path| (path.clone(), Mount::Writable(path.clone()))));
    mounts.extend(access.read_only.iter().map(|path| (path.clone(), Mount::ReadOnly(path.clone()))));
    if let Some(stand_in) = &access.stand_in {
        replace_workspace(&mut mounts, &access.workspace, stand_in)?;
    }
    let covered = access
        .stand_in
        .iter()
        .flat_map(|stand_in| [&access.workspace].into_iter().chain(stand_in.cover.as_ref().map(|(real, _)| real)));
    let visible = |mask: &&PathBuf| !covered.clone().any(|folder| mask.starts_with(folder));
    for mask in access.masked.iter().filter(visible) {
        let cover = if mask.is_dir() { Mount::Empty { writable: false } } else { Mount::ReadOnly("/dev/null".into()) };
        mounts.insert(mask.clone(), cover);
    }
    mounts.retain(|target, _| !access.masked.iter().any(|mask| target != mask && target.starts_with(mask)));
    pin_ancestors(&mut mounts, access);

    mounts.extend(raw_devices.iter().map(|device| (device.clone(), Mount::ReadOnly("/dev/null".into()))));
    if own_processes {
        mounts.insert("/proc".into(), Mount::Processes);
    }
    if rustix::process::geteuid().is_root() {
        let controls = ["/proc/sys", "/proc/sysrq-trigger"].map(PathBuf::from).into_iter().filter(|path| path.exists());
        mounts.extend(controls.map(|path| (path.clone(), Mount::ReadOnly(path))));
    }
    if let Some(private) = &access.temporary {
        if fs::symlink_metadata("/dev/shm").is_ok_and(|found| found.is_dir())
            && !mounts.keys().chain([private]).any(|target| target.starts_with("/dev/shm"))
        {
            mounts.insert("/dev/shm".into(), Mount::Empty { writable: true });
        }
        if !mounts.contains_key(Path::new(TMP)) {
            replace_tmp(&mut mounts, private, &command, &access.workspace)?;
        }
        command = command.env("TMPDIR", TMP);
    }
    Ok((command, mounts))
}

fn replace_workspace(mounts: &mut Mounts, workspace: &Path, stand_in: &StandIn) -> Result<(), Error> {
    let new_folder = |name: String| {
        let folder = stand_in.layers.join(name);
        fs::create_dir(&folder).map_err(cannot("create", &folder)).map(|()| folder)
    };
    for (number, real) in stand_in.layered.iter().enumerate().filter(|(_, real)| real.is_dir()) {
        let (upper, work) = (new_folder(format!("upper-{number}"))?, new_folder(format!("work-{number}"))?);
        mounts.insert(real.clone(), Mount::Layered { upper, work });
    }
    if let Some((real, cover)) = &stand_in.cover {
        mounts.retain(|target, _| !target.starts_with(real) || *target == real.join(".git"));
        mounts.insert(real.clone(), Mount::ReadOnly(cover.clone()));
    }
    mounts.retain(|target, _| !target.starts_with(workspace));
    let files = stand_in.files.clone();
    let view = match stand_in.screen.clone() {
        Some(screen) => Mount::Screened { screen, upper: files, work: new_folder("work".to_owned())? },
        None => Mount::Writable(files),
    };
    mounts.insert(workspace.into(), view);
    mounts.extend(stand_in.uncovered.iter().map(|(real, place)| (place.clone(), Mount::Uncovered(real.clone()))));
    Ok(())
}

/// Renaming a folder above a protected path would leave the next command's mount with nothing to cover. A mount point
/// cannot be renamed, so each such folder becomes one.
fn pin_ancestors(mounts: &mut Mounts, access: &Access) {
    let is_writable = |folder: &Path| match folder.ancestors().find_map(|above| mounts.get(above)) {
        Some(mount) => matches!(mount, Mount::Writable(_)),
        None => access.temporary.is_none(),
    };
    let protected = access.masked.iter().chain(&access.read_only).filter(|path| mounts.contains_key(*path));
    let loose: Vec<_> = protected
        .flat_map(|path| path.ancestors().skip(1))
        .filter(|folder| folder.parent().is_some() && !mounts.contains_key(*folder) && is_writable(folder))
        .collect();
    mounts.extend(loose.into_iter().map(|folder| (folder.into(), Mount::Writable(folder.into()))));
}

/// Puts a private folder at `/tmp`. Whatever in the real one holds a mount or is named by the command stays readable.
fn replace_tmp(mounts: &mut Mounts, private: &Path, command: &Command, workspace: &Path) -> Result<(), Error> {
    let top = |path: &Path| Some(Path::new(TMP).join(path.strip_prefix(TMP).ok()?.iter().next()?));
    let mut needed: BTreeSet<_> = mounts.keys().map(PathBuf::as_path).chain([workspace]).filter_map(top).collect();
    for word in command.words().map(|word| word.to_string_lossy()) {
        let paths = word.split(|c: char| c.is_whitespace() || "\"'`:;=,()<>|&".contains(c));
        needed.extend(paths.chain([&*word]).map(Path::new).filter_map(top).filter(|path| path.file_name().is_some()));
    }
    for real in needed.into_iter().filter(|real| !private.starts_with(real) || private.parent() != Some(Path::new(TMP)))
    {
        let Ok(found) = real.symlink_metadata() else { continue };
        let place = private.join(real.file_name().unwrap_or_default());
        if found.is_dir() || mounts.contains_key(&real) {
            make_mount_point(&place, found.is_dir()).map_err(cannot("create", &place))?;
            mounts.entry(real.clone()).or_insert(Mount::ReadOnly(real));
        } else if found.is_file() && found.len() <= LARGEST_COPIED && place.symlink_metadata().is_err() {
            // A copy, because the command may as well mean to overwrite it.
            let _ = fs::copy(&real, &place);
        }
    }
    mounts.insert(TMP.into(), Mount::Writable(private.into()));
    Ok(())
}

fn make_mount_point(place: &Path, folder: bool) -> io::Result<()> {
    match place.symlink_metadata() {
        Ok(found) if !found.is_symlink() && found.is_dir() == folder => return Ok(()),
        Ok(_) => crate::remove::remove_all(place)?,
        Err(_) => {}
    }
    let made = if folder { fs::create_dir(place) } else { File::create_new(place).map(drop) };
    made.or_else(|error| if error.kind() == io::ErrorKind::AlreadyExists { Ok(()) } else { Err(error) })
}
