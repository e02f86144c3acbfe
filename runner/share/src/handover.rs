//! New links for the guest who asked for them. The holders of the old ones can read the message, but not open it.

use ring::agreement::{EphemeralPrivateKey, UnparsedPublicKey, X25519, agree_ephemeral};
use ring::rand::SystemRandom;
use serde::{Deserialize, Serialize};

use crate::cipher::{self, Secret};
use crate::link::Link;

const CONTEXT: &str = "new links";

/// One end's half of a key agreement.
pub struct Half(EphemeralPrivateKey);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Handover {
    key: String,
    sealed: String,
}

impl Half {
    /// With the public key for the other end.
    pub fn generate() -> Option<(Self, String)> {
        let private = EphemeralPrivateKey::generate(&X25519, &SystemRandom::new()).ok()?;
        let public = hex::encode(private.compute_public_key().ok()?);
        Some((Self(private), public))
    }

    fn agree(self, theirs: &str) -> Option<Secret> {
        let theirs = UnparsedPublicKey::new(&X25519, hex::decode(theirs).ok()?);
        agree_ephemeral(self.0, &theirs, |shared| cipher::derive(shared, CONTEXT)).ok()
    }
}

impl Handover {
    pub(crate) fn seal(links: &[Link], for_key: &str) -> Option<Self> {
        let (half, key) = Half::generate()?;
        let text = Vec::from_iter(links.iter().map(Link::to_string)).join("\n");
        Some(Self { key, sealed: hex::encode(cipher::seal(&half.agree(for_key)?, CONTEXT.as_bytes(), text.into())) })
    }

    pub(crate) fn open(&self, half: Half) -> Option<Vec<Link>> {
        let text = cipher::open(&half.agree(&self.key)?, CONTEXT.as_bytes(), &hex::decode(&self.sealed).ok()?)?;
        str::from_utf8(&text).ok()?.lines().map(|line| line.parse().ok()).collect()
    }
}
