//! The gateway's request signature: HMAC-SHA256 over `ID:TIMESTAMP:BODY_DIGEST`.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use hmac::{Hmac, KeyInit, Mac};
use reqwest::header::{HeaderMap, HeaderValue};
use sha2::{Digest, Sha256};

#[derive(Clone)]
pub(crate) struct Identity {
    id: String,
    secret: String,
    signed: Arc<Mutex<Signed>>,
}

/// The bodies that were signed in the latest second.
#[derive(Default)]
struct Signed {
    second: u64,
    digests: HashSet<String>,
}

impl Identity {
    pub fn new(id: &str, secret: &str) -> Option<Self> {
        HeaderValue::from_str(id).ok()?;
        Some(Self { id: id.to_owned(), secret: secret.to_owned(), signed: Arc::default() })
    }

    /// The gateway refuses a signature that it has seen, and a timestamp below its last. So a body that was signed
    /// in this second gets no headers, but the wait until the next.
    pub fn sign(&self, pieces: &[impl AsRef<[u8]>]) -> Result<HeaderMap, Duration> {
        let digest = match pieces.iter().all(|piece| piece.as_ref().is_empty()) {
            true => String::new(),
            false => hex::encode(pieces.iter().fold(Sha256::new(), Digest::chain_update).finalize()),
        };
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let mut signed = self.signed.lock().unwrap_or_else(PoisonError::into_inner);
        if now.as_secs() != signed.second {
            *signed = Signed { second: now.as_secs(), digests: HashSet::new() };
        }
        if !signed.digests.insert(digest.clone()) {
            return Err(Duration::from_secs(now.as_secs() + 1) - now);
        }
        Ok(self.headers(signed.second, &digest))
    }

    fn headers(&self, timestamp: u64, digest: &str) -> HeaderMap {
        let mut mac = Hmac::<Sha256>::new_from_slice(self.secret.as_bytes()).expect("HMAC takes a key of any length");
        mac.update(format!("{}:{timestamp}:{digest}", self.id).as_bytes());
        let mut headers = HeaderMap::new();
        for (name, value) in [
            ("x-agent-id", self.id.as_str()),
            ("x-agent-timestamp", &timestamp.to_string()),
            ("x-agent-body-sha256", digest),
            ("x-agent-signature", &hex::encode(mac.finalize().into_bytes())),
        ] {
            headers.insert(name, HeaderValue::from_str(value).expect("the id was checked, and the rest is hex"));
        }
        headers
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn signatures_match_the_gateways_vector() {
        let identity = Identity::new("demo-agent", "plum-kettle-42").unwrap();
        let signed = identity.sign(&[r#"{"model":"any","messages":["#, r#"{"role":"user","content":"hi"}]}"#]).unwrap();
        let digest = signed["x-agent-body-sha256"].to_str().unwrap();
        assert_eq!(digest, "aad0d0fe09fb562163bf88dd757eb23e742f4f57fcb3648a0d2893a9389326f7");
        assert_eq!(
            identity.headers(1_800_000_000, digest)["x-agent-signature"],
            "0535ef64a8ba4ea68b66743445f7b3726657475bb7895592c4098c07501ab243"
        );
        assert_eq!(identity.sign(&[""]).unwrap()["x-agent-body-sha256"], "");
        assert_eq!(
            identity.headers(1_800_000_000, "")["x-agent-signature"],
            "5f1a286ed142af13c6d4fef4ad528b056ab7d52d297530f917a4fc14eeac45c8"
        );
    }
}
