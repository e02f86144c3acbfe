//! `read` and `write`, which pick the tool that fits a path.

use jeden_contracts::tool::ToolOutcome;
use jeden_workspace::jail::{Jail, Kind, Place};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::archives::{self, ReadArchive, WriteArchive};
use crate::context::Context;
use crate::error::{Result, refused};
use crate::files::{ReadFile, WriteFile, extension, locate};
use crate::image::ReadImage;
use crate::search::ListDir;
use crate::sqlite::{self, ReadSqlite, WriteSqlite};
use crate::tool::{Effect, Tool};

/// Reads whatever a path names
///
/// That is a folder, a text file (path:7-9), an image, a document, an archive (a.zip, a.zip:ENTRY) or an SQLite
/// database (a.db, a.db:TABLE, a.db:TABLE:KEY).
#[derive(Deserialize, JsonSchema)]
pub(crate) struct Read {
    path: String,
    /// For text, as for read_file.
    selector: Option<String>,
}

impl Tool for Read {
    const NAME: &str = "read";
    const EFFECT: Effect = Effect::Read;

    fn run(self, cx: &Context<'_>) -> Result<ToolOutcome> {
        let Self { path, selector } = self;
        if path.contains("://") {
            return Err(refused("read takes a path in the workspace; for a URL, use fetch_url"));
        }
        if cx.jail().kind(&cx.jail().resolve(&path)?).is_ok_and(|kind| kind == Some(Kind::Folder)) {
            return ListDir { path: Some(path), depth: None }.run(cx);
        }
        match container(&path, cx.jail()) {
            Some((Container::Archive, path, entry)) => ReadArchive { path, entry, selector }.run(cx),
            Some((Container::Database, path, inner)) => {
                let (table, key) = table_and_key(inner);
                ReadSqlite { path, table, key, query: None }.run(cx)
            }
            None => match extension(locate(&path, None, cx.jail())?.0).as_str() {
                "png" | "jpg" | "jpeg" | "gif" | "webp" => ReadImage { path }.run(cx),
                #[cfg(feature = "documents")]
                "pdf" | "docx" | "xlsx" | "xlsm" | "xls" | "ods" | "ipynb" => {
                    crate::documents::ReadDocument { path, selector }.run(cx)
                }
                _ => ReadFile { path, selector }.run(cx),
            },
        }
    }
}

/// Writes whatever a path names
///
/// That is a text file, an archive's entry (a.zip:ENTRY) or an SQLite row, given as a JSON object (a.db:TABLE inserts
/// and a.db:TABLE:KEY updates).
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Write {
    path: String,
    content: String,
    /// The digest or tag that the file must have; by default, what you last read or wrote.
    expected_sha256: Option<String>,
}

enum Writer {
    File(WriteFile),
    Archive(WriteArchive),
    Database(WriteSqlite),
}

impl Write {
    fn writer(self, jail: &Jail) -> Result<Writer> {
        let Self { path, content, expected_sha256 } = self;
        Ok(match container(&path, jail) {
            None => Writer::File(WriteFile { path, content, expected_sha256 }),
            Some((Container::Archive, path, Some(entry))) => {
                Writer::Archive(WriteArchive { path, entry, action: None, content: Some(content), expected_sha256 })
            }
            Some((Container::Database, path, inner @ Some(_))) => {
                let row = serde_json::from_str(&content).map_err(|_| refused("a row's content is one JSON object"))?;
                let (table, key) = table_and_key(inner);
                let action = if key.is_some() { sqlite::Action::Update } else { sqlite::Action::Insert };
                let table = table.unwrap_or_default();
                Writer::Database(WriteSqlite { path, table, action, row, key_column: None, key, expected_sha256 })
            }
            Some((_, path, None)) => return Err(refused(format!("name what to write inside it, as {path}:NAME"))),
        })
    }
}

impl Tool for Write {
    const NAME: &str = "write";
    const EFFECT: Effect = Effect::Write;

    fn run(self, cx: &Context<'_>) -> Result<ToolOutcome> {
        match self.writer(cx.jail())? {
            Writer::File(tool) => tool.run(cx),
            Writer::Archive(tool) => tool.run(cx),
            Writer::Database(tool) => tool.run(cx),
        }
    }

    fn preview(self, cx: &Context<'_>) -> Option<String> {
        match self.writer(cx.jail()).ok()? {
            Writer::File(tool) => tool.preview(cx),
            Writer::Archive(_) | Writer::Database(_) => None,
        }
    }
}

/// The file that a path means, without the selector, tag, entry or table that may follow its name.
pub(crate) fn file_named_by(path: &str, jail: &Jail) -> Option<Place> {
    match container(path, jail) {
        Some((_, file, _)) => jail.resolve(file).ok(),
        None => locate(path, None, jail).ok().map(|(place, _)| place),
    }
}

enum Container {
    Archive,
    Database,
}

/// Splits `FILE:INNER` where the file holds other things.
fn container(path: &str, jail: &Jail) -> Option<(Container, String, Option<String>)> {
    let splits = path.match_indices(':').map(|(at, _)| (&path[..at], &path[at + 1..]));
    splits.chain([(path, "")]).find_map(|(file, inner)| {
        let container = match archives::Format::of_name(file) {
            Some(_) => Container::Archive,
            None => sqlite::is_database(jail, &jail.resolve(file).ok()?).ok()?.then_some(Container::Database)?,
        };
        Some((container, file.to_owned(), (!inner.is_empty()).then(|| inner.to_owned())))
    })
}

fn table_and_key(inner: Option<String>) -> (Option<String>, Option<String>) {
    match inner.as_deref().and_then(|inner| inner.split_once(':')) {
        Some((table, key)) => (Some(table.to_owned()), Some(key.to_owned())),
        None => (inner, None),
    }
}
