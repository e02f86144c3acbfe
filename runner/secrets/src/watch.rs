//! `.env` files lie anywhere in a workspace, and come and change while a run lasts.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::{Redactor, Secrets, dotenv};

/// How many different `.env` names in one text are looked up.
const MAX_MENTIONS: usize = 256;

/// Teaches a redactor the secrets of every `.env` file that it hears of.
pub struct DotenvWatch {
    workspace: PathBuf,
    min_length: usize,
    redactor: Redactor,
    /// Each file's size and time when it was last read.
    files: BTreeMap<PathBuf, Option<(u64, SystemTime)>>,
}

impl DotenvWatch {
    /// Starts with the files at the workspace's top.
    pub fn new(workspace: &Path, min_length: usize, redactor: Redactor) -> Self {
        let files = [(workspace.join(".env"), None)].into();
        let mut watch = Self { workspace: workspace.to_owned(), min_length, redactor, files };
        watch.notice(fs::read_dir(workspace).into_iter().flatten().flatten().map(|entry| entry.path()));
        watch
    }

    /// Takes in the `.env` files among these paths, and reads again those that have changed.
    pub fn notice(&mut self, paths: impl IntoIterator<Item = impl AsRef<Path>>) {
        for path in paths {
            if path.as_ref().file_name().and_then(|name| name.to_str()).is_some_and(dotenv::is_file_name) {
                let path = self.workspace.join(path);
                if path.is_file() {
                    self.files.entry(path).or_default();
                }
            }
        }
        let mut secrets = Secrets::new(self.min_length);
        for (path, read_at) in &mut self.files {
            let now = fs::metadata(path).and_then(|file| Ok((file.len(), file.modified()?))).ok();
            if std::mem::replace(read_at, now) != now {
                secrets.discover_file(path);
            }
        }
        self.redactor.learn(&secrets);
    }

    /// The same for the files that texts name, such as a command and its output.
    pub fn notice_mentions(&mut self, texts: [&str; 2]) {
        let ends_a_path = |c: char| c.is_whitespace() || "\"'`:;,=<>|&()\\".contains(c);
        let words = texts.into_iter().filter(|text| text.contains(".env")).flat_map(|text| text.split(ends_a_path));
        let mentions: BTreeSet<_> = words.filter(|word| word.contains(".env")).collect();
        self.notice(mentions.into_iter().take(MAX_MENTIONS));
    }
}
