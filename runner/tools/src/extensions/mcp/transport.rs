//! How an MCP server is reached.

use std::collections::BTreeMap;
use std::path::PathBuf;

#[derive(Debug, Clone, PartialEq)]
pub enum Transport {
    Stdio { command: String, args: Vec<String>, env: Variables, cwd: PathBuf },
    Http { url: String, headers: Variables },
}

pub(super) type Variables = BTreeMap<String, String>;
