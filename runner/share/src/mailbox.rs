//! The relay's routes, as its clients call them.

use std::time::Duration;

use jeden_engine::CancellationToken;
use jeden_services::{Call, Environment, Fault, Method, Remote, ServiceError};
use serde::{Deserialize, Serialize};

pub const TOKEN_HEADER: &str = "x-jeden-write-token";
pub const POLL_EVERY: Duration = Duration::from_millis(250);
const PATIENCE: Duration = Duration::from_secs(10);
const MAX_PAGE_BYTES: usize = 32 << 20;

type Result<T> = std::result::Result<T, ServiceError>;

#[derive(Default, Serialize, Deserialize)]
pub struct Page {
    pub events: Vec<String>,
    pub next: u64,
    /// It differs each time that a room is opened, so a client knows when the relay has lost what it held.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instance: Option<String>,
}

/// All the tokens that a room is to take from now on.
#[derive(Serialize, Deserialize)]
pub struct Tokens {
    pub token: String,
    #[serde(default)]
    pub guests: Vec<String>,
}

#[derive(Deserialize)]
struct Receipt {
    instance: Option<String>,
}

#[derive(Clone)]
pub struct Mailbox {
    remote: Remote,
    cancel: CancellationToken,
}

impl Mailbox {
    /// `source` says where the address came from.
    pub fn new(source: &str, address: &str, environment: &Environment, cancel: CancellationToken) -> Result<Self> {
        Ok(Self { remote: Remote::at("the relay", (source, address), PATIENCE, environment)?, cancel })
    }

    pub fn address(&self) -> String {
        self.remote.address()
    }

    pub fn read(&self, room: &str, since: u64) -> Result<Page> {
        let (route, query) = (["room", room], Some(format!("since={since}")));
        self.remote
            .call(Call { query, max_reply_bytes: MAX_PAGE_BYTES, ..Call::new(Method::GET, &route) }, &self.cancel)
    }

    pub fn post(&self, room: &str, token: &str, event: String) -> Result<()> {
        self.write(Call::new(Method::POST, &["room", room]), token, ("text/plain", event)).map(drop)
    }

    /// Opens the room if there is none, and gives its instance.
    pub fn set_tokens(&self, room: &str, token: &str, tokens: &Tokens) -> Result<Option<String>> {
        let body = ("application/json", serde_json::json!(tokens).to_string());
        Ok(self.write(Call::new(Method::PUT, &["room", room, "token"]), token, body)?.instance)
    }

    fn write<'a>(&self, call: Call<'a>, token: &'a str, body: (&'static str, String)) -> Result<Receipt> {
        self.remote.call(Call { header: Some((TOKEN_HEADER, token)), body: Some(body), ..call }, &self.cancel)
    }
}

pub fn is_room_gone(error: &ServiceError) -> bool {
    error.fault == Fault::Refused(410)
}
