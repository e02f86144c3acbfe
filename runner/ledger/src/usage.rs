//! `.jeden/usage.json`: what every model call in a workspace used.
//!
//! The file is one JSON object with one event a line. An append overwrites the closing line, so its cost does not
//! grow with the file. It is not synced: the session's transcript is the durable record of the same calls.

mod folder;
mod layout;
mod period;
mod statement;
mod totals;

use std::io::{self, BufWriter, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use jeden_contracts::chat::Spend;
use jiff::Timestamp;
use rustix::fs::OFlags;

use folder::Folder;
pub use layout::UsageEvent;
pub use period::Since;
pub use statement::{Row, Statement};
pub use totals::{Tally, UsageTotals};

const FILE: &str = "usage.json";

#[derive(Debug, thiserror::Error)]
#[error("cannot use {}: {source}", path.display())]
pub struct UsageError {
    path: PathBuf,
    source: io::Error,
}

#[derive(Debug, Clone)]
pub struct UsageLedger {
    workspace: PathBuf,
}

impl UsageLedger {
    pub fn new(workspace: &Path) -> Self {
        Self { workspace: workspace.to_owned() }
    }

    pub fn path(&self) -> PathBuf {
        self.workspace.join(folder::NAME).join(FILE)
    }

    pub fn append(&self, spend: &Spend) -> Result<(), UsageError> {
        let (at, total_tokens) = (Timestamp::now(), spend.tokens.total());
        let event = UsageEvent { at, spend: spend.clone(), service_tier: Some("default".to_owned()), total_tokens };
        self.write(&event).map_err(|source| self.error(source))
    }

    /// Visits every event, oldest first, and counts the records that cannot be read. No file means no events.
    pub fn for_each(&self, mut visit: impl FnMut(UsageEvent)) -> Result<u64, UsageError> {
        let scanned = Folder::open(&self.workspace).and_then(|folder| {
            let _lock = folder.lock_shared()?;
            layout::scan(&folder.file(FILE, OFlags::RDONLY)?, &mut |event, _| {
                visit(event);
                Ok(())
            })
        });
        match scanned {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(0),
            scanned => scanned.map_err(|source| self.error(source)),
        }
    }

    fn write(&self, event: &UsageEvent) -> io::Result<()> {
        let folder = Folder::create(&self.workspace)?;
        let _lock = folder.lock()?;
        let file = folder.file(FILE, OFlags::RDWR | OFlags::CREATE)?;
        let ending = [serde_json::to_vec(event)?, layout::closing(event.at).into_bytes()].concat();
        if file.metadata()?.len() == 0 {
            return file.write_all_at(&[layout::OPENING.as_bytes(), &ending].concat(), 0);
        }
        if let Some(offset) = layout::end_of_events(&file)? {
            return file.write_all_at(&[layout::SEPARATOR.as_bytes(), &ending].concat(), offset);
        }

        // The tail is torn, or another program laid the file out: keep each whole event and start afresh.
        let draft = "usage.json.new";
        let mut repaired = BufWriter::new(folder.file(draft, OFlags::WRONLY | OFlags::CREATE | OFlags::TRUNC)?);
        repaired.write_all(layout::OPENING.as_bytes())?;
        let unreadable = layout::scan(&file, &mut |_, record| {
            repaired.write_all(record)?;
            repaired.write_all(layout::SEPARATOR.as_bytes())
        })?;
        repaired.write_all(&ending)?;
        repaired.into_inner()?.sync_data()?;
        if unreadable > 0 {
            folder.keep_copy(FILE, &format!("usage.damaged-{}.json", event.at.as_millisecond()))?;
        }
        folder.rename(draft, FILE)
    }

    fn error(&self, source: io::Error) -> UsageError {
        UsageError { path: self.path(), source }
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use jeden_contracts::chat::Tokens;
    use serde_json::{Value, json};

    use super::*;

    fn spend(input_tokens: u64) -> Spend {
        Spend { model: "m".into(), tokens: Tokens { input_tokens, ..Tokens::default() }, ..Spend::default() }
    }

    fn stored_inputs(ledger: &UsageLedger) -> Vec<u64> {
        let stored: Value = serde_json::from_slice(&fs::read(ledger.path()).unwrap()).unwrap();
        stored["events"].as_array().unwrap().iter().map(|event| event["inputTokens"].as_u64().unwrap()).collect()
    }

    #[test]
    fn an_append_torn_at_any_byte_loses_no_earlier_event() {
        let workspace = tempfile::tempdir().unwrap();
        let ledger = UsageLedger::new(workspace.path());
        ledger.append(&spend(1)).unwrap();
        let before = fs::read(ledger.path()).unwrap();
        ledger.append(&spend(2)).unwrap();
        let after = fs::read(ledger.path()).unwrap();

        let first_change = before.iter().zip(&after).position(|(old, new)| old != new).unwrap();
        for written in first_change..after.len() {
            fs::write(ledger.path(), [&after[..written], before.get(written..).unwrap_or_default()].concat()).unwrap();
            ledger.append(&spend(3)).unwrap();
            assert!(matches!(stored_inputs(&ledger)[..], [1, 3] | [1, 2, 3]), "torn at {written}");
        }
    }

    #[test]
    fn a_reformatted_file_keeps_its_events() {
        let workspace = tempfile::tempdir().unwrap();
        let ledger = UsageLedger::new(workspace.path());
        let event = |at: Value| json!({"at": at, "model": "m", "inputTokens": 7, "cost": {"total": 0.5}});
        let events = [event("2026-01-02T03:04:05Z".into()), event("1767323045".into())];
        let pretty = format!("\u{feff}{:#}", json!({"version": 1, "updatedAt": "then", "events": events}));
        fs::create_dir(workspace.path().join(".jeden")).unwrap();
        fs::write(ledger.path(), pretty.replace('\n', "\r\n")).unwrap();

        let totals =
            crate::SessionRoot::new(workspace.path().join("sessions")).spending(workspace.path(), None, |_, _| {});
        assert_eq!(totals.unwrap().by_day[&jiff::civil::date(2026, 1, 2)].cost, 1.0);
        ledger.append(&spend(8)).unwrap();
        assert_eq!(stored_inputs(&ledger), [7, 7, 8]);
    }
}
