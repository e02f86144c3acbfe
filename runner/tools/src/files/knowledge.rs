//! What a conversation has been shown of the workspace. It guards that conversation's writes.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use jeden_contracts::Digest;
use jeden_contracts::tool::{SeenFile, ToolOutcome};
use jeden_secrets::{REDACTED, Redactor};
use jeden_workspace::jail::Place;

use crate::error::{Result, ToolError, refused};

#[derive(Default)]
pub(crate) struct Knowledge(Mutex<Known>);

#[derive(Default)]
struct Known {
    digests: HashMap<PathBuf, Digest>,
    /// The words that stood before a secret, such as `token`.
    secret_labels: HashSet<String>,
    #[cfg(feature = "ast")]
    proposal: Option<(String, Vec<super::Change>)>,
}

impl Knowledge {
    pub fn remember(&self, files: &[SeenFile]) {
        self.known().digests.extend(files.iter().map(|file| (file.path.clone(), file.sha256)));
    }

    pub fn learn(&self, outcome: &ToolOutcome, secrets: &Redactor) {
        self.remember(&outcome.seen);
        let spans = secrets.spans(outcome.text.as_bytes()).into_iter();
        self.known().secret_labels.extend(spans.map(|secret| label_before(&outcome.text[..secret.start])));
    }

    pub fn digest(&self, place: &Place) -> Option<Digest> {
        self.known().digests.get(place.as_path()).copied()
    }

    /// Whether a text has the redaction marker after a word that stood before a secret.
    pub fn may_stand_for_secret(&self, text: &str) -> bool {
        text.match_indices(REDACTED).any(|(at, _)| self.known().secret_labels.contains(&label_before(&text[..at])))
    }

    pub fn saw_a_secret(&self) -> bool {
        !self.known().secret_labels.is_empty()
    }

    /// Keeps the latest previewed rewrite under its id.
    #[cfg(feature = "ast")]
    pub fn propose(&self, proposal: Option<(String, Vec<super::Change>)>) {
        self.known().proposal = proposal;
    }

    #[cfg(feature = "ast")]
    pub fn proposed(&self, id: &str) -> Option<Vec<super::Change>> {
        self.known().proposal.clone().filter(|(known, _)| known == id).map(|(_, changes)| changes)
    }

    /// Refuses to change a file unless its content is what the caller expects: the digest or tag that it gives, else
    /// what this conversation last read or wrote.
    pub fn ensure_current(&self, place: &Place, actual: Digest, expected: Option<&str>) -> Result<()> {
        match (expected.and_then(digits), self.digest(place)) {
            // A tag is short enough for two contents to share it.
            (Some(digits), Some(seen)) if seen != actual && seen.to_string().starts_with(&digits) => Err(stale(place)),
            (Some(digits), _) if actual.to_string().starts_with(&digits) => Ok(()),
            (Some(digits), Some(seen)) if seen == actual => Err(refused(format!(
                "{digits} is stale or wrong: the digest of {place} is another. Leave expectedSha256 out, or use the \
                 tag {}, to change the file as you last saw it",
                tag(&actual)
            ))),
            (None, Some(seen)) if seen == actual => Ok(()),
            (None, None) => Err(refused(format!(
                "{place} exists and you have not read it. Call read_file on it first, then repeat the change"
            ))),
            _ => Err(stale(place)),
        }
    }

    fn known(&self) -> MutexGuard<'_, Known> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn stale(place: &Place) -> ToolError {
    refused(format!(
        "{place} has changed since it was read, so this change is stale. Call read_file on it again, then redo the change"
    ))
}

/// The short name of a file's content.
pub(crate) fn tag(digest: &Digest) -> String {
    digest.short()[..4].to_uppercase()
}

/// The digits of a digest or tag. Anything else is a placeholder, and counts as not given.
pub(super) fn digits(expected: &str) -> Option<String> {
    let digits = expected.rsplit(['#', ':']).next()?.trim();
    (digits.len() >= 4 && digits.bytes().all(|digit| digit.is_ascii_hexdigit())).then(|| digits.to_lowercase())
}

/// The last word on the last line of a text.
fn label_before(text: &str) -> String {
    let line = text.rsplit('\n').next().unwrap_or_default();
    line.rsplit(|letter: char| !letter.is_alphanumeric()).find(|word| !word.is_empty()).unwrap_or("").to_lowercase()
}
