//! What is particular to Anthropic's Messages.

use super::*;

fn anthropic(steps: impl IntoIterator<Item = Step>) -> World {
    let world = after(steps);
    world.unset("OPENAI_BASE_URL").set("ANTHROPIC_BASE_URL", world.endpoint.url());
    world.set("ANTHROPIC_API_KEY", "made-up-key-7710");
    world
}

fn error(kind: &str, message: &str) -> Value {
    json!({"type": "error", "error": {"type": kind, "message": message}})
}

fn whole_message(content: Value, usage: Value) -> Step {
    http_json(200, &json!({"type": "message", "content": content, "stop_reason": "tool_use", "usage": usage}))
}

fn listing() -> Value {
    json!({"type": "tool_use", "id": "toolu_1", "name": "list_dir", "input": {"path": "."}})
}

#[test]
fn a_long_run_is_read_from_the_cache() {
    let world = anthropic((0..20).map(|number| read(&format!("part{number}"))));
    for number in 0..20 {
        world.given(format!("part{number}"), format!("the words of part {number}\n").repeat(200));
    }
    completes(&world);
    let stats = world.jeden(&["stats", "--json"]).json();
    let [fresh, read, written] = ["inputTokens", "cacheReadTokens", "cacheWriteTokens"].map(|name| &stats[name]);
    let [fresh, read, written] = [fresh, read, written].map(|count| count.as_f64().unwrap());
    assert!(read / (fresh + read + written) > 0.85, "{stats}");
    // The counts of each answer's first event, and the output of its last.
    assert_eq!((fresh, &stats["outputTokens"]), (2.0 * 24.0, &json!(10 * 24)));
}

#[test]
fn the_key_and_the_version_go_with_every_request_and_the_list_gives_the_limits() {
    let world = anthropic([]);
    let model = json!({"id": "scripted/model", "max_input_tokens": 200_000, "max_tokens": 9000});
    world.endpoint.catalog(&json!({"data": [model], "has_more": false}));
    completes(&world);
    let (list, call) = (&world.endpoint.catalog_requests()[0], world.endpoint.last("review"));
    assert_eq!([&list.target, &call.target], ["/v1/models?limit=1000", "/v1/messages"]);
    for headers in [&list.headers, &call.headers] {
        assert_eq!(headers["authorization"], "Bearer made-up-key-7710");
        assert_eq!([&headers["x-api-key"], &headers["anthropic-version"]], ["made-up-key-7710", "2026-10-21"]);
    }
    assert_eq!(budget(&call), 9000);
}

#[test]
fn blocks_go_back_in_their_order_from_an_unstreamed_answer_too() {
    let blocks = json!([
        {"type": "redacted_thinking", "data": "first"},
        {"type": "text", "text": "Looking."},
        listing(),
        {"type": "redacted_thinking", "data": "second", "added_later": true},
        {"type": "text", "text": "And again."},
        {"type": "tool_use", "id": "toolu_2", "name": "list_dir", "input": {}},
    ]);
    let world = anthropic([whole_message(blocks.clone(), Value::Null)]);
    completes(&world);
    assert_eq!(world.endpoint.last("execution").body()["messages"][1]["content"], blocks);
}

#[test]
fn what_stays_cached_for_an_hour_costs_twice_the_input() {
    let lives = json!({"ephemeral_5m_input_tokens": 100, "ephemeral_1h_input_tokens": 100});
    let usage = json!({"cache_creation_input_tokens": 200, "cache_creation": lives});
    let world = anthropic([whole_message(json!([listing()]), usage)]);
    world.configure(&json!({"prices": {"scripted/model": {"input": 10_000, "output": 0, "cacheWrite": 12_500}}}));
    completes(&world);
    assert_eq!(usage_events(&world)[1]["cost"]["total"], 1.25 + 2.0);
}

#[test]
fn passing_errors_are_retried_wherever_they_come() {
    let start = json!({"type": "message_start", "message": {"content": []}});
    completes(&anthropic([
        http_json(529, &error("overloaded_error", "Overloaded")),
        events([start.clone(), error("overloaded_error", "Overloaded")]),
        events([start.clone(), error("rate_limit_error", "Slow down")]),
        events([start.clone(), json!({"type": "message_stop"})]),
        events([
            start,
            json!({"type": "content_block_delta", "index": 7, "delta": {"type": "text_delta", "text": "?"}}),
        ]),
        http_json(400, &error("api_error", "Try again")).header("x-should-retry", "true"),
    ]));
}

