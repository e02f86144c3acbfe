//! The bytes of a request. The conversation comes first, so that each body extends the one before.

use std::convert::Infallible;

use bytes::Bytes;
use serde::Serialize;

/// In pieces, so that a conversation of megabytes is sent from where it lies.
#[derive(Default)]
pub(crate) struct Body(pub [Bytes; 3]);

impl Body {
    /// `items` is the conversation, as JSON values joined by commas. It goes into the list named `list`.
    pub fn new(model: &str, list: &str, items: Bytes, fields: Fields) -> Self {
        let opening = [&b"{\"model\":"[..], &to_json(&model), b",", &to_json(&list), b":["].concat();
        let closing = [&b"]"[..], &fields.0, b"}"].concat();
        Self([opening.into(), items, closing.into()])
    }

    pub fn len(&self) -> usize {
        self.0.iter().map(Bytes::len).sum()
    }
}

impl From<Body> for reqwest::Body {
    fn from(Body(pieces): Body) -> Self {
        Self::wrap_stream(futures_util::stream::iter(pieces.map(Ok::<_, Infallible>)))
    }
}

/// The keys that follow the conversation.
#[derive(Default)]
pub(crate) struct Fields(Vec<u8>);

impl Fields {
    pub fn add(&mut self, name: &str, value: impl Serialize) {
        self.0.push(b',');
        write_json(&mut self.0, &name);
        self.0.push(b':');
        write_json(&mut self.0, &value);
    }

    pub fn add_some(&mut self, name: &str, value: Option<impl Serialize>) {
        if let Some(value) = value {
            self.add(name, value);
        }
    }
}

pub(crate) fn write_json(out: &mut Vec<u8>, value: &impl Serialize) {
    serde_json::to_writer(out, value).expect("wire types have string keys, and a vector takes every write");
}

pub(crate) fn to_json(value: &impl Serialize) -> Vec<u8> {
    let mut json = Vec::new();
    write_json(&mut json, value);
    json
}
