//! Keeps the daemon's folders from growing for ever.

use std::cmp::Reverse;
use std::fs;
use std::path::Path;
use std::time::Duration;

/// Removes the files of a folder but for the newest `most`, and any that are older than `age`.
pub fn keep_newest(folder: &Path, most: usize, age: Duration) {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut files: Vec<_> =
        entries.filter_map(|entry| Some((entry.metadata().ok()?.modified().ok()?, entry.path()))).collect();
    files.sort_unstable_by_key(|(written, _)| Reverse(*written));
    for (place, (written, path)) in files.iter().enumerate() {
        if place >= most || written.elapsed().is_ok_and(|elapsed| elapsed > age) {
            // One that stays is tried again next time.
            let _ = fs::remove_file(path);
        }
    }
}