#[test]
fn a_final_error_is_reported_once_with_its_fix() {
    let cap = "You have reached your specified API usage limits. You will regain access on 2027-01-01.";
    let cases = [
        (
            http_json(401, &error("authentication_error", "invalid key made-up-key-7710")),
            "[REDACTED]. Check ANTHROPIC_API_KEY",
        ),
        (http_json(400, &error("invalid_request_error", cap)), "spend limit, or wait for it with --wait-for-quota"),
        (events([error("billing_error", "No funds")]), "Top up"),
        (http_json(404, &error("not_found_error", "model: nobody")), "ANTHROPIC_BASE_URL"),
        (http_json(500, &error("api_error", "It will fail again")).header("x-should-retry", "false"), "fail again"),
    ];
    for (fault, expected) in cases {
        let world = anthropic([fault]);
        assert_contains(failure(&world), expected);
        assert_eq!(world.endpoint.seen("execution").len(), 1, "{expected}");
    }
}

#[test]
fn a_spend_cap_is_waited_for_when_asked() {
    let cap = http_json(400, &error("invalid_request_error", "You have reached your specified API usage limits."));
    anthropic([cap]).pursue(&["--allow-write", "--wait-for-quota", "1h"]).assert_complete();
}

#[test]
fn a_window_that_fills_in_mid_answer_is_compacted() {
    let full = stream([delta(json!({"content": "I was"})), ending("model_context_window_exceeded")]);
    let world = anthropic([read("long"), read("long"), full]);
    world.given("long", "some words on a line of filler\n".repeat(350));
    world.endpoint.script("compaction", [say("It was read.")]);
    completes(&world);
    assert_contains(world.endpoint.last("execution").text(), "It was read.");
}

#[test]
fn an_effort_turns_thinking_on_or_off_where_the_model_has_that_switch() {
    for (effort, kind, level) in
        [("high", "adaptive", "high"), ("minimal", "adaptive", "low"), ("none", "disabled", "low")]
    {
        let world = anthropic([]);
        completes(world.set("JEDEN_EFFORT", effort));
        let request = world.endpoint.last("review");
        assert_eq!([&request.body()["thinking"]["type"], &request.body()["output_config"]["effort"]], [kind, level]);
    }
    let world = anthropic([]);
    let refused = http_json(400, &error("invalid_request_error", "adaptive thinking is not supported on this model"));
    adapts_once(world.set("JEDEN_EFFORT", "high"), |request| has(request, "thinking"), refused);
    assert_eq!(world.endpoint.last("review").body()["output_config"]["effort"], "high");
}

#[test]
fn a_server_that_knows_no_cache_marks_or_cannot_keep_to_a_schema_is_asked_without() {
    let refused = http_json(400, &error("invalid_request_error", "cache_control: Extra inputs are not permitted"));
    adapts_once(&anthropic([]), |request| request.raw.contains("cache_control"), refused);

    let unmet = stream([delta(json!({"content": "{"})), ending("schema_enforcement_failed")]);
    adapts_once(anthropic([]).set("JEDEN_TOOL_CALLS", "json"), |request| has(request, "output_config"), unmet);
}

#[test]
fn the_key_is_kept_from_commands_and_checks_only_while_it_is_the_endpoints() {
    let check = r#"test "${ANTHROPIC_API_KEY-unset}" = "$(cat seen)" && test -f notes.txt"#;
    for (is_the_endpoints, expected) in [(true, "unset\n"), (false, "made-up-key-7710\n")] {
        let world = anthropic([shell("echo ${ANTHROPIC_API_KEY-unset} > seen")]);
        if !is_the_endpoints {
            world.set("OPENAI_BASE_URL", world.endpoint.url() + "/v1");
        }
        world.pursue(&["--allow-write", "--allow-command", "--check", check]).assert_complete();
        assert_eq!(world.read("seen"), expected);
        assert_eq!(world.endpoint.last("review").headers.contains_key("authorization"), is_the_endpoints);
    }
}

#[test]
fn blocks_that_share_an_index_stay_apart() {
    let start = |block: Value| json!({"type": "content_block_start", "index": 0, "content_block": block});
    let input = json!({"type": "input_json_delta", "partial_json": r#"{"path":"a","content":""}"#});
    let world = anthropic([events([
        start(json!({"type": "text", "text": "Writing."})),
        start(json!({"type": "tool_use", "id": "a", "name": "write_file", "input": {}})),
        json!({"type": "content_block_delta", "index": 0, "delta": input}),
        json!({"type": "message_delta", "delta": {"stop_reason": "tool_use"}}),
    ])]);
    completes(&world);
    assert!(world.exists("a"));
    assert_contains(world.endpoint.last("execution").text(), "Writing.");
}
