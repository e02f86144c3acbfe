//! A conversation as the model is to see it, in no wire format yet.

mod encoding;

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::time::{Duration, Instant};

use jeden_contracts::chat::{Image, Reply, ToolCall};

use self::encoding::Encoding;
pub(crate) use self::encoding::{Encoded, Style};
use crate::body::to_json;
use crate::message::{CacheLife, CallResult, Message, Prompt};

/// Providers charge for an image by its size in pixels; a screenshot comes to about this.
const TOKENS_PER_IMAGE: u64 = 1500;
/// About what a role, an id and the punctuation around a text take.
const FRAME_BYTES: usize = 40;
const SHORT_CACHE_LIFE: Duration = Duration::from_secs(300);

/// The tokens in so many bytes of prose and code, erring on the high side.
pub fn estimate_tokens(bytes: usize) -> u64 {
    (bytes as u64 * 2).div_ceil(7)
}

#[derive(Default)]
pub struct History {
    system: Option<String>,
    messages: Vec<Message>,
    text_bytes: usize,
    image_count: u64,
    call_ids: HashSet<String>,
    /// What the last request held. The next one adds to it.
    encoding: RefCell<Option<Encoding>>,
    /// The endpoint refused the reasoning of this many messages, counted from the first.
    refused_reasoning: Cell<usize>,
    last_sent: Cell<Option<Instant>>,
    cache_life: Cell<CacheLife>,
}

impl History {
    pub fn new(system: String) -> Self {
        Self { text_bytes: FRAME_BYTES + system.len(), system: Some(system), ..Self::default() }
    }

    pub fn add_prompt(&mut self, text: String, images: Vec<Image>) {
        self.count(&text, &images);
        self.messages.push(Message::Prompt(Prompt { text, images }));
    }

    pub fn add_reply(&mut self, reply: Reply) {
        self.count(&reply.content, &[]);
        self.text_bytes += to_json(&reply.tool_calls).len() + to_json(&reply.provider_fields).len();
        self.call_ids.extend(reply.tool_calls.iter().map(|call| call.id.clone()));
        self.messages.push(Message::Reply(reply));
    }

    pub fn add_result(&mut self, result: CallResult) {
        self.count(&result.text, &result.images);
        let length = self.messages.len();
        match self.messages.last_mut() {
            Some(Message::Results(batch)) => {
                batch.push(result);
                self.encoding.get_mut().take_if(|encoding| encoding.message_count() == length);
            }
            _ => self.messages.push(Message::Results(vec![result])),
        }
    }

    /// Sealed reasoning is left out: its size says little of its tokens, which only the endpoint can count.
    pub fn estimated_tokens(&self) -> u64 {
        estimate_tokens(self.text_bytes) + self.image_count * TOKENS_PER_IMAGE
    }

    pub(crate) fn system(&self) -> Option<&str> {
        self.system.as_deref()
    }

    pub(crate) fn has_images(&self) -> bool {
        self.image_count > 0
    }

    /// The conversation in wire form. While the style stays the same, only new messages are serialized.
    pub(crate) fn encode(&self, style: Style) -> Encoded {
        let mut kept = self.encoding.borrow_mut();
        kept.take_if(|encoding| *encoding.style() != style);
        let encoding = kept.get_or_insert_with(|| Encoding::new(style, self.system()));
        for (position, message) in self.messages.iter().enumerate().skip(encoding.message_count()) {
            encoding.add(message, position >= self.refused_reasoning.get());
        }
        encoding.encoded()
    }

    /// Leaves out the reasoning of the replies so far, but not that of later ones.
    pub(crate) fn drop_reasoning_so_far(&self) {
        self.refused_reasoning.set(self.messages.len());
        self.encoding.take();
    }

    /// Notes a request. One miss costs more than the longer life does, so after the first that is what is asked for.
    pub(crate) fn cache_life(&self, now: Instant) -> CacheLife {
        if self.last_sent.replace(Some(now)).is_some_and(|sent| now.duration_since(sent) > SHORT_CACHE_LIFE) {
            self.cache_life.set(CacheLife::OneHour);
        }
        self.cache_life.get()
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

    fn count(&mut self, text: &str, images: &[Image]) {
        self.text_bytes += FRAME_BYTES + text.len();
        self.image_count += images.len() as u64;
    }
}

#[cfg(test)]
mod tests {
    use jeden_contracts::Digest;
    use jeden_contracts::chat::Api;
    use serde_json::Value;

    use super::*;
    use crate::quirks::Reasoning;

    fn call(id: &str) -> ToolCall {
        ToolCall { id: id.into(), name: "read_image".into(), arguments: "{\"path\":".into(), ..ToolCall::default() }
    }

    #[test]
    fn images_follow_the_last_result_of_their_batch() {
        let images = vec![Image { media_type: "image/png".into(), base64: "AAAA".into() }];
        let mut history = History::default();
        history.add_reply(Reply { tool_calls: vec![call("a"), call("b")], ..Reply::default() });
        history.add_result(CallResult { call_id: "a".into(), text: "1x1".into(), images, failed: false });
        history.add_result(CallResult { call_id: "b".into(), ..CallResult::default() });

        let (reader, tools) = (Digest::of("a model"), Digest::of("no tools"));
        let style = Style { api: Api::Chat, reader, tools, no_images: false, reasoning: Reasoning::Echoed };
        let list = [b"[", &*history.encode(style).items, b"]"].concat();
        let messages: Vec<Value> = serde_json::from_slice(&list).unwrap();
        let roles: Vec<_> = messages.iter().map(|message| message["role"].as_str().unwrap()).collect();
        assert_eq!(roles, ["assistant", "tool", "tool", "user"]);
        assert_eq!(messages[0]["tool_calls"][0]["function"]["arguments"], "{}");
        assert_eq!(messages[3]["content"][1]["image_url"]["url"], "data:image/png;base64,AAAA");
    }

    #[test]
    fn missing_and_repeated_ids_are_replaced() {
        let mut history = History::default();
        history.add_reply(Reply { tool_calls: vec![call("old")], ..Reply::default() });
        let mut calls = ["new", "new", "old", ""].map(call);
        history.settle_ids(&mut calls);
        let ids: HashSet<_> = calls.iter().map(|call| call.id.as_str()).chain(["old", ""]).collect();
        assert_eq!((calls[0].id.as_str(), ids.len()), ("new", 6));
    }

    #[test]
    fn a_pause_that_outlasts_the_cache_makes_it_last_an_hour_from_then_on() {
        let (history, start) = (History::default(), Instant::now());
        let lives = [0, 4, 8, 14, 15].map(|minute| history.cache_life(start + Duration::from_secs(60 * minute)));
        let (short, long) = (CacheLife::FiveMinutes, CacheLife::OneHour);
        assert_eq!(lives, [short, short, short, long, long]);
    }
}
