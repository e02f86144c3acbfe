//! SQLite databases in the workspace. A connection can reach no other file.

use std::ffi::OsString;
use std::io::Read;
use std::time::{Duration, Instant};

use jeden_contracts::Digest;
use jeden_contracts::tool::{SeenFile, ToolOutcome};
use jeden_secrets::REDACTED;
use jeden_workspace::jail::{Jail, Place};
use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use rusqlite::limits::Limit;
use rusqlite::types::{Value as Sql, ValueRef};
use rusqlite::{Connection, OpenFlags, params_from_iter};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};
use sha2::{Digest as _, Sha256};

use crate::context::Context;
use crate::error::{Result, ToolError, failed, refused};
use crate::files::{FILE_LIMIT, Target};
use crate::outcome::{counted, opened, said};
use crate::tool::{Effect, Tool};

const ROW_LIMIT: usize = 200;
const TEXT_LIMIT: usize = 512_000;
const TIME_LIMIT: Duration = Duration::from_secs(20);

/// Reads an SQLite database: its schema, a table's rows, one row by key, or the result of a SELECT
#[derive(Deserialize, JsonSchema)]
pub(crate) struct ReadSqlite {
    pub path: String,
    pub table: Option<String>,
    /// With `table`: the primary key, or the rowid.
    pub key: Option<String>,
    /// One statement that only reads. At most 200 rows are shown.
    pub query: Option<String>,
}

impl Tool for ReadSqlite {
    const NAME: &str = "read_sqlite";
    const EFFECT: Effect = Effect::Read;

    fn run(self, cx: &Context<'_>) -> Result<ToolOutcome> {
        let place = cx.jail().resolve(&self.path)?;
        let database = connect(&place, OpenFlags::SQLITE_OPEN_READ_ONLY, cx)?;
        let given = |text: Option<String>| text.filter(|text| !text.trim().is_empty());
        let rows = match (given(self.query), given(self.table), given(self.key)) {
            (Some(query), ..) => select(&database, &query, None),
            (None, None, _) => select(&database, "SELECT type, name, sql FROM sqlite_schema WHERE sql NOTNULL", None),
            (None, Some(table), None) => select(&database, &format!("SELECT * FROM {}", quoted(&table)), None),
            (None, Some(table), Some(key)) => {
                let query = format!("SELECT * FROM {} WHERE {}", quoted(&table), by_key(&database, &table, None)?);
                select(&database, &query, Some(key))
            }
        }?;
        let sha256 = digest(cx.jail(), &place)?;
        Ok(opened(&place, sha256, format!("[{place}, sha256 {sha256}]\n{rows}")))
    }
}

