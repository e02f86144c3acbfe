//! Turns the bytes of a stream, or of an unstreamed body, into events for a format's reader.

use jeden_contracts::chat::Api;
use serde_json::Value;

use crate::answer::Answer;
use crate::format::{self, Reader};
use crate::sse::{Decoder, Event};
use crate::{Failure, FailureKind, Listener, MAX_ANSWER_BYTES, Service, refusal};

pub(crate) struct Assembler {
    service: Service,
    reader: Box<dyn Reader>,
    decoder: Decoder,
    /// Decided by the first byte, since content types are often wrong.
    whole_body: Option<Vec<u8>>,
    started: bool,
    pub answer: Answer,
}

impl Assembler {
    pub fn new(api: Api, service: Service) -> Self {
        let (reader, decoder) = (format::of(api).reader(), Decoder::default());
        Self { service, reader, decoder, whole_body: None, started: false, answer: Answer::default() }
    }

    pub fn feed(&mut self, bytes: &[u8], listener: &mut Listener<'_>) -> Result<(), Failure> {
        if let Some(first) = bytes.trim_ascii_start().first().filter(|_| !self.started) {
            self.started = true;
            self.whole_body = b"{<".contains(first).then(Vec::new);
        }
        match &mut self.whole_body {
            Some(body) if body.len() > MAX_ANSWER_BYTES => Err(Failure::answer_too_large()),
            Some(body) => {
                body.extend_from_slice(bytes);
                Ok(())
            }
            None => self.decoder.feed(bytes)?.iter().try_for_each(|event| self.event(event, listener)),
        }
    }

    /// The body has ended.
    pub fn end(&mut self, listener: &mut Listener<'_>) -> Result<(), Failure> {
        if let Some(data) = self.whole_body.take() {
            if data.trim_ascii_start().starts_with(b"<") {
                let fix = format!("Check {}: it should be the API's address", self.service.url_variable());
                return Err(Failure::new(FailureKind::Setup, "the endpoint answered with a web page").with_fix(fix));
            }
            self.event(&Event { data, is_error: false }, listener)?;
            self.answer.done = true;
        }
        self.decoder.finish().map_or(Ok(()), |event| self.event(&event, listener))
    }

    /// Whether the provider said that the answer is over. The gateway signals a failure by leaving out the last event.
    pub fn is_whole(&self) -> bool {
        self.answer.done || (self.answer.stop.is_some() && self.service != Service::Gateway)
    }

    /// Checks that what has arrived is an answer that may be acted on.
    pub fn settle(&mut self) -> Result<(), Failure> {
        if !self.is_whole() {
            return Err(Failure::ended_early());
        }
        self.reader.finish(&mut self.answer)?;
        self.answer.settle()
    }

    fn event(&mut self, event: &Event, listener: &mut Listener<'_>) -> Result<(), Failure> {
        let data = event.data.trim_ascii();
        self.answer.done |= data == b"[DONE]";
        if self.answer.done {
            return Ok(());
        }
        let parsed: Value = match serde_json::from_slice(data) {
            Ok(parsed) => parsed,
            Err(_) if event.is_error => String::from_utf8_lossy(data).into(),
            Err(error) => return Err(Failure::transient(format!("the endpoint sent unreadable JSON ({error})"))),
        };
        // An event that reports an error may also say what the attempt cost.
        let read = self.reader.read(&parsed, &mut self.answer, listener);
        if let Some(error) = reported_error(&parsed, event.is_error) {
            return Err(refusal::from_stream(error, self.service));
        }
        read?;
        self.answer.check_size()
    }
}

/// Proxies report errors in their own format's way, whichever they pass on, so every way is looked for.
fn reported_error(event: &Value, is_marked: bool) -> Option<&Value> {
    let inside = [&event["error"], &event["choices"][0]["error"], &event["response"]["error"]];
    let is_error_itself = is_marked || event["object"] == "error" || event["type"] == "error";
    inside.into_iter().find(|error| is_said(error)).or(is_error_itself.then_some(event))
}

fn is_said(error: &Value) -> bool {
    match error {
        Value::String(text) => !text.is_empty(),
        Value::Object(fields) => !fields.is_empty(),
        _ => false,
    }
}
