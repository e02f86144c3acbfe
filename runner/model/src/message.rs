//! The parts of a conversation, in no wire format yet.

use jeden_contracts::chat::{Image, Reply};

pub(crate) enum Message {
    Prompt(Prompt),
    Reply(Reply),
    /// The results of one reply's calls.
    Results(Vec<CallResult>),
}

pub(crate) struct Prompt {
    pub text: String,
    pub images: Vec<Image>,
}

#[derive(Debug, Clone, Default)]
pub struct CallResult {
    pub call_id: String,
    pub text: String,
    pub images: Vec<Image>,
    pub failed: bool,
}

/// How long a provider is asked to keep a conversation cached. An hour costs more to write.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum CacheLife {
    #[default]
    FiveMinutes,
    OneHour,
}
