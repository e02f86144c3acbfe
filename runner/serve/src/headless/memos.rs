//! Which session a secret or a key stands for, across restarts. A file is named by a digest, so it gives neither away.

use std::fs::{self, DirBuilder};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;
use std::time::Duration;

use jeden_contracts::Digest;
use jeden_ledger::files;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::retention::keep_newest;

const VERSION: u32 = 1;

pub struct Memos {
    pub folder: PathBuf,
    pub most: usize,
    pub lifetime: Duration,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Memo {
    version: u32,
    pub session_id: String,
    pub expires_unix: i64,
}

impl Memos {
    pub fn find(&self, key: &str) -> Option<Memo> {
        let memo: Memo = serde_json::from_slice(&fs::read(self.path(key)).ok()?).ok()?;
        (memo.version == VERSION && memo.expires_unix > Timestamp::now().as_second()).then_some(memo)
    }

    pub fn keep(&self, key: &str, session_id: &str) -> io::Result<Memo> {
        let expires_unix = Timestamp::now().as_second().saturating_add_unsigned(self.lifetime.as_secs());
        let memo = Memo { version: VERSION, session_id: session_id.to_owned(), expires_unix };
        DirBuilder::new().recursive(true).mode(0o700).create(&self.folder)?;
        keep_newest(&self.folder, self.most.saturating_sub(1), self.lifetime);
        files::replace_json(&self.path(key), &memo).map(|()| memo)
    }

    fn path(&self, key: &str) -> PathBuf {
        self.folder.join(format!("{}.json", Digest::of(key)))
    }
}
