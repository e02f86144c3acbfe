//! Spellings that every provider accepts, for a conversation that may have begun with another.

use std::borrow::Cow;

use jeden_contracts::Digest;
use jeden_contracts::chat::{Image, ToolCall};
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use crate::message::{CacheLife, CallResult, Prompt};

const MAX_ID_BYTES: usize = 64;
const MAX_NAME_BYTES: usize = 128;

/// Several providers refuse a message without text.
pub fn never_blank(text: &str) -> &str {
    if text.trim().is_empty() { "(empty)" } else { text }
}

/// Servers parse past arguments, so one broken call would fail every later request.
pub fn arguments(call: &ToolCall) -> &str {
    let text = call.arguments.as_str();
    let is_object = text.trim_start().starts_with('{') && serde_json::from_str::<IgnoredAny>(text).is_ok();
    if is_object { text } else { "{}" }
}

/// Likewise for a name that the model made up. The user's own tools may have dots, which only chat completions take.
pub fn dotted_name(name: &str) -> String {
    let spell = |letter: char| if is_plain(letter) || letter == '.' { letter } else { '_' };
    let name: String = name.chars().take(MAX_NAME_BYTES).map(spell).collect();
    if name.is_empty() { "unnamed".to_owned() } else { name }
}

pub fn plain_name(name: &str) -> String {
    dotted_name(name).replace('.', "_")
}

/// An id such as `functions.read:0` is refused where it was not made. A call and its result get the same stand-in.
pub fn call_id(id: &str) -> Cow<'_, str> {
    if (1..=MAX_ID_BYTES).contains(&id.len()) && id.chars().all(is_plain) {
        id.into()
    } else {
        format!("call_{}", Digest::of(id).short()).into()
    }
}

fn is_plain(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_' || letter == '-'
}

pub fn data_url(image: &Image) -> String {
    format!("data:{};base64,{}", image.media_type, image.base64)
}

/// For formats whose results hold only text. Nothing may come between the results of one batch, so this follows them.
pub fn images_of(batch: &[CallResult]) -> Option<Prompt> {
    let images: Vec<Image> = batch.iter().flat_map(|result| result.images.clone()).collect();
    let text = "The images of the tool results above, in order:".to_owned();
    (!images.is_empty()).then_some(Prompt { text, images })
}

/// Anthropic's mark, which routers pass on to it.
pub fn cache_control(life: CacheLife) -> Value {
    match life {
        CacheLife::FiveMinutes => json!({"type": "ephemeral"}),
        CacheLife::OneHour => json!({"type": "ephemeral", "ttl": "1h"}),
    }
}
