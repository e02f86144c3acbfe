//! The results that tools give.

use std::path::Path;

use jeden_contracts::Digest;
use jeden_contracts::tool::{SeenFile, ToolOutcome};

/// A successful result that is evidence of nothing.
pub(crate) fn said(text: impl Into<String>) -> ToolOutcome {
    ToolOutcome { text: text.into(), ..ToolOutcome::default() }
}

/// A successful read of one place.
pub(crate) fn observed(place: impl AsRef<Path>, text: impl Into<String>) -> ToolOutcome {
    ToolOutcome { places: vec![place.as_ref().to_owned()], ..said(text) }
}

/// A successful read of one file, which the conversation may change from now on.
pub(crate) fn opened(place: impl AsRef<Path>, sha256: Digest, text: String) -> ToolOutcome {
    ToolOutcome { seen: vec![SeenFile { path: place.as_ref().to_owned(), sha256 }], ..observed(place, text) }
}

/// "1 line", "2 lines".
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
