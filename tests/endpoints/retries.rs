use std::time::{Duration, SystemTime};

use super::*;

fn gap_before_retry(world: &World) -> Duration {
    let requests = world.endpoint.seen("execution");
    requests[1].received - requests[0].received
}

fn models(world: &World) -> Vec<String> {
    world.endpoint.requests().iter().map(|request| request.body()["model"].as_str().unwrap().to_owned()).collect()
}

fn no_quota() -> Step {
    refusal(429, "insufficient_quota", "You exceeded your current quota")
}

#[test]
fn passing_faults_do_not_colour_the_exit_status() {
    let page = http(502, "text/html", "<html>Bad Gateway</html>");
    completes(&after([refusal(500, "error", "oops"), page, refusal(529, "overloaded", "busy"), refusal(408, "", "")]));
}

#[test]
fn a_connection_that_the_server_closed_while_idle_is_replaced() {
    completes(&after([write("a", "1").then(Ending::HangUp), write("b", "2").then(Ending::HangUp)]));
}

#[test]
fn retry_after_is_honoured_in_each_spelling() {
    let limited = || refusal(429, "rate_limit_exceeded", "slow down");
    let by_date = step(move |_| {
        limited().header("retry-after", &httpdate::fmt_http_date(SystemTime::now() + Duration::from_secs(2)))
    });
    for fault in [limited().header("retry-after", "1"), limited().header("retry-after-ms", "1000"), by_date] {
        let world = after([fault]);
        completes(&world);
        assert!(gap_before_retry(&world) >= Duration::from_secs(1));
    }
}

#[test]
fn a_final_refusal_is_reported_once_in_the_providers_words_with_its_fix() {
    let cases = [
        (
            refusal(401, "invalid_api_key", "Incorrect key: made-up-key-5521"),
            ["Incorrect key: [REDACTED]", "OPENAI_API_KEY"],
        ),
        (refusal(400, "400", "Please pass a valid API key."), ["a valid API key", "OPENAI_API_KEY"]),
        (refusal(404, "model_not_found", "no such model"), ["no such model", "--model"]),
        (no_quota(), ["exceeded your current quota", "--wait-for-quota"]),
        (refusal(429, "rate", "later").header("retry-after", "7200"), ["a wait of 2h", "--wait-for-quota"]),
        (http_json(400, &json!([{"error": {"code": 400, "message": "bad field"}}])), ["400", "bad field"]),
        (http(200, "text/html", "<html>Sign in</html>"), ["a web page", "OPENAI_BASE_URL"]),
        (http(307, "text/plain", "").header("location", "/elsewhere"), ["Redirects", "OPENAI_BASE_URL"]),
        (stream([ending("content_filter")]), ["content filter", "--model"]),
    ];
    for (fault, expected) in cases {
        let world = after([]);
        world.set("OPENAI_API_KEY", "made-up-key-5521").endpoint.script("intake", [fault]);
        let message = failure(&world);
        expected.iter().for_each(|piece| assert_contains(&message, piece));
        assert_eq!(world.endpoint.requests().len(), 1, "{message}");
    }
}

#[test]
fn a_quota_is_waited_for_when_asked() {
    let world = after([no_quota(), no_quota(), no_quota()]);
    world.pursue(&["--allow-write", "--wait-for-quota", "1h"]).assert_complete().assert_says("for the quota");
}

#[test]
fn the_wait_for_a_quota_has_an_end() {
    let world = after([]);
    world.endpoint.script("execution", [no_quota()]);
    let outcome = world.pursue(&["--allow-write", "--wait-for-quota", "1s"]).assert_ends(exit::FAILED);
    assert_contains(outcome.blocker(), "exceeded your current quota");
    assert!(world.endpoint.seen("execution").len() > 1);
}

#[test]
fn a_signal_ends_a_long_wait() {
    let world = after([no_quota().header("retry-after", "3000")]);
    let running = world.spawn_pursuit(&["--allow-write", "--wait-for-quota", "1h"]);
    wait_until("it waits", || running.stderr().contains("for the quota"));
    running.stop(Signal::TERM).assert_ends(exit::INTERRUPTED);
}

#[test]
fn a_fallback_serves_while_the_first_model_is_down() {
    let world = after([]);
    world.configure(&json!({"modelRouting": {"fallbacks": ["spare/model"], "retry": {"maxAttempts": 2}}}));
    refusing(&world, |request| request.body()["model"] == "scripted/model", &refusal(503, "down", "no capacity"));
    completes(&world);
    assert_eq!(models(&world), [&["scripted/model"; 2][..], &["spare/model"; 4]].concat());
    assert_eq!(world.read_json(".jeden/usage.json")["events"][0]["model"], "spare/model");
}

#[test]
fn a_rejected_key_is_not_tried_on_a_fallback() {
    let world = after([]);
    world.set("JEDEN_MODEL_ROUTING_FALLBACKS", "spare/model").endpoint.script("intake", [refusal(401, "", "revoked")]);
    assert_contains(failure(&world), "revoked");
    assert_eq!(models(&world), ["scripted/model"]);
}