/// Inserts, updates or deletes one row of an SQLite table
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct WriteSqlite {
    pub path: String,
    pub table: String,
    pub action: Action,
    /// Columns and their values, for insert and update.
    pub row: Option<Map<String, Value>>,
    /// The column that holds `key`; by default, the primary key.
    pub key_column: Option<String>,
    /// Picks the one row to update or delete.
    pub key: Option<String>,
    /// The digest or tag that the file must have; by default, what you last read or wrote.
    pub expected_sha256: Option<String>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Action {
    Insert,
    Update,
    Delete,
}

impl Tool for WriteSqlite {
    const NAME: &str = "write_sqlite";
    const EFFECT: Effect = Effect::Write;

    fn run(self, cx: &Context<'_>) -> Result<ToolOutcome> {
        let Target { place, expected } = Target::new(&self.path, self.expected_sha256.clone(), cx)?;
        cx.knowledge.ensure_current(&place, digest(cx.jail(), &place)?, expected.as_deref())?;
        let mut database = connect(&place, OpenFlags::SQLITE_OPEN_READ_WRITE, cx)?;
        let (statement, values) = self.statement(&database)?;
        let redacted = |value: &Sql| matches!(value, Sql::Text(text) if text.contains(REDACTED));
        if values.iter().any(redacted) && cx.knowledge.saw_a_secret() {
            return Err(refused(format!("{REDACTED} stands for a secret that you cannot see; leave that column out")));
        }
        let transaction = database.transaction()?;
        match transaction.execute(&statement, params_from_iter(values))? {
            1 => transaction.commit()?,
            rows => {
                let rows = counted(rows, "row");
                return Err(failed(format!("the key matches {rows}, so nothing changed; it must match exactly one")));
            }
        }
        drop(database);
        let seen = vec![SeenFile { path: place.as_path().into(), sha256: digest(cx.jail(), &place)? }];
        Ok(ToolOutcome { seen, ..said(format!("Changed 1 row of {place}: {statement}")) })
    }
}

impl WriteSqlite {
    fn statement(&self, database: &Connection) -> Result<(String, Vec<Sql>)> {
        let table = quoted(&self.table);
        let row = self.row.iter().flatten().filter(|_| !matches!(self.action, Action::Delete));
        let (columns, mut values): (Vec<_>, Vec<_>) = row.map(|(name, value)| (quoted(name), stored(value))).unzip();
        let mut one_row = || {
            values.push(Sql::Text(self.key.clone().ok_or_else(|| refused("`key` is missing; it picks the row"))?));
            by_key(database, &self.table, self.key_column.as_deref().filter(|column| !column.is_empty()))
        };
        let statement = match self.action {
            Action::Delete => format!("DELETE FROM {table} WHERE {}", one_row()?),
            _ if columns.is_empty() => return Err(refused("`row` is missing; give columns and their values")),
            Action::Update => format!("UPDATE {table} SET {} = ? WHERE {}", columns.join(" = ?, "), one_row()?),
            Action::Insert => {
                format!("INSERT INTO {table} ({}) VALUES ({})", columns.join(", "), vec!["?"; columns.len()].join(", "))
            }
        };
        Ok((statement, values))
    }
}

impl From<rusqlite::Error> for ToolError {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(rusqlite::ErrorCode::OperationInterrupted) => {
                failed(format!("the statement was stopped; it may take {} seconds at most", TIME_LIMIT.as_secs()))
            }
            Some(rusqlite::ErrorCode::AuthorizationForStatementDenied) => {
                refused("ATTACH, VACUUM and pragmas that set something are not authorized; query only this database")
            }
            _ => failed(format!("SQLite: {error}")),
        }
    }
}

pub(crate) fn is_database(jail: &Jail, place: &Place) -> Result<bool> {
    let mut header = [0; 16];
    Ok(jail.open(place)?.read_exact(&mut header).is_ok() && header == *b"SQLite format 3\0")
}

fn connect(place: &Place, access: OpenFlags, cx: &Context<'_>) -> Result<Connection> {
    if !is_database(cx.jail(), place)? {
        return Err(failed(format!("{place} is not an SQLite database")));
    }
    // SQLite opens these beside the database, so they too must be plain files in the jail.
    let mut in_use = false;
    for suffix in ["-wal", "-shm", "-journal"] {
        let name = OsString::from_iter([place.as_path().as_os_str(), suffix.as_ref()]);
        in_use |= cx.jail().kind(&cx.jail().resolve(name)?)?.is_some();
    }
    let mut uri = reqwest::Url::from_file_path(cx.jail().absolute(place)).map_err(|()| failed("the path is no URI"))?;
    // Otherwise a mere read leaves a log and its index behind.
    uri.set_query((access == OpenFlags::SQLITE_OPEN_READ_ONLY && !in_use).then_some("immutable=1"));
    let flags = access | OpenFlags::SQLITE_OPEN_URI | OpenFlags::SQLITE_OPEN_NOFOLLOW;
    let mut database = Connection::open_with_flags(uri.as_str(), flags)?;
    database.set_limit(Limit::SQLITE_LIMIT_ATTACHED, 0)?;
    database.set_limit(Limit::SQLITE_LIMIT_LENGTH, FILE_LIMIT as i32)?;
    database.set_db_config(rusqlite::config::DbConfig::SQLITE_DBCONFIG_DQS_DML, false)?;
    database.authorizer(Some(authorize))?;
    let (cancel, deadline) = (cx.cancel.clone(), Instant::now() + TIME_LIMIT);
    database.progress_handler(10_000, Some(move || cancel.is_cancelled() || Instant::now() > deadline))?;
    Ok(database)
}

