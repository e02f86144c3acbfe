//! The paths of the workspace that fit the start of a word.

use std::fs;
use std::path::Path;

/// A search gives up after so many files, so that Tab answers at once in any tree.
const MOST_FILES_SEARCHED: usize = 20_000;
const MOST_FOUND: usize = 50;

/// What lies in the folder that `start` names, and begins as it does. A folder ends in a slash.
pub fn beginning_with(start: &str, workspace: &Path) -> Vec<String> {
    let (folder, name_start) = start.split_at(start.rfind('/').map_or(0, |slash| slash + 1));
    let entries = fs::read_dir(workspace.join(folder)).into_iter().flatten().flatten();
    let paths = entries.filter_map(|entry| {
        let name = entry.file_name().into_string().ok().filter(|name| !name.contains(char::is_control))?;
        let slash = if entry.path().is_dir() { "/" } else { "" };
        let is_in_sight = !name.starts_with('.') || name_start.starts_with('.');
        (is_in_sight && name.starts_with(name_start)).then(|| format!("{folder}{name}{slash}"))
    });
    let mut paths: Vec<_> = paths.collect();
    paths.sort_unstable();
    paths
}

/// The files at any depth whose path holds `piece`, shortest first. Those that git ignores are left out.
pub fn holding(piece: &str, workspace: &Path) -> Vec<String> {
    let (piece, entries) = (piece.to_lowercase(), ignore::Walk::new(workspace).flatten().take(MOST_FILES_SEARCHED));
    let files = entries.filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()));
    let paths = files.filter_map(|entry| Some(entry.path().strip_prefix(workspace).ok()?.to_str()?.to_owned()));
    let mut found: Vec<_> =
        paths.filter(|path| path.to_lowercase().contains(&piece) && !path.contains(char::is_control)).collect();
    found.sort_unstable_by(|one, other| (one.len(), one).cmp(&(other.len(), other)));
    found.truncate(MOST_FOUND);
    found
}
