//! Notes kept as JSON lines. The file is only read.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use jeden_contracts::text::without_bom;
use serde::Deserialize;

#[derive(Deserialize)]
pub(super) struct Line {
    #[serde(alias = "content")]
    pub text: String,
    /// Without one, the note belongs to whichever workspace reads the file.
    #[serde(alias = "cwd")]
    pub workspace: Option<PathBuf>,
}

pub(super) fn holds_lines(path: &Path) -> bool {
    const SQLITE: &[u8] = b"SQLite format 3\0";
    let mut start = Vec::new();
    let read = File::open(path).and_then(|file| file.take(SQLITE.len() as u64).read_to_end(&mut start));
    read.is_ok_and(|count| count > 0) && start != SQLITE
}

/// Each note with the number of its line. The error names the line too.
pub(super) fn read(path: &Path) -> Result<Vec<(usize, Line)>, (usize, String)> {
    let text = fs::read_to_string(path).map_err(|error| (1, error.to_string()))?;
    let parse = |(number, line)| match serde_json::from_str(line) {
        Ok(line) => Ok((number, line)),
        Err(_) => Err((number, r#"expected an object such as {"text": "…"}"#.to_owned())),
    };
    (1..).zip(without_bom(text.as_str()).lines()).filter(|(_, line)| !line.trim().is_empty()).map(parse).collect()
}
