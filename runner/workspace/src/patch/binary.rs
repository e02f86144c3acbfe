//! Git's form for a change to a binary file: the names of both blobs, then each side deflated and in base 85.

use std::io::Read;

use flate2::Compression;
use flate2::read::ZlibEncoder;
use sha1::Sha1;
use sha2::{Digest, Sha256};

const DIGITS: &[u8; 85] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";
/// A line starts with the letter that counts its bytes.
const COUNTS: &[u8; 52] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

/// How a repository names its objects.
#[derive(Debug, Clone, Copy, Default)]
pub enum ObjectFormat {
    #[default]
    Sha1,
    Sha256,
}

pub fn patch(old: Option<&[u8]>, new: Option<&[u8]>, format: ObjectFormat) -> String {
    let [old_name, new_name] = [old, new].map(|side| match format {
        ObjectFormat::Sha1 => blob_name::<Sha1>(side),
        ObjectFormat::Sha256 => blob_name::<Sha256>(side),
    });
    // The second hunk is for `git apply --reverse`.
    let [forward, back] = [new, old].map(|side| literal(side.unwrap_or_default()));
    format!("index {old_name}..{new_name}\nGIT binary patch\n{forward}\n{back}\n")
}

fn blob_name<H: Digest>(content: Option<&[u8]>) -> String {
    let Some(bytes) = content else { return "00".repeat(<H as Digest>::output_size()) };
    hex::encode(H::new().chain_update(format!("blob {}\0", bytes.len())).chain_update(bytes).finalize())
}

fn literal(bytes: &[u8]) -> String {
    let mut deflated = Vec::new();
    // Reading from memory cannot fail.
    let _ = ZlibEncoder::new(bytes, Compression::fast()).read_to_end(&mut deflated);
    let mut text = format!("literal {}\n", bytes.len());
    for line in deflated.chunks(COUNTS.len()) {
        text.push(COUNTS[line.len() - 1].into());
        for group in line.chunks(4) {
            let mut padded = [0; 4];
            padded[..group.len()].copy_from_slice(group);
            let number = u32::from_be_bytes(padded);
            text.extend((0..5).rev().map(|place| char::from(DIGITS[(number / 85_u32.pow(place) % 85) as usize])));
        }
        text.push('\n');
    }
    text
}
