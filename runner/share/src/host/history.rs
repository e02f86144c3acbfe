//! What the host has told, kept so that a relay which was down, or has lost it, can be given it again.

use std::collections::VecDeque;

use crate::messages::{Bulletin, Note};

const MAX_BYTES: usize = 8 << 20;
/// With the largest note on top, and in base64, a bulletin stays below the relay's limit.
const BULLETIN_BYTES: usize = 64 << 10;

#[derive(Default)]
pub struct History {
    batches: VecDeque<Batch>,
    /// How many batches were let go for lack of room.
    dropped: u64,
    bytes: usize,
}

#[derive(Default)]
struct Batch {
    notes: Vec<Note>,
    bytes: usize,
    /// It may have been sent, so it must stay as it is.
    is_final: bool,
}

impl History {
    pub fn add(&mut self, note: Note) {
        let bytes = serde_json::to_vec(&note).map_or(0, |text| text.len());
        match self.batches.back_mut().filter(|last| !last.is_final && last.bytes < BULLETIN_BYTES) {
            Some(last) => {
                last.notes.push(note);
                last.bytes += bytes;
            }
            None => self.batches.push_back(Batch { notes: vec![note], bytes, is_final: false }),
        }
        self.bytes += bytes;
        while self.bytes > MAX_BYTES
            && let Some(oldest) = self.batches.pop_front()
        {
            self.bytes -= oldest.bytes;
            self.dropped += 1;
        }
    }

    /// The next bulletin for a room that has all up to `sent`.
    pub fn after(&mut self, sent: u64) -> Option<Bulletin> {
        let index = sent.saturating_sub(self.dropped);
        let batch = self.batches.get_mut(usize::try_from(index).ok()?)?;
        batch.is_final = true;
        Some(Bulletin { number: self.dropped + index + 1, is_oldest: index == 0, notes: batch.notes.clone() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_outage_costs_the_oldest_notes_and_the_first_that_is_left_says_so() {
        let mut history = History::default();
        (0..200).for_each(|_| history.add(Note::Message { text: "x".repeat(BULLETIN_BYTES) }));
        assert!(history.bytes <= MAX_BYTES);
        let first = history.after(3).unwrap();
        assert_eq!((first.number, first.is_oldest), (history.dropped + 1, true));
        assert!(!history.after(first.number).unwrap().is_oldest);
        assert!(history.after(200).is_none());
    }
}
