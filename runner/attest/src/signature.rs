//! Checking a signature. That tells who signed; [`crate::AllowedSigners`] tells whether to trust them.

use std::path::Path;
use std::{fmt, fs};

use jeden_contracts::Digest;
use jeden_contracts::text::without_bom;
use sha2::{Digest as _, Sha512};
use ssh_key::{HashAlg, PublicKey, SshSig};

use crate::file::hash_file;
use crate::{Error, NAMESPACE, digest_file, signature_path};

/// A public key. It displays as its fingerprint, as `ssh-keygen -l` prints it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signer(pub(crate) PublicKey);

impl Signer {
    /// `ssh-ed25519 AAAA…`
    pub fn public_key(&self) -> String {
        self.0.to_string()
    }

    /// The line of an allowed-signers file that trusts this key under the name `principal`.
    pub fn allowed_signers_line(&self, principal: &str) -> String {
        format!("{principal} namespaces=\"{NAMESPACE}\" {}\n", self.public_key())
    }
}

impl fmt::Display for Signer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fingerprint(HashAlg::Sha256).fmt(f)
    }
}

/// A file whose signature holds.
#[derive(Clone, Debug)]
pub struct Signed {
    pub signer: Signer,
    pub digest: Digest,
}

/// Checks the armored `signature` of `message`.
pub fn verify(message: &[u8], signature: &str) -> Result<Signer, Error> {
    let (signature, key) = parse(signature)?;
    key.verify(NAMESPACE, message, &signature).map_err(|_| Error::Mismatch)?;
    Ok(Signer(key))
}

/// Checks `path` against the signature beside it. To act on a file's content, read it once and call [`verify`].
pub fn verify_file(path: &Path) -> Result<Signed, Error> {
    let digest = digest_file(path)?;
    let beside = signature_path(path);
    let (signature, key) = parse(&fs::read_to_string(&beside).map_err(Error::io("read the signature", &beside))?)?;
    let hash = match signature.hash_alg() {
        HashAlg::Sha256 => digest.0.to_vec(),
        // What `ssh-keygen -Y sign` uses.
        _ => hash_file::<Sha512>(path)?.finalize().to_vec(),
    };
    key.verify_prehash(NAMESPACE, &hash, &signature).map_err(|_| Error::Mismatch)?;
    Ok(Signed { signer: Signer(key), digest })
}

fn parse(text: &str) -> Result<(SshSig, PublicKey), Error> {
    let signature = SshSig::from_pem(armor_of(text)).map_err(Error::MalformedSignature)?;
    if signature.namespace() != NAMESPACE {
        return Err(Error::WrongNamespace(signature.namespace().to_owned()));
    }
    let key = signature.public_key().clone().into();
    Ok((signature, key))
}

/// Armored text without what editors and secret stores put around it.
pub(crate) fn armor_of(text: &str) -> &str {
    without_bom(text).trim()
}
