//! What a session's folder goes through when it is pruned, and what pruning must know of it.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use jeden_contracts::Digest;
use jeden_contracts::transcript::SessionState;
use regex::bytes::Regex;

use crate::error::{At, LedgerError};
use crate::files;
use crate::folder::{STATE, TOMBSTONE, TRANSCRIPT, is_retired};
use crate::session::Session;

const RECEIPT_PREFIX: &str = "receipt-";

impl Session {
    /// Ends the session in one step. Its files are then only [leftovers].
    pub fn retire(self) -> Result<(), LedgerError> {
        let folder = self.path();
        fs::rename(folder.join(STATE), folder.join(TOMBSTONE))
            .and_then(|()| files::sync_folder(folder))
            .at("prune", folder)
    }

    /// Every digest in the transcript. Whichever record names a snapshot, it is among these.
    pub fn mentioned_digests(&self) -> Result<Vec<Digest>, LedgerError> {
        static QUOTED: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#""[0-9a-f]{64}""#).expect("it is valid"));
        let path = self.transcript_path();
        let mut digests = BTreeSet::new();
        for line in BufReader::new(File::open(&path).at("read", &path)?).split(b'\n') {
            let line = line.at("read", &path)?;
            digests.extend(
                QUOTED.find_iter(&line).filter_map(|text| serde_json::from_slice::<Digest>(text.as_bytes()).ok()),
            );
        }
        Ok(digests.into_iter().collect())
    }
}

pub fn retired_state(folder: &Path) -> Option<SessionState> {
    serde_json::from_slice(&fs::read(folder.join(TOMBSTONE)).ok()?).ok()
}

/// The receipts in a session's folder, and their signatures.
pub fn receipts_of(folder: &Path) -> Vec<PathBuf> {
    contents(folder).into_iter().filter(|path| is_receipt(path)).collect()
}

fn contents(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|item| item.path()).collect()
}

fn is_receipt(path: &Path) -> bool {
    path.file_name().and_then(|name| name.to_str()).is_some_and(|name| name.starts_with(RECEIPT_PREFIX))
}

/// What is to be removed of a retired session, in order. Of one that is not retired, nothing.
pub fn leftovers(folder: &Path, keep_receipts: bool) -> Vec<PathBuf> {
    let mut paths = contents(folder);
    if !paths.is_empty() && !is_retired(folder) {
        return Vec::new();
    }
    // Without its transcript, a process that still has the session open can do nothing more with it.
    paths.sort_by_key(|path| (!path.ends_with(TRANSCRIPT), path.ends_with(TOMBSTONE)));
    if keep_receipts && paths.iter().any(|path| is_receipt(path)) {
        paths.retain(|path| !is_receipt(path) && !path.ends_with(TOMBSTONE));
    } else {
        paths.push(folder.to_owned());
    }
    paths
}
