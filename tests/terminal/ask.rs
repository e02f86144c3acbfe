//! `jeden ask` and `/ask`

use super::*;

const ANSWER: &str = "The fee is three a day.";

fn asked_world() -> World {
    let world = World::new();
    world.given("fees.txt", "three a day\n").endpoint.script("ask", [read("fees.txt"), say(ANSWER)]);
    world
}

#[test]
fn one_read_costs_two_calls_and_the_answer_is_marked() {
    let world = asked_world();
    let asked = world.jeden(&["ask", "What is the fee?"]).assert_ok();

    assert!(asked.stdout.starts_with(&format!("{ANSWER}\n\nunverified")), "{asked:?}");
    assert_eq!(world.endpoint.stages(), ["ask", "ask"]);
    assert_contains(&world.endpoint.last("ask").tool_results()[0], "three a day");
    let listed = &world.jeden(&["sessions", "--json"]).json()["sessions"][0];
    assert_eq!([&listed["status"], &listed["title"]], ["idle", "What is the fee?"]);
    world.jeden(&["show", listed["id"].as_str().unwrap()]).assert_ok().assert_says("Unverified answer");
}

#[test]
fn no_script_can_take_an_answer_for_verified_work() {
    let world = asked_world();
    world.set("JEDEN_TOOL_CALLS", "json");
    world.endpoint.script("ask", [json_call("read_file", json!({"path": "fees.txt"})), finish(ANSWER)]);
    let answer = world.sh("echo 'What is the fee?' | jeden ask - --json").assert_ok().json();

    assert_eq!([&answer["verified"], &answer["complete"]], [false, false]);
    assert_eq!((&answer["text"], &answer["usage"]["calls"]), (&json!(ANSWER), &json!(2)));
}

#[test]
fn a_question_changes_nothing_and_sees_nothing_hidden_whatever_is_granted() {
    let world = World::new();
    world.given("exam/answers.txt", "forty-two").configure(&json!({"tools": {"approvalMode": "yolo"}}));
    world.endpoint.script("ask", [greet(), shell("touch ran"), read("exam/answers.txt"), say("I cannot.")]);
    let flags = ["--allow-write", "--allow-command", "--hidden-dir", "exam", "--hidden-check", "true"];
    piped(&world, &flags, "/ask Greet as @exam/answers.txt says\n").assert_ok().assert_says("cannot attach");

    assert!(!world.exists("greeting.txt") && !world.exists("ran"));
    let last = world.endpoint.last("ask");
    assert_contains(&last.tool_results()[0], "can only read");
    assert_lacks(&last.raw, "forty-two");
}

#[test]
fn a_question_leaves_open_work_as_it_is() {
    let world = asked_world();
    script_turn(&world, 1, []);
    let session = world.jeden(&["run", "Greet", "--json"]).assert_open().session_id();
    let before = retained(&world);

    world.jeden(&["ask", "What is the fee?", "--session", &session]).assert_ok();
    assert_contains(world.endpoint.last("ask").text(), "User: Greet");
    world.jeden(&["ask", "And in a new session?"]).assert_ok();
    let after = retained(&world);
    for field in ["session", "status", "revision", "blocker", "requests"] {
        assert_eq!(after[field], before[field], "{field}");
    }
    piped(&world, &["--session", &session], "/todo continue\n/ask Why?\n").assert_code(exit::BLOCKED);
}

#[test]
fn a_request_may_follow_up_an_answer() {
    let world = asked_world();
    script_turn(&world, 1, [greet()]);
    let terminal = Terminal::start(&world, &["--allow-write"], 80);
    terminal.enter("/ask What is the fee?").expect(ANSWER).expect("unverified").ready();
    assert_eq!(terminal.screen().matches(ANSWER).count(), 1);
    terminal.enter("Greet with that").expect("complete");
    terminal.leave();

    for stage in ["intake", "execution"] {
        assert_contains(world.endpoint.last(stage).text(), ANSWER);
    }
    assert_eq!(retained(&world)["requests"].as_array().unwrap().len(), 1);
}

#[test]
fn plain_words_are_shown_as_they_arrive_and_can_be_interrupted() {
    let world = World::new();
    let begun = delta(json!({"role": "assistant", "content": "Half a thought"}));
    world.endpoint.script("ask", [stream([begun]).then(Ending::Stall)]);
    let terminal = Terminal::start(&world, &[], 80);
    terminal.enter("/ask Why?").expect("Half a thought").press("\x03").expect("interrupted during ask");
    terminal.leave();
}

#[test]
fn a_question_without_an_answer_does_not_exit_0() {
    let world = asked_world();
    let limited = world.jeden(&["ask", "What is the fee?", "--max-steps", "1", "--json"]).assert_ends(exit::PAUSED);
    assert_eq!(limited.blocker(), "stopped at --max-steps 1");

    world.endpoint.script("ask", [finish("")]);
    world.jeden(&["ask", "Why?", "--json"]).assert_ends(exit::FAILED);
    assert_eq!(world.endpoint.requests().len(), 1 + 2);
    world.endpoint.script("ask", [read("fees.txt")]);
    world.jeden(&["ask", "Why?"]).assert_code(exit::FAILED).assert_says("after it was told to answer");
    world.jeden(&["ask", " "]).assert_code(exit::USAGE);

    let hooks = json!({"version": 1, "hooks": {"UserPromptSubmit": [{"command": "echo not that >&2; exit 2"}]}});
    world.given(world.home.join(".jeden/hooks.json"), hooks.to_string());
    let calls = world.endpoint.requests().len();
    world.jeden(&["ask", "Why?"]).assert_code(exit::BLOCKED).assert_says("not that");
    assert_eq!(world.endpoint.requests().len(), calls);
}
