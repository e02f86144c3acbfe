//! One request and its stream.

use std::time::{Duration, Instant};

use jeden_contracts::Digest;
use jeden_contracts::chat::Api;
use reqwest::Response;
use reqwest::header::{CONTENT_TYPE, HeaderValue};

use super::persistence::Caller;
use super::{Client, headers_of};
use crate::answer::{Answer, Stop};
use crate::assembler::Assembler;
use crate::body::{Body, to_json};
use crate::format::{self, Terms};
use crate::history::{Encoded, Style};
use crate::quirks::Quirks;
use crate::transport::Call;
use crate::{Completion, Failure, FailureKind, ModelError, Progress, Request, refusal};

const MAX_ERROR_BYTES: usize = 64 << 10;
/// How long to wait for the usage and `[DONE]` once the answer itself has ended.
const TRAILER_PATIENCE: Duration = Duration::from_secs(10);
/// How long to wait for the end of the body after `[DONE]`. Only a body read to its end frees its connection.
const DRAIN_PATIENCE: Duration = Duration::from_millis(50);

impl Client {
    pub(super) fn attempt(
        &self,
        request: &Request<'_>,
        quirks: &Quirks,
        caller: &mut Caller<'_>,
    ) -> Result<Completion, ModelError> {
        self.slow_down_if_unfinished(caller)?;
        self.settle_payer(request.model, caller.listener, caller.cancel)?;
        let _span = tracing::debug_span!("attempt", model = request.model, api = quirks.api.title()).entered();
        let (body, binding) = self.body(request, quirks);
        let response = self.post(request, body, quirks, caller)?;
        let mut assembler = Assembler::new(quirks.api, self.endpoint.service());
        if let Err(error) = self.receive(response, &mut assembler, caller) {
            self.transport()?.catch_up();
            return Err(self.broken_off(error, request, &assembler.answer, caller));
        }
        let answer = assembler.answer;
        self.note(request, &answer);
        if let Some(warning) = self.suspected_truncation(request, &answer) {
            (caller.listener)(Progress::Warning(&warning));
        }
        let (spend, cut_off) = (self.spend(request, &answer), is_cut_off(request, quirks, &answer));
        let mut reply = answer.reply;
        request.history.settle_ids(&mut reply.tool_calls);
        if let Some(original) = &mut reply.original {
            original.bound_to = Some(binding);
        }
        // Its reasoning may lack its seal, or lead up to a call that will not be kept.
        if cut_off {
            reply.forget_reasoning();
        }
        Ok(Completion { reply, cut_off, spend })
    }

    /// Also gives what the reasoning of the reply will be bound to.
    fn body(&self, request: &Request<'_>, quirks: &Quirks) -> (Body, Digest) {
        let Encoded { items, binding } = request.history.encode(Style {
            api: quirks.api,
            reader: Digest::of(format!("{} {}", self.endpoint, request.model)),
            tools: Digest::of(to_json(&request.tools)),
            no_images: quirks.no_images,
            reasoning: quirks.reasoning,
        });
        let format = format::of(quirks.api);
        let mut fields = format.fields(&Terms {
            model: request.model,
            session: request.session,
            system: request.history.system(),
            tools: request.tools,
            response_schema: request.response_schema,
            max_tokens: request.max_tokens,
            temperature: request.temperature,
            effort: request.effort,
            quirks,
            endpoint: &self.endpoint,
            cache_life: request.history.cache_life(Instant::now()),
        });
        fields.add_some("billingTarget", self.payer(request.model).map(|(target, _)| target));
        (Body::new(request.model, format.list_key(), items, fields), binding)
    }

    fn post(
        &self,
        request: &Request<'_>,
        body: Body,
        quirks: &Quirks,
        caller: &Caller<'_>,
    ) -> Result<Response, ModelError> {
        let transport = self.transport()?;
        let mut headers = headers_of(quirks.api);
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        headers.insert("x-jeden-stage", HeaderValue::from_static(request.stage.as_str()));
        let route = format::of(quirks.api).route();
        tracing::debug!(stage = %request.stage, model = request.model, route, bytes = body.len(), "asking the model");
        let patience = if quirks.no_stream { self.policy.attempt_timeout } else { self.opening_patience() };
        let response = transport.send(&self.endpoint, Call { route, headers, body, patience }, caller.cancel)?;
        self.learned().has_answered = true;
        if response.status().is_success() {
            return Ok(response);
        }
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        let body = transport.read_all(response, MAX_ERROR_BYTES, TRAILER_PATIENCE, caller.cancel)?;
        Err(refusal::from_response(status, &headers, &body, self.endpoint.service()).into())
    }

