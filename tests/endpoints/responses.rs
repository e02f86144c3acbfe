//! What is particular to OpenAI's Responses.

use super::*;

fn openai(steps: impl IntoIterator<Item = Step>) -> World {
    speaking(Format::Responses, steps)
}

fn whole_response(output: Value, usage: Value) -> Step {
    http_json(
        200,
        &json!({"object": "response", "status": "completed", "error": null, "output": output, "usage": usage}),
    )
}

fn failed(code: &str, message: &str) -> Step {
    let response = json!({"status": "failed", "error": {"code": code, "message": message}});
    events([json!({"type": "response.failed", "response": response})])
}

#[test]
fn cached_tokens_are_not_counted_twice_and_a_session_keeps_its_cache_key() {
    let world = openai([]);
    let session = completes(&world).session_id();
    let event = &usage_events(&world)[0];
    let counts = ["inputTokens", "cacheReadTokens", "cacheWriteTokens", "outputTokens"].map(|name| &event[name]);
    assert_eq!(counts, [10, 70, 20, 10]);
    assert_eq!(count(&world, |request| request.body()["prompt_cache_key"] != session), 0);
}

#[test]
fn a_message_keeps_its_phase_even_when_its_reasoning_is_gone() {
    let call = json!({"id": "a", "function": {"name": "list_dir", "arguments": "{}"}});
    let world = openai([stream([delta(json!({"content": "Looking.", "tool_calls": [call]})), ending("tool_calls")])]);
    world.pursue(&["--allow-write", "--max-steps", "2"]).assert_ends(exit::PAUSED);
    world.continue_work(&["--allow-write", "--model", "other"]).assert_complete();
    let seen = world.endpoint.seen("execution");
    assert_eq!(seen[1].body()["input"][2]["phase"], "commentary");
    let bare = json!({"type": "message", "role": "assistant", "content": "Looking.", "phase": "commentary"});
    assert_eq!(seen[2].body()["input"][1], bare);
}

#[test]
fn reasoning_that_holds_only_its_id_is_not_sent_back() {
    let output = json!([
        {"type": "reasoning", "id": "rs_0", "summary": []},
        {"type": "function_call", "id": "fc_0", "call_id": "a", "name": "write_file", "arguments": r#"{"path":"a","content":""}"#},
    ]);
    let world = openai([whole_response(output, Value::Null)]);
    completes(&world);
    assert!(world.exists("a"));
    assert_lacks(&world.endpoint.last("execution").raw, "rs_0");
}

#[test]
fn a_refusal_that_points_to_responses_is_followed_and_remembered() {
    let refusals = [
        refusal(
            400,
            "unsupported_parameter",
            "Function tools with reasoning_effort are not supported. Use /v1/responses.",
        ),
        refusal(404, "", "This model is only supported in v1/responses and not in v1/chat/completions."),
    ];
    for pointer in refusals {
        let world = after([]);
        adapts_once(world.set("JEDEN_EFFORT", "high"), |request| request.format() == Format::Chat, pointer.clone());
        assert_eq!(world.endpoint.last("review").body()["reasoning"]["effort"], "high");

        world.endpoint.script("execution", [pointer, call("ping", json!({}))]);
        world.jeden(&["doctor"]).assert_ok().assert_says("OpenAI Responses");
    }
}

#[test]
fn a_model_that_does_not_reason_is_not_asked_for_its_reasoning() {
    let error = json!({"message": "Encrypted content is not supported with this model.", "param": "include"});
    adapts_once(&openai([]), |request| has(request, "include"), http_json(400, &json!({"error": error})));
}

#[test]
fn a_server_that_calls_a_cut_answer_completed_is_not_believed() {
    let output = json!([{"type": "function_call", "call_id": "a", "name": "write_file", "arguments": "{\"path\":"}]);
    let world = openai([whole_response(output, json!({"input_tokens": 9, "output_tokens": 700}))]);
    world.pursue(&["--allow-write", "--max-tokens", "700"]).assert_complete();
    assert_eq!(budget(&world.endpoint.seen("execution")[1]), 1400);
}

#[test]
fn errors_inside_a_stream_are_told_apart() {
    let error = |code: &str| events([json!({"type": "error", "code": code, "message": "It went wrong"})]);
    completes(&openai([
        failed("server_error", "Sorry"),
        failed("rate_limit_exceeded", "Slow down"),
        error("server_error"),
    ]));

    for (fault, expected) in [(failed("invalid_prompt", "Flagged"), "Flagged"), (error("insufficient_quota"), "Top up")]
    {
        let world = openai([fault]);
        assert_contains(failure(&world), expected);
        assert_eq!(world.endpoint.seen("execution").len(), 1);
    }
}

#[test]
fn commentary_alone_is_no_final_answer() {
    let content = json!([{"type": "output_text", "text": "Next I will edit the file."}]);
    let remark = json!([{"type": "message", "phase": "commentary", "content": content}]);
    let world = openai([whole_response(remark, Value::Null)]);
    completes(&world);
    assert_contains(&world.endpoint.seen("execution")[1].raw, "Go on.");
    assert_eq!(world.endpoint.seen("review").len(), 1);
}
