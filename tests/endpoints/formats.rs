//! What holds in every wire format.

use super::*;

fn said(text: &str, calls: Value, reason: &str) -> Step {
    stream([delta(json!({"content": text, "tool_calls": calls})), ending(reason)])
}

fn entry(id: &str, name: &str, arguments: &str) -> Value {
    json!({"id": id, "function": {"name": name, "arguments": arguments}})
}

#[test]
fn a_pursuit_completes_with_parallel_calls_and_images() {
    for format in Format::ALL {
        let batch = calls([("read_image", json!({"path": "dot.gif"})), ("read_file", json!({"path": "absent"}))]);
        let world = speaking(format, [batch, write("é \"quoted\".txt", "\u{1f980}\n")]);
        completes(world.given("dot.gif", A_DOT));
        assert_eq!(world.read("é \"quoted\".txt"), "\u{1f980}\n");
        assert_eq!(count(&world, |request| request.format() != format), 0);

        let last = world.endpoint.last("execution");
        assert_eq!(last.tool_results().len(), 4);
        assert_contains(&last.raw, "R0lGODlh");
        assert_eq!(last.raw.contains(r#""is_error":true"#), format == Format::Messages);
    }
}

#[test]
fn each_request_repeats_the_last_byte_for_byte() {
    for format in Format::ALL {
        let world = speaking(format, looking(3));
        completes(&world);
        for pair in world.endpoint.seen("execution").windows(2) {
            let shared = pair[0].raw.bytes().zip(pair[1].raw.bytes()).take_while(|(a, b)| a == b).count();
            let rest = &pair[0].raw[shared..];
            assert!(rest.starts_with("],") && pair[1].raw.ends_with(rest), "{format:?}: {rest}");
        }
    }
}

#[test]
fn a_session_goes_on_in_any_other_format() {
    for first in Format::ALL {
        for second in Format::ALL.into_iter().filter(|second| *second != first) {
            // Some chat servers make ids that the other formats refuse.
            let id = if first == Format::Chat { "functions.write_file:0" } else { "call_a" };
            let writing = entry(id, "write_file", r#"{"path":"a","content":"from the first"}"#);
            let world = speaking(first, [said("I will begin.", json!([writing]), "tool_calls")]);
            world.pursue(&["--allow-write", "--max-steps", "1"]).assert_ends(exit::PAUSED);
            world.set("JEDEN_API", second.name()).continue_work(&["--allow-write"]).assert_complete();

            let resumed = &world.endpoint.seen("execution")[1];
            assert_eq!((resumed.format(), world.endpoint.faults()), (second, vec![]));
            resumed.assert_paired();
            assert_contains(resumed.text(), "I will begin.");
            assert_contains(resumed.text(), "from the first");
            assert_lacks(&resumed.raw, "Let me see.");
        }
    }
}

#[test]
fn a_released_session_goes_on_in_every_format() {
    for format in Format::ALL {
        let world = World::new();
        world.set("JEDEN_API", format.name()).set("SAMPLE", project_root().join("tests/sessions/samples/1"));
        world.sh(r#"cp -r "$SAMPLE" ~/.jeden"#).assert_ok();
        world.given("seed.txt", "seed\n").given("a.txt", "a");
        world.endpoint.script("execution", [write("b.txt", "b"), reported("Wrote b.txt.")]);
        world.endpoint.script("review", [rubber_stamp_of(&plan(["b.txt exists"]), 2, 2)]);
        world.jeden(&["resume", "sample", "--cwd", ".", "--allow-write", "--json"]).assert_complete();
        assert_contains(world.endpoint.seen("execution")[0].text(), "a.txt");
        assert_eq!(world.endpoint.faults(), [""; 0]);
    }
}

#[test]
fn answers_are_held_to_a_schema_in_each_formats_own_field() {
    let places = ["/response_format/json_schema/schema", "/output_config/format/schema", "/text/format/schema"];
    for (format, place) in Format::ALL.into_iter().zip(places) {
        let world = speaking(format, []);
        refusing(&world, |_| false, &done());
        completes(world.set("JEDEN_TOOL_CALLS", "json"));
        assert_eq!(count(&world, |request| has(request, "tools") || request.body().pointer(place).is_none()), 0);
    }
}

#[test]
fn the_effort_goes_into_each_formats_own_field() {
    let places = ["/reasoning_effort", "/output_config/effort", "/reasoning/effort"];
    for (format, place) in Format::ALL.into_iter().zip(places) {
        let efforts = |world: &World| -> Vec<Option<Value>> {
            world.endpoint.requests().iter().map(|request| request.body().pointer(place).cloned()).collect()
        };
        let plain = speaking(format, []);
        completes(&plain);
        assert_eq!(efforts(&plain), [None, None, None, None]);

        let world = speaking(format, []);
        world.set("JEDEN_EFFORT", "low");
        let paused = world.jeden(&["pursue", "Do it", "--allow-write", "--effort", "xhigh", "--max-steps", "1"]);
        paused.assert_code(exit::PAUSED).assert_says("--effort xhigh");
        world.continue_work(&["--allow-write"]).assert_complete();
        assert_eq!(efforts(&world), ["xhigh", "xhigh", "low", "low"].map(|level| Some(json!(level))));
    }
    after([]).pursue(&["--effort", "utmost"]).assert_code(exit::USAGE).assert_says("low, medium, high");
}

#[test]
fn an_effort_that_the_model_refuses_is_dropped_with_a_warning() {
    for format in Format::ALL {
        let world = speaking(format, []);
        let has_effort = |request: &Request| request.raw.contains(r#"effort":"high""#);
        refusing(&world, has_effort, &refusal(400, "invalid", "This model does not support the effort parameter."));
        completes(world.set("JEDEN_EFFORT", "high")).assert_says("without an effort");
        assert_eq!(count(&world, has_effort), 1);
    }
}

#[test]
fn images_are_left_out_for_a_model_that_takes_none() {
    for format in [Format::Messages, Format::Responses] {
        let world = speaking(format, []);
        let has_image = |request: &Request| request.raw.contains("image/gif\",") || request.raw.contains("data:image");
        refusing(&world, has_image, &refusal(400, "invalid", "This model does not support image input"));
        world.given("dot.gif", A_DOT).endpoint.first("execution", [call("read_image", json!({"path": "dot.gif"}))]);
        completes(&world);
        assert_contains(world.endpoint.last("execution").text(), "this model takes no images");
    }
}

#[test]
fn a_stream_that_breaks_runs_nothing_and_is_asked_again() {
    for format in Format::ALL {
        let call = entry("a", "write_file", r#"{"path":"half","content":""}"#);
        let begun = || stream([delta(json!({"tool_calls": [call]}))]);
        let world = speaking(format, [begun(), begun().then(Ending::Reset)]);
        completes(&world);
        assert!(!world.exists("half"));
        assert_eq!(usage_events(&world).len(), 6, "{format:?}: both broken attempts are paid for");
    }
}

#[test]
fn a_cut_off_call_runs_nothing_and_gets_twice_the_budget() {
    for format in Format::ALL {
        let cut = said("", json!([entry("a", "write_file", r#"{"path":"half","conte"#)]), "length");
        let world = speaking(format, [cut]);
        completes(&world);
        let seen = world.endpoint.seen("execution");
        assert_eq!((budget(&seen[1]), world.exists("half")), (2 * budget(&seen[0]), false), "{format:?}");
    }
}

#[test]
fn a_broken_call_does_not_poison_later_requests() {
    for format in Format::ALL {
        let calls = json!([entry("a", "multi_tool_use.parallel <x>", "{}"), entry("b", "list_dir", "[1, 2")]);
        completes(&speaking(format, [said(" \n", calls, "tool_calls")]));
    }
}

#[test]
fn a_filtered_answer_is_a_failure_that_says_so() {
    for format in Format::ALL {
        assert_contains(failure(&speaking(format, [said("I", json!([]), "content_filter")])), "content filter");
    }
}

#[test]
fn a_secret_is_kept_from_the_model_even_in_its_own_words() {
    for format in Format::ALL {
        let leak = said("It is made-up-0f93ab71.", json!([entry("a", "list_dir", "{}")]), "tool_calls");
        let world = speaking(format, [leak]);
        completes(world.set("DEPLOY_TOKEN", "made-up-0f93ab71"));
        assert_contains(world.endpoint.last("execution").text(), "It is [REDACTED].");
        assert_eq!(count(&world, |request| request.raw.contains("0f93ab71")), 0);
    }
}

#[test]
fn text_and_reasoning_are_shown_as_they_stream() {
    for format in [Format::Messages, Format::Responses] {
        let world = speaking(format, []);
        world.set("JEDEN_COMMUNICATION_MODE", "debug");
        world.jeden(&["pursue", "Do it", "--allow-write"]).assert_ok().assert_says("Let me see.");
    }
}

#[test]
fn the_doctor_tries_the_format_and_names_it() {
    for (format, name) in Format::ALL.into_iter().zip(["chat completions", "Anthropic Messages", "OpenAI Responses"]) {
        let world = speaking(format, []);
        world.endpoint.script("execution", [call("ping", json!({}))]);
        world.jeden(&["doctor"]).assert_ok().assert_says(name).assert_says("the model made one");
        assert_eq!(world.endpoint.last("execution").format(), format);
    }
}

#[test]
fn an_effort_that_the_model_lacks_becomes_the_nearest_that_it_lists() {
    let world = after([]);
    let is_max = |request: &Request| request.body()["reasoning_effort"] == "max";
    let complaint = "Invalid value for reasoning_effort: 'max'. Supported values are: 'low', 'medium', and 'high'.";
    refusing(&world, is_max, &refusal(400, "invalid", complaint));
    completes(world.set("JEDEN_EFFORT", "max")).assert_says("nearest effort");
    assert_eq!(world.endpoint.last("review").body()["reasoning_effort"], "high");
}
