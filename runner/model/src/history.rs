//! A conversation in wire form. Each message is serialized once, so a request repeats the last one byte for byte.

use std::collections::HashSet;
use std::sync::Arc;

use bytes::Bytes;
use jeden_contracts::chat::{Image, Message, Reply, ToolCall};
use serde::Serialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

/// Providers charge for an image by its size in pixels; a screenshot comes to about this.
const TOKENS_PER_IMAGE: u64 = 1500;

/// The tokens in so many bytes of prose and code, erring on the high side.
pub fn estimate_tokens(bytes: usize) -> u64 {
    (bytes as u64 * 2).div_ceil(7)
}

#[derive(Debug, Clone, Default)]
pub struct History {
    /// The messages as JSON, joined by commas. A request shares them while it is sent.
    wire: Arc<Vec<u8>>,
    image_count: u64,
    image_bytes: usize,
    call_ids: HashSet<String>,
    unanswered_calls: usize,
    /// A tool result cannot carry images, and nothing may come between the results of one batch.
    waiting_images: Vec<Image>,
}

#[derive(Serialize)]
struct TextMessage<'a> {
    role: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    tool_call_id: Option<&'a str>,
    content: &'a str,
}

impl History {
    pub fn push(&mut self, message: &Message, images: &[Image]) {
        match message {
            Message::System { content } => self.append_text("system", None, content),
            Message::User { content } if images.is_empty() => self.append_text("user", None, content),
            Message::User { content } => self.append_images(content, images),
            Message::Assistant(reply) => {
                self.unanswered_calls = reply.tool_calls.len();
                self.call_ids.extend(reply.tool_calls.iter().map(|call| call.id.clone()));
                self.append(&assistant(reply));
            }
            Message::Tool { call_id, content } => {
                self.append_text("tool", Some(call_id), content);
                self.waiting_images.extend_from_slice(images);
                self.unanswered_calls = self.unanswered_calls.saturating_sub(1);
                if self.unanswered_calls == 0 && !self.waiting_images.is_empty() {
                    let images = std::mem::take(&mut self.waiting_images);
                    self.append_images("The images of the tool results above, in order:", &images);
                }
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.wire.is_empty()
    }

    pub fn estimated_tokens(&self) -> u64 {
        estimate_tokens(self.wire.len() - self.image_bytes) + self.image_count * TOKENS_PER_IMAGE
    }

    pub(crate) fn wire(&self) -> Bytes {
        struct Shared(Arc<Vec<u8>>);
        impl AsRef<[u8]> for Shared {
            fn as_ref(&self) -> &[u8] {
                &self.0
            }
        }
        Bytes::from_owner(Shared(self.wire.clone()))
    }

    pub(crate) fn has_images(&self) -> bool {
        self.image_count > 0
    }

    /// Gives a new id to each call whose own is missing or taken.
    pub(crate) fn settle_ids(&self, calls: &mut [ToolCall]) {
        let mut taken = HashSet::new();
        for call in calls {
            while call.id.is_empty() || self.call_ids.contains(&call.id) || !taken.insert(call.id.clone()) {
                // Nine letters and digits is the one form that every provider accepts.
                call.id = std::iter::repeat_with(fastrand::alphanumeric).take(9).collect();
            }
        }
    }

    fn append_text(&mut self, role: &str, tool_call_id: Option<&str>, content: &str) {
        self.append(&TextMessage { role, tool_call_id, content: never_blank(content) });
    }

    fn append_images(&mut self, text: &str, images: &[Image]) {
        let mut parts = vec![json!({"type": "text", "text": never_blank(text)})];
        for image in images {
            let url = format!("data:{};base64,{}", image.media_type, image.base64);
            parts.push(json!({"type": "image_url", "image_url": {"url": url}}));
            self.image_count += 1;
            self.image_bytes += image.base64.len();
        }
        self.append(&json!({"role": "user", "content": parts}));
    }

    fn append(&mut self, message: &impl Serialize) {
        let wire = Arc::make_mut(&mut self.wire);
        if !wire.is_empty() {
            wire.push(b',');
        }
        crate::body::write_json(wire, message);
    }
}

/// Several providers refuse a message without text.
fn never_blank(content: &str) -> &str {
    if content.trim().is_empty() { "(empty)" } else { content }
}

fn assistant(reply: &Reply) -> Value {
    let mut message = reply.provider_fields.clone();
    let only_calls = reply.content.trim().is_empty() && !reply.tool_calls.is_empty();
    message.insert("role".into(), "assistant".into());
    message.insert("content".into(), if only_calls { Value::Null } else { never_blank(&reply.content).into() });
    if !reply.tool_calls.is_empty() {
        message.insert("tool_calls".into(), reply.tool_calls.iter().map(tool_call).collect());
    }
    message.into()
}

fn tool_call(call: &ToolCall) -> Value {
    // Servers parse past arguments for their chat template, so one broken call would fail every later request.
    let is_object =
        call.arguments.trim_start().starts_with('{') && serde_json::from_str::<IgnoredAny>(&call.arguments).is_ok();
    let arguments = if is_object { call.arguments.as_str() } else { "{}" };
    let mut entry = call.provider_fields.clone();
    entry.insert("id".into(), call.id.as_str().into());
    entry.insert("type".into(), "function".into());
    entry.insert("function".into(), json!({"name": acceptable_name(&call.name), "arguments": arguments}));
    entry.into()
}

/// Likewise for a name that the model made up.
fn acceptable_name(name: &str) -> String {
    let name = name.replace(|c: char| !c.is_ascii_alphanumeric() && !"_-.".contains(c), "_");
    if name.is_empty() { "unnamed".to_owned() } else { name }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn call(id: &str) -> ToolCall {
        ToolCall { id: id.into(), name: "read_image".into(), arguments: "{\"path\":".into(), ..ToolCall::default() }
    }

    #[test]
    fn images_follow_the_last_result_of_their_batch() {
        let image = Image { media_type: "image/png".into(), base64: "AAAA".into() };
        let mut history = History::default();
        history.push(&Message::Assistant(Reply { tool_calls: vec![call("a"), call("b")], ..Reply::default() }), &[]);
        history.push(&Message::Tool { call_id: "a".into(), content: "1x1".into() }, &[image]);
        history.push(&Message::Tool { call_id: "b".into(), content: String::new() }, &[]);

        let messages: Vec<Value> = serde_json::from_slice(&[b"[", &*history.wire(), b"]"].concat()).unwrap();
        let roles: Vec<_> = messages.iter().map(|message| message["role"].as_str().unwrap()).collect();
        assert_eq!(roles, ["assistant", "tool", "tool", "user"]);
        assert_eq!(messages[0]["tool_calls"][0]["function"]["arguments"], "{}");
        assert_eq!(messages[3]["content"][1]["image_url"]["url"], "data:image/png;base64,AAAA");
    }

    #[test]
    fn missing_and_repeated_ids_are_replaced() {
        let mut history = History::default();
        history.push(&Message::Assistant(Reply { tool_calls: vec![call("old")], ..Reply::default() }), &[]);
        let mut calls = ["new", "new", "old", ""].map(call);
        history.settle_ids(&mut calls);
        let ids: HashSet<_> = calls.iter().map(|call| call.id.as_str()).chain(["old", ""]).collect();
        assert_eq!((calls[0].id.as_str(), ids.len()), ("new", 6));
    }
}
