//! What a model that counts as small is shown and offered.

use super::*;

const REQUEST: &str = "Make greeting.txt say good morning";
const CHECK: &str = "grep -q morning greeting.txt";

fn small_model() -> World {
    let world = World::new();
    world.set("JEDEN_TOOL_CALLS", "json").given("greeting.txt", "good night\n");
    world
}

fn json_write(path: &str, content: &str) -> Step {
    json_call("write_file", json!({"path": path, "content": content}))
}

#[test]
fn it_is_shown_the_named_file_and_must_act_before_it_may_claim() {
    let world = small_model();
    world.script(&greeting(), [json_write("greeting.txt", "good morning\n")]);
    world.jeden(&["pursue", REQUEST, "--allow-write", "--json"]).assert_complete();

    let first = &world.endpoint.seen("execution")[0];
    assert_contains(first.text(), r#"{"path":"greeting.txt","content":"good night\n"}"#);
    assert_lacks(first.body()["response_format"].to_string(), "final");
    assert_eq!(world.read("greeting.txt"), "good morning\n");
}

/// Three steps that come to nothing, and three that do something. Returns what the continuation is first shown.
fn continue_after_mixed_steps(world: &World) -> String {
    let steps = [
        say(r#"{"action":"change_file","input":"an unusable reply"}"#),
        json_write("draft.txt", "a write that took effect"),
        json_call("read_file", json!({"path": "notes.txt"})),
        json_write("../outside.txt", "a refused write"),
        json_call("run_command", json!({"command": "echo a command that failed; exit 1"})),
        finish("a refused claim"),
    ];
    world.given("notes.txt", "a file that was read").script(&greeting(), steps);
    let pursue = ["pursue", REQUEST, "--check", CHECK, "--allow-write", "--allow-command", "--no-exam", "--json"];
    world.jeden(&[&pursue[..], &["--max-steps", "6"]].concat()).assert_ends(exit::PAUSED);

    let read = json_call("read_file", json!({"path": "greeting.txt"}));
    world.script(&greeting(), [read, json_write("greeting.txt", "good morning\n")]);
    world.continue_work(&["--allow-write"]).assert_complete();
    world.endpoint.seen("execution")[6].text()
}

const FRUITLESS: [&str; 3] = ["an unusable reply", "a refused write", "a refused claim"];

#[test]
fn it_goes_on_without_the_steps_that_came_to_nothing() {
    let shown = continue_after_mixed_steps(&small_model());
    FRUITLESS.iter().for_each(|step| assert_lacks(&shown, step));
    let fruitful = ["a write that took effect", "a file that was read", "a command that failed"];
    for kept in fruitful.into_iter().chain(["Your answer is not accepted", "good night"]) {
        assert_contains(&shown, kept);
    }
}

#[test]
fn a_refusal_goes_with_its_claim_if_no_other_step_is_left() {
    let world = small_model();
    let pursue = ["pursue", REQUEST, "--check", CHECK, "--allow-write", "--no-exam", "--max-steps", "1", "--json"];
    let begun = world.script(&greeting(), []).jeden(&pursue).assert_open();
    assert_contains(begun.transcript(), "Your answer is not accepted");

    world.script(&greeting(), [json_write("greeting.txt", "good morning\n")]);
    world.continue_work(&["--allow-write"]).assert_complete();
    assert_lacks(world.endpoint.seen("execution")[1].text(), "Your answer is not accepted");
}

#[test]
fn a_larger_model_goes_on_with_all_its_steps() {
    let shown = continue_after_mixed_steps(small_model().set("JEDEN_CONTEXT_MAX_TOKENS", "100000"));
    FRUITLESS.iter().for_each(|step| assert_contains(&shown, step));
}

#[test]
fn it_still_sees_its_answer_to_an_earlier_request() {
    let world = small_model();
    world.script(&greeting(), [json_write("greeting.txt", "good morning\n"), finish("an accepted answer")]);
    let session = world.jeden(&["pursue", REQUEST, "--allow-write", "--json"]).assert_complete().session_id();

    let steps = [say("an unusable reply"), json_write("greeting.txt", "good day\n")];
    world.script(&plan(["greeting.txt says good day"]), steps);
    world.jeden(&["run", "Now say good day", "--session", &session, "--max-steps", "1", "--json"]).assert_open();
    world.continue_work(&["--max-steps", "1"]).assert_open();

    let shown = world.endpoint.seen("execution")[3].text();
    assert_contains(&shown, "an accepted answer");
    assert_lacks(&shown, "an unusable reply");
}

#[test]
fn it_still_sees_the_question_that_the_operator_has_answered() {
    let world = small_model();
    world.script(&greeting(), [say("an unusable reply"), blocked("In English, or in Polish?")]);
    world.jeden(&["pursue", REQUEST, "--allow-write", "--max-steps", "2", "--json"]).assert_open();
    world.jeden(&["todo", "answer", "the first"]).assert_ok();

    world.script(&greeting(), [json_write("greeting.txt", "good morning\n")]);
    world.continue_work(&["--allow-write"]).assert_complete();

    let shown = world.endpoint.seen("execution")[2].text();
    assert_contains(&shown, "In English, or in Polish?");
    assert_contains(&shown, "The operator adds: the first");
    assert_lacks(&shown, "an unusable reply");
}

#[test]
fn continuations_that_come_to_nothing_leave_nothing_behind() {
    let world = small_model();
    world.script(&greeting(), [json_write("draft.txt", "a write that took effect")]);
    world.jeden(&["pursue", REQUEST, "--allow-write", "--max-steps", "1", "--json"]).assert_open();

    world.endpoint.script("execution", [say("an unusable reply")]);
    for _ in 0..3 {
        world.continue_work(&["--allow-write", "--max-steps", "1"]).assert_open();
    }
    let shown = world.endpoint.seen("execution");
    assert_contains(shown[1].text(), "a write that took effect");
    assert_eq!(shown[3].text(), shown[1].text());
}
