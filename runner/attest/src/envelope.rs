//! DSSE envelopes: a payload and its Ed25519 signatures in one JSON document.

use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE};
use ed25519_dalek::{Signature, Signer as _, VerifyingKey};
use serde::{Deserialize, Serialize};

use crate::{AllowedSigners, Signer, SigningKey};

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Envelope {
    payload_type: String,
    payload: String,
    signatures: Vec<Seal>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Seal {
    /// Only a hint, which anyone can change.
    #[serde(default)]
    keyid: String,
    sig: String,
}

impl Envelope {
    pub fn seal(key: &SigningKey, payload_type: &str, payload: &[u8]) -> Self {
        let signatures = key.0.key_data().ed25519().map(|pair| {
            let secret = ed25519_dalek::SigningKey::from_bytes(&pair.private.to_bytes());
            let signature = secret.sign(&signed_bytes(payload_type, payload));
            Seal { keyid: key.signer().to_string(), sig: BASE64_STANDARD.encode(signature.to_bytes()) }
        });
        let (payload_type, payload) = (payload_type.to_owned(), BASE64_STANDARD.encode(payload));
        Self { payload_type, payload, signatures: signatures.into_iter().collect() }
    }

    /// The payload, if it was signed as `payload_type` by a key that `allowed` lists for `principal`.
    pub fn open(&self, payload_type: &str, allowed: &AllowedSigners, principal: &str) -> Option<Vec<u8>> {
        let payload = decode(&self.payload)?;
        let message = signed_bytes(payload_type, &payload);
        let mut trusted =
            allowed.0.iter().filter(|(names, _)| names.split(',').any(|name| name == principal || name == "*"));
        let signed = |signer| self.signatures.iter().any(|seal| seal.check(signer, &message).is_some());
        trusted.any(|(_, signer)| signed(signer)).then_some(payload)
    }
}

impl Seal {
    fn check(&self, signer: &Signer, message: &[u8]) -> Option<()> {
        let key = VerifyingKey::from_bytes(&signer.0.key_data().ed25519()?.0).ok()?;
        key.verify_strict(message, &Signature::from_slice(&decode(&self.sig)?).ok()?).ok()
    }
}

/// DSSE's pre-authentication encoding.
fn signed_bytes(payload_type: &str, payload: &[u8]) -> Vec<u8> {
    [format!("DSSEv1 {} {payload_type} {} ", payload_type.len(), payload.len()).as_bytes(), payload].concat()
}

/// DSSE allows either alphabet.
fn decode(text: &str) -> Option<Vec<u8>> {
    BASE64_STANDARD.decode(text).or_else(|_| BASE64_URL_SAFE.decode(text)).ok()
}
