use std::borrow::Cow;
use std::collections::BTreeSet;
use std::fmt;
use std::ops::Range;
use std::sync::{Arc, PoisonError, RwLock};

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use memchr::memmem;

use crate::{REDACTED, Secrets};

/// A shorter piece of a secret says nothing, and is as likely to be chance.
const MIN_PIECE_BYTES: usize = 3;

/// Replaces known values with [`REDACTED`]. Cheap to clone, and free when it knows none.
#[derive(Clone, Default)]
pub struct Redactor(Arc<RwLock<Known>>);

#[derive(Default)]
struct Known {
    spellings: BTreeSet<String>,
    matcher: Option<AhoCorasick>,
}

impl Redactor {
    /// Redacts exactly these values.
    pub fn new(values: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut secrets = Secrets::default();
        values.into_iter().for_each(|value| secrets.add(value.as_ref()));
        secrets.redactor()
    }

    /// From now on, this redactor and all its clones replace these too.
    pub fn learn(&self, secrets: &Secrets) {
        let mut known = self.0.write().unwrap_or_else(PoisonError::into_inner);
        if secrets.spellings().is_subset(&known.spellings) {
            return;
        }
        known.spellings.extend(secrets.spellings().iter().cloned());
        let matcher = AhoCorasick::builder().kind(Some(AhoCorasickKind::ContiguousNFA)).build(&known.spellings);
        known.matcher = Some(matcher.expect("environments and .env files are far smaller than the automaton's limit"));
    }

    pub fn is_empty(&self) -> bool {
        self.0.read().unwrap_or_else(PoisonError::into_inner).matcher.is_none()
    }

    pub fn redact<'a>(&self, text: &'a str) -> Cow<'a, str> {
        match self.redact_bytes(text.as_bytes()) {
            Cow::Borrowed(_) => Cow::Borrowed(text),
            Cow::Owned(bytes) => Cow::Owned(String::from_utf8_lossy(&bytes).into_owned()),
        }
    }

    pub fn redact_bytes<'a>(&self, bytes: &'a [u8]) -> Cow<'a, [u8]> {
        let spans = self.spans(bytes);
        if spans.is_empty() {
            return Cow::Borrowed(bytes);
        }
        let mut redacted = Vec::with_capacity(bytes.len());
        let mut copied = 0;
        for span in spans {
            redacted.extend_from_slice(&bytes[copied..span.start]);
            redacted.extend_from_slice(REDACTED.as_bytes());
            copied = span.end;
        }
        redacted.extend_from_slice(&bytes[copied..]);
        Cow::Owned(redacted)
    }

    /// Where the secrets are, in order. Those that overlap form one span, so that no part of either is left over.
    pub fn spans(&self, bytes: &[u8]) -> Vec<Range<usize>> {
        let known = self.0.read().unwrap_or_else(PoisonError::into_inner);
        let Some(matcher) = &known.matcher else { return Vec::new() };
        let mut found: Vec<_> = matcher.find_overlapping_iter(bytes).map(|found| found.range()).collect();
        for cut in cuts(bytes) {
            found.extend(known.spellings.iter().flat_map(|secret| pieces_at(&cut, bytes, secret)));
        }
        found.sort_by_key(|span| span.start);
        found.dedup_by(|later, earlier| {
            let overlaps = later.start < earlier.end;
            earlier.end = if overlaps { earlier.end.max(later.end) } else { earlier.end };
            overlaps
        });
        found
    }
}

/// Output that was shortened before it came here has a line such as `[1200 bytes omitted]` where the cut is.
fn cuts(bytes: &[u8]) -> impl Iterator<Item = Range<usize>> {
    memmem::find_iter(bytes, b"\n[").filter_map(|start| {
        let line = bytes[start + 1..].split(|byte| *byte == b'\n').next()?;
        let is_cut = line.ends_with(b"]") && memmem::find(line, b" bytes ").is_some();
        is_cut.then(|| start..bytes.len().min(start + line.len() + 2))
    })
}

/// The start of a secret just before a cut, and the end of one just after it.
fn pieces_at(cut: &Range<usize>, bytes: &[u8], secret: &str) -> impl Iterator<Item = Range<usize>> + use<> {
    let lengths = || (MIN_PIECE_BYTES..secret.len()).rev();
    let head = lengths().filter_map(|n| secret.get(..n)).find(|head| bytes[..cut.start].ends_with(head.as_bytes()));
    let mut tails = lengths().filter_map(|n| secret.get(secret.len() - n..));
    let tail = tails.find(|tail| bytes[cut.end..].starts_with(tail.as_bytes()));
    let (head, tail) =
        (head.map(|head| cut.start - head.len()..cut.start), tail.map(|tail| cut.end..cut.end + tail.len()));
    head.into_iter().chain(tail)
}

impl fmt::Debug for Redactor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Redactor").finish_non_exhaustive()
    }
}

impl Secrets {
    pub fn redactor(&self) -> Redactor {
        let redactor = Redactor::default();
        redactor.learn(self);
        redactor
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overlapping_secrets_leave_nothing_over() {
        let redactor = Redactor::new(["abcdefgh", "efghijkl", "cdef"]);
        assert_eq!(redactor.redact("é abcdefghijkl, cdef"), "é [REDACTED], [REDACTED]");
    }

    #[test]
    fn the_pieces_that_a_cut_leaves_are_redacted() {
        let redacted = Redactor::new(["abcdéfgh"]).redact("abc key=abcdé\n[12 bytes omitted]\nfgh fgh").into_owned();
        assert_eq!(redacted, "abc key=[REDACTED]\n[12 bytes omitted]\n[REDACTED] fgh");
    }

    #[test]
    fn text_without_secrets_is_not_copied() {
        assert!(matches!(Redactor::new(["abcdefgh", ""]).redact("plain"), Cow::Borrowed("plain")));
    }

    #[test]
    fn bytes_need_not_be_text() {
        assert_eq!(&*Redactor::new(["abcdefgh"]).redact_bytes(b"\xffabcdefgh\0"), b"\xff[REDACTED]\0");
    }
}
