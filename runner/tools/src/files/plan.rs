//! A change to a file that has not been made yet, and its diff.

use jeden_contracts::comparison::unified_text;
use jeden_workspace::jail::Place;

use super::text::Text;

#[derive(Clone)]
pub(crate) enum Change {
    Write { place: Place, old: Option<Vec<u8>>, new: Vec<u8>, remark: &'static str },
    Delete { place: Place, old: Vec<u8> },
    Move { from: Place, to: Place },
}

impl Change {
    pub fn diff(&self) -> String {
        match self {
            Self::Write { place, old, new, .. } => unified(place, old.as_deref(), Some(new)),
            Self::Delete { place, old } => unified(place, Some(old), None),
            Self::Move { from, to } => format!("rename from {from}\nrename to {to}\n"),
        }
    }
}

fn unified(place: &Place, old: Option<&[u8]>, new: Option<&[u8]>) -> String {
    let label = |side, bytes: Option<_>| bytes.map_or("/dev/null".into(), |_| format!("{side}/{place}"));
    let (from, to) = (label("a", old), label("b", new));
    let (Some(before), Some(after)) = (Text::decode(old.unwrap_or_default()), Text::decode(new.unwrap_or_default()))
    else {
        return format!("Binary files {from} and {to} differ\n");
    };
    match unified_text(&before.as_str(), &after.as_str(), 2) {
        hunks if hunks.is_empty() && old == new => hunks,
        hunks => format!("--- {from}\n+++ {to}\n{hunks}"),
    }
}
