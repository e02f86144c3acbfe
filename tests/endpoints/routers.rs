//! OpenRouter and Gemini, on chat completions.

use std::time::Duration;

use super::*;

#[test]
fn claude_behind_a_router_is_asked_to_cache_on_one_route() {
    let world = after([]);
    let session = completes(world.set("JEDEN_MODEL", "anthropic/claude-next")).session_id();
    for request in world.endpoint.requests() {
        assert_eq!(request.body()["cache_control"], json!({"type": "ephemeral"}));
        assert_eq!(request.body()["session_id"], session);
    }
    let other = after([]);
    completes(&other);
    assert_eq!(count(&other, |request| has(request, "cache_control") || has(request, "session_id")), 0);
}

#[test]
fn a_router_that_knows_no_such_keys_is_asked_without() {
    let refused = refusal(400, "invalid", "Unrecognized request argument supplied: session_id");
    adapts_once(after([]).set("JEDEN_MODEL", "anthropic/claude-next"), |request| has(request, "session_id"), refused);
}

#[test]
fn claudes_thinking_is_bound_behind_a_router_too_and_no_other_models_is() {
    for (kind, outlasts_the_prompt) in [("anthropic-claude-v1", false), ("google-gemini-v1", true)] {
        let details = json!([{"type": "reasoning.text", "text": "hm", "signature": "signed-here", "format": kind}]);
        let call = json!({"id": "a", "function": {"name": "list_dir", "arguments": "{}"}});
        let world =
            after([stream([delta(json!({"reasoning_details": details, "tool_calls": [call]})), ending("stop")])]);
        world.pursue(&["--allow-write", "--max-steps", "2"]).assert_ends(exit::PAUSED);
        assert_contains(&world.endpoint.last("execution").raw, "signed-here");
        world.given("AGENTS.md", "Keep it short.\n").continue_work(&["--allow-write"]).assert_complete();
        assert_eq!(world.endpoint.last("execution").raw.contains("signed-here"), outlasts_the_prompt, "{kind}");
    }
}

fn can_only_afford(tokens: u32) -> Step {
    let words = "This request requires more credits, or fewer max_tokens. You requested up to 25000 tokens, but";
    refusal(402, "402", &format!("{words} can only afford {tokens}. To increase, add more credits"))
}

#[test]
fn the_budget_is_lowered_to_what_the_credit_covers() {
    let world = after([]);
    adapts_once(&world, |request| budget(request) > 3000, can_only_afford(3000));
    assert_eq!(budget(&world.endpoint.last("review")), 2700);

    let world = after([can_only_afford(12)]);
    assert_contains(failure(&world), "Top up");
    assert_eq!(world.endpoint.seen("execution").len(), 1);
}

#[test]
fn geminis_delay_is_read_from_the_body() {
    let limited = |delay: &str| {
        let details = json!([{"@type": "google.rpc.Help"}, {"@type": "google.rpc.RetryInfo", "retryDelay": delay}]);
        http_json(429, &json!([{"error": {"code": 429, "message": "Quota exceeded", "details": details}}]))
    };
    let world = after([limited("1.2s")]);
    completes(&world);
    let seen = world.endpoint.seen("execution");
    assert!(seen[1].received - seen[0].received >= Duration::from_millis(1200));
    assert_contains(failure(&after([limited("7200s")])), "a wait of 2h");
}
