//! How a receipt names the files of hidden checks, which it does not carry.

use std::os::unix::ffi::OsStrExt;

use jeden_contracts::Digest;
use jeden_contracts::receipt::Accepted;
use jeden_workspace::{Mode, Snapshot};

/// Of paths and contents alone, so that any copy of the folder has it. Git-ignored files count, since checks see them.
pub fn digest(files: &Snapshot) -> Digest {
    let mut listing = Vec::new();
    for entry in files.entries() {
        listing.push(u8::from(entry.mode == Mode::Symlink));
        listing.extend(entry.digest.0);
        listing.extend(entry.path.as_os_str().as_bytes());
        listing.push(0);
    }
    Digest::of(listing)
}

/// Whether these are the files that the request was verified with. The first receipts named them by their snapshot.
pub fn are_named_by(request: &Accepted, files: &Snapshot) -> bool {
    match request.hidden_tree {
        Some(named) => named == digest(files),
        None => request.terms.hidden_files == Some(files.first_format_id()),
    }
}
