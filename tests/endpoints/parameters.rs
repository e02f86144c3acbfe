//! A parameter that a server refuses is adapted once and remembered.

use super::*;

#[test]
fn max_tokens_is_renamed() {
    let world = after([]);
    let said =
        "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.";
    adapts_once(&world, |request| has(request, "max_tokens"), refusal(400, "unsupported_parameter", said));
    assert!(world.endpoint.last("review").body()["max_completion_tokens"].is_u64());
}

#[test]
fn max_tokens_is_lowered_to_the_stated_limit() {
    let world = after([]);
    let said = "Invalid max_tokens value, the valid range of max_tokens is [1, 1000]";
    adapts_once(&world, |request| request.body()["max_tokens"].as_u64() > Some(1000), refusal(400, "invalid", said));
    assert_eq!(world.endpoint.last("review").body()["max_tokens"], 1000);
}

#[test]
fn the_catalog_bounds_max_tokens_before_any_refusal() {
    let world = after([]);
    let model = json!({"id": "scripted/model", "top_provider": {"max_completion_tokens": 900}});
    world.endpoint.catalog(&json!({"data": [model]}));
    completes(&world);
    assert_eq!(count(&world, |request| request.body()["max_tokens"].as_u64() > Some(900)), 0);
    assert_eq!(world.endpoint.catalog_requests().len(), 1);
}

#[test]
fn stream_options_are_dropped() {
    let detail = json!({"detail": [{"type": "extra_forbidden", "loc": ["body", "stream_options"]}]});
    adapts_once(&after([]), |request| has(request, "stream_options"), http_json(422, &detail));
}

#[test]
fn streaming_is_dropped() {
    let said = "Your organization must be verified to stream this model.";
    adapts_once(&after([]), |request| has(request, "stream"), refusal(400, "unsupported_value", said));
}

#[test]
fn a_temperature_is_dropped() {
    let world = after([]);
    world.set("JEDEN_TOOL_CALLS", "json");
    let said = "Unsupported value: 'temperature' does not support 0.2 with this model.";
    adapts_once(&world, |request| has(request, "temperature"), refusal(400, "unsupported_value", said));
}

#[test]
fn images_are_left_out_for_a_model_that_takes_none() {
    let world = after([]);
    world.given("dot.gif", A_DOT);
    let has_image = |request: &Request| request.raw.contains("data:image/gif");
    refusing(&world, has_image, &refusal(400, "invalid", "This model does not support image input"));
    world.endpoint.first("execution", [calls([("read_image", json!({"path": "dot.gif"})), ("list_dir", json!({}))])]);
    completes(&world);
    assert_eq!(count(&world, has_image), 1);
    world.endpoint.seen("execution")[1].assert_paired();
    assert_contains(world.endpoint.last("execution").text(), "this model takes no images");
}

#[test]
fn a_response_format_is_dropped() {
    let world = after([]);
    world.set("JEDEN_TOOL_CALLS", "json");
    let said = "response_format.json_schema.strict: Input should be True";
    adapts_once(&world, |request| has(request, "response_format"), refusal(400, "invalid_request_error", said));
}

#[test]
fn tools_and_a_response_format_never_go_together() {
    for mode in ["native", "json"] {
        let world = after([]);
        world.set("JEDEN_TOOL_CALLS", mode);
        completes(&world);
        assert_eq!(count(&world, |request| has(request, "tools") == has(request, "response_format")), 0, "{mode}");
    }
}

#[test]
fn past_reasoning_is_left_out_or_filled_in_as_the_server_demands() {
    let thinking = stream([
        delta(json!({"reasoning_content": "hm", "content": r#"{"action":"message","text":"hi"}"#})),
        ending("stop"),
    ]);
    let world = after([]);
    let echoes = |request: &Request| request.raw.contains("reasoning_content");
    refusing(&world, echoes, &refusal(400, "invalid", "property 'reasoning_content' is unsupported"));
    world.endpoint.first("execution", [thinking]);
    completes(&world);
    assert_eq!(count(&world, echoes), 1);

    let omits = |request: &Request| request.raw.contains("tool_call_id") && !request.raw.contains("reasoning_content");
    let said = "The `reasoning_content` in the thinking mode must be passed back to the API.";
    adapts_once(&after([]), omits, refusal(400, "invalid_request_error", said));
}

#[test]
fn a_model_without_tools_is_told_of_the_json_mode() {
    let world = after([]);
    world.endpoint.script("intake", [refusal(400, "api_error", "library/tiny does not support tools")]);
    assert_contains(failure(&world), "JEDEN_TOOL_CALLS=json");
}

#[test]
fn a_small_ollama_window_is_named_as_the_cause() {
    let world = after([refusal(500, "api_error", "no user query found in messages")]);
    assert_contains(failure(&world), "OLLAMA_CONTEXT_LENGTH");
    assert_eq!(world.endpoint.seen("execution").len(), 1);
}

#[test]
fn a_suspected_truncation_only_warns() {
    let progress = delta(json!({"content": r#"{"action":"message","text":"Read them."}"#}));
    let short_read =
        stream([progress, ending_with_usage("stop", json!({"prompt_tokens": 2051, "completion_tokens": 9}))]);
    let world = after([read("0"), read("1"), read("2"), short_read]);
    for name in ["0", "1", "2"] {
        world.given(name, "some words on a line of filler\n".repeat(350));
    }
    completes(&world).assert_says("may have truncated").assert_says("OLLAMA_CONTEXT_LENGTH");
}
