use super::*;

#[test]
fn an_inspection_is_corrected_once_in_a_fresh_conversation() {
    for stage in ["intake", "review"] {
        let world = World::new();
        world.script(&greeting(), [greet()]).endpoint.first(stage, [say(r#"{"tasks": [{"text": oh-no}]}"#)]);
        let outcome = world.pursue(&["--allow-write"]).assert_complete();

        let [rejected] = &records(&outcome, "completion_rejected")[..] else { panic!("{outcome:?}") };
        let correction = world.endpoint.last(stage);
        assert_eq!(correction.messages().len(), 2);
        assert_contains(correction.text(), rejected["refusal"].as_str().unwrap());
        assert_contains(correction.text(), "oh-no");
        assert_lacks(rejected["refusal"].to_string(), "column");
    }
}

#[test]
fn a_second_refusal_blocks_and_continuing_starts_afresh() {
    for stage in ["intake", "review"] {
        let world = World::new();
        world
            .script(&greeting(), [greet()])
            .endpoint
            .first(stage, [say("Certainly!"), say(json!({"tasks": []})), say("")]);
        let outcome = world.pursue(&["--allow-write"]).assert_ends(exit::BLOCKED);
        assert_eq!(
            (outcome.json()["blocker"]["operation"].as_str(), world.endpoint.seen(stage).len()),
            (Some(stage), 2)
        );
        world.continue_work(&["--allow-write"]).assert_complete();
    }
}

#[test]
fn a_cut_off_answer_gets_twice_the_budget() {
    for stage in ["intake", "execution", "review"] {
        let world = World::new();
        world.script(&greeting(), [greet()]).endpoint.first(stage, [cut_off(r#"{"tasks":[{"text":"Wr"#)]);
        world.pursue(&["--allow-write"]).assert_complete();

        let seen = world.endpoint.seen(stage);
        let budget = |index: usize| seen[index].body()["max_tokens"].as_u64().unwrap();
        assert_eq!(budget(1), 2 * budget(0));
        assert_eq!(seen[1].text().contains("one sentence"), stage != "execution");
    }
}

#[test]
fn a_second_unusable_execution_answer_fails_and_keeps_the_request() {
    let world = World::new();
    let cut = || cut_off(r#"{"action":"final","text":"Al"#);
    world.script(&greeting(), [cut(), cut(), greet()]);
    let outcome = world.pursue(&["--allow-write", "--max-tokens", "24"]).assert_ends(exit::FAILED);
    assert_eq!(
        outcome.blocker(),
        "model answer stopped mid-JSON after 28 bytes: a JSON string is never closed; \
         the answer was cut off by the output budget of 48 tokens"
    );
    let rules: Vec<Value> = records(&outcome, "contract_violation").iter().map(|data| data["rule"].clone()).collect();
    assert_eq!(rules, ["model-answer", "model-answer"]);
    world.continue_work(&["--allow-write"]).assert_complete();
}

#[test]
fn each_execution_answer_has_its_own_correction() {
    let world = World::new();
    world.script(&greeting(), [say(r#"{"plan": "Write it."}"#), greet(), say(r#"{"text": "It is done."}"#)]);
    world.pursue(&["--allow-write"]).assert_complete();
    assert_contains(world.endpoint.last("execution").last(), "It is done.");
}

#[test]
fn a_call_that_the_budget_cut_is_not_run() {
    let world = World::new();
    let function = json!({"name": "write_file", "arguments": json!({"path": "half.txt", "content": "x"}).to_string()});
    let cut = stream([delta(json!({"tool_calls": [{"index": 0, "id": "c", "function": function}]})), ending("length")]);
    world.script(&greeting(), [cut, greet()]);
    world.pursue(&["--allow-write"]).assert_complete();
    assert!(!world.exists("half.txt"));
    world.endpoint.last("execution").assert_paired();
}

#[test]
fn an_inspection_that_only_reads_is_made_to_answer() {
    let world = World::new();
    world.endpoint.script("intake", [call("list_dir", json!({}))]);
    world.pursue(&[]).assert_ends(exit::BLOCKED);
    assert_contains(world.endpoint.last("intake").last(), "No more tool calls");
}
