//! What a wire format must provide, and what it is given.

use jeden_contracts::chat::{Api, Effort, Reply, ToolSpec};
use serde::Deserialize;
use serde_json::Value;

use crate::answer::Answer;
use crate::body::Fields;
use crate::message::{CacheLife, CallResult, Prompt};
use crate::quirks::{Quirks, Reasoning};
use crate::{Endpoint, Failure, Listener, Service};

pub(crate) trait Format {
    /// Its name in `JEDEN_API` and in a transcript.
    fn api(&self) -> Api;

    /// Whose key is preferred when `JEDEN_API` names this format and no address is set.
    fn maker(&self) -> Service;

    /// A header that carries the key too, beside `Authorization`.
    fn key_header(&self) -> Option<&'static str> {
        None
    }

    /// Where calls go, below the API's root.
    fn route(&self) -> &'static str;

    /// Where the list of models is, with its query.
    fn catalog_route(&self) -> &'static str {
        "models"
    }

    /// What every request carries, beside the key.
    fn headers(&self) -> &'static [(&'static str, &'static str)] {
        &[]
    }

    /// The key of the list that holds the conversation.
    fn list_key(&self) -> &'static str;

    fn binding(&self) -> Binding;

    /// The system prompt as an item of that list, unless it is one of the [`fields`](Self::fields).
    fn system(&self, _text: &str) -> Option<Value> {
        None
    }

    fn prompt(&self, prompt: &Prompt) -> Value;

    fn reply(&self, past: &PastReply<'_>) -> Vec<Value>;

    fn results(&self, batch: &[CallResult]) -> Vec<Value>;

    /// All of a request but its model and its conversation.
    fn fields(&self, terms: &Terms<'_>) -> Fields;

    /// Starts on one answer.
    fn reader(&self) -> Box<dyn Reader>;
}

/// What a format remembers between the events of one answer.
pub(crate) trait Reader {
    /// Takes one event of a stream, or a whole unstreamed body.
    fn read(&mut self, event: &Value, answer: &mut Answer, listener: &mut Listener<'_>) -> Result<(), Failure>;

    /// No more events will come.
    fn finish(&mut self, _answer: &mut Answer) -> Result<(), Failure> {
        Ok(())
    }
}

/// What a provider ties its reasoning to.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Binding {
    /// The endpoint and the model.
    Model,
    /// Those, the system prompt, the tools and every earlier message.
    Conversation,
}

/// An earlier reply, which any model may have given in any format.
pub(crate) struct PastReply<'a> {
    pub reply: &'a Reply,
    /// It came in this format, and what its reasoning is bound to is unchanged.
    pub is_bound_here: bool,
    pub reasoning: Reasoning,
}

/// One attempt's request, less what the model is known to refuse.
pub(crate) struct Terms<'a> {
    pub model: &'a str,
    pub session: Option<&'a str>,
    pub system: Option<&'a str>,
    pub tools: &'a [ToolSpec],
    pub response_schema: Option<&'a Value>,
    pub max_tokens: u32,
    pub temperature: Option<f64>,
    pub effort: Option<Effort>,
    pub quirks: &'a Quirks,
    pub endpoint: &'a Endpoint,
    pub cache_life: CacheLife,
}

pub(super) fn parse<'a, T: Deserialize<'a>>(event: &'a Value) -> Result<T, Failure> {
    T::deserialize(event).map_err(|error| {
        Failure::transient(format!("the endpoint sent an unreadable event ({error})"))
            .with_fix("Check that JEDEN_API names the format that it speaks")
    })
}
