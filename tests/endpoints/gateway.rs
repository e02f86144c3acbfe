//! Brama's strict dialect.

use std::collections::BTreeSet;

use hmac::{Hmac, KeyInit, Mac};
use sha2::{Digest, Sha256};

use super::*;

const SECRET: &str = "made-up-signing-secret";

fn behind_gateway(steps: impl IntoIterator<Item = Step>) -> World {
    let world = after(steps);
    world.set("BRAMA_URL", world.endpoint.url()).set("BRAMA_TOKEN", "made-up-bearer");
    world.set("WISENT_APP_AGENT_AUTH_SECRET", SECRET);
    world
}

fn gateway_error(status: u16, code: &str, retryable: bool) -> Step {
    http_json(status, &json!({"error": {"message": format!("it said {code}"), "code": code, "retryable": retryable}}))
}

#[track_caller]
fn assert_signed(request: &Request) {
    let digest = if request.raw.is_empty() { String::new() } else { hex::encode(Sha256::digest(&request.raw)) };
    let mut mac = Hmac::<Sha256>::new_from_slice(SECRET.as_bytes()).unwrap();
    mac.update(format!("wisent-app:{}:{digest}", request.headers["x-agent-timestamp"]).as_bytes());
    assert_eq!(request.headers["x-agent-signature"], hex::encode(mac.finalize().into_bytes()));
    assert_eq!(request.headers["authorization"], "Bearer made-up-bearer");
}

#[test]
fn every_request_is_signed_and_holds_only_keys_that_the_gateway_accepts() {
    let world = behind_gateway([]);
    world.set("JEDEN_TOOL_CALLS", "json");
    completes(&world);
    for request in world.endpoint.requests() {
        assert_signed(&request);
        assert_eq!(request.target, "/v1/chat/completions");
        let keys: Vec<_> = request.body().as_object().unwrap().keys().collect();
        assert_eq!(keys, ["model", "messages", "max_tokens", "temperature", "stream"]);
    }
    let catalog = &world.endpoint.catalog_requests()[0];
    assert_signed(catalog);
    assert_eq!(catalog.headers["x-jeden-schema-min"], "1");
}

#[test]
fn a_retry_is_signed_again_in_a_later_second() {
    let world = behind_gateway([
        gateway_error(429, "provider_rate_limited", true),
        gateway_error(504, "dependency_timeout", true),
    ]);
    completes(&world);
    let attempts = &world.endpoint.seen("execution")[..3];
    attempts.iter().for_each(|request| assert_signed(request));
    assert!(attempts.is_sorted_by(|a, b| a.headers["x-agent-timestamp"] < b.headers["x-agent-timestamp"]));
}

#[test]
fn final_codes_are_not_retried_whatever_their_status() {
    let codes = [
        (426, "secure_transport_required"),
        (502, "provider_failure"),
        (502, "provider_quota_exhausted"),
        (503, "credential_unauthorized"),
        (503, "subscription_reauthorization_required"),
    ];
    for (status, code) in codes {
        let world = behind_gateway([]);
        world.endpoint.script("intake", [gateway_error(status, code, false)]);
        assert_contains(failure(&world), code);
        assert_eq!(world.endpoint.requests().len(), 1, "{code}");
    }
}

#[test]
fn a_stream_without_its_last_line_has_failed() {
    let entry = json!({"id": "a", "function": {"name": "write_file", "arguments": r#"{"path":"a","content":""}"#}});
    let world =
        behind_gateway([stream([delta(json!({"tool_calls": [entry]})), ending("tool_calls").replace(DONE, "")])]);
    completes(&world);
    assert!(!world.exists("a"));
}

#[test]
fn calls_are_priced_from_the_catalog_and_charged_to_the_billing_target() {
    let world = behind_gateway([]);
    let target = json!({"providerId": "scripted", "accountId": "acme", "subscriptionId": "team"});
    world.configure(&json!({"billing": target}));
    let price = json!({"input": 10_000, "output": 100_000, "cacheRead": 5_000, "cacheWrite": 0});
    world.endpoint.catalog(&json!({"models": [{"id": "scripted/model", "available": true, "price": price}]}));
    let usage = json!({"prompt_tokens": 300, "completion_tokens": 10, "prompt_tokens_details": {"cached_tokens": 100}});
    let answer = delta(json!({"content": plan(["notes.txt says hello"]).to_string()}));
    world.endpoint.script("intake", [stream([answer, ending_with_usage("stop", usage)])]);
    completes(&world);

    assert_eq!(world.endpoint.last("review").body()["billingTarget"], target);
    let events = world.read_json(".jeden/usage.json")["events"].as_array().unwrap().clone();
    assert_eq!(
        events[0]["cost"],
        json!({"input": 2.0, "output": 1.0, "cacheRead": 0.5, "cacheWrite": 0.0, "total": 3.5})
    );
    assert_eq!((&events[0]["totalTokens"], &events[0]["billing"]["subscriptionId"]), (&json!(310), &json!("team")));
    let decisions: BTreeSet<_> = events.iter().map(|event| event["billing"]["decisionId"].as_str().unwrap()).collect();
    assert_eq!(decisions.len(), 4);
}

#[test]
fn a_call_is_recorded_under_the_id_in_the_routing_log() {
    let world = behind_gateway([]);
    let answer = delta(json!({"content": plan(["notes.txt says hello"]).to_string()}));
    world
        .endpoint
        .script("intake", [stream([event(json!({"id": "route-17", "choices": []})), answer, ending("stop")])]);
    completes(&world);
    assert_eq!(usage_events(&world)[0]["billing"]["decisionId"], "route-17");
}

#[test]
fn a_providers_limit_is_learned_through_the_gateway() {
    let error = json!({"message": "max_tokens: 25000 > 8000", "code": "provider_failure", "retryable": false});
    let world = behind_gateway([]);
    adapts_once(&world, |request| budget(request) > 8000, http_json(502, &json!({"error": error})));
    assert_eq!(budget(&world.endpoint.last("review")), 8000);
}
