//! Brings into a view what is too large to copy: as a mount point, or without mounts as a link.

use std::fs::{self, File};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::Path;

use crate::copy::PACKAGE_CACHES;
use crate::remove_all;

pub fn mount_point(real: &Path, place: &Path) -> io::Result<()> {
    remove_all(place)?;
    if real.is_dir() { fs::create_dir(place) } else { File::create_new(place).map(drop) }
}

pub fn link(real: &Path, place: &Path) -> io::Result<()> {
    remove_all(place)?;
    if real.ends_with("node_modules") { link_packages(real, place) } else { symlink(real, place) }
}

/// Links each package, and copies links as they are, so that those to the project's own packages stay in the view.
fn link_packages(real: &Path, place: &Path) -> io::Result<()> {
    fs::create_dir(place)?;
    for item in fs::read_dir(real)? {
        let item = item?;
        let (name, link) = (item.file_name(), place.join(item.file_name()));
        match name.as_bytes() {
            _ if PACKAGE_CACHES.iter().any(|cache| name == *cache) => {}
            _ if item.file_type()?.is_symlink() => symlink(fs::read_link(item.path())?, link)?,
            b".bin" | [b'@', ..] if item.file_type()?.is_dir() => link_packages(&item.path(), &link)?,
            _ => symlink(item.path(), link)?,
        }
    }
    Ok(())
}
