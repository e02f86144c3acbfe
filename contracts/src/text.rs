//! Taking text in, and fitting it into a budget.

use std::borrow::Cow;
use std::fmt::Display;
use std::ops::{Index, RangeFrom};

/// A `str` or bytes without the UTF-8 byte order marks at the start, which Windows programs write.
pub fn without_bom<T: AsRef<[u8]> + Index<RangeFrom<usize>> + ?Sized>(text: &T) -> &T::Output {
    const MARK: &[u8] = "\u{feff}".as_bytes();
    let marks = text.as_ref().chunks(MARK.len()).take_while(|start| *start == MARK).count();
    &text[marks * MARK.len()..]
}

/// `text` in about `budget` bytes: its head and tail, and how much was left out between them.
pub fn clip(text: &str, budget: usize) -> Cow<'_, str> {
    if text.len() <= budget {
        return Cow::Borrowed(text);
    }
    let head = text.floor_char_boundary(budget / 2);
    let tail = text.ceil_char_boundary(text.len() - budget / 2);
    Cow::Owned(format!("{}\n[… {} bytes left out …]\n{}", &text[..head], tail - head, &text[tail..]))
}

/// `1 call`, `2 calls`.
pub fn counted<N: Display + PartialEq + From<u8>>(count: N, noun: &str) -> String {
    format!("{count} {noun}{}", if count == N::from(1) { "" } else { "s" })
}
