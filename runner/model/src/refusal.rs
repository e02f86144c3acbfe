//! What an error from the endpoint means. Providers agree on little, so status, code and wording all count.

use std::time::{Duration, SystemTime};

use reqwest::header::HeaderMap;
use serde_json::Value;

use crate::{Failure, FailureKind, Service};

const MAX_MESSAGE_CHARS: usize = 600;

const OVERFLOW: &[&str] = &[
    "context_length_exceeded",
    "exceed_context_size",
    "context length",
    "context window",
    "context size",
    "context limit",
    "prompt is too long",
    "input is too long",
    "too long and exceeds limit",
    "maximum prompt length",
    "maximum model length",
    "exceeds the maximum number of tokens",
    "reduce the length of the messages",
    "request_too_large",
];
const QUOTA: &[&str] = &[
    "insufficient_quota",
    "quota_exhausted",
    "credit balance",
    "insufficient balance",
    "usage_limit_reached",
    "billing_error",
    "billing_hard_limit",
];
const SUBSCRIPTION_UNUSABLE: &[&str] = &["subscription_unavailable", "subscription_reauthorization_required"];
const SPEND_CAP: &[&str] = &["api usage limits", "spend limit", "spending cap"];
const MODEL_UNAVAILABLE: &[&str] = &[
    "model_not_found",
    "deploymentnotfound",
    "not a valid model",
    "model not exist",
    "provider_failure",
    "credential_unauthorized",
    "subscription_reauthorization_required",
];

/// An HTTP error and its body.
pub(crate) fn from_response(status: u16, headers: &HeaderMap, body: &[u8], service: Service) -> Failure {
    let parsed = serde_json::from_slice(body).unwrap_or_else(|_| Value::from(String::from_utf8_lossy(body)));
    // Gemini wraps its error in a list.
    let parsed = parsed.get(0).unwrap_or(&parsed);
    let error = parsed.get("error").filter(|error| !error.is_null()).unwrap_or(parsed);
    let failure = classify(Some(status), error, &format!("the endpoint answered {status}"), service);
    let should_retry = headers.get("x-should-retry").and_then(|value| value.to_str().ok()?.parse().ok());
    let kind = match (failure.kind, should_retry) {
        (FailureKind::Outage, Some(false)) => FailureKind::ModelUnavailable,
        (FailureKind::Rejected, Some(true)) => FailureKind::Transient,
        (kind, _) => kind,
    };
    Failure { kind, retry_after: retry_after(headers).or(failure.retry_after), ..failure }
}

/// An error inside a stream that began well.
pub(crate) fn from_stream(error: &Value, service: Service) -> Failure {
    let number = |value: &Value| value.as_u64().or_else(|| value.as_str()?.parse().ok());
    let status = number(&error["code"]).or_else(|| number(&error["status"])).filter(|code| (400..600).contains(code));
    let named = || [&error["code"], &error["type"]].into_iter().find_map(|name| status_of(name.as_str()?));
    let status = status.map(|code| code as u16).or_else(named);
    classify(status, error, "the endpoint failed in mid-answer", service)
}

/// The status that goes with an error's name in Messages or Responses.
fn status_of(name: &str) -> Option<u16> {
    match name {
        "authentication_error" | "invalid_api_key" => Some(401),
        "permission_error" => Some(403),
        "not_found_error" => Some(404),
        "rate_limit_error" | "rate_limit_exceeded" => Some(429),
        _ if name.starts_with("invalid_") || name.contains("image") || name.contains("policy") => Some(400),
        _ => None,
    }
}

