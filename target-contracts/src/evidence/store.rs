//! Writes into a run's folder, keeping credentials and private keys out.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex, PoisonError};

use jeden_contracts::text::without_bom;
use jeden_secrets::{REDACTED, Redactor};
use jiff::Timestamp;
use memchr::memmem;
use regex::bytes::{Captures, Regex};

use super::complaint::Complaint;
use super::trace::{Note, Test};
use crate::error::{Context, Result};

pub const LATEST: &str = "latest";
const KEY_MARK: &[u8] = b"PRIVATE KEY";
const EXCERPT_BYTES: usize = 32 << 10;

pub struct Store {
    folder: PathBuf,
    redactor: Redactor,
    left_out: Notes,
    redacted: Notes,
    /// Keeps `prune` away while the run lasts.
    _lock: File,
}

impl Store {
    /// Makes a folder whose name sorts by time, and points `latest` at it.
    pub fn create(runs: &Path, started: Timestamp, redactor: Redactor) -> Result<Self> {
        let name = format!("{}-{}", started.strftime("%Y%m%dT%H%M%S%.3fZ"), std::process::id());
        let folder = runs.join(&name);
        fs::create_dir_all(runs).and_then(|()| fs::create_dir(&folder)).to("create", &folder)?;
        let lock = File::open(&folder).and_then(|lock| lock.lock().map(|()| lock)).to("lock", &folder)?;
        let (link, latest) = (folder.join(LATEST), runs.join(LATEST));
        symlink(name, &link).and_then(|()| fs::rename(&link, &latest)).to("write", &latest)?;
        Ok(Self { folder, redactor, left_out: Notes::default(), redacted: Notes::default(), _lock: lock })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The full path of `name`, with the folders above it made.
    pub fn prepare(&self, name: &str) -> Result<PathBuf> {
        let path = self.folder.join(name);
        path.parent().map_or(Ok(()), fs::create_dir_all).to("create", &path)?;
        Ok(path)
    }

    pub fn write(&self, name: &str, content: &[u8]) -> Result<()> {
        let without_keys = redact_keys(content);
        if *without_keys != *content {
            self.redacted.add(name.to_owned(), "a private key");
        }
        let clean = self.redactor.redact_bytes(&without_keys);
        if *clean != *without_keys {
            self.redacted.add(name.to_owned(), "a credential");
        }
        let path = self.prepare(name)?;
        fs::write(&path, clean).to("write", &path)
    }

    pub fn redact(&self, content: &[u8]) -> Vec<u8> {
        self.redactor.redact_bytes(content).into_owned()
    }

    pub fn redact_text(&self, text: &str) -> String {
        self.redactor.redact(text).into_owned()
    }

    pub fn leave_out(&self, path: String, reason: &str) {
        self.left_out.add(self.redact_text(&path), reason);
    }

    pub fn left_out(&self) -> Vec<Note> {
        self.left_out.sorted()
    }

    pub fn redacted(&self) -> Vec<Note> {
        self.redacted.sorted()
    }

    pub fn excerpt_of(&self, test: &Test) -> String {
        test.output.as_deref().map(|log| self.excerpt(log)).unwrap_or_default()
    }

    /// It is sought in the whole log, since any amount of output may follow it.
    pub fn complaint_of(&self, test: &Test) -> Option<Complaint> {
        Complaint::find(&test.name, &plain_text(&fs::read(self.folder.join(test.output.as_ref()?)).ok()?))
    }

    /// The end of a kept log, as plain text.
    pub fn excerpt(&self, log: &str) -> String {
        let bytes = fs::read(self.folder.join(log)).unwrap_or_default();
        let (before, end) = bytes.split_at(bytes.len().saturating_sub(EXCERPT_BYTES));
        let notice = if before.is_empty() { String::new() } else { format!("[the start is in {log}]\n") };
        notice + &plain_text(end)
    }
}

fn plain_text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).split_inclusive('\n').flat_map(anstream::adapter::strip_str).collect()
}

#[derive(Default)]
struct Notes(Mutex<BTreeSet<Note>>);

impl Notes {
    fn add(&self, path: String, reason: &str) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).insert(Note { path, reason: reason.to_owned() });
    }

    fn sorted(&self) -> Vec<Note> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).iter().cloned().collect()
    }
}

/// Whether the file is a PEM, OpenSSH or PGP private key.
pub fn is_private_key(path: &Path) -> bool {
    let mut start = Vec::new();
    let readable = path.is_file() && File::open(path).and_then(|file| file.take(64).read_to_end(&mut start)).is_ok();
    let start = without_bom(&start).trim_ascii_start();
    readable && start.starts_with(b"-----BEGIN ") && memmem::find(start, KEY_MARK).is_some()
}

/// Blanks the body of each key inside other text. Lines stay lines, so a patch or JSON stays well formed.
fn redact_keys(content: &[u8]) -> Cow<'_, [u8]> {
    static PATTERNS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        let key = r"(?-u)-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----[\w\s+/=\\:,-]+";
        let base64 = r"(\\n)?[A-Za-z0-9/][A-Za-z0-9+/=]{15,}";
        [key, base64].map(|pattern| Regex::new(pattern).expect("the pattern is valid"))
    });
    if memmem::find(content, KEY_MARK).is_none() {
        return Cow::Borrowed(content);
    }
    let [key, base64] = &*PATTERNS;
    key.replace_all(content, |found: &Captures| {
        let last_end = memmem::rfind(&found[0], b"-----END").unwrap_or(found[0].len());
        let (body, rest) = found[0].split_at(last_end);
        [&base64.replace_all(body, format!("${{1}}{REDACTED}").as_bytes()), rest].concat()
    })
}
