use super::*;

fn send(world: &World, event: &str, flags: &[&str]) -> Outcome {
    let mut hook = world.spawn(&[&["prove", "--hook"], flags].concat());
    hook.send(event);
    hook.close_input();
    hook.wait()
}

/// The agent stops in a folder below the top of the checkout.
#[track_caller]
fn stop(world: &World, is_repeat: bool, flags: &[&str]) -> Value {
    let folder = world.path("deep/down");
    std::fs::create_dir_all(&folder).unwrap();
    let event = json!({"hook_event_name": "Stop", "cwd": folder, "stop_hook_active": is_repeat, "session_id": "s"});
    send(world, &event.to_string(), flags).assert_ok().json()
}

fn keys(reply: &Value) -> Vec<&str> {
    reply.as_object().unwrap().keys().map(String::as_str).collect()
}

#[test]
fn a_refusal_goes_to_the_agent_once_and_then_to_the_person() {
    let world = green();
    world.given("loans.py", WORSE);
    let first = stop(&world, false, &[]);
    assert_eq!((keys(&first), &first["decision"]), (vec!["decision", "reason"], &json!("block")));
    assert_contains(first["reason"].as_str().unwrap(), "8 != 6");
    assert_lacks(first["reason"].as_str().unwrap(), "--known-failing");

    let second = stop(&world, true, &[]);
    assert_eq!(keys(&second), ["systemMessage"]);
    assert_contains(second["systemMessage"].as_str().unwrap(), "still refuses");
    assert_contains(stop(world.given("loans.py", FIXED), true, &[])["systemMessage"].as_str().unwrap(), "proved");
    assert!(world.sessions().is_empty());
}

#[test]
fn an_approval_is_asked_of_the_person_alone() {
    let world = with_new_expectation();
    let reply = stop(&world, false, &[]);
    assert_eq!(keys(&reply), ["systemMessage"]);
    let (_, command) = reply["systemMessage"].as_str().unwrap().split_once("If you agree: ").unwrap();
    world.sh(command).assert_ok();
}

#[test]
fn the_agent_learns_nothing_of_a_hidden_check() {
    let world = green();
    let reply = stop(world.given("notes.md", ""), false, &["--hidden-check", "echo mystery; test ! -e notes.md"]);
    assert_eq!(reply["decision"], "block");
    assert_lacks(reply.to_string(), "mystery");
}

#[test]
fn with_no_change_it_is_silent_and_no_error_of_its_own_keeps_the_agent_working() {
    let world = green();
    assert_eq!(send(&world, "{}", &[]).assert_ok().stdout, "");
    world.given("notes.md", "");
    for flags in [&["--no-such-flag"][..], &["--history", "3"], &["--base", "gone"], &["--json", "--check", ""]] {
        let failed = world.jeden(&[&["prove", "--hook"], flags].concat()).assert_code(exit::FAILED);
        assert_eq!(failed.stdout, "");
    }
    send(&world, "stop!", &[]).assert_code(exit::FAILED).assert_says("Stop event");
}
