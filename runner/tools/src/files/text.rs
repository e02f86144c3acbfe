//! A text file as its content and the form that it was saved in, so that a change can keep the form.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, UTF_16LE};
use jeden_workspace::jail::Place;

use crate::error::{Result, refused};

pub(crate) struct Text {
    /// The encoding that a byte order mark declared.
    mark: Option<&'static Encoding>,
    /// UTF-8, or the bytes of a legacy encoding as they are; without the mark.
    pub body: Vec<u8>,
}

impl Text {
    /// None for a binary file.
    pub fn decode(bytes: &[u8]) -> Option<Self> {
        let (mark, length) = Encoding::for_bom(bytes).map_or((None, 0), |(encoding, length)| (Some(encoding), length));
        let body = match mark {
            Some(wide) if wide != UTF_8 => {
                wide.decode_without_bom_handling_and_without_replacement(&bytes[length..])?.into_owned().into_bytes()
            }
            _ => bytes[length..].to_vec(),
        };
        memchr::memchr(0, &body).is_none().then_some(Self { mark, body })
    }

    pub fn for_editing(place: &Place, bytes: &[u8]) -> Result<Self> {
        Self::decode(bytes).ok_or_else(|| refused(format!("{place} is a binary file, which cannot be edited as text")))
    }

    pub fn as_str(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.body)
    }

    /// Another content in this file's encoding.
    pub fn encode(&self, body: &[u8]) -> Vec<u8> {
        match self.mark {
            None => body.to_vec(),
            Some(encoding) if encoding == UTF_8 => ["\u{feff}".as_bytes(), body].concat(),
            Some(encoding) => {
                let to_bytes = if encoding == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes };
                format!("\u{feff}{}", String::from_utf8_lossy(body)).encode_utf16().flat_map(to_bytes).collect()
            }
        }
    }

    pub fn has_mark(&self) -> bool {
        self.mark.is_some()
    }
}

/// The line end in use around a position: that of its line, or for a last line without one, of the line before.
pub(crate) fn newline_at(body: &[u8], at: usize) -> &'static str {
    let newline = memchr::memchr(b'\n', &body[at..]).map(|offset| at + offset).or_else(|| memchr::memrchr(b'\n', body));
    if newline.is_some_and(|newline| body[..newline].ends_with(b"\r")) { "\r\n" } else { "\n" }
}

pub(crate) fn with_newline(text: &str, newline: &str) -> String {
    text.replace("\r\n", "\n").replace('\n', newline)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_encoding_survives_a_round_trip() {
        let saved: [&[u8]; 5] = [b"a\r\n", b"\xef\xbb\xbfa\r\n", b"\xff\xfea\0", b"\xfe\xff\0a", b"a\xe9"];
        for bytes in saved {
            let text = Text::decode(bytes).unwrap();
            assert_eq!((text.body[0], text.encode(&text.body)), (b'a', bytes.to_vec()));
        }
        assert!(Text::decode(b"\x89PNG\0").is_none());
    }
}