fn classify(status: Option<u16>, error: &Value, lead: &str, service: Service) -> Failure {
    let message = describe(error);
    let said = format!("{message} {} {}", error["code"], error["type"]).to_lowercase();
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| said.contains(phrase));
    let key = service.key_variable();

    let (kind, fix) = match status {
        Some(401) => (FailureKind::Credentials, format!("Check {key}")),
        // Gemini refuses a key with 400.
        Some(400) if says(&["valid api key", "api key expired"]) => (FailureKind::Credentials, format!("Check {key}")),
        _ if says(SPEND_CAP) => (
            FailureKind::Quota,
            "Raise the account's spend limit, or wait for it with --wait-for-quota DURATION".into(),
        ),
        _ if status == Some(402) || says(QUOTA) => {
            (FailureKind::Quota, "Top up the account, or wait for it with --wait-for-quota DURATION".into())
        }
        // No wait helps a request that alone is above the allowance of a minute.
        Some(429) if says(&["request too large"]) && says(&["(tpm)"]) => (FailureKind::Overflow, String::new()),
        Some(429) => (FailureKind::RateLimited, "Try later, or wait for it with --wait-for-quota DURATION".into()),
        _ if status == Some(413) || says(OVERFLOW) => (FailureKind::Overflow, String::new()),
        // Ollama drops the start of a conversation that outgrows its window, then misses what it dropped.
        _ if says(&["no user query found"]) => (FailureKind::Setup, RAISE_THE_WINDOW.into()),
        _ if says(&["does not support tools", "support tool use", "enable-auto-tool-choice", "--jinja"]) => {
            (FailureKind::NoToolCalls, "Set JEDEN_TOOL_CALLS=json, which needs no native tool calls".into())
        }
        _ if says(MODEL_UNAVAILABLE) => (FailureKind::ModelUnavailable, "Choose another model with --model".into()),
        Some(403) => (FailureKind::Credentials, format!("Check that {key} may use this model")),
        Some(404 | 405) => {
            let url = service.url_variable();
            let shape = if service == Service::OpenAi { ", which for most servers ends in /v1" } else { "" };
            (FailureKind::ModelUnavailable, format!("Check the model's name, JEDEN_API, and {url}{shape}"))
        }
        Some(407) => (FailureKind::Setup, "Put the proxy's user and password in its address".into()),
        Some(426) => (FailureKind::Setup, format!("Use https:// in {}", service.url_variable())),
        Some(300..=399) => {
            (FailureKind::Setup, format!("Redirects are not followed: set {} to the target", service.url_variable()))
        }
        _ if error["retryable"] == true => (FailureKind::Outage, String::new()),
        Some(500..) if error["retryable"] == false => (FailureKind::ModelUnavailable, String::new()),
        // llama.cpp refuses a parameter with 500.
        Some(500 | 501) if says(&["unsupported param", "not supported"]) => (FailureKind::Rejected, String::new()),
        None | Some(408 | 409 | 425 | 500..) => (FailureKind::Outage, String::new()),
        Some(_) => (FailureKind::Rejected, String::new()),
    };
    let message = if message.is_empty() { lead.to_owned() } else { format!("{lead}: {message}") };
    let blames_payer = kind == FailureKind::Quota || says(SUBSCRIPTION_UNUSABLE);
    Failure {
        kind,
        message,
        fix: Some(fix).filter(|fix| !fix.is_empty()),
        retry_after: delay_in_body(error),
        blames_payer,
    }
}

pub(crate) const RAISE_THE_WINDOW: &str = "If this is Ollama, its window is too small: start it with \
    OLLAMA_CONTEXT_LENGTH=32768 or more, and set context.maxTokens to the same";

/// The provider's own words, on one bounded line.
fn describe(error: &Value) -> String {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let mut message = text(error.get("message").or(error.get("detail")).unwrap_or(error));
    // OpenRouter keeps the real cause under `raw`.
    for extra in [&error["param"], &error["metadata"]["raw"]].into_iter().filter(|extra| !extra.is_null()).map(text) {
        if !message.contains(&extra) {
            message = format!("{message} ({extra})");
        }
    }
    let words: Vec<_> =
        message.split(|c: char| c.is_whitespace() || c.is_control()).filter(|w| !w.is_empty()).collect();
    words.join(" ").chars().take(MAX_MESSAGE_CHARS).collect()
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let header = |name: &str| Some(headers.get(name)?.to_str().ok()?.trim());
    let seconds = |text: &str, scale: f64| Duration::try_from_secs_f64(text.parse::<f64>().ok()? * scale).ok();
    header("retry-after-ms").and_then(|text| seconds(text, 1e-3)).or_else(|| {
        let text = header("retry-after")?;
        seconds(text, 1.0).or_else(|| httpdate::parse_http_date(text).ok()?.duration_since(SystemTime::now()).ok())
    })
}

/// Gemini sends no header, but a `RetryInfo` with a delay such as `34s` or `1.5s`.
fn delay_in_body(error: &Value) -> Option<Duration> {
    let delay = error["details"].as_array()?.iter().find_map(|detail| detail["retryDelay"].as_str())?;
    Duration::try_from_secs_f64(delay.strip_suffix('s')?.parse().ok()?).ok()
}
