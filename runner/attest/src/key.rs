//! The private key: an unencrypted OpenSSH Ed25519 key.

use std::fs::{self, DirBuilder, File};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;

use jeden_contracts::Digest;
use ssh_key::private::Ed25519Keypair;
use ssh_key::{Algorithm, HashAlg, LineEnding, PrivateKey};
use tempfile::NamedTempFile;

use crate::signature::armor_of;
use crate::{Error, NAMESPACE, Signer, digest_file, signature_path};

pub struct SigningKey(pub(crate) PrivateKey);

impl SigningKey {
    pub fn load(path: &Path) -> Result<Self, Error> {
        // CI secrets invite this mistake, and any other error would print the key.
        if path.to_string_lossy().contains("PRIVATE KEY-----") {
            return Err(Error::KeyInPlaceOfPath);
        }
        let unusable = |cause| Error::UnusableKey { path: path.to_owned(), cause };
        let text = fs::read_to_string(path).map_err(Error::io("read the signing key", path))?;
        let key = PrivateKey::from_openssh(armor_of(&text))
            .map_err(|error| unusable(format!("it is not an OpenSSH private key ({error})")))?;
        match key.algorithm() {
            _ if key.is_encrypted() => Err(unusable("it has a passphrase".to_owned())),
            Algorithm::Ed25519 => Ok(Self(key)),
            other => Err(unusable(format!("its type is {other}"))),
        }
    }

    /// Makes the key at mode 0600 if it is missing. Processes that race all end up with the winner's key.
    pub fn load_or_create(path: &Path) -> Result<Self, Error> {
        match Self::load(path) {
            Err(Error::Io { cause, .. }) if cause.kind() == ErrorKind::NotFound => {
                create(path).map_err(Error::io("create the signing key", path))?;
                Self::load(path)
            }
            loaded => loaded,
        }
    }

    pub fn signer(&self) -> Signer {
        Signer(self.0.public_key().key_data().clone().into())
    }

    /// The armored signature of `message`.
    pub fn sign(&self, message: &[u8]) -> Result<String, Error> {
        self.sign_digest(Digest::of(message))
    }

    /// Writes the signature of `path` beside it, and returns the digest of the very bytes that it covers.
    pub fn sign_file(&self, path: &Path) -> Result<Digest, Error> {
        let digest = digest_file(path)?;
        let signature = signature_path(path);
        fs::write(&signature, self.sign_digest(digest)?).map_err(Error::io("write", &signature))?;
        Ok(digest)
    }

    fn sign_digest(&self, digest: Digest) -> Result<String, Error> {
        self.0
            .sign_prehash(NAMESPACE, HashAlg::Sha256, &digest.0)
            .and_then(|signature| signature.to_pem(LineEnding::LF))
            .map_err(Error::Signing)
    }
}

/// The key appears whole or not at all, and never replaces one that is there.
fn create(path: &Path) -> io::Result<()> {
    let mut seed = [0; 32];
    getrandom::fill(&mut seed)?;
    let armored = PrivateKey::new(Ed25519Keypair::from_seed(&seed).into(), NAMESPACE)
        .and_then(|key| key.to_openssh(LineEnding::LF))
        .map_err(io::Error::other)?;

    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    let mut draft = NamedTempFile::new_in(folder)?;
    draft.write_all(armored.as_bytes())?;
    draft.as_file().sync_all()?;
    match draft.persist_noclobber(path) {
        Err(lost) if lost.error.kind() != ErrorKind::AlreadyExists => Err(lost.error),
        _ => File::open(folder)?.sync_all(),
    }
}
