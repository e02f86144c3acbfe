//! Reads instruction files and what they import, and nothing that a project has no right to show a model.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::files::{Context, ContextFile, Reading};
use super::imports;
use crate::Sources;

/// How many imports deep a file may lie, and how many files one context may hold.
const DEEPEST_IMPORT: usize = 5;
const MOST_FILES: usize = 100;

pub(super) struct Candidate {
    pub name: String,
    pub path: PathBuf,
    /// The folder that it may not lie outside of. The user's own files may link anywhere.
    pub bound: Option<PathBuf>,
}

pub(super) struct Reader<'a> {
    reading: Reading<'a>,
    workspace: PathBuf,
    repository: Option<PathBuf>,
    home: Option<&'a Path>,
    seen: HashSet<PathBuf>,
    context: Context,
}

impl<'a> Reader<'a> {
    pub fn new(sources: &'a Sources, reading: Reading<'a>, workspace: &Path, repository: Option<&PathBuf>) -> Self {
        Self {
            reading,
            workspace: workspace.to_owned(),
            repository: repository.cloned(),
            home: sources.user_home(),
            seen: HashSet::new(),
            context: Context::default(),
        }
    }

    pub fn read_all(mut self, candidates: Vec<Candidate>) -> Context {
        candidates.into_iter().for_each(|candidate| self.add(candidate, 0));
        self.context.fit(self.reading.max_bytes);
        self.context
    }

    fn add(&mut self, candidate: Candidate, depth: usize) {
        let real = candidate.path.canonicalize().unwrap_or_else(|_| candidate.path.clone());
        if self.seen.contains(&real) {
            return;
        }
        let Some(content) = self.content(&real).transpose() else { return };
        let read = match self.objection(&candidate, &real, depth) {
            Some(objection) => Err(objection),
            None => content.map_err(|error| error.to_string()),
        };
        let bytes = match read {
            Ok(bytes) => bytes,
            Err(why) => return self.context.warnings.push(format!("{} was skipped: {why}", candidate.name)),
        };
        self.seen.insert(real.clone());
        let text = plain_text(&bytes);
        if text.contains('\0') {
            return self.context.warnings.push(format!("{} was skipped: it is no text", candidate.name));
        }
        let imported: Vec<_> =
            imports::references(&text).into_iter().filter_map(|path| self.import(path, &candidate, &real)).collect();
        if !text.is_empty() && self.context.files.iter().all(|file| file.text != text) {
            self.context.files.push(ContextFile {
                name: candidate.name,
                text,
                cut: bytes.len() > self.reading.max_bytes,
            });
        }
        imported.into_iter().for_each(|import| self.add(import, depth + 1));
    }

    /// A path is taken from the folder of the file that holds it.
    fn import(&self, reference: &str, importer: &Candidate, real_importer: &Path) -> Option<Candidate> {
        let bound = importer.bound.as_ref().map(|folder| self.repository.as_ref().unwrap_or(folder).clone());
        Some(match reference.strip_prefix("~/") {
            Some(rest) => Candidate { name: reference.to_owned(), path: self.home?.join(rest), bound },
            None => {
                let name = Path::new(&importer.name).with_file_name(reference.trim_start_matches("./"));
                Candidate { name: name.display().to_string(), path: real_importer.with_file_name(reference), bound }
            }
        })
    }

    fn objection(&self, Candidate { path, bound, .. }: &Candidate, real: &Path, depth: usize) -> Option<String> {
        let is_import = depth > 0;
        let objection = if bound.as_ref().is_some_and(|bound| !real.starts_with(bound)) {
            if is_import { "it lies outside the project" } else { "it links to a file outside its folder" }
        } else if (is_import || real != path) && is_closed(real, self.reading.masked) {
            "it leads to a file that the model may not see"
        } else if depth > DEEPEST_IMPORT {
            return Some(format!("it is more than {DEEPEST_IMPORT} imports deep"));
        } else if self.seen.len() >= MOST_FILES {
            return Some(format!("{MOST_FILES} files have been read already"));
        } else {
            return None;
        };
        Some(objection.to_owned())
    }

    /// One byte more than fits, to show that there is more. `None` where there is no file.
    fn content(&self, real: &Path) -> io::Result<Option<Vec<u8>>> {
        let limit = self.reading.max_bytes.saturating_add(1);
        let in_workspace = real.strip_prefix(&self.workspace).ok().filter(|path| !path.starts_with(".jeden"));
        match self.reading.stored.zip(in_workspace) {
            Some((stored, path)) => Ok(stored(path).map(|bytes| bytes.into_iter().take(limit).collect())),
            None => real.is_file().then(|| read_start(real, limit)).transpose(),
        }
    }
}

/// Hidden checks, jeden's records, git's settings and `.env` files.
pub(super) fn is_closed(real: &Path, masked: &[PathBuf]) -> bool {
    masked.iter().filter_map(|path| path.canonicalize().ok()).any(|path| real.starts_with(path))
        || real.iter().any(|part| part == ".git")
        || real.file_name().is_some_and(|name| jeden_secrets::dotenv::is_file_name(&name.to_string_lossy()))
}

pub(super) fn read_start(path: &Path, limit: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(limit as u64).read_to_end(&mut bytes)?;
    Ok(bytes)
}

pub(super) fn plain_text(bytes: &[u8]) -> String {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    text.trim().replace("\r\n", "\n").replace('\r', "\n")
}
