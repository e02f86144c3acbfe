//! Recognises other checkouts of a project, by the files that they hold.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::{Entry, Snapshot};

const SAMPLE_SIZE: usize = 64;
const ROOT_MARKS: [&str; 7] = [".git", "pyproject.toml", "setup.py", "package.json", "go.mod", "Cargo.toml", "Gemfile"];
const SOURCES: [&str; 13] = ["c", "cc", "cjs", "cpp", "go", "java", "js", "mjs", "py", "rb", "rs", "sh", "ts"];
/// Unrelated projects have these in common.
const COMMON_NAMES: [&str; 18] = [
    "__init__", "__main__", "app", "bin", "build", "cli", "conf", "config", "conftest", "docs", "index", "lib", "main",
    "setup", "src", "test", "tests", "utils",
];

pub struct Twins<'a> {
    snapshot: &'a Snapshot,
    /// The project's own folders, which are no twins.
    own: Vec<&'a Path>,
    /// Where the snapshot's files are while a command runs.
    files: &'a Path,
    sample: Vec<&'a Path>,
    verdicts: RefCell<HashMap<PathBuf, bool>>,
}

impl<'a> Twins<'a> {
    pub fn of(snapshot: &'a Snapshot, own: Vec<&'a Path>, files: &'a Path) -> Self {
        let telling: Vec<_> = snapshot.entries().iter().filter(|entry| is_telling(entry)).collect();
        let spread = telling.iter().step_by(telling.len().div_ceil(SAMPLE_SIZE).max(1));
        Self { snapshot, own, files, sample: spread.map(|entry| &*entry.path).collect(), verdicts: RefCell::default() }
    }

    /// For a real path in another checkout, the same file or folder among the snapshot's.
    pub fn counterpart(&self, real: &Path) -> Option<PathBuf> {
        if self.own.iter().any(|own| real.starts_with(own)) {
            return None;
        }
        let inside = real.strip_prefix(real.ancestors().find(|folder| self.is_twin(folder))?).ok()?;
        let is_held = self.snapshot.get(inside).is_some() || !self.snapshot.under(inside).is_empty();
        is_held.then(|| self.files.components().chain(inside.components()).collect())
    }

    fn is_twin(&self, folder: &Path) -> bool {
        *self.verdicts.borrow_mut().entry(folder.into()).or_insert_with(|| {
            ROOT_MARKS.iter().any(|mark| folder.join(mark).exists())
                && self.sample.iter().filter(|path| folder.join(path).exists()).count() * 2 > self.sample.len()
        })
    }
}

fn is_telling(entry: &Entry) -> bool {
    let is_source = entry.path.extension().is_some_and(|extension| SOURCES.iter().any(|known| extension == *known));
    let has_own_name = || entry.path.with_extension("").iter().any(|name| COMMON_NAMES.iter().all(|it| name != *it));
    is_source && !entry.ignored && has_own_name()
}
