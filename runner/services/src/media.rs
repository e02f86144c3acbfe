//! Stado's media router, which makes an image from a prompt.

use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use reqwest::Method;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use crate::error::{Fault, ServiceError};
use crate::remote::{Call, Remote};
use crate::route::Environment;

const VARIABLES: [&str; 2] = ["STADO_MEDIA_ROUTER_URL", "JEDEN_MEDIA_ROUTER_TOKEN"];
const PATIENCE: Duration = Duration::from_secs(180);
const MAX_REPLY_BYTES: usize = 32 << 20;

pub struct MediaRouter(Remote);

/// What the router calls an image. Nothing has looked at the bytes yet.
pub struct Generated {
    pub bytes: Vec<u8>,
    pub media_type: Option<String>,
    pub job: Option<String>,
}

#[derive(Deserialize)]
struct Reply {
    success: bool,
    job_id: Option<String>,
    image_base64: Option<String>,
    mime_type: Option<String>,
    #[serde(default)]
    error: Value,
}

impl MediaRouter {
    pub fn from_env(environment: &Environment) -> Result<Option<Self>, ServiceError> {
        Ok(Remote::from_env("Stado's media router", VARIABLES, PATIENCE, environment)?.map(Self))
    }

    pub fn address(&self) -> String {
        self.0.address()
    }

    /// It is asked once, because each try may be paid for.
    pub fn image(&self, prompt: &str, cancel: &CancellationToken) -> Result<Generated, ServiceError> {
        let body = Some(("application/json", json!({"prompt": prompt}).to_string()));
        let call = Call { body, max_reply_bytes: MAX_REPLY_BYTES, ..Call::new(Method::POST, &["image"]) };
        let reply: Reply = self.0.call(call, cancel)?;
        if !reply.success {
            let cause = reply.error.as_str().or(reply.error["message"].as_str()).unwrap_or("it gives no reason");
            return Err(self.0.error(Fault::Refused(200), &format!("made no image: {}", self.0.quote(cause))));
        }
        let mut encoded = reply.image_base64.unwrap_or_default();
        encoded.retain(|letter| !letter.is_ascii_whitespace());
        let bytes = BASE64_STANDARD.decode(encoded).ok().filter(|bytes| !bytes.is_empty());
        Ok(Generated {
            bytes: bytes.ok_or_else(|| self.0.malformed("image_base64 is missing, or is not base64"))?,
            media_type: reply.mime_type.map(|name| self.0.quote(&name)),
            job: reply.job_id.map(|id| self.0.quote(&id)),
        })
    }
}
