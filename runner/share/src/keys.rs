//! Who can write an event, and who can read it.
//!
//! An event is `SENDER.BASE64`. The host's are signed, then sealed with the reading key. A guest's are sealed with a
//! key that only its role and the host have. The relay's token for a role is derived from the same secret one way, so
//! the relay cannot act with it. The room and the sender are bound into every seal.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use jeden_contracts::guest::GuestRole;
use ring::signature::{ED25519, Ed25519KeyPair, KeyPair, UnparsedPublicKey};
use serde::Serialize;

use crate::cipher::{self, Secret, derive, random};
use crate::link::Link;
use crate::messages::{Bulletin, Petition};

const HOST: &str = "host";
const SIGNATURE_BYTES: usize = 64;

/// All that the host has for one room. It is never stored.
pub struct Keys {
    pub room: String,
    secret: Secret,
    signer: Ed25519KeyPair,
}

pub enum Opened<T> {
    Genuine(T),
    /// It is meant for the other end.
    NotForMe,
    Forged,
}

impl Keys {
    pub fn generate() -> Self {
        let signer = Ed25519KeyPair::from_seed_unchecked(&random::<32>()).expect("any 32 bytes are a seed");
        Self { room: hex::encode(random::<16>()), secret: random(), signer }
    }

    pub fn link(&self, relay: &str, role: GuestRole) -> Link {
        let mut host = [0; 32];
        host.copy_from_slice(self.signer.public_key().as_ref());
        let (reading, acting) = (derive(&self.secret, "reading"), self.acting(role));
        Link { relay: relay.to_owned(), room: self.room.clone(), role, reading, host, acting }
    }

    /// It is not that of the full link, which could otherwise change the room's tokens.
    pub fn own_token(&self) -> String {
        token(GuestRole::Full, &self.secret)
    }

    pub fn guest_tokens(&self) -> Vec<String> {
        GuestRole::ALL.into_iter().filter_map(|role| Some(token(role, &self.acting(role)?))).collect()
    }

    pub fn seal(&self, bulletin: &Bulletin) -> String {
        let (context, text) = (context(&self.room, HOST), json(bulletin));
        let signature = self.signer.sign(&[&context[..], &text].concat());
        event(HOST, &cipher::seal(&derive(&self.secret, "reading"), &context, [signature.as_ref(), &text].concat()))
    }

    pub fn open(&self, event: &str) -> Opened<(GuestRole, Petition)> {
        let open = |(sender, sealed): (&str, &str)| {
            let role = GuestRole::named(sender)?;
            let key = derive(&self.acting(role)?, "acts");
            let text = cipher::open(&key, &context(&self.room, sender), &BASE64_URL_SAFE_NO_PAD.decode(sealed).ok()?)?;
            Some((role, serde_json::from_slice(&text).ok()?))
        };
        match event.split_once('.') {
            Some((HOST, _)) => Opened::NotForMe,
            parts => parts.and_then(open).map_or(Opened::Forged, Opened::Genuine),
        }
    }

    fn acting(&self, role: GuestRole) -> Option<Secret> {
        (role != GuestRole::View).then(|| derive(&self.secret, &format!("role {role}")))
    }
}

impl Link {
    /// The event, and the token to post it with. A viewer has neither.
    pub(crate) fn seal(&self, petition: &Petition) -> Option<(String, String)> {
        let (secret, sender) = (self.acting?, self.role.to_string());
        let sealed = cipher::seal(&derive(&secret, "acts"), &context(&self.room, &sender), json(petition));
        Some((event(&sender, &sealed), token(self.role, &secret)))
    }

    pub(crate) fn open(&self, event: &str) -> Opened<Bulletin> {
        let open = |sealed: &str| {
            let context = context(&self.room, HOST);
            let plain = cipher::open(&self.reading, &context, &BASE64_URL_SAFE_NO_PAD.decode(sealed).ok()?)?;
            let (signature, text) = plain.split_at_checked(SIGNATURE_BYTES)?;
            UnparsedPublicKey::new(&ED25519, self.host).verify(&[&context, text].concat(), signature).ok()?;
            serde_json::from_slice(text).ok()
        };
        match event.split_once('.') {
            Some((HOST, sealed)) => open(sealed).map_or(Opened::Forged, Opened::Genuine),
            Some((sender, _)) if GuestRole::named(sender).is_some() => Opened::NotForMe,
            _ => Opened::Forged,
        }
    }
}

fn token(role: GuestRole, secret: &Secret) -> String {
    format!("{role}.{}", hex::encode(derive(secret, "relay token")))
}

fn context(room: &str, sender: &str) -> Vec<u8> {
    format!("jeden-share-1\n{room}\n{sender}\n").into_bytes()
}

fn event(sender: &str, sealed: &[u8]) -> String {
    format!("{sender}.{}", BASE64_URL_SAFE_NO_PAD.encode(sealed))
}

fn json(message: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(message).expect("a message is plain data")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::messages::{Act, Note};

    fn bulletin() -> Bulletin {
        Bulletin { number: 1, is_oldest: true, notes: vec![Note::Closed] }
    }

    #[test]
    fn the_reading_key_is_not_enough_to_speak_as_the_host() {
        let keys = Keys::generate();
        let viewer = keys.link("http://relay", GuestRole::View);
        assert!(matches!(viewer.open(&keys.seal(&bulletin())), Opened::Genuine(_)));
        let impostor = Keys { room: keys.room.clone(), secret: keys.secret, ..Keys::generate() };
        assert!(matches!(viewer.open(&impostor.seal(&bulletin())), Opened::Forged));
    }

    #[test]
    fn an_act_opens_only_under_the_role_and_in_the_room_that_it_was_sealed_for() {
        let keys = Keys::generate();
        let stop = Petition { guest: 1, number: 1, act: Act::Stop };
        let prompt = keys.link("http://relay", GuestRole::Prompt);
        let opens = |link: Link| matches!(keys.open(&link.seal(&stop).unwrap().0), Opened::Genuine(_));
        assert!(opens(prompt.clone()));
        assert!(!opens(Link { role: GuestRole::Full, ..prompt.clone() }));
        assert!(!opens(Link { acting: Some(prompt.reading), ..prompt.clone() }));
        assert!(!opens(Link { room: "another".into(), ..prompt }));
    }
}
