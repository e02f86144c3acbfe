//! A conversation in wire form. Each message is serialized once, so a request repeats the last one byte for byte.
//!
//! A provider may tie a reply's reasoning to all that came before it, and refuse it anywhere else. So each reply keeps
//! the digest of the request that it answered, and its reasoning is written only where the digest comes out the same.
//! That one rule covers another prompt, other tools, another model, a rewind and a secret that was redacted since.

use std::sync::Arc;

use bytes::Bytes;
use jeden_contracts::Digest;
use jeden_contracts::chat::{Api, Image, Reply};
use serde_json::Value;
use sha2::{Digest as _, Sha256};

use crate::body::write_json;
use crate::format::{self, Binding, Format, PastReply};
use crate::message::{CallResult, Message, Prompt};
use crate::quirks::Reasoning;

const NO_IMAGES: &str = "\n[left out: this model takes no images]";

/// All that decides a conversation's bytes, beside its messages.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Style {
    pub api: Api,
    /// The digest of the endpoint's address and the model's name.
    pub reader: Digest,
    pub tools: Digest,
    pub no_images: bool,
    pub reasoning: Reasoning,
}

pub(crate) struct Encoded {
    /// JSON values, joined by commas.
    pub items: Bytes,
    /// What the reasoning of the next reply will be bound to.
    pub binding: Digest,
}

pub(super) struct Encoding {
    style: Style,
    /// A request shares this while it is sent.
    wire: Arc<Vec<u8>>,
    message_count: usize,
    /// Has been fed the reader, the tools, the system prompt and `wire`.
    prefix: Sha256,
}

impl Encoding {
    pub fn new(style: Style, system: Option<&str>) -> Self {
        let pieces = [style.reader, style.tools, Digest::of(system.unwrap_or_default())];
        let prefix = Sha256::new_with_prefix(pieces.map(|digest| digest.0).concat());
        let mut encoding = Self { style, wire: Arc::default(), message_count: 0, prefix };
        if let Some(item) = system.and_then(|text| encoding.format().system(text)) {
            encoding.append(&item);
        }
        encoding
    }

    pub fn style(&self) -> &Style {
        &self.style
    }

    pub fn message_count(&self) -> usize {
        self.message_count
    }

    pub fn add(&mut self, message: &Message, may_keep_reasoning: bool) {
        let (format, no_images) = (self.format(), self.style.no_images);
        let items = match message {
            Message::Prompt(prompt) if no_images => vec![format.prompt(&prompt_without_images(prompt))],
            Message::Prompt(prompt) => vec![format.prompt(prompt)],
            Message::Results(batch) if no_images => format.results(&results_without_images(batch)),
            Message::Results(batch) => format.results(batch),
            Message::Reply(reply) => {
                let is_bound_here = may_keep_reasoning && self.is_bound_here(reply);
                format.reply(&PastReply { reply, is_bound_here, reasoning: self.style.reasoning })
            }
        };
        for item in &items {
            self.append(item);
        }
        self.message_count += 1;
    }

    pub fn encoded(&self) -> Encoded {
        Encoded { items: Bytes::from_owner(Shared(self.wire.clone())), binding: self.binding() }
    }

    fn is_bound_here(&self, reply: &Reply) -> bool {
        let Some(original) = &reply.original else { return false };
        self.style.reasoning != Reasoning::Refused
            && original.api == self.style.api
            && original.bound_to == Some(self.binding())
    }

    fn binding(&self) -> Digest {
        match self.format().binding() {
            Binding::Model => self.style.reader,
            Binding::Conversation => self.prefix.clone().into(),
        }
    }

    fn format(&self) -> &'static dyn Format {
        format::of(self.style.api)
    }

    fn append(&mut self, item: &Value) {
        let wire = Arc::make_mut(&mut self.wire);
        let start = wire.len();
        if start > 0 {
            wire.push(b',');
        }
        write_json(wire, item);
        self.prefix.update(&wire[start..]);
    }
}

struct Shared(Arc<Vec<u8>>);

impl AsRef<[u8]> for Shared {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

fn prompt_without_images(prompt: &Prompt) -> Prompt {
    Prompt { text: noting_images(&prompt.text, &prompt.images), images: Vec::new() }
}

fn results_without_images(batch: &[CallResult]) -> Vec<CallResult> {
    let in_words = |result: &CallResult| CallResult {
        call_id: result.call_id.clone(),
        text: noting_images(&result.text, &result.images),
        images: Vec::new(),
        failed: result.failed,
    };
    batch.iter().map(in_words).collect()
}

fn noting_images(text: &str, images: &[Image]) -> String {
    if images.is_empty() { text.to_owned() } else { format!("{text}{NO_IMAGES}") }
}
