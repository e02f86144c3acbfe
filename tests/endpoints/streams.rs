use super::*;

/// A whole call that writes `path`, with these further fields.
fn writing(path: &str, mut fields: Value) -> Value {
    fields["function"] = json!({"name": "write_file", "arguments": json!({"path": path, "content": "x"}).to_string()});
    fields
}

fn call_delta(entry: Value) -> String {
    delta(json!({"tool_calls": [entry]}))
}

fn first_call_turn(request: &Request) -> Value {
    request.messages().iter().find(|message| message["tool_calls"].is_array()).unwrap().clone()
}

#[test]
fn parallel_calls_stay_apart_whatever_their_indexes_and_ids() {
    let spellings = [
        [json!({"index": 0, "id": "a"}), json!({"index": 0, "id": "b"})],
        [json!({"index": 0, "id": "same"}), json!({"index": 1, "id": "same"})],
        [json!({"index": 0}), json!({"index": 1})],
        [json!({"id": ""}), json!({"id": ""})],
    ];
    for [first, second] in spellings {
        let world =
            after([stream([call_delta(writing("a", first)), call_delta(writing("b", second)), ending("stop")])]);
        completes(&world);
        assert_eq!([world.read("a"), world.read("b")], ["x", "x"]);
    }
}

#[test]
fn interleaved_fragments_find_their_calls() {
    let opening = |index: u8| json!({"index": index, "id": format!("c{index}"), "function": {"name": "write_file"}});
    let piece = |index: u8, text: &str| json!({"index": index, "function": {"arguments": text}});
    let entries = [
        opening(0),
        opening(1),
        piece(0, r#"{"path":"a","#),
        piece(1, r#"{"path":"b","#),
        piece(1, r#""content":"2"}"#),
        piece(0, r#""content":"1"}"#),
    ];
    let world = after([stream(entries.map(call_delta).into_iter().chain([ending("tool_calls")]))]);
    completes(&world);
    assert_eq!([world.read("a"), world.read("b")], ["1", "2"]);
}

#[test]
fn an_id_that_a_server_reuses_in_every_turn_is_made_unique() {
    let turn = |path| stream([call_delta(writing(path, json!({"index": 0, "id": "call_0"}))), ending("tool_calls")]);
    let world = after([turn("a"), turn("b")]);
    completes(&world);
    assert!(world.exists("a") && world.exists("b"));
}

#[test]
fn comments_and_chunks_without_substance_are_skipped() {
    let world = after([stream([
        ": PROCESSING\r\n\r\n".to_owned(),
        event(json!({"choices": [], "prompt_filter_results": [], "error": null})),
        call_delta(writing("a", json!({"index": 0, "id": "a"}))),
        event(json!({"choices": [{"index": 0, "content_filter_results": {}}]})),
        ending("stop"),
    ])]);
    completes(&world);
    assert!(world.exists("a"));
}

#[test]
fn an_empty_list_of_calls_is_a_text_turn() {
    let world = after([]);
    let answer = json!({"action": "final", "text": "Written."}).to_string();
    let last = stream([delta(json!({"content": answer, "tool_calls": []})), ending("stop")]);
    world.endpoint.script("execution", [write("notes.txt", "hello"), last]);
    assert_eq!(completes(&world).json()["text"], "Written.");
}

#[test]
fn arguments_may_be_empty_or_an_object() {
    let entry = |name: &str, input: Value| json!({"id": name, "function": {"name": name, "arguments": input}});
    let entries = [entry("list_dir", json!("")), entry("write_file", json!({"path": "a", "content": "x"}))];
    let world = after([stream([delta(json!({"tool_calls": entries})), ending("tool_calls")])]);
    world.given("landmark.txt", "");
    completes(&world);
    assert_contains(&world.endpoint.last("execution").tool_results()[0], "landmark.txt");
    assert_eq!(world.read("a"), "x");
}

#[test]
fn broken_arguments_run_nothing_and_do_not_poison_later_requests() {
    let entry =
        json!({"index": 0, "id": "a", "function": {"name": "write_file", "arguments": r#"{"path":"a","conte"#}});
    let world = after([stream([call_delta(entry), ending("length")])]);
    completes(&world);
    assert!(!world.exists("a"));
    for message in world.endpoint.last("execution").messages() {
        for call in message["tool_calls"].as_array().into_iter().flatten() {
            serde_json::from_str::<Value>(call["function"]["arguments"].as_str().unwrap()).unwrap();
        }
    }
}

#[test]
fn reasoning_and_signatures_go_back_unchanged_even_in_a_later_invocation() {
    let signature = json!({"google": {"thought_signature": "signed-here"}});
    let detail = |text: &str| json!([{"type": "reasoning.text", "index": 0, "text": text}]);
    let world = after([stream([
        delta(json!({"reasoning_content": "first ", "reasoning_details": detail("one ")})),
        delta(json!({"reasoning_content": "thought", "reasoning_details": detail("block")})),
        call_delta(writing("a", json!({"index": 0, "id": "a", "extra_content": signature}))),
        ending("tool_calls"),
    ])]);
    world.pursue(&["--allow-write", "--max-steps", "1"]).assert_ends(exit::PAUSED);
    world.continue_work(&["--allow-write"]).assert_complete();

    let turn = first_call_turn(&world.endpoint.last("execution"));
    assert_eq!(turn["reasoning_content"], "first thought");
    assert_eq!(turn["reasoning_details"], detail("one block"));
    assert_eq!(turn["tool_calls"][0]["extra_content"], signature);
}

#[test]
fn a_server_that_ignores_stream_is_understood() {
    let message = json!({"role": "assistant", "content": null, "tool_calls": [writing("a", json!({"id": "a"}))]});
    let world = after([http_json(200, &json!({"choices": [{"message": message, "finish_reason": "tool_calls"}]}))]);
    completes(&world);
    assert!(world.exists("a"));
}

#[test]
fn a_stream_that_fails_midway_runs_nothing_and_is_asked_again() {
    let begun = || call_delta(writing("half", json!({"index": 0, "id": "a"})));
    let faults = [
        stream([begun()]),
        stream([begun()]).then(Ending::Reset),
        stream([begun()]).then(Ending::Stall),
        stream([begun(), "data: {\"choices\":[{\"del".to_owned()]),
        stream([begun(), event(json!({"choices": [], "error": {"code": 502, "message": "upstream"}})), DONE.into()]),
        stream([begun(), event(json!({"error": "overloaded"})), DONE.into()]),
        stream([begun(), "event: error\ndata: overloaded\n\n".into(), DONE.into()]),
        stream([begun(), ending("error")]),
        stream([DONE]),
    ];
    let world = after(faults);
    world.set("JEDEN_MODEL_ROUTING_RETRY_IDLE_TIMEOUT_MS", "1500").set("JEDEN_MODEL_ROUTING_RETRY_MAX_ATTEMPTS", "12");
    completes(&world);
    assert!(!world.exists("half"));
    assert_eq!(world.endpoint.last("execution").tool_results().len(), 1);
}

#[test]
fn streams_that_always_break_end_in_failure_with_the_work_retained() {
    let world = after([]);
    world.set("JEDEN_MODEL_ROUTING_RETRY_MAX_ATTEMPTS", "3");
    world.endpoint.script("execution", [stream([delta(json!({"content": "{\"action\":"}))])]);
    assert_contains(failure(&world), "the stream ended before the answer did");
    assert_eq!(world.endpoint.seen("execution").len(), 3);

    world.endpoint.script("execution", [write("notes.txt", "hello"), done()]);
    world.continue_work(&["--allow-write"]).assert_complete();
}

#[test]
fn keep_alives_do_not_extend_the_time_limit() {
    let world = after([stream([": ping\n\n"]).then(Ending::KeepAlive)]);
    let outcome = world.pursue(&["--allow-write", "--timeout", "2s"]).assert_ends(exit::PAUSED);
    assert_contains(outcome.blocker(), "--timeout");
}

#[test]
fn an_answer_past_the_limit_is_refused_without_a_retry() {
    let megabyte = delta(json!({"content": "x".repeat(1 << 20)}));
    let world = after([stream(vec![megabyte; 17]).then(Ending::Stall)]);
    assert_contains(failure(&world), "over the limit of 16 MiB");
    assert_eq!(world.endpoint.seen("execution").len(), 1);
}

#[test]
fn each_request_repeats_the_last_byte_for_byte_on_one_connection() {
    let world = after([call("list_dir", json!({"path": "."})), write("é \"quoted\".txt", "\u{1f980}\n")]);
    completes(&world);
    let requests = world.endpoint.seen("execution");
    for pair in requests.windows(2) {
        let (conversation, rest) = pair[0].raw.rsplit_once("],\"tools\":").unwrap();
        assert!(pair[1].raw.starts_with(conversation) && pair[1].raw.ends_with(rest));
    }
    assert!(requests.windows(2).any(|pair| pair[0].connection == pair[1].connection));
}
