use super::*;

#[test]
fn finished_work_is_verified_and_stored() {
    let world = World::new();
    world.script(&greeting(), [greet()]);
    let outcome = world.pursue(&["--allow-write"]).assert_complete();

    assert_eq!(world.read("greeting.txt"), "good morning\n");
    assert_eq!(world.endpoint.stages(), ["intake", "execution", "execution", "review"]);
    let (printed, stored) = (outcome.json(), world.read_json(outcome.session().join("completion.json")));
    assert_eq!((&printed["assurance"], &printed["blocker"]), (&json!("reviewed"), &Value::Null));
    assert_eq!(printed["tasks"][0]["criteria"][0]["evidence"][0], json!({"id": "obs-1", "subject": "greeting.txt"}));
    assert_eq!((&printed["usage"]["calls"], &printed["usage"]["totalTokens"]), (&json!(4), &json!(440)));
    for key in ["status", "revision", "requests", "tasks"] {
        assert_eq!(printed[key], stored[key]);
    }
    assert_eq!(world.read_json(outcome.session().join("state.json"))["cwd"], json!(world.workspace));
}

#[test]
fn the_transcript_is_a_chain_that_other_tools_can_check() {
    let world = World::new();
    world.script(&greeting(), [greet()]);
    let outcome = world.pursue(&["--allow-write"]).assert_complete();

    let mut parent = Value::Null;
    for (index, record) in outcome.ledger().iter().enumerate() {
        assert_eq!((&record["sequence"], &record["parent"]), (&json!(index + 1), &parent));
        parent = record["checksum"].clone();
    }
    let transcript = outcome.transcript();
    world.given("../sealed", transcript.lines().last().unwrap().rsplit_once(",\"checksum\"").unwrap().0);
    assert_contains(world.sh("sha256sum ../sealed || shasum -a 256 ../sealed").stdout, parent.as_str().unwrap());
}

#[test]
fn inspections_start_fresh_and_can_only_read() {
    let world = World::new();
    world.given("private.txt", "seen by the executor alone");
    world.script(&greeting(), [read("private.txt"), greet()]);
    for stage in ["intake", "review"] {
        world.endpoint.first(stage, [write("planted.txt", "x"), shell("touch planted.txt")]);
    }
    world.pursue(&["--allow-write", "--allow-command"]).assert_complete();

    assert!(!world.exists("planted.txt"));
    for stage in ["intake", "review"] {
        let request = world.endpoint.last(stage);
        assert_lacks(&request.raw, "seen by the executor alone");
        assert!(request.tool_names().contains(&"read_file") && !request.tool_names().contains(&"write_file"));
    }
}

#[test]
fn a_question_is_answered_without_grants_or_evidence() {
    let world = World::new();
    world.script(&question("the answer explains missing.txt"), [finish("There is no such file.")]);
    assert_eq!(world.pursue(&[]).assert_complete().json()["text"], "There is no such file.");
    assert_contains(world.endpoint.last("review").text(), "There is no such file.");
}

#[test]
fn an_unmet_criterion_goes_back_to_the_executor_with_its_reason() {
    let world = World::new();
    let mut veto = approval(&greeting(), &[]);
    veto["tasks"][0]["criteria"][0] = json!({"index": 1, "satisfied": false, "explanation": "It says good night."});
    world.script(&greeting(), [write("greeting.txt", "good night"), done(), greet()]);
    world.endpoint.first("review", [say(veto)]);

    world.pursue(&["--allow-write"]).assert_complete();
    assert_contains(world.endpoint.seen("execution")[2].last(), "It says good night.");
    assert_eq!(world.read("greeting.txt"), "good morning\n");
}

#[test]
fn a_request_that_the_plan_left_half_covered_stays_open() {
    let world = World::new();
    let mut review = approval(&greeting(), &["obs-1".into()]);
    review["requests"][0] = json!({"requestId": "r1", "covered": false, "explanation": "The farewell is missing."});
    world.script(&greeting(), [greet()]).endpoint.script("review", [say(review)]);
    assert_contains(world.pursue(&["--allow-write"]).assert_ends(exit::BLOCKED).blocker(), "The farewell is missing.");
}

#[test]
fn messages_and_todo_done_end_nothing() {
    let world = World::new();
    let message = say(json!({"action": "message", "text": "Halfway there."}));
    world.script(&greeting(), [message, call("todo", json!({"op": "done", "task": "t1"}))]);
    let outcome = world.pursue(&["--max-steps", "2"]).assert_ends(exit::PAUSED).assert_says("Halfway there.");
    assert_eq!(outcome.json()["tasks"][0]["status"], "verification_requested");
    assert!(world.endpoint.seen("review").is_empty());
}

#[test]
fn json_tool_calls_get_a_schema_that_withholds_a_refused_claim() {
    let world = World::new();
    world.set("JEDEN_TOOL_CALLS", "json").set("JEDEN_CONTEXT_MAX_TOKENS", "100000");
    world.script(&greeting(), [done(), json_call("write_file", json!({"path": "greeting.txt", "content": "hi"}))]);
    world.pursue(&["--allow-write", "--check", "test -e greeting.txt"]).assert_complete();

    assert!(world.endpoint.requests().iter().all(|request| request.body().get("tools").is_none()));
    let offers_final = |request: &Request| request.body()["response_format"].to_string().contains("\"final\"");
    let offered: Vec<bool> = world.endpoint.seen("execution").iter().map(|request| offers_final(request)).collect();
    assert_eq!(offered, [true, false, true]);
}

#[test]
fn the_review_may_use_another_model() {
    let world = World::new();
    world.script(&greeting(), [greet()]);
    world.pursue(&["--allow-write", "--model", "a/worker", "--review-model", "b/judge"]).assert_complete();
    let models: Vec<Value> = world.endpoint.requests().iter().map(|request| request.body()["model"].clone()).collect();
    assert_eq!(models, ["a/worker", "a/worker", "a/worker", "b/judge"]);
}
