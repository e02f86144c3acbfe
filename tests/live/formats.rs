//! The three wire formats against a real server. A configured endpoint may speak only one, and is tried in its own.

use super::*;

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

#[test]
fn work_begun_in_messages_is_finished_in_responses() {
    completes(|world| {
        let criterion = json!({"text": "add returns the sum of a and b", "check": {"command": UNITTEST}});
        let contract = json!({"objective": FIX_ADD, "tasks": [{"text": FIX_ADD, "criteria": [criterion]}]});
        world.given("../contract.json", contract.to_string());
        let one_step = ["--max-steps", "1", "--max-tokens", "100", "--no-review", "--no-exam", "--json"];
        speak(world, Format::Messages);
        let begun = world.jeden(&[&["pursue", "--contract", "../contract.json"], &one_step[..]].concat()).assert_open();
        eprintln!("{begun:?}");

        let finished = jeden(speak(world, Format::Responses), &["todo", "continue", "--allow-write"]);
        for call in world.read_json(".jeden/usage.json")["events"].as_array().unwrap() {
            assert!(call["outputTokens"].as_u64() > Some(0) && call["totalTokens"].as_u64() > Some(100), "{call}");
        }
        finished
    });
}
