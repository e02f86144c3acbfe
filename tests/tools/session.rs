//! The tools that the session serves: tasks, artifacts, questions, delegation, memory and recall.

use super::*;

fn delegate(task: &str) -> Step {
    call("delegate_task", json!({"task": task}))
}

#[test]
fn marking_a_task_done_only_asks_for_verification() {
    let world = World::new();
    let steps = [
        call("todo", json!({"op": "add", "items": "look around"})),
        call("todo", json!({"op": "done", "task": "t1"})),
        call("todo", json!({"op": "done", "task": "t9"})),
        call("todo", json!({"op": "list"})),
    ];
    let outcome = world.script(&plan(["a exists"]), steps).pursue(&["--max-steps", "4"]).assert_ends(exit::PAUSED);
    assert_eq!(outcome.json()["tasks"][0]["status"], "verification_requested");
    let results = world.endpoint.last("execution").tool_results();
    assert_contains(&results[0], "look around");
    assert_contains(&results[2], "Refused");
}

#[test]
fn artifacts_stay_in_the_session() {
    let world = World::new();
    expect(
        &world,
        &[],
        [
            ("save_artifact", json!({"name": "notes.md", "content": "kept"}), "Saved"),
            ("list_artifacts", json!({}), "notes.md (4 bytes)"),
            ("read_artifact", json!({"name": "notes.md"}), "kept"),
            ("read_artifact", json!({"name": "../transcript.jsonl"}), "cannot name an artifact"),
            ("save_artifact", json!({"name": "../state.json", "content": ""}), "cannot name an artifact"),
            ("read_artifact", json!({"name": "other"}), "Failed"),
        ],
    );
    assert!(!world.exists("notes.md"));
}

#[test]
fn a_question_with_nobody_there_blocks_until_it_is_answered() {
    let world = World::new();
    let ask = call("ask_user", json!({"question": "Which port?", "options": ["80", "8080"]}));
    let blocked = world.script(&question("the port is named"), [ask]).pursue(&[]).assert_ends(exit::BLOCKED);
    assert!(blocked.blocker().contains("Which port?") && blocked.blocker().contains("8080"), "{blocked:?}");
    assert_eq!(world.endpoint.seen("execution").len(), 1);

    let answered = world.jeden(&["todo", "answer", "take 8443"]).assert_ok().stdout;
    assert_contains(&answered, "answered since");
    assert_lacks(&answered, "YOUR ANSWER");
    world.continue_work(&[]).assert_complete();
    world.endpoint.last("execution").assert_paired();
    ["execution", "review"].iter().for_each(|stage| assert_contains(world.endpoint.last(stage).text(), "take 8443"));
}

#[test]
fn a_delegated_task_is_verified_in_a_session_of_its_own() {
    let world = World::new();
    world.script(
        &plan(["a says hello"]),
        [delegate("Write hello into a"), write("a", "hello"), finish("It is written.")],
    );
    let outcome = world.pursue(WRITE).assert_complete();
    let stages = ["intake", "execution", "intake", "execution", "execution", "review", "execution", "review"];
    assert_eq!(world.endpoint.stages(), stages);
    assert_lacks(world.endpoint.seen("execution")[1].text(), "Do the work");
    let told = world.endpoint.last("execution").last();
    assert!(told.contains("verified") && told.contains("It is written."), "{told}");
    assert_eq!(world.sessions().len(), 2);
    assert_eq!(outcome.json()["usage"]["calls"], stages.len());
    assert_eq!(world.jeden(&["todo", "list", "--json"]).session_id(), outcome.session_id());
}

#[test]
fn a_child_has_no_more_grants_or_sight_than_its_parent_and_its_false_claim_is_reported() {
    let world = World::new();
    let peek = read("held/answers.txt");
    world.given("held/answers.txt", "the hidden answer");
    world.script(&plan(["a says hello"]), [delegate("Write hello into a"), peek, write("a", "hello")]);
    let outcome = world.pursue(&["--hidden-dir", "held", "--hidden-check", "test -e a"]).assert_open();
    let requests = world.endpoint.seen("execution");
    assert!(requests.iter().any(|request| request.last().contains("was not verified")));
    assert!(requests.iter().all(|request| !request.raw.contains("the hidden answer")));
    assert_contains(outcome.blocker(), "--allow-write");
    assert!(!world.exists("a"));
}

#[test]
fn children_draw_on_the_parents_steps_and_stop_at_the_second_level() {
    let world = World::new();
    world.script(&question("the answer is given"), []).endpoint.script("execution", [delegate("Pass it on")]);
    world.pursue(&["--max-steps", "4"]).assert_ends(exit::PAUSED);
    assert_eq!(world.endpoint.seen("execution").len(), 4);
    assert_contains(world.endpoint.last("execution").last(), "do it yourself");
    assert_eq!(world.sessions().len(), 3);
}

#[test]
fn notes_and_conversations_are_recalled_in_their_own_workspace_only() {
    let world = World::new();
    let ([kept], first) = played(&world, &[], [call("memory", json!({"op": "remember", "text": "Builds need Zig."}))]);
    let recall = json!({"op": "recall", "query": "\"build* OR"});
    let earlier = json!({"session": first.session_id()});
    world.given("other/a", "");
    expect(
        &world,
        &["--cwd", "other"],
        [("memory", recall.clone(), "No note"), ("recall_conversation", earlier.clone(), "another workspace")],
    );
    expect(
        &world,
        &[],
        [
            ("memory", recall, "Builds need Zig."),
            (
                "memory",
                json!({"op": "forget", "text": word_after(&kept, "note ").trim_end_matches('.')}),
                "is forgotten",
            ),
            ("memory", json!({"op": "list"}), "No note"),
            ("recall_conversation", json!({}), &first.session_id()),
            ("recall_conversation", earlier, "Done, and everything passes."),
        ],
    );
}

#[test]
fn pausing_the_parent_stops_its_child_at_the_next_step() {
    let world = World::new();
    let wait = shell("touch started; until test -e paused; do sleep 0.02; done");
    world.script(&plan(["a says hello"]), [delegate("Write hello into a"), wait, write("a", "hello")]);
    let running = world.spawn_pursuit(&["--allow-write", "--allow-command"]);
    world.wait_for_file("started");
    world.jeden(&["todo", "pause"]).assert_ok();
    world.given("paused", "");
    running.wait().assert_ends(exit::PAUSED);
    assert!(!world.exists("a"));
}
