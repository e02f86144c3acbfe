//! One turn of a script, at the level of HTTP and of the stream.

use std::sync::Arc;

use serde_json::{Value, json};

use crate::Request;

pub const DONE: &str = "data: [DONE]\n\n";

/// What the endpoint does with one request.
#[derive(Clone)]
pub struct Step(Arc<dyn Fn(&Request) -> Response + Send + Sync>);

#[derive(Clone)]
pub(crate) struct Response {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: String,
    pub ending: Ending,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    /// The body ends as HTTP expects, whether or not the stream in it was complete.
    Clean,
    /// The connection stays open and silent until the client gives up.
    Stall,
    /// Keep-alive comments follow until the client gives up.
    KeepAlive,
    /// The connection is dropped in mid-body.
    Reset,
    /// The answer is served, and then the idle connection is closed without notice.
    HangUp,
}

impl Step {
    pub(crate) fn fixed(response: Response) -> Self {
        Self(Arc::new(move |_| response.clone()))
    }

    pub(crate) fn play(&self, request: &Request) -> Response {
        (self.0)(request)
    }

    pub fn header(self, name: &str, value: &str) -> Self {
        let header = (name.to_owned(), value.to_owned());
        self.edit(move |response| response.headers.push(header.clone()))
    }

    pub fn then(self, ending: Ending) -> Self {
        self.edit(move |response| response.ending = ending)
    }

    fn edit(self, change: impl Fn(&mut Response) + Send + Sync + 'static) -> Self {
        Self(Arc::new(move |request| {
            let mut response = self.play(request);
            change(&mut response);
            response
        }))
    }
}

/// A step that looks at the request, or at the world, before it decides. It may block.
pub fn step(decide: impl Fn(&Request) -> Step + Send + Sync + 'static) -> Step {
    Step(Arc::new(move |request| decide(request).play(request)))
}

pub fn http(status: u16, content_type: &str, body: impl Into<String>) -> Step {
    let headers = vec![("content-type".to_owned(), content_type.to_owned())];
    Step::fixed(Response { status, headers, body: body.into(), ending: Ending::Clean })
}

pub fn http_json(status: u16, body: &Value) -> Step {
    http(status, "application/json", body.to_string())
}

pub fn refusal(status: u16, code: &str, message: &str) -> Step {
    http_json(status, &json!({"error": {"message": message, "type": "error", "code": code}}))
}

/// A stream made of exactly these pieces: see [`event`], [`delta`], [`ending`] and [`DONE`].
pub fn stream(pieces: impl IntoIterator<Item = impl Into<String>>) -> Step {
    http(200, "text/event-stream", pieces.into_iter().map(Into::into).collect::<String>())
}

/// Accepts the request and never answers it.
pub fn silence() -> Step {
    stream([""]).then(Ending::Stall)
}

pub fn event(data: Value) -> String {
    format!("data: {data}\n\n")
}

pub fn delta(fields: Value) -> String {
    event(json!({"choices": [{"index": 0, "delta": fields, "finish_reason": null}]}))
}

/// The finish reason, a usage of 100 tokens in and 10 out, and `[DONE]`.
pub fn ending(reason: &str) -> String {
    ending_with_usage(reason, json!({"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}))
}

pub fn ending_with_usage(reason: &str, usage: Value) -> String {
    let finish = event(json!({"choices": [{"index": 0, "delta": {}, "finish_reason": reason}]}));
    finish + &event(json!({"choices": [], "usage": usage})) + DONE
}
