//! AES-256-GCM with a fresh nonce for each message, and keys that are derived one way.

use ring::aead::{AES_256_GCM, Aad, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use ring::hkdf::{HKDF_SHA256, Salt};
use ring::rand::{SecureRandom, SystemRandom};

pub type Secret = [u8; 32];

pub fn random<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    SystemRandom::new().fill(&mut bytes).expect("the system has random bytes");
    bytes
}

/// Whoever has the result learns nothing of `secret`, or of what it gives for another purpose.
pub fn derive(secret: &[u8], purpose: &str) -> Secret {
    let (mut derived, info) = (Secret::default(), [purpose.as_bytes()]);
    let key = Salt::new(HKDF_SHA256, b"jeden-share-1").extract(secret);
    key.expand(&info, HKDF_SHA256).and_then(|okm| okm.fill(&mut derived)).expect("a secret is as long as the digest");
    derived
}

/// It opens only with the same key and the same `context`.
pub fn seal(secret: &Secret, context: &[u8], mut plain: Vec<u8>) -> Vec<u8> {
    let nonce = random::<NONCE_LEN>();
    let sealed =
        key(secret).seal_in_place_append_tag(Nonce::assume_unique_for_key(nonce), Aad::from(context), &mut plain);
    sealed.expect("a message is far below the cipher's limit");
    [&nonce[..], &plain].concat()
}

pub fn open(secret: &Secret, context: &[u8], sealed: &[u8]) -> Option<Vec<u8>> {
    let (nonce, rest) = sealed.split_first_chunk()?;
    let mut buffer = rest.to_vec();
    let plain = key(secret).open_in_place(Nonce::assume_unique_for_key(*nonce), Aad::from(context), &mut buffer);
    Some(plain.ok()?.to_vec())
}

fn key(secret: &Secret) -> LessSafeKey {
    LessSafeKey::new(UnboundKey::new(&AES_256_GCM, secret).expect("a secret is as long as the key"))
}
