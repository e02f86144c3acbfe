//! What the proof rules may ask about a workspace, without touching one.

use std::collections::BTreeMap;

/// The files of one snapshot. Paths are relative and use `/`.
pub trait Tree {
    fn paths(&self) -> Box<dyn Iterator<Item = &str> + '_>;
    fn has(&self, path: &str) -> bool;
    /// `None` for a file that is missing or is not text.
    fn text(&self, path: &str) -> Option<String>;
    /// Whether it is there, and git ignores it.
    fn is_ignored(&self, _path: &str) -> bool {
        false
    }
    /// The target of a symbolic link, as it is written.
    fn link(&self, _path: &str) -> Option<String> {
        None
    }
    /// The paths that may be symbolic links. A tree that can tell them at a glance spares a look at each path.
    fn possible_links(&self) -> Box<dyn Iterator<Item = &str> + '_> {
        self.paths()
    }
}

impl Tree for BTreeMap<&str, &str> {
    fn paths(&self) -> Box<dyn Iterator<Item = &str> + '_> {
        Box::new(self.keys().copied())
    }

    fn has(&self, path: &str) -> bool {
        self.contains_key(path)
    }

    fn text(&self, path: &str) -> Option<String> {
        self.get(path).map(|text| (*text).to_owned())
    }
}

/// The baseline, the present, and every path on which they differ.
#[derive(Clone, Copy)]
pub struct Work<'a> {
    pub before: &'a dyn Tree,
    pub after: &'a dyn Tree,
    pub changed: &'a [String],
}

pub(crate) fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

pub(crate) fn folder(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

pub(crate) fn extension(path: &str) -> &str {
    file_name(path).rsplit_once('.').map_or("", |(_, extension)| extension)
}

/// `path` as seen from `folder`, without `.` and `..`; `None` if that leaves the workspace.
pub fn join(folder: &str, path: &str) -> Option<String> {
    resolve(folder, path).filter(|path| path.split('/').next() != Some(".."))
}

/// `path` as seen from `folder`, with `..` only at its start; `None` if it is absolute.
pub(crate) fn resolve(folder: &str, path: &str) -> Option<String> {
    if path.starts_with('/') {
        return None;
    }
    let mut parts = Vec::new();
    for part in folder.split('/').chain(path.split('/')) {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    Some(parts.join("/"))
}

/// Whether `text` holds one of `wanted` between characters that are not letters, in any case.
pub(crate) fn has_word(text: &str, wanted: &[&str]) -> bool {
    text.split(|c: char| !c.is_alphabetic()).any(|word| wanted.iter().any(|one| one.eq_ignore_ascii_case(word)))
}
