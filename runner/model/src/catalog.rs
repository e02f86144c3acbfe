//! What an endpoint says about its models. Each provider spells it differently, and many say nothing.

use std::collections::BTreeMap;

use jeden_contracts::chat::Rates;
use serde::Deserialize;
use serde_json::Value;

use crate::Service;

/// What one source, or all of them together, know of a model.
#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct ModelInfo {
    pub context_window: Option<u64>,
    pub max_output_tokens: Option<u32>,
    pub rates: Rates,
    pub long_requests: Option<Tier>,
}

/// The rates of a request that is longer than so many tokens.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Tier {
    above_tokens: u64,
    rates: Rates,
}

impl ModelInfo {
    /// Fills the gaps from a source that counts for less.
    pub(crate) fn or(self, other: Self) -> Self {
        let states_a_price = self.rates != Rates::default();
        Self {
            context_window: self.context_window.or(other.context_window),
            max_output_tokens: self.max_output_tokens.or(other.max_output_tokens),
            rates: self.rates.or(other.rates),
            long_requests: if states_a_price { self.long_requests } else { other.long_requests },
        }
    }

    pub(crate) fn rates_at(&self, prompt_tokens: u64) -> Rates {
        match self.long_requests {
            Some(tier) if prompt_tokens > tier.above_tokens => tier.rates.or(self.rates),
            _ => self.rates,
        }
    }
}

/// Models by name.
pub type Catalog = BTreeMap<String, ModelInfo>;

pub(crate) fn parse(body: &[u8], service: Service) -> Option<Catalog> {
    let listing: Value = serde_json::from_slice(body).ok()?;
    let entries = [&listing["data"], &listing["models"], &listing].into_iter().find_map(Value::as_array)?;
    // Gemini lists `models/NAME` and is asked for `NAME`.
    let name = |entry: &Value| Some(entry["id"].as_str()?.trim_start_matches("models/").to_owned());
    Some(entries.iter().filter_map(|entry| Some((name(entry)?, info(entry, service)))).collect())
}

const WINDOW: &[&str] =
    &["/contextWindow", "/context_length", "/context_window", "/max_model_len", "/meta/n_ctx", "/max_input_tokens"];
const MAX_OUTPUT: &[&str] = &[
    "/maxOutputTokens",
    "/top_provider/max_completion_tokens",
    "/max_completion_tokens",
    "/max_output_tokens",
    "/max_tokens",
];

fn info(entry: &Value, service: Service) -> ModelInfo {
    let count = |pointers: &[&str]| pointers.iter().find_map(|at| entry.pointer(at)?.as_u64().filter(|n| *n > 0));
    let per_million = rates(&entry["price"], ["input", "output", "cacheRead", "cacheWrite"], 1.0, service);
    let per_token = ["prompt", "completion", "input_cache_read", "input_cache_write"];
    ModelInfo {
        context_window: count(WINDOW),
        max_output_tokens: count(MAX_OUTPUT).and_then(|tokens| tokens.try_into().ok()),
        rates: per_million.or(rates(&entry["pricing"], per_token, 1e6, service)),
        long_requests: None,
    }
}

/// A negative rate means that it varies. The gateway writes 0 for one that it does not know.
fn rates(listed: &Value, names: [&str; 4], scale: f64, service: Service) -> Rates {
    let is_known = |rate: &f64| rate.is_finite() && (*rate > 0.0 || *rate == 0.0 && service != Service::Gateway);
    let [input, output, cache_read, cache_write] = names.map(|name| {
        let rate = listed[name].as_f64().or_else(|| listed[name].as_str()?.parse().ok());
        rate.filter(is_known).map(|rate| rate * scale)
    });
    Rates { input, output, cache_read, cache_write }
}
