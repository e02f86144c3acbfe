//! Checkpoints and rewind. Both only append: an abandoned lineage stays in the transcript, and can be returned to.
//!
//! A rewind moves the conversation alone. Files and retained work stay as they are.

use jeden_contracts::transcript::Record;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

use crate::transcript::{Entry, Reader};
use crate::{LedgerError, Projection, Session};

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Checkpoint {
    /// The start of its event's checksum.
    pub id: String,
    pub label: String,
    #[schemars(with = "String")]
    pub at: Timestamp,
    /// How many turns the model saw then.
    pub turns: usize,
}

impl Session {
    pub fn checkpoint(&mut self, label: &str) -> Result<Checkpoint, LedgerError> {
        self.append(Record::Checkpoint { label: label.to_owned() })?;
        let id = self.head().checksum.map(|checksum| checksum.short()).unwrap_or_default();
        Ok(Checkpoint { id, label: label.to_owned(), at: Timestamp::now(), turns: self.projection().context.len() })
    }

    /// Oldest first, from every lineage.
    pub fn checkpoints(&self) -> Result<Vec<Checkpoint>, LedgerError> {
        let mut all = Vec::new();
        self.at_each_checkpoint(|checkpoint, _, _| all.push(checkpoint))?;
        Ok(all)
    }

    /// Makes the context what it was at a checkpoint, which is named by its label or the start of its id.
    pub fn rewind(&mut self, name: &str) -> Result<Checkpoint, LedgerError> {
        let _lease = self.lease()?;
        let mut matches = Vec::new();
        self.at_each_checkpoint(|checkpoint, entry, then| {
            if !name.is_empty() && (checkpoint.label == name || entry.checksum.to_string().starts_with(name)) {
                let (turns, seen) = (then.context.clone(), then.seen.clone());
                matches.push((checkpoint, Record::Rewound { checkpoint: entry.checksum, turns, seen }));
            }
        })?;
        let [(checkpoint, record)] = <[_; 1]>::try_from(matches)
            .map_err(|matches| LedgerError::Checkpoint { name: name.to_owned(), count: matches.len() })?;
        self.append(record)?;
        Ok(checkpoint)
    }

    fn at_each_checkpoint(&self, mut visit: impl FnMut(Checkpoint, &Entry, &Projection)) -> Result<(), LedgerError> {
        let (mut reader, mut then) = (Reader::open(&self.transcript_path())?, Projection::default());
        while let Some(entry) = reader.next_entry()? {
            match entry.record()? {
                Record::Checkpoint { label } => {
                    let (id, at, turns) = (entry.checksum.short(), entry.time()?, then.context.len());
                    visit(Checkpoint { id, label, at, turns }, &entry, &then);
                }
                record => then.apply(record),
            }
        }
        Ok(())
    }
}
