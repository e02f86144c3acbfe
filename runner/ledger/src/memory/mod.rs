//! Notes that outlast a session, kept per workspace in SQLite with a full-text index.
//!
//! A note is something a model or an operator once said. It is never evidence.

mod legacy;
mod queue;

use std::fs::{self, OpenOptions};
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use jeden_contracts::Digest;
use jiff::Timestamp;
use rusqlite::{Connection, OpenFlags, Row, TransactionBehavior, params};
use schemars::JsonSchema;
use serde::Serialize;

pub use self::queue::{Job, QueuedJob};

const VERSION: i32 = 1;
/// "jedn", in the database header.
const APPLICATION_ID: i32 = 0x6a65_646e;
const MAX_NOTE_BYTES: usize = 16 * 1024;
const MAX_QUERY_WORDS: usize = 64;

const SCHEMA: &str = "
    CREATE TABLE notes (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        workspace TEXT NOT NULL,
        text TEXT NOT NULL,
        created_at TEXT NOT NULL,
        UNIQUE (workspace, text)
    );
    CREATE TABLE jobs (id INTEGER PRIMARY KEY AUTOINCREMENT, workspace TEXT NOT NULL, note TEXT);
    CREATE TABLE imported (digest TEXT PRIMARY KEY) WITHOUT ROWID;
    CREATE TRIGGER note_added AFTER INSERT ON notes BEGIN
        INSERT INTO note_index (rowid, text) VALUES (new.id, new.text);
    END;
    CREATE TRIGGER note_removed AFTER DELETE ON notes BEGIN
        INSERT INTO note_index (note_index, rowid, text) VALUES ('delete', old.id, old.text);
    END;";

const REINDEX: &str = "
    DROP TABLE IF EXISTS note_index;
    CREATE VIRTUAL TABLE note_index USING fts5 (
        text, content = 'notes', content_rowid = 'id', tokenize = 'porter unicode61 remove_diacritics 2'
    );
    INSERT INTO note_index (note_index) VALUES ('rebuild');";

#[derive(Debug, thiserror::Error)]
pub enum MemoryError {
    #[error("cannot use {} as memory: {problem}; JEDEN_MEMORY_DB selects another database", path.display())]
    Unusable { path: PathBuf, problem: String },
    #[error("{} has memory format {found}, and this jeden reads up to {VERSION}; update jeden", path.display())]
    Newer { path: PathBuf, found: i32 },
    #[error("{}:{line}: {problem}; correct the line or unset JEDEN_MEMORY_FILE", path.display())]
    Legacy { path: PathBuf, line: usize, problem: String },
    #[error("a note must hold between 1 and {MAX_NOTE_BYTES} bytes of text, and this one has {0}")]
    NoteSize(usize),
    #[error("this workspace has no note {0}; `/memory list` shows the notes")]
    UnknownNote(i64),
    #[error("the memory database failed: {0}; `/memory rebuild` repairs a damaged index")]
    Database(#[from] rusqlite::Error),
}

type Result<T> = std::result::Result<T, MemoryError>;

/// Where memory may be. Nothing is touched until [`Memory::open`].
#[derive(Debug, Clone, Default)]
pub struct MemoryPaths {
    /// The user's `.jeden` folder.
    pub home: PathBuf,
    /// `JEDEN_MEMORY_DB`
    pub database: Option<PathBuf>,
    /// `JEDEN_MEMORY_FILE`: a file of JSON lines to take notes from, or else the database itself.
    pub legacy: Option<PathBuf>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Note {
    pub id: i64,
    pub text: String,
    pub created_at: String,
}

/// One workspace's view of the database.
#[derive(Debug)]
pub struct Memory {
    connection: Connection,
    path: PathBuf,
    workspace: String,
}

impl Memory {
    pub fn open(paths: &MemoryPaths, workspace: &Path) -> Result<Self> {
        let (lines, named) = match &paths.legacy {
            Some(file) if legacy::holds_lines(file) => (Some(file), None),
            other => (None, other.clone()),
        };
        let path = paths.database.clone().or(named).unwrap_or_else(|| paths.home.join("memory.sqlite3"));
        let unusable = |problem: String| MemoryError::Unusable { path: path.clone(), problem };
        create_private(&path).map_err(|error| unusable(error.to_string()))?;
        let (connection, header) = connect(&path).map_err(|error| unusable(error.to_string()))?;
        match header {
            (APPLICATION_ID, found) if found > VERSION => return Err(MemoryError::Newer { path, found }),
            (APPLICATION_ID, _) => {}
            _ => return Err(unusable("it is another program's database".into())),
        }
        let mut memory = Self { connection, path, workspace: scope(workspace) };
        if let Some(file) = lines {
            memory.import(file)?;
        }
        Ok(memory)
    }

