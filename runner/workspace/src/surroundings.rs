//! Gives a copy of a project the neighbours that the original has, so that `../library` means the same in both.
//!
//! Below a stage folder, each folder on the way to the project is made anew, and all else in it is a link to the real
//! thing. The copy of `/home/a/project` is `STAGE/home/a/project`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use crate::files::open_up;
use crate::redirect::Relocation;
use crate::{FolderKind, listing, remove_all};

/// Where a stage has a real path.
pub fn on_stage(stage: &Path, real: &Path) -> PathBuf {
    stage.join(real.strip_prefix("/").unwrap_or(real))
}

/// Builds the folders above the `own` paths, which the caller fills, and clears away what a command left there.
pub fn arrange(stage: &Path, own: &BTreeSet<&Path>, relocation: &Relocation) -> io::Result<()> {
    let above: BTreeSet<&Path> = own.iter().flat_map(|path| path.ancestors().skip(1)).collect();
    let is_reserved = |real: &Path| own.contains(real) || above.contains(real);
    for folder in above.iter().filter(|folder| !folder.ancestors().any(|outer| own.contains(outer))) {
        let place = on_stage(stage, folder);
        open_up(place.components().as_path())?;
        let mut missing = BTreeMap::new();
        for real in listing(folder).into_iter().filter(|real| !is_reserved(real)) {
            // A neighbour that is itself a link to the project must lead to the copy.
            let moved = real.is_symlink().then(|| relocation.path(&real.canonicalize().ok()?)).flatten();
            missing.insert(on_stage(stage, &real), moved.unwrap_or(real));
        }
        for found in listing(&place) {
            let is_right = fs::read_link(&found).is_ok_and(|target| missing.get(&found) == Some(&target));
            let is_build = !found.is_symlink() && FolderKind::of(&found) == Some(FolderKind::Build);
            if is_right || is_build {
                missing.remove(&found);
            } else if !is_reserved(&folder.join(found.file_name().unwrap_or_default())) {
                remove_all(&found)?;
            }
        }
        missing.iter().try_for_each(|(link, target)| symlink(target, link))?;
    }
    Ok(())
}
