//! Hashing files of any size in one pass.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use jeden_contracts::Digest;
use sha2::Sha256;

use crate::Error;

pub fn digest_file(path: &Path) -> Result<Digest, Error> {
    hash_file::<Sha256>(path).map(Digest::from)
}

/// Where the signature of `path` is kept: beside it, with `.sig` appended.
pub fn signature_path(path: &Path) -> PathBuf {
    path.with_added_extension("sig")
}

pub(crate) fn hash_file<H: sha2::Digest>(path: &Path) -> Result<H, Error> {
    let hash = || {
        let mut reader = BufReader::with_capacity(1 << 16, File::open(path)?);
        let mut hasher = H::new();
        while let chunk @ [_, ..] = reader.fill_buf()? {
            hasher.update(chunk);
            let length = chunk.len();
            reader.consume(length);
        }
        Ok(hasher)
    };
    hash().map_err(Error::io("read", path))
}
