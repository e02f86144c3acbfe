use std::sync::Mutex;

use super::*;

const OBJECTIVE: &str = "Write the notes, and keep \"this\" wording";

/// A world with files of about 4 KB, and the steps that read each of them, some two at a time.
fn with_much_to_read(files: usize) -> (World, Vec<Step>) {
    let world = after([]);
    world.endpoint.script("compaction", [say("Nearly finished.")]);
    let input = |number: usize| ("read_file", json!({"path": format!("part{number}")}));
    for number in 0..files {
        world.given(format!("part{number}"), format!("filler words of part {number}\n").repeat(170));
    }
    let numbers: Vec<_> = (0..files).collect();
    let batches = numbers.chunk_by(|_, next| next % 3 == 1).map(|batch| calls(batch.iter().copied().map(input)));
    (world, batches.chain([write_notes()]).collect())
}

/// Plays `steps` and then claims success, but refuses any request above `limit` bytes without using up a step.
fn within(limit: usize, refusal: Step, steps: Vec<Step>) -> Step {
    let steps = Mutex::new(steps.into_iter());
    step(
        move |request| {
            if request.raw.len() > limit { refusal.clone() } else { steps.lock().unwrap().next().unwrap_or_else(done) }
        },
    )
}

fn overflow() -> Step {
    refusal(400, "context_length_exceeded", "too many tokens")
}

#[track_caller]
fn completes_with_its_task_intact(world: &World) {
    world.jeden(&["pursue", OBJECTIVE, "--json", "--allow-write"]).assert_complete();
    assert!(!world.endpoint.seen("compaction").is_empty());
    for request in world.endpoint.seen("execution") {
        request.assert_paired();
        assert_contains(request.text(), OBJECTIVE);
        assert_contains(request.text(), CRITERION);
    }
}

#[test]
fn a_known_window_is_never_exceeded() {
    for from_catalog in [true, false] {
        let (world, steps) = with_much_to_read(24);
        if from_catalog {
            world.endpoint.catalog(&json!({"data": [{"id": "scripted/model", "max_model_len": 12_000}]}));
        } else {
            world.set("JEDEN_CONTEXT_MAX_TOKENS", "12000");
        }
        world.endpoint.first("execution", steps);
        completes_with_its_task_intact(&world);
        assert!(world.endpoint.requests().iter().all(|request| request.raw.len() < 12_000 * 4));
    }
}

#[test]
fn invocations_that_got_no_reply_do_not_outgrow_the_window() {
    let (world, steps) = with_much_to_read(0);
    world.set("JEDEN_CONTEXT_MAX_TOKENS", "12000");
    world.endpoint.script("execution", [refusal(400, "invalid_request_error", "not today")]);
    let long_request = format!("{OBJECTIVE}.{}", " Take your time.".repeat(500));
    world.jeden(&["pursue", &long_request, "--json", "--allow-write"]).assert_ends(exit::FAILED);
    for _ in 0..6 {
        world.continue_work(WRITE).assert_ends(exit::FAILED);
    }

    world.endpoint.script("execution", steps.into_iter().chain([done()]));
    world.continue_work(WRITE).assert_complete();
    assert!(world.endpoint.requests().iter().all(|request| request.raw.len() < 12_000 * 4));
}

#[test]
fn the_endpoints_own_count_beats_the_estimate() {
    let note = delta(json!({"content": r#"{"action":"message","text":"Read them."}"#}));
    let (world, mut steps) = with_much_to_read(6);
    steps
        .insert(4, stream([note, ending_with_usage("stop", json!({"prompt_tokens": 19_000, "completion_tokens": 9}))]));
    world.set("JEDEN_CONTEXT_MAX_TOKENS", "20000").endpoint.first("execution", steps);
    completes_with_its_task_intact(&world);
}

#[test]
fn an_overflow_is_recognised_in_each_providers_words() {
    let refusals = [
        overflow(),
        refusal(400, "invalid_request_error", "prompt is too long: 13000 tokens > 12000 maximum"),
        refusal(400, "400", "The input token count (13000) exceeds the maximum number of tokens allowed (12000)."),
        http_json(500, &json!({"error": {"message": "too big", "type": "exceed_context_size_error"}})),
        refusal(429, "rate_limit_exceeded", "Request too large on tokens per min (TPM): Limit 12000, Requested 13000."),
        http(413, "text/html", "<html>Request Entity Too Large</html>"),
        stream([event(
            json!({"error": {"code": 400, "message": "This model's maximum context length is 12000 tokens"}}),
        )]),
    ];
    for refusal in refusals {
        let (world, steps) = with_much_to_read(14);
        world.endpoint.script("execution", [within(45_000, refusal.clone(), steps)]);
        world.endpoint.script("compaction", [within(45_000, refusal, vec![say("Nearly finished."); 9])]);
        completes_with_its_task_intact(&world);
    }
}

#[test]
fn one_batch_larger_than_the_window_does_not_wedge_the_run() {
    let (world, _) = with_much_to_read(20);
    let batch = calls((0..20).map(|number| ("read_file", json!({"path": format!("part{number}")}))));
    world.endpoint.script("execution", [within(30_000, overflow(), vec![batch, write_notes()])]);
    completes_with_its_task_intact(&world);
}

#[test]
fn a_summary_that_cannot_be_had_does_not_end_the_run() {
    for summary in [overflow(), say("")] {
        let (world, steps) = with_much_to_read(14);
        world.endpoint.script("execution", [within(45_000, overflow(), steps)]).script("compaction", [summary]);
        completes_with_its_task_intact(&world);
    }
}

#[test]
fn a_window_too_small_for_the_task_itself_is_a_clear_failure() {
    let world = after([]);
    world.endpoint.script("execution", [overflow()]).script("compaction", [say("Nothing yet.")]);
    assert_contains(world.pursue(WRITE).assert_ends(exit::FAILED).blocker(), "too many tokens");
    assert!(world.endpoint.requests().len() < 12);
}

#[test]
fn a_continued_run_starts_from_the_compacted_conversation() {
    let (world, steps) = with_much_to_read(24);
    world.set("JEDEN_CONTEXT_MAX_TOKENS", "12000").endpoint.first("execution", steps);
    world.pursue(&["--allow-write", "--max-steps", "14"]).assert_ends(exit::PAUSED);
    world.unset("JEDEN_CONTEXT_MAX_TOKENS").continue_work(WRITE).assert_complete();
    let last = world.endpoint.last("execution").text();
    assert_contains(&last, "Nearly finished.");
    assert_lacks(&last, "filler words of part 0\n");
}

#[test]
fn the_review_is_no_larger_after_a_long_session() {
    let review_bytes = |files| {
        let (world, steps) = with_much_to_read(files);
        world.endpoint.first("execution", steps);
        world.pursue(WRITE).assert_complete();
        world.endpoint.last("review").raw.len()
    };
    assert!(review_bytes(60) < review_bytes(1) + 2000);
}

#[test]
fn a_review_that_overflows_is_never_a_pass() {
    let world = after([]);
    world.endpoint.script("review", [overflow()]);
    assert_contains(world.pursue(WRITE).assert_ends(exit::FAILED).blocker(), "too many tokens");
}
