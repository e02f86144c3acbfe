//! Results that are too large for the conversation, and files that the model saves.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;

use serde::Serialize;

use crate::error::{At, LedgerError};

const MAX_NAME_BYTES: usize = 100;

#[derive(Debug, Clone)]
pub struct Artifacts(PathBuf);

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Artifact {
    pub name: String,
    pub bytes: u64,
}

impl Artifacts {
    pub(crate) fn new(folder: PathBuf) -> Self {
        Self(folder)
    }

    /// Returns the name that it was stored under. An artifact is never replaced, because the transcript refers to it.
    pub fn save(&self, name: &str, content: &[u8]) -> Result<String, LedgerError> {
        fs::create_dir_all(&self.0).at("create", &self.0)?;
        let mut wanted = file_name(name);
        wanted.truncate(MAX_NAME_BYTES);
        let mut name = wanted.clone();
        loop {
            let path = self.0.join(&name);
            match File::create_new(&path) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                    name = format!("{:06x}-{wanted}", fastrand::u32(..1 << 24));
                }
                file => {
                    file.and_then(|mut file| file.write_all(content).and_then(|()| file.sync_data()))
                        .at("write", &path)?;
                    return Ok(name);
                }
            }
        }
    }

    pub fn read(&self, name: &str) -> Result<Vec<u8>, LedgerError> {
        fs::read(self.0.join(file_name(name))).at("read the artifact", name.as_ref())
    }

    pub fn list(&self) -> Result<Vec<Artifact>, LedgerError> {
        if !self.0.exists() {
            return Ok(Vec::new());
        }
        let describe = |entry: io::Result<fs::DirEntry>| {
            let entry = entry?;
            Ok(Artifact { name: entry.file_name().to_string_lossy().into_owned(), bytes: entry.metadata()?.len() })
        };
        let listed = fs::read_dir(&self.0).and_then(|entries| entries.map(describe).collect());
        let mut artifacts: Vec<Artifact> = listed.at("list", &self.0)?;
        artifacts.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(artifacts)
    }
}

/// A name that stays inside the folder.
fn file_name(name: &str) -> String {
    let safe = |c: char| if c.is_ascii_alphanumeric() || "._-".contains(c) { c } else { '_' };
    let name: String = name.trim_start_matches('.').chars().map(safe).collect();
    if name.is_empty() { "artifact".to_owned() } else { name }
}
