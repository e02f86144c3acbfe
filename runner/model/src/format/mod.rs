//! A wire format is one module behind [`Format`]. Nothing outside these modules knows how a message is spelled.

mod chat;
mod interface;
mod messages;
mod parts;
mod portable;
mod responses;

pub(crate) use interface::{Binding, Format, PastReply, Reader, Terms};
use jeden_contracts::chat::Api;

/// Every format, in the order in which messages name them.
pub(crate) const ALL: &[&dyn Format] = &[&chat::Chat, &responses::Responses, &messages::Messages];

pub(crate) fn of(api: Api) -> &'static dyn Format {
    *ALL.iter().find(|format| format.api() == api).expect("an endpoint's format comes from this list")
}

#[cfg(test)]
mod properties;
