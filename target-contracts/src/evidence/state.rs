//! Copies what a test left in its state folder, within bounds, and notes all that it leaves out.

use std::fs;
use std::path::Path;

use walkdir::{DirEntry, WalkDir};

use super::{Store, is_private_key};
use crate::error::Result;
use crate::settings::Settings;

const MAX_ENTRIES: usize = 2000;

/// Returns whether anything was kept.
pub fn keep_state(store: &Store, settings: &Settings, state: &Path, place: &str) -> Result<bool> {
    let mut room = settings.max_state_bytes;
    let mut walk = WalkDir::new(state).min_depth(1).sort_by_file_name().into_iter();
    let name = |path: &Path| format!("{place}/{}", path.strip_prefix(state).unwrap_or(path).display());
    for _ in 0..MAX_ENTRIES {
        let entry = match walk.next() {
            None => break,
            Some(Ok(entry)) => entry,
            Some(Err(error)) => {
                store.leave_out(name(error.path().unwrap_or(state)), "unreadable");
                continue;
            }
        };
        let (name, is_folder) = (name(entry.path()), entry.file_type().is_dir());
        let unwanted = entry.path().strip_prefix(state).is_ok_and(|path| settings.leave_out.is_match(path));
        let unnameable = name.contains(['\n', '\r', '\\']) || store.redact_text(&name) != name;
        let refusal = match () {
            () if unwanted => Some("matches leave-out"),
            () if unnameable => Some("its name cannot be recorded"),
            () => reason_to_leave_out(&entry, room),
        };
        if let Some(reason) = refusal {
            store.leave_out(name, reason);
            if is_folder {
                walk.skip_current_dir();
            }
        } else if !is_folder {
            match fs::read(entry.path()) {
                Ok(content) => {
                    room = room.saturating_sub(content.len() as u64);
                    store.write(&name, &content)?;
                }
                Err(_) => store.leave_out(name, "unreadable"),
            }
        }
    }
    if let Some(Ok(entry)) = walk.next() {
        store.leave_out(name(entry.path()), &format!("it and all that follows are past {MAX_ENTRIES} entries"));
    }
    Ok(store.folder().join(place).exists())
}

fn reason_to_leave_out(entry: &DirEntry, room: u64) -> Option<&'static str> {
    let (kind, path) = (entry.file_type(), entry.path());
    if kind.is_dir() {
        let is_cache = entry.file_name() == "node_modules" || path.join("CACHEDIR.TAG").exists();
        let is_git = entry.file_name() == ".git";
        is_cache.then_some("a cache").or(is_git.then_some("git's store, which cannot be redacted"))
    } else if !kind.is_file() {
        Some("a link or special file")
    } else if is_private_key(path) {
        Some("a private key")
    } else {
        entry.metadata().is_ok_and(|file| file.len() > room).then_some("past max-state-bytes")
    }
}
