//! Images, which reach a model only whole.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use imagesize::ImageType;
use jeden_contracts::Digest;
use jeden_contracts::chat::Image;
use jeden_contracts::tool::ToolOutcome;
use jeden_workspace::jail::JailError;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::context::Context;
use crate::error::{Result, failed};
use crate::outcome::opened;
use crate::tool::{Effect, Tool};

pub(crate) const IMAGE_LIMIT: u64 = 512 * 1024;

/// Shows you a PNG, JPEG, GIF or WebP of at most 512 KB
#[derive(Deserialize, JsonSchema)]
pub(crate) struct ReadImage {
    pub path: String,
}

impl Tool for ReadImage {
    const NAME: &str = "read_image";
    const EFFECT: Effect = Effect::Read;

    fn run(self, cx: &Context<'_>) -> Result<ToolOutcome> {
        let place = cx.jail().resolve(&self.path)?;
        let bytes = cx.jail().read(&place, IMAGE_LIMIT).map_err(|error| match error {
            JailError::TooLarge { bytes, .. } => failed(format!(
                "{place} has {bytes} bytes and the reader accepts at most 512 KB; a truncated image is incomplete and \
                 not readable. Use a complete image within the limit"
            )),
            error => error.into(),
        })?;
        let (image, size) = whole_image(&bytes).map_err(|fault| failed(format!("{place} {fault}")))?;
        let sha256 = Digest::of(&bytes);
        let facts = format!("{}, {}x{}, {} bytes", image.media_type, size.width, size.height, bytes.len());
        let text = format!("[{place}, {facts}, sha256 {sha256}; the image is attached]");
        Ok(ToolOutcome { images: vec![image], ..opened(&place, sha256, text) })
    }
}

/// An image for a model, if the bytes are all of one. The fault completes a sentence about the file.
pub fn whole_image(bytes: &[u8]) -> Result<(Image, imagesize::ImageSize), &'static str> {
    let (media_type, end) = match imagesize::image_type(bytes) {
        Ok(ImageType::Png) => ("image/png", png_end(bytes)),
        Ok(ImageType::Jpeg) => ("image/jpeg", jpeg_end(bytes)),
        Ok(ImageType::Gif) => ("image/gif", gif_end(bytes)),
        Ok(ImageType::Webp) => ("image/webp", field(bytes, 4).map(|length| 8 + u32::from_le_bytes(length) as usize)),
        _ => return Err("is not a PNG, JPEG, GIF or WebP image"),
    };
    let size = imagesize::blob_size(bytes).ok().filter(|_| end.is_some_and(|end| end <= bytes.len()));
    let size = size.ok_or("is an incomplete image: it is truncated or damaged. Use a complete one")?;
    Ok((Image { media_type: media_type.into(), base64: BASE64_STANDARD.encode(bytes) }, size))
}

fn field<const N: usize>(bytes: &[u8], at: usize) -> Option<[u8; N]> {
    bytes.get(at..)?.first_chunk().copied()
}

fn png_end(bytes: &[u8]) -> Option<usize> {
    let mut at = 8;
    while field(bytes, at + 4)? != *b"IEND" {
        at += 12 + u32::from_be_bytes(field(bytes, at)?) as usize;
    }
    Some(at + 12)
}

/// Segments are stepped over up to the first scan, because a thumbnail inside one has an end marker of its own.
fn jpeg_end(bytes: &[u8]) -> Option<usize> {
    let mut at = 2;
    loop {
        at += match field(bytes, at)? {
            [0xff, 0xda] => return memchr::memmem::find(&bytes[at..], b"\xff\xd9").map(|marker| at + marker + 2),
            [0xff, 0xff] => 1,
            _ => 2 + usize::from(u16::from_be_bytes(field(bytes, at + 2)?)),
        };
    }
}

fn gif_end(bytes: &[u8]) -> Option<usize> {
    let palette = |flags: u8| if flags & 0x80 == 0 { 0 } else { 6 << (flags & 7) };
    let mut at = 13 + palette(*bytes.get(10)?);
    loop {
        at += match bytes.get(at)? {
            b';' => return Some(at + 1),
            b'!' => 2,
            b',' => 11 + palette(*bytes.get(at + 9)?),
            _ => return None,
        };
        while let length @ 1.. = *bytes.get(at)? {
            at += 1 + usize::from(length);
        }
        at += 1;
    }
}
