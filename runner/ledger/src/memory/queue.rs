//! Work on memory that waits in the database. A job and its removal share a transaction, so it happens exactly once.

use rusqlite::{OptionalExtension, Row, params};
use schemars::JsonSchema;
use serde::Serialize;

use super::{Memory, REINDEX, Result, checked, insert};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Job {
    Remember { text: String },
    Reindex,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct QueuedJob {
    pub id: i64,
    #[serde(flatten)]
    pub job: Job,
}

const WAITING: &str = "SELECT id, note FROM jobs WHERE workspace = ?1 ORDER BY id";

impl Memory {
    pub fn enqueue(&self, job: Job) -> Result<QueuedJob> {
        let note = match &job {
            Job::Remember { text } => Some(checked(text)?),
            Job::Reindex => None,
        };
        self.connection.execute("INSERT INTO jobs (workspace, note) VALUES (?1, ?2)", params![self.workspace, note])?;
        Ok(QueuedJob { id: self.connection.last_insert_rowid(), job })
    }

    /// This workspace's waiting jobs, oldest first.
    pub fn queue(&self) -> Result<Vec<QueuedJob>> {
        let mut statement = self.connection.prepare(WAITING)?;
        Ok(statement.query_map([&self.workspace], queued)?.collect::<rusqlite::Result<_>>()?)
    }

    /// Runs the oldest job, if there is one.
    pub fn run_next(&mut self) -> Result<Option<QueuedJob>> {
        let transaction = self.connection.transaction()?;
        let Some(next) = transaction.query_row(WAITING, [&self.workspace], queued).optional()? else { return Ok(None) };
        match &next.job {
            Job::Remember { text } => insert(&transaction, &self.workspace, text)?,
            Job::Reindex => transaction.execute_batch(REINDEX)?,
        }
        transaction.execute("DELETE FROM jobs WHERE id = ?1", [next.id])?;
        transaction.commit()?;
        Ok(Some(next))
    }

    pub fn drain(&mut self) -> Result<Vec<QueuedJob>> {
        std::iter::from_fn(|| self.run_next().transpose()).collect()
    }
}

fn queued(row: &Row) -> rusqlite::Result<QueuedJob> {
    let note: Option<String> = row.get(1)?;
    Ok(QueuedJob { id: row.get(0)?, job: note.map_or(Job::Reindex, |text| Job::Remember { text }) })
}
