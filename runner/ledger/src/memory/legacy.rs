//! Notes kept as JSON lines. The file is only read, and each note is taken once, so a forgotten one stays forgotten.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use jeden_contracts::Digest;
use serde::Deserialize;

use super::{Memory, MemoryError, Result, checked, insert, scope};

#[derive(Deserialize)]
struct Line {
    #[serde(alias = "content")]
    text: String,
    /// Without one, the note belongs to whichever workspace reads the file.
    #[serde(alias = "cwd")]
    workspace: Option<PathBuf>,
}

pub(super) fn holds_lines(path: &Path) -> bool {
    const SQLITE: &[u8] = b"SQLite format 3\0";
    let mut start = Vec::new();
    let read = File::open(path).and_then(|file| file.take(SQLITE.len() as u64).read_to_end(&mut start));
    read.is_ok_and(|count| count > 0) && start != SQLITE
}

impl Memory {
    pub(super) fn import(&mut self, path: &Path) -> Result<()> {
        let refuse = |line, problem: String| MemoryError::Legacy { path: path.to_owned(), line, problem };
        let text = fs::read_to_string(path).map_err(|error| refuse(1, error.to_string()))?;
        let transaction = self.connection.transaction()?;
        let lines = (1..).zip(text.trim_start_matches('\u{feff}').lines());
        for (number, line) in lines.filter(|(_, line)| !line.trim().is_empty()) {
            let line: Line = serde_json::from_str(line)
                .map_err(|_| refuse(number, r#"expected an object such as {"text": "…"}"#.into()))?;
            let note = checked(&line.text).map_err(|error| refuse(number, error.to_string()))?;
            let workspace = line.workspace.as_deref().map_or_else(|| self.workspace.clone(), scope);
            let digest = Digest::of(format!("{workspace}\0{note}")).to_string();
            if transaction.execute("INSERT OR IGNORE INTO imported VALUES (?1)", [digest])? > 0 {
                insert(&transaction, &workspace, note)?;
            }
        }
        Ok(transaction.commit()?)
    }
}