    /// Each note is taken once, so a forgotten one stays forgotten.
    fn import(&mut self, path: &Path) -> Result<()> {
        let refuse = |(line, problem)| MemoryError::Legacy { path: path.to_owned(), line, problem };
        let transaction = self.connection.transaction()?;
        for (number, line) in legacy::read(path).map_err(refuse)? {
            let note = checked(&line.text).map_err(|error| refuse((number, error.to_string())))?;
            let workspace = line.workspace.as_deref().map_or_else(|| self.workspace.clone(), scope);
            let digest = Digest::of(format!("{workspace}\0{note}")).to_string();
            if transaction.execute("INSERT OR IGNORE INTO imported VALUES (?1)", [digest])? > 0 {
                insert(&transaction, &workspace, note)?;
            }
        }
        Ok(transaction.commit()?)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Stores a note, or returns the one that already says the same.
    pub fn remember(&self, text: &str) -> Result<Note> {
        let text = checked(text)?;
        insert(&self.connection, &self.workspace, text)?;
        let select = "SELECT id, text, created_at FROM notes WHERE workspace = ?1 AND text = ?2";
        Ok(self.connection.query_row(select, params![self.workspace, text], note)?)
    }

    /// The notes that share words with a text, best first; for an empty text, the newest.
    pub fn recall(&self, text: &str, limit: u32) -> Result<Vec<Note>> {
        // Each word is a quoted phrase with no quote inside, so nothing in it is query syntax.
        let words = text.split(|letter: char| letter.is_whitespace() || letter.is_control() || letter == '"');
        let phrases: Vec<_> =
            words.filter(|word| !word.is_empty()).take(MAX_QUERY_WORDS).map(|word| format!("\"{word}\"")).collect();
        if !phrases.is_empty() {
            let by_words = "SELECT id, notes.text, created_at FROM note_index JOIN notes ON id = note_index.rowid
                WHERE note_index MATCH ?2 AND workspace = ?1 ORDER BY rank, id DESC LIMIT ?3";
            let found = self.select(by_words, &phrases.join(" OR "), limit)?;
            if !found.is_empty() {
                return Ok(found);
            }
        }
        // The index knows neither parts of words, nor punctuation, nor scripts that are written without spaces.
        let by_substring = "SELECT id, text, created_at FROM notes
            WHERE workspace = ?1 AND instr(lower(text), lower(?2)) ORDER BY id DESC LIMIT ?3";
        self.select(by_substring, text.trim(), limit)
    }

    pub fn forget(&self, id: i64) -> Result<()> {
        let delete = "DELETE FROM notes WHERE workspace = ?1 AND id = ?2";
        match self.connection.execute(delete, params![self.workspace, id])? {
            0 => Err(MemoryError::UnknownNote(id)),
            _ => Ok(()),
        }
    }

    /// How many notes this workspace has.
    pub fn count(&self) -> Result<u32> {
        let count = "SELECT count(*) FROM notes WHERE workspace = ?1";
        Ok(self.connection.query_row(count, [&self.workspace], |row| row.get(0))?)
    }

    /// Builds the index anew from the notes of every workspace.
    pub fn rebuild(&mut self) -> Result<()> {
        let transaction = self.connection.transaction()?;
        transaction.execute_batch(REINDEX)?;
        Ok(transaction.commit()?)
    }

    fn select(&self, statement: &str, text: &str, limit: u32) -> Result<Vec<Note>> {
        let mut statement = self.connection.prepare(statement)?;
        Ok(statement.query_map(params![self.workspace, text, limit], note)?.collect::<rusqlite::Result<_>>()?)
    }
}

fn scope(workspace: &Path) -> String {
    workspace.canonicalize().as_deref().unwrap_or(workspace).to_string_lossy().into_owned()
}

fn create_private(path: &Path) -> io::Result<()> {
    // Closing a second descriptor would drop the locks that SQLite holds on the file in this process.
    if path.exists() {
        return Ok(());
    }
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    OpenOptions::new().create(true).append(true).mode(0o600).open(path).map(drop)
}

/// Opens the database, sets it up if it is empty, and returns its application id and version.
fn connect(path: &Path) -> rusqlite::Result<(Connection, (i32, i32))> {
    let mut connection = Connection::open_with_flags(path, OpenFlags::default() - OpenFlags::SQLITE_OPEN_URI)?;
    connection.busy_timeout(Duration::from_secs(30))?;
    connection.set_transaction_behavior(TransactionBehavior::Immediate);
    let transaction = connection.transaction()?;
    if !transaction.prepare("SELECT 1 FROM sqlite_schema")?.exists([])? {
        transaction.execute_batch(SCHEMA)?;
        transaction.execute_batch(REINDEX)?;
        transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
        transaction.pragma_update(None, "user_version", VERSION)?;
    }
    let pragma = |name| transaction.pragma_query_value(None, name, |row| row.get(0));
    let header = (pragma("application_id")?, pragma("user_version")?);
    transaction.commit()?;
    Ok((connection, header))
}

fn checked(text: &str) -> Result<&str> {
    let text = text.trim();
    if (1..=MAX_NOTE_BYTES).contains(&text.len()) { Ok(text) } else { Err(MemoryError::NoteSize(text.len())) }
}

fn insert(connection: &Connection, workspace: &str, text: &str) -> rusqlite::Result<()> {
    let insert = "INSERT OR IGNORE INTO notes (workspace, text, created_at) VALUES (?1, ?2, ?3)";
    connection.execute(insert, params![workspace, text, format!("{:.0}", Timestamp::now())]).map(drop)
}

fn note(row: &Row) -> rusqlite::Result<Note> {
    Ok(Note { id: row.get(0)?, text: row.get(1)?, created_at: row.get(2)? })
}