    /// Once the model has begun, each attempt is paid for. So such a failure gets its retries, but no long wait.
    fn broken_off(
        &self,
        error: ModelError,
        request: &Request<'_>,
        answer: &Answer,
        caller: &mut Caller<'_>,
    ) -> ModelError {
        let has_begun = answer.output_bytes > 0;
        if has_begun || answer.usage.is_some() || answer.billed.is_some() {
            (caller.listener)(Progress::Wasted(&self.spend(request, answer)));
        }
        match error {
            ModelError::Failed(failure) if has_begun && failure.kind == FailureKind::Outage => {
                Failure { kind: FailureKind::Transient, ..failure }.into()
            }
            error => error,
        }
    }

    fn opening_patience(&self) -> Duration {
        self.policy.idle_timeout.saturating_mul(2).min(self.policy.attempt_timeout)
    }

    fn receive(
        &self,
        mut response: Response,
        assembler: &mut Assembler,
        caller: &mut Caller<'_>,
    ) -> Result<(), ModelError> {
        let transport = self.transport()?;
        let started = Instant::now();
        let mut patience = self.opening_patience();
        while !assembler.answer.done {
            if started.elapsed() > self.policy.attempt_timeout {
                let limit = humantime::format_duration(self.policy.attempt_timeout);
                return Err(Failure::transient(format!("the answer was not finished after {limit}")).into());
            }
            match transport.read(&mut response, patience, caller.cancel) {
                Ok(Some(piece)) => assembler.feed(piece.as_ref(), caller.listener)?,
                Ok(None) => {
                    assembler.end(caller.listener)?;
                    break;
                }
                Err(ModelError::Failed(_)) if assembler.is_whole() => return Ok(assembler.settle()?),
                Err(error) => return Err(error),
            }
            patience =
                self.policy.idle_timeout.min(if assembler.is_whole() { TRAILER_PATIENCE } else { Duration::MAX });
        }
        // The answer is whole and paid for, so a cancellation here must not lose it.
        _ = transport.read_all(response, MAX_ERROR_BYTES, DRAIN_PATIENCE, caller.cancel);
        Ok(assembler.settle()?)
    }

    /// A server that never gives a finish reason may be failing as fast as it is asked.
    fn slow_down_if_unfinished(&self, caller: &Caller<'_>) -> Result<(), ModelError> {
        let Some(excess) = self.learned().unfinished_answers.checked_sub(2) else { return Ok(()) };
        self.transport()?.sleep(self.policy.backoff(excess.min(3)), caller.cancel)
    }

    fn note(&self, request: &Request<'_>, answer: &Answer) {
        let mut learned = self.learned();
        let unfinished = answer.stop.is_none() && answer.reply.tool_calls.is_empty();
        learned.unfinished_answers = if unfinished { learned.unfinished_answers.saturating_add(1) } else { 0 };
        learned.failed_at.remove(request.model);
    }

    /// Said once.
    fn suspected_truncation(&self, request: &Request<'_>, answer: &Answer) -> Option<String> {
        let (sent, read) = (request.history.estimated_tokens(), answer.usage?.prompt());
        // No window is smaller than the lower bound; a count below it is a cache hit, or made up.
        if !(1000..sent / 3).contains(&read) || std::mem::replace(&mut self.learned().warned_of_truncation, true) {
            return None;
        }
        let advice = refusal::RAISE_THE_WINDOW;
        Some(format!("the endpoint read {read} tokens of about {sent}, so it may have truncated the request. {advice}"))
    }
}

/// Local servers on Responses, and the gateway when it does not stream, call an answer finished that they have cut.
fn is_cut_off(request: &Request<'_>, quirks: &Quirks, answer: &Answer) -> bool {
    let may_not_say = quirks.no_stream || quirks.api == Api::Responses;
    let used_it_all = answer.usage.is_some_and(|used| used.output_tokens >= request.max_tokens.into());
    answer.stop == Some(Stop::CutOff) || may_not_say && used_it_all
}
