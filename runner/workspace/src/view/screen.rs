//! Lets chosen paths of the real workspace show through a view, with one mount however many they are.
//!
//! The view's files are the top layer of an overlay, and the workspace is its bottom. Between them lies a screen, which
//! blanks out all but the chosen paths. A check can write, rename or delete those like any other: the kernel keeps the
//! change in the top layer, and the next run sweeps it away.

use std::collections::BTreeSet;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use crate::copy::PACKAGE_CACHES;
use crate::files::set_date;
use crate::listing;

/// The kernel marks a folder so when a check has deleted it and made it anew.
#[cfg(target_os = "linux")]
const HIDES_LOWER_LAYERS: &str = "user.overlay.opaque";

/// `shown` are relative to the workspace, and `files` is the top layer.
pub fn build(screen: &Path, workspace: &Path, shown: &BTreeSet<PathBuf>, files: &Path) -> io::Result<()> {
    let above: BTreeSet<&Path> = shown.iter().flat_map(|path| path.ancestors().skip(1)).collect();
    for folder in &above {
        fs::create_dir_all(screen.join(folder))?;
        reveal_lower_layers(&files.join(folder));
        for item in fs::read_dir(workspace.join(folder))? {
            let path = folder.join(item?.file_name());
            if !shown.contains(&path) && !above.contains(&*path) {
                blank_out(&screen.join(path))?;
            }
        }
    }
    for packages in shown.iter().filter(|path| path.ends_with("node_modules")) {
        let (real, place) = (workspace.join(packages), screen.join(packages));
        fs::create_dir(&place)?;
        for cache in listing(&real).iter().filter(|item| PACKAGE_CACHES.iter().any(|cache| item.ends_with(cache))) {
            blank_out(&place.join(cache.file_name().unwrap_or_default()))?;
        }
        // Of the folders that are laid over each other, the topmost gives the date.
        set_date(&place, real.metadata()?.modified()?)?;
    }
    Ok(())
}

/// Whether a folder's file system can be the top layer. Without attributes, a deleted folder could not be made anew.
#[cfg(target_os = "linux")]
pub fn can_be_top_layer(folder: &Path) -> bool {
    rustix::fs::setxattr(folder, "user.jeden", b"", rustix::fs::XattrFlags::empty()).is_ok()
}

#[cfg(target_os = "linux")]
fn blank_out(place: &Path) -> io::Result<()> {
    use rustix::fs::{CWD, FileType, Mode, mknodat};
    Ok(mknodat(CWD, place, FileType::CharacterDevice, Mode::empty(), 0)?)
}

#[cfg(target_os = "linux")]
fn reveal_lower_layers(folder: &Path) {
    // Most folders have no such mark.
    let _ = rustix::fs::lremovexattr(folder, HIDES_LOWER_LAYERS);
}

#[cfg(not(target_os = "linux"))]
pub fn can_be_top_layer(_: &Path) -> bool {
    false
}

#[cfg(not(target_os = "linux"))]
fn blank_out(_: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

#[cfg(not(target_os = "linux"))]
fn reveal_lower_layers(_: &Path) {}
