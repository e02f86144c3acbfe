//! What the host and its guests tell each other, before it is sealed.

use jeden_contracts::chat::Stage;
use jeden_contracts::guest::{GuestAct, GuestRole};
use serde::{Deserialize, Serialize};

use crate::handover::Handover;
use crate::link;
use crate::standing::Standing;

const MAX_ACT_BYTES: usize = 16 << 10;

/// One event of the host's. They count up from 1.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Bulletin {
    pub number: u64,
    /// The host has none before it to send, so a guest need not wait for any.
    pub is_oldest: bool,
    pub notes: Vec<Note>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "camelCase")]
pub enum Note {
    Standing(Box<Standing>),
    Stage {
        stage: Stage,
    },
    Status {
        message: String,
    },
    /// The executor's words, which nothing has verified.
    Message {
        text: String,
    },
    Call {
        tool: String,
        subject: String,
    },
    CallFailed {
        text: String,
    },
    Diff {
        diff: String,
    },
    /// The executor has been given these words.
    Interjection {
        text: String,
    },
    Acted {
        role: GuestRole,
        act: GuestAct,
        text: String,
    },
    Refused {
        guest: u32,
        reason: String,
    },
    /// The links of this room are void.
    Rotated {
        handover: Option<Handover>,
    },
    Closed,
    /// A kind that a later release has added.
    #[serde(other)]
    Unknown,
}

/// One event of a guest's. Each guest picks its id at random, and counts up from 1.
#[derive(Serialize, Deserialize)]
pub struct Petition {
    pub guest: u32,
    pub number: u64,
    pub act: Act,
}

/// No act has a field for a grant, a limit or a term.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "act", rename_all = "camelCase")]
pub enum Act {
    /// It names the revision of its blocker, so that a late one cannot answer another.
    Answer {
        revision: u64,
        text: String,
    },
    Say {
        text: String,
    },
    Request {
        text: String,
    },
    Stop,
    /// With the public key that the new links are to be sealed for.
    Rotate {
        key: String,
    },
}

impl Act {
    pub fn kind(&self) -> GuestAct {
        match self {
            Self::Answer { .. } => GuestAct::Answer,
            Self::Say { .. } => GuestAct::Say,
            Self::Request { .. } => GuestAct::Request,
            Self::Stop => GuestAct::Stop,
            Self::Rotate { .. } => GuestAct::Rotate,
        }
    }

    pub(crate) fn text(&self) -> Option<&str> {
        match self {
            Self::Answer { text, .. } | Self::Say { text } | Self::Request { text } => Some(text),
            Self::Stop | Self::Rotate { .. } => None,
        }
    }

    /// The guest asks this to save the trip, and the host asks again.
    pub(crate) fn vet(&self, role: GuestRole) -> Result<(), String> {
        let fault = match self.text() {
            _ if !role.may(self.kind()) => return Err(not_allowed(role, self.kind())),
            Some(text) if text.trim().is_empty() => "it is empty; say what you mean to say",
            Some(text) if text.len() > MAX_ACT_BYTES => "it is over 16 KiB; shorten it",
            Some(text) if text.contains(link::MARK) => "it holds a link's keys, which no model may see; leave it out",
            _ => return Ok(()),
        };
        Err(fault.to_owned())
    }
}

fn not_allowed(role: GuestRole, act: GuestAct) -> String {
    let able = GuestRole::ALL.into_iter().filter(|role| role.may(act)).map(|role| role.to_string());
    format!("the {role} link does not allow `{act}`; ask for the {} link", Vec::from_iter(able).join(" or "))
}
