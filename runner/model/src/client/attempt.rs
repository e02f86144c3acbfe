//! One request, its stream and its bill.

use std::time::{Duration, Instant};

use jeden_contracts::chat::{Billing, Spend, Tokens};
use reqwest::Response;
use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderValue};

use super::{Caller, Client};
use crate::assembler::Assembler;
use crate::quirks::{Quirks, prompt_tokens};
use crate::transport::Call;
use crate::{
    BillingTarget, Completion, Dialect, Failure, ModelError, Progress, Request, body, estimate_tokens, refusal,
};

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
        let response = self.post(request, quirks, caller)?;
        let mut answer = Assembler::new(self.endpoint.dialect());
        if let Err(error) = self.receive(response, &mut answer, caller) {
            self.transport()?.catch_up();
            if answer.output_bytes > 0 || answer.usage.is_some() {
                (caller.listener)(Progress::Wasted(&self.spend(request, &answer)));
            }
            return Err(error);
        }
        self.note(request, &answer);
        if let Some(warning) = self.suspected_truncation(request, &answer) {
            (caller.listener)(Progress::Warning(&warning));
        }
        let spend = self.spend(request, &answer);
        // Unstreamed, the gateway reports `stop` even for an answer that it cut.
        let cut_off = matches!(answer.finish_reason.as_deref(), Some("length" | "max_tokens"))
            || (quirks.no_stream && answer.usage.is_some_and(|used| used.output_tokens >= request.max_tokens.into()));
        request.history.settle_ids(&mut answer.reply.tool_calls);
        Ok(Completion { reply: answer.reply, cut_off, spend })
    }

    fn post(&self, request: &Request<'_>, quirks: &Quirks, caller: &Caller<'_>) -> Result<Response, ModelError> {
        let transport = self.transport()?;
        let mut headers = HeaderMap::new();
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        headers.insert("x-jeden-stage", HeaderValue::from_static(request.stage.as_str()));
        let body = body::build(request, quirks, self.billing_target(request.model));
        tracing::debug!(stage = %request.stage, model = request.model, bytes = body.len(), "asking the model");
        let patience = if quirks.no_stream { self.policy.attempt_timeout } else { self.opening_patience() };
        let call = Call { route: "chat/completions", headers, body, patience };
        let response = transport.send(&self.endpoint, call, caller.cancel)?;
        self.learned().has_answered = true;
        if response.status().is_success() {
            return Ok(response);
        }
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        let body = transport.read_all(response, MAX_ERROR_BYTES, TRAILER_PATIENCE, caller.cancel)?;
        Err(refusal::from_response(status, &headers, &body, self.endpoint.dialect()).into())
    }

    fn opening_patience(&self) -> Duration {
        self.policy.idle_timeout.saturating_mul(2).min(self.policy.attempt_timeout)
    }

    fn receive(
        &self,
        mut response: Response,
        answer: &mut Assembler,
        caller: &mut Caller<'_>,
    ) -> Result<(), ModelError> {
        let transport = self.transport()?;
        let started = Instant::now();
        let mut patience = self.opening_patience();
        while !answer.done {
            if started.elapsed() > self.policy.attempt_timeout {
                let limit = humantime::format_duration(self.policy.attempt_timeout);
                return Err(Failure::transient(format!("the answer was not finished after {limit}")).into());
            }
            match transport.read(&mut response, patience, caller.cancel) {
                Ok(Some(piece)) => answer.feed(piece.as_ref(), caller.listener)?,
                Ok(None) => {
                    answer.end(caller.listener)?;
                    break;
                }
                Err(ModelError::Failed(_)) if answer.is_whole() => return Ok(answer.settle()?),
                Err(error) => return Err(error),
            }
            patience = self.policy.idle_timeout.min(if answer.is_whole() { TRAILER_PATIENCE } else { Duration::MAX });
        }
        // The answer is whole and paid for, so a cancellation here must not lose it.
        _ = transport.read_all(response, MAX_ERROR_BYTES, DRAIN_PATIENCE, caller.cancel);
        Ok(answer.settle()?)
    }

    /// A server that never gives a finish reason may be failing as fast as it is asked.
    fn slow_down_if_unfinished(&self, caller: &Caller<'_>) -> Result<(), ModelError> {
        let Some(excess) = self.learned().unfinished_answers.checked_sub(2) else { return Ok(()) };
        self.transport()?.sleep(self.policy.backoff(excess.min(3)), caller.cancel)
    }

    fn note(&self, request: &Request<'_>, answer: &Assembler) {
        let mut learned = self.learned();
        let unfinished = answer.finish_reason.is_none() && answer.reply.tool_calls.is_empty();
        learned.unfinished_answers = if unfinished { learned.unfinished_answers.saturating_add(1) } else { 0 };
        learned.failed_at.remove(request.model);
    }

    /// Said once.
    fn suspected_truncation(&self, request: &Request<'_>, answer: &Assembler) -> Option<String> {
        let (sent, read) = (request.history.estimated_tokens(), answer.usage?.prompt());
        // No window is smaller than the lower bound; a count below it is a cache hit, or made up.
        if !(1000..sent / 3).contains(&read) || std::mem::replace(&mut self.learned().warned_of_truncation, true) {
            return None;
        }
        let advice = refusal::RAISE_THE_WINDOW;
        Some(format!("the endpoint read {read} tokens of about {sent}, so it may have truncated the request. {advice}"))
    }

    fn spend(&self, request: &Request<'_>, answer: &Assembler) -> Spend {
        let tokens = answer.usage.unwrap_or_else(|| Tokens {
            input_tokens: prompt_tokens(request),
            output_tokens: estimate_tokens(answer.output_bytes),
            ..Tokens::default()
        });
        let model = answer.model.as_deref().unwrap_or(request.model);
        let configured = self.policy.prices.get(request.model).copied();
        let price = configured.or_else(|| self.price(model)).or_else(|| self.price(request.model));
        Spend {
            model: model.to_owned(),
            tokens,
            cost: price.map(|price| price.of(&tokens)),
            billing: Some(self.billing(request.model, model)),
        }
    }

    /// No reply names its billing target or carries a decision id, so both are recorded from this side.
    fn billing(&self, asked: &str, served: &str) -> Billing {
        let decision_id = format!("{:016x}", fastrand::u64(..));
        if let Some(BillingTarget { provider_id, account_id, subscription_id }) = self.billing_target(asked).cloned() {
            return Billing { provider_id, account_id, subscription_id, quota_bucket: None, decision_id };
        }
        let route = served.split_once('/').filter(|_| self.endpoint.dialect() == Dialect::Gateway);
        let provider_id = route.map_or(self.endpoint.host(), |(provider, _)| provider).to_owned();
        Billing { provider_id, decision_id, ..Billing::default() }
    }

    /// The gateway refuses a target whose provider is not the route's.
    fn billing_target(&self, model: &str) -> Option<&BillingTarget> {
        let (provider, _) = model.split_once('/').filter(|_| self.endpoint.dialect() == Dialect::Gateway)?;
        self.policy.billing_target.as_ref().filter(|target| target.provider_id == provider)
    }
}
