//! What an endpoint says about its models. Each provider spells it differently, and many say nothing.

use std::collections::BTreeMap;

use jeden_contracts::chat::Price;
use serde_json::Value;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct ModelInfo {
    pub context_window: Option<u64>,
    pub max_output_tokens: Option<u32>,
    pub price: Option<Price>,
    /// Whether it makes native tool calls.
    pub tools: Option<bool>,
    pub available: Option<bool>,
}

/// Models by name.
pub type Catalog = BTreeMap<String, ModelInfo>;

pub(crate) fn parse(body: &[u8]) -> Option<Catalog> {
    let listing: Value = serde_json::from_slice(body).ok()?;
    let entries = [&listing["data"], &listing["models"], &listing].into_iter().find_map(Value::as_array)?;
    // Gemini lists `models/NAME` and is asked for `NAME`.
    let name = |entry: &Value| Some(entry["id"].as_str()?.trim_start_matches("models/").to_owned());
    Some(entries.iter().filter_map(|entry| Some((name(entry)?, info(entry)))).collect())
}

fn info(entry: &Value) -> ModelInfo {
    let count = |pointers: &[&str]| pointers.iter().find_map(|at| entry.pointer(at)?.as_u64().filter(|n| *n > 0));
    let output = count(&["/maxOutputTokens", "/top_provider/max_completion_tokens", "/max_completion_tokens"]);
    ModelInfo {
        context_window: count(&[
            "/contextWindow",
            "/context_length",
            "/context_window",
            "/max_model_len",
            "/meta/n_ctx",
        ]),
        max_output_tokens: output.and_then(|tokens| tokens.try_into().ok()),
        price: price(&entry["price"], ["input", "output", "cacheRead", "cacheWrite"], 1.0).or_else(|| {
            price(&entry["pricing"], ["prompt", "completion", "input_cache_read", "input_cache_write"], 1e6)
        }),
        tools: entry["tools"].as_bool(),
        available: entry["available"].as_bool(),
    }
}

/// A negative rate means that it varies. Cached tokens without a rate of their own cost what input does.
fn price(rates: &Value, names: [&str; 4], scale: f64) -> Option<Price> {
    let [input, output, cache_read, cache_write] = names.map(|name| {
        let rate = rates[name].as_f64().or_else(|| rates[name].as_str()?.parse().ok());
        rate.filter(|rate| rate.is_finite() && *rate >= 0.0).map(|rate| rate * scale)
    });
    let input = input?;
    Some(Price {
        input,
        output: output?,
        cache_read: cache_read.unwrap_or(input),
        cache_write: cache_write.unwrap_or(input),
    })
}
