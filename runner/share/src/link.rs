//! `RELAY/room/ROOM#jeden1.ROLE.KEYS`. What follows the `#` never reaches the relay.

use std::fmt;
use std::str::FromStr;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use jeden_contracts::guest::GuestRole;

use crate::cipher::Secret;

pub(crate) const MARK: &str = "#jeden1.";

#[derive(Clone)]
pub struct Link {
    pub(crate) relay: String,
    pub(crate) room: String,
    pub role: GuestRole,
    /// Opens what the host says. All roles have the same.
    pub(crate) reading: Secret,
    /// Checks the host's signature, so that the reading key is not enough to speak as the host.
    pub(crate) host: [u8; 32],
    /// Known to the host and this role alone. A viewer has none.
    pub(crate) acting: Option<Secret>,
}

impl Link {
    pub(crate) fn keys(&self) -> String {
        let keys = [self.reading, self.host].into_iter().chain(self.acting);
        BASE64_URL_SAFE_NO_PAD.encode(Vec::from_iter(keys.flatten()))
    }

    fn read(text: &str) -> Option<Self> {
        let (address, fragment) = text.trim().split_once(MARK)?;
        let ((relay, room), (role, keys)) = (address.rsplit_once("/room/")?, fragment.split_once('.')?);
        let (role, keys) = (GuestRole::named(role)?, BASE64_URL_SAFE_NO_PAD.decode(keys).ok()?);
        let (reading, host, acting) = match (keys.as_chunks(), role == GuestRole::View) {
            (([reading, host], []), true) => (*reading, *host, None),
            (([reading, host, acting], []), false) => (*reading, *host, Some(*acting)),
            _ => return None,
        };
        Some(Self { relay: relay.to_owned(), room: room.to_owned(), role, reading, host, acting })
    }
}

impl FromStr for Link {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Self::read(text).ok_or("that is no whole link; copy all of one that --share printed, the part after # included")
    }
}

impl fmt::Display for Link {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/room/{}{MARK}{}.{}", self.relay, self.room, self.role, self.keys())
    }
}
