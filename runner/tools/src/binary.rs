//! `read_binary_file`.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use jeden_contracts::Digest;
use jeden_contracts::tool::ToolOutcome;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::context::Context;
use crate::error::Result;
use crate::files::FILE_LIMIT;
use crate::outcome::opened;
use crate::tool::{Effect, Tool};

/// As base64, this many bytes stay inline.
const PAGE: usize = 11 * 1024;

/// Reads a file's bytes as base64, a page at a time
#[derive(Deserialize, JsonSchema)]
pub(crate) struct ReadBinaryFile {
    path: String,
    /// The first byte, counted from 0.
    offset: Option<usize>,
    length: Option<usize>,
}

impl Tool for ReadBinaryFile {
    const NAME: &str = "read_binary_file";
    const EFFECT: Effect = Effect::Read;

    fn run(self, cx: &Context<'_>) -> Result<ToolOutcome> {
        let place = cx.jail().resolve(&self.path)?;
        let mut bytes = cx.jail().read(&place, FILE_LIMIT)?;
        let (size, sha256) = (bytes.len(), Digest::of(&bytes));
        // Redaction would not recognise a secret in base64.
        let secrets = cx.secrets().spans(&bytes);
        secrets.iter().for_each(|secret| bytes[secret.clone()].fill(b'*'));
        let start = self.offset.unwrap_or(0).min(size);
        let end = size.min(start + self.length.filter(|length| *length > 0).unwrap_or(PAGE).min(PAGE));
        let rest = if end < size { format!("; go on with offset {end}") } else { String::new() };
        let masked = if secrets.is_empty() { "" } else { "; secrets are overwritten with *" };
        let header = format!("[{place}, {size} bytes, sha256 {sha256}; base64 of bytes {start}..{end}{rest}{masked}]");
        Ok(opened(&place, sha256, format!("{header}\n{}", BASE64_STANDARD.encode(&bytes[start..end]))))
    }
}
