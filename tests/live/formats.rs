//! The three wire formats against a real server. A configured endpoint may speak only one, and is tried in its own.

use super::*;

const ONE_STEP: [&str; 5] = ["--max-steps", "1", "--max-tokens", "100", "--json"];

/// Only the local server is known to speak them all.
fn speak(world: &World, format: Format) -> &World {
    if env::var_os("LOCAL_MODEL").is_some() {
        world.set("JEDEN_API", format.name());
    }
    world
}

#[test]
fn each_format_brings_an_answer_and_a_refusal_that_is_understood() {
    let world = calculator();
    for format in Format::ALL {
        eprintln!("{:?}", speak(&world, format).jeden(&["doctor"]).assert_ok());
        let unknown = world.jeden(&["doctor", "--model", "no-such-model", "--json"]).assert_code(exit::FAILED).json();
        let failed = unknown["checks"].as_array().unwrap().iter().find(|check| check["status"] == "failed").unwrap();
        assert_eq!(failed["name"], "model", "{format:?}: {failed}");
    }
}

/// Takes one short step in Messages, and leaves the work open.
fn begin_in_messages(world: &World) {
    let criterion = json!({"text": "add returns the sum of a and b", "check": {"command": UNITTEST}});
    let contract = json!({"objective": FIX_ADD, "tasks": [{"text": FIX_ADD, "criteria": [criterion]}]});
    speak(world, Format::Messages).given("../contract.json", contract.to_string());
    let pursue = ["pursue", "--contract", "../contract.json", "--no-review", "--no-exam"];
    eprintln!("{:?}", world.jeden(&[pursue, ONE_STEP].concat()).assert_open());
}

#[test]
fn work_begun_in_messages_is_finished_in_responses() {
    completes(|world| {
        begin_in_messages(world);
        let finished = jeden(speak(world, Format::Responses), &["todo", "continue", "--allow-write"]);
        for call in world.read_json(".jeden/usage.json")["events"].as_array().unwrap() {
            assert!(call["outputTokens"].as_u64() > Some(0) && call["totalTokens"].as_u64() > Some(100), "{call}");
        }
        finished
    });
}

#[test]
fn a_reply_in_messages_is_taken_as_history_in_responses() {
    let world = calculator();
    begin_in_messages(&world);

    // A model that counts as small would go on without a reply that came to nothing.
    speak(&world, Format::Responses).set("JEDEN_CONTEXT_MAX_TOKENS", "20000");
    let continued = world.spawn(&[&["todo", "continue"], &ONE_STEP[..]].concat());
    let continued = continued.wait_at_most(Duration::from_secs(360)).assert_open();
    let is_step = |record: &&Value| record["type"] == "reply" && record["data"]["stage"] == "execution";
    let ledger = continued.ledger();
    assert_eq!(ledger.iter().filter(is_step).count(), 2, "{continued:?}");
    assert!(ledger.iter().all(|record| record["type"] != "context_replaced"), "{continued:?}");
}
