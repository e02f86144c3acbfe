//! What one attempt used, what that cost, and who is charged.

use jeden_contracts::chat::{Billing, Cost, Price, Spend, Tokens};

use super::Client;
use crate::answer::Answer;
use crate::{BillingTarget, Request, Service, estimate_tokens};

/// Anthropic charges this many times the input rate for what is to stay cached for an hour.
const HOUR_CACHE_FACTOR: f64 = 2.0;

impl Client {
    pub(super) fn spend(&self, request: &Request<'_>, answer: &Answer) -> Spend {
        let tokens = tokens(request, answer);
        let served = answer.model.as_deref().unwrap_or(request.model);
        let estimate = self.price(request.model, served, &tokens).map(|price| cost(price, &tokens, answer));
        let billed = answer.billed.filter(|dollars| *dollars > 0.0 || !self.is_gateway());
        Spend {
            model: served.to_owned(),
            tokens,
            cost: billed.map(|dollars| estimate.unwrap_or_default().scaled_to(dollars)).or(estimate),
            billing: Some(self.billing(request.model, served, answer)),
        }
    }

    /// An alias costs what the model behind it does, unless the settings price the alias itself. What the settings or
    /// the endpoint state for either name wins over the bundled table.
    fn price(&self, asked: &str, served: &str, tokens: &Tokens) -> Option<Price> {
        let configured = self.policy.prices.contains_key(asked).then(|| self.describe(asked));
        let stated = [served, asked].map(|model| self.describe_as_stated(model));
        let bundled = [served, asked].into_iter().map(|model| self.describe(model));
        let mut sources = configured.into_iter().chain(stated).chain(bundled);
        sources.find_map(|info| info.rates_at(tokens.prompt()).price())
    }

    /// No reply names its billing target, so that is recorded from this side.
    fn billing(&self, asked: &str, served: &str, answer: &Answer) -> Billing {
        // The gateway's routing log has each reply under its id.
        let logged_id = answer.id.clone().filter(|_| self.is_gateway());
        let decision_id = logged_id.unwrap_or_else(|| format!("{:016x}", fastrand::u64(..)));
        if let Some((BillingTarget { provider_id, account_id, subscription_id }, quota_bucket)) = self.payer(asked) {
            return Billing { provider_id, account_id, subscription_id, quota_bucket, decision_id };
        }
        let route = served.split_once('/').filter(|_| self.is_gateway());
        let provider_id = route.map_or(self.endpoint.host(), |(provider, _)| provider).to_owned();
        Billing { provider_id, decision_id, ..Billing::default() }
    }

    fn is_gateway(&self) -> bool {
        self.endpoint.service() == Service::Gateway
    }
}

/// What the endpoint does not report is estimated. An answer that broke off has at most reported how it began.
fn tokens(request: &Request<'_>, answer: &Answer) -> Tokens {
    let reply = &answer.reply;
    let reply_bytes = reply.content.len() + reply.tool_calls.iter().map(|call| call.arguments.len()).sum::<usize>();
    let written = estimate_tokens(answer.output_bytes.max(reply_bytes));
    match answer.usage {
        Some(reported) if answer.stop.is_some() || answer.done => reported,
        Some(begun) => Tokens { output_tokens: begun.output_tokens.max(written), ..begun },
        None => Tokens { input_tokens: request.estimated_tokens(), output_tokens: written, ..Tokens::default() },
    }
}

fn cost(price: Price, tokens: &Tokens, answer: &Answer) -> Cost {
    if answer.hour_cache_tokens == 0 || tokens.cache_write_tokens == 0 {
        return price.of(tokens);
    }
    let hour_share = (answer.hour_cache_tokens as f64 / tokens.cache_write_tokens as f64).min(1.0);
    let cache_write = hour_share * HOUR_CACHE_FACTOR * price.input + (1.0 - hour_share) * price.cache_write;
    Price { cache_write, ..price }.of(tokens)
}
