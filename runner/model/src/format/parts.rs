//! Replies that are a sequence of reasoning, text and calls: taken apart to be stored, and put together again.

use jeden_contracts::chat::{Api, OriginalForm, Reply, ReplyPart, ToolCall};
use serde_json::Value;

use super::interface::PastReply;
use super::portable::never_blank;

const BETWEEN_TEXTS: &str = "\n\n";

/// Builds a reply from its parts, in the order in which they came.
pub struct Builder {
    api: Api,
    reply: Reply,
    parts: Vec<ReplyPart>,
}

impl Builder {
    pub fn new(api: Api) -> Self {
        Self { api, reply: Reply::default(), parts: Vec::new() }
    }

    pub fn reasoning(&mut self, opaque: Value) {
        self.parts.push(ReplyPart::Reasoning { opaque });
    }

    pub fn text(&mut self, text: &str, id: Option<String>, phase: Option<String>) {
        if text.trim().is_empty() {
            return;
        }
        if self.has_text() {
            self.reply.content.push_str(BETWEEN_TEXTS);
        }
        self.reply.content.push_str(text);
        self.parts.push(ReplyPart::Text { bytes: text.len(), id, phase });
    }

    pub fn call(&mut self, call: ToolCall, id: Option<String>) {
        self.reply.tool_calls.push(call);
        self.parts.push(ReplyPart::Call { id });
    }

    pub fn has_text(&self) -> bool {
        !self.reply.content.is_empty()
    }

    pub fn build(self) -> Reply {
        Reply { original: Some(OriginalForm { api: self.api, bound_to: None, parts: self.parts }), ..self.reply }
    }
}

/// A part, with what it points at.
#[derive(Debug, PartialEq)]
pub enum Part<'a> {
    Reasoning(&'a Value),
    Text { text: &'a str, id: Option<&'a str>, phase: Option<&'a str> },
    Call { call: &'a ToolCall, id: Option<&'a str> },
}

impl<'a> Part<'a> {
    fn plain_text(text: &'a str) -> Self {
        Self::Text { text, id: None, phase: None }
    }
}

/// The reply's parts in their order, holding all of its text and calls. Item ids pair an item with its reasoning, so
/// both go back or neither does.
pub fn of<'a>(past: &PastReply<'a>) -> Vec<Part<'a>> {
    let reply = past.reply;
    let stored = reply.original.as_ref().map_or(&[][..], |original| &original.parts);
    let kept = |id: &'a Option<String>| id.as_deref().filter(|_| past.is_bound_here);
    let last_text = stored.iter().rposition(|part| matches!(part, ReplyPart::Text { .. }));
    let (mut rest, mut calls) = (reply.content.as_str(), reply.tool_calls.iter());

    let mut parts = Vec::new();
    for (position, part) in stored.iter().enumerate() {
        match part {
            ReplyPart::Reasoning { opaque } if past.is_bound_here => parts.push(Part::Reasoning(opaque)),
            ReplyPart::Reasoning { .. } => {}
            ReplyPart::Call { id } => parts.extend(calls.next().map(|call| Part::Call { call, id: kept(id) })),
            ReplyPart::Text { bytes, id, phase } => {
                let text;
                (text, rest) = if Some(position) == last_text { (rest, "") } else { split_text(rest, *bytes) };
                if !text.trim().is_empty() {
                    parts.push(Part::Text { text, id: kept(id), phase: phase.as_deref() });
                }
            }
        }
    }
    if !rest.trim().is_empty() {
        parts.push(Part::plain_text(rest));
    }
    parts.extend(calls.map(|call| Part::Call { call, id: None }));
    // Providers refuse a reply that is nothing, or ends in reasoning.
    if matches!(parts.last(), None | Some(Part::Reasoning(_))) {
        parts.push(Part::plain_text(never_blank("")));
    }
    parts
}

/// Where redaction has moved the boundary, the first part takes all.
fn split_text(content: &str, bytes: usize) -> (&str, &str) {
    let Some((text, rest)) = content.split_at_checked(bytes) else { return (content, "") };
    rest.strip_prefix(BETWEEN_TEXTS).map_or((content, ""), |rest| (text, rest))
}