fn authorize(request: AuthContext<'_>) -> Authorization {
    let describes = |pragma: &str| ["_info", "_xinfo", "_list", "_check"].iter().any(|end| pragma.ends_with(end));
    match request.action {
        AuthAction::Attach { .. } | AuthAction::Unknown { .. } => Authorization::Deny,
        AuthAction::Pragma { pragma_name, pragma_value: Some(_) } if !describes(&pragma_name.to_lowercase()) => {
            Authorization::Deny
        }
        _ => Authorization::Allow,
    }
}

/// One JSON object a row.
fn select(database: &Connection, query: &str, key: Option<String>) -> Result<String> {
    let mut statement = database.prepare(query)?;
    if !statement.readonly() {
        return Err(refused("the query would change something, and this tool only reads; use write_sqlite"));
    }
    let columns: Vec<Value> = statement.column_names().map(Value::from).collect();
    let mut rows = statement.query(params_from_iter(key))?;
    let (mut text, mut count) = (String::new(), 0);
    while let Some(row) = rows.next()? {
        if count == ROW_LIMIT || text.len() > TEXT_LIMIT {
            return Ok(format!("{text}[only the first {count} rows; query with LIMIT and OFFSET for more]"));
        }
        let cells = columns.iter().zip(0..).map(|(name, at)| Ok(format!("{name}:{}", shown(row.get_ref(at)?))));
        text.push_str(&format!("{{{}}}\n", cells.collect::<Result<Vec<_>>>()?.join(",")));
        count += 1;
    }
    Ok(format!("{text}[{}]", counted(count, "row")))
}

/// A condition that compares a column, by default the primary key, with one parameter.
fn by_key(database: &Connection, table: &str, column: Option<&str>) -> Result<String> {
    let mut statement = database.prepare("SELECT name FROM pragma_table_info(?) WHERE pk")?;
    let primary: Vec<String> = statement.query_map([table], |row| row.get(0))?.collect::<Result<_, _>>()?;
    match (column, &primary[..]) {
        (Some(column), _) => Ok(format!("{} = ?", quoted(column))),
        (None, [column]) => Ok(format!("{} = ?", quoted(column))),
        (None, []) => Ok("rowid = ?".into()),
        (None, _) => Err(refused(format!("the primary key of {table} has several columns; give keyColumn or a query"))),
    }
}

fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

fn shown(value: ValueRef<'_>) -> Value {
    match value {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(number) => number.into(),
        ValueRef::Real(number) => number.into(),
        ValueRef::Text(text) => String::from_utf8_lossy(text).into(),
        ValueRef::Blob(bytes) => format!("<blob of {} bytes>", bytes.len()).into(),
    }
}

fn stored(value: &Value) -> Sql {
    match value {
        Value::Null => Sql::Null,
        Value::Bool(truth) => Sql::Integer((*truth).into()),
        Value::Number(number) => number.as_i64().map_or(Sql::Real(number.as_f64().unwrap_or_default()), Sql::Integer),
        Value::String(text) => Sql::Text(text.clone()),
        Value::Array(_) | Value::Object(_) => Sql::Text(value.to_string()),
    }
}

/// A database may be too large to load.
fn digest(jail: &Jail, place: &Place) -> Result<Digest> {
    let (mut file, mut hasher, mut chunk) = (jail.open(place)?, Sha256::new(), vec![0; 1 << 16]);
    while let length @ 1.. = file.read(&mut chunk).map_err(failed)? {
        hasher.update(&chunk[..length]);
    }
    Ok(hasher.into())
}
