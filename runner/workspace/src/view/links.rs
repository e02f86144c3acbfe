//! Brings the workspace's dependencies into a view: as mount points, or without mounts as links.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use crate::Policy;
use crate::remove::remove_all;

pub fn mount_point(real: &Path, place: &Path) -> io::Result<()> {
    clear(place)?;
    if real.is_dir() { fs::create_dir(place) } else { File::create_new(place).map(drop) }
}

pub fn borrow(real: &Path, place: &Path) -> io::Result<()> {
    clear(place)?;
    match real.file_name().map(OsStrExt::as_bytes) {
        Some(b".git") => copy_repository(real, place),
        Some(b"node_modules") => link_packages(real, place),
        _ => symlink(real, place),
    }
}

fn clear(place: &Path) -> io::Result<()> {
    remove_all(place)?;
    place.parent().map_or(Ok(()), fs::create_dir_all)
}

/// Links each package, and copies links as they are, so that those to the project's own packages stay in the view.
fn link_packages(real: &Path, place: &Path) -> io::Result<()> {
    fs::create_dir(place)?;
    for item in fs::read_dir(real)? {
        let item = item?;
        let (name, link) = (item.file_name(), place.join(item.file_name()));
        match name.as_bytes() {
            b".cache" | b".vite" | b".vite-temp" => {}
            _ if item.file_type()?.is_symlink() => symlink(fs::read_link(item.path())?, link)?,
            b".bin" | [b'@', ..] if item.file_type()?.is_dir() => link_packages(&item.path(), &link)?,
            _ => symlink(item.path(), link)?,
        }
    }
    Ok(())
}

/// A repository of the view's own that reads the real one's objects, so that no git command changes the real one.
fn copy_repository(real: &Path, place: &Path) -> io::Result<()> {
    if !real.is_dir() {
        return fs::copy(real, place).map(drop);
    }
    fs::create_dir_all(place.join("objects/info"))?;
    fs::write(place.join("objects/info/alternates"), real.join("objects").as_os_str().as_bytes())?;
    let parts = ["HEAD", "config", "index", "info", "packed-refs", "refs", "reftable", "shallow"];
    parts.into_iter().try_for_each(|part| copy_all(&real.join(part), &place.join(part)))
}

fn copy_all(from: &Path, to: &Path) -> io::Result<()> {
    match from.symlink_metadata() {
        Ok(found) if found.is_file() => fs::copy(from, to).map(drop),
        Ok(found) if found.is_dir() => {
            fs::create_dir(to)?;
            fs::read_dir(from)?
                .try_for_each(|item| item.and_then(|item| copy_all(&item.path(), &to.join(item.file_name()))))
        }
        _ => Ok(()),
    }
}

/// Variables that turn imports from the workspace's path to the view's. An editable install names the former.
pub fn redirections(
    workspace: &Path,
    view: &Path,
    borrowed: &[PathBuf],
    policy: &Policy,
) -> Option<(&'static str, OsString)> {
    let environments =
        borrowed.iter().map(|path| workspace.join(path)).chain(policy.variable("VIRTUAL_ENV").map(PathBuf::from));
    let editable =
        environments.flat_map(|environment| editable_roots(&environment)).filter(|root| root.starts_with(workspace));
    let given = policy.variable("PYTHONPATH").into_iter().flat_map(std::env::split_paths);
    let is_borrowed = |inside: &Path| borrowed.iter().any(|folder| inside.starts_with(folder));
    let moved = given.chain(editable).map(|root| match root.strip_prefix(workspace) {
        Ok(inside) if !is_borrowed(inside) => view.join(inside),
        _ => root,
    });
    std::env::join_paths(moved).ok().filter(|paths| !paths.is_empty()).map(|paths| ("PYTHONPATH", paths))
}

/// The import roots that a virtual environment's `.pth` files and setuptools' finders name.
fn editable_roots(environment: &Path) -> Vec<PathBuf> {
    let list = |folder: PathBuf| fs::read_dir(folder).into_iter().flatten().flatten().map(|item| item.path());
    let mut roots = Vec::new();
    for file in list(environment.join("lib")).flat_map(|python| list(python.join("site-packages"))) {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let text = || file.is_file().then(|| fs::read_to_string(&file).ok()).flatten().unwrap_or_default();
        if name.ends_with(".pth") {
            roots.extend(text().lines().map(PathBuf::from));
        } else if name.starts_with("__editable__") {
            let text = text();
            let packages = text.lines().filter(|line| line.starts_with("MAPPING")).flat_map(|line| line.split('\''));
            roots.extend(packages.filter_map(|package| Path::new(package).parent()).map(PathBuf::from));
        }
    }
    roots
}
