use super::*;

#[test]
fn wrong_usage_is_named_and_starts_nothing() {
    let world = World::new();
    for (arguments, cause) in [
        (&["pursue", " \n"][..], "empty"),
        (&["pursue", "Go", "--cwd", "nowhere"], "nowhere"),
        (&["pursue", "Go", "--check", " "], "check is empty"),
        (&["pursue", "Go", "--max-steps", "0"], "1 or more"),
        (&["pursue", "Go", "--timeout", "soon"], "such as"),
        (&["pursue", "Go", "--exam"], "--allow-command"),
        (&["todo", "list"], "no session yet"),
        (&["todo", "continue", "--session", "../x"], "no session `../x`"),
    ] {
        let outcome = world.jeden(&[arguments, &["--json"]].concat()).assert_ends(exit::USAGE);
        assert_contains(&outcome.stderr, cause);
        assert_contains(outcome.blocker(), cause);
    }
    world.unset("JEDEN_MODEL").pursue(&[]).assert_ends(exit::USAGE).assert_says("JEDEN_MODEL");
    world.unset("OPENAI_BASE_URL").pursue(&[]).assert_ends(exit::USAGE).assert_says("BRAMA_URL");
    assert!(world.sessions().is_empty() && world.endpoint.requests().is_empty());
}

#[test]
fn an_unreachable_endpoint_fails_and_the_request_waits_for_it() {
    let world = World::new();
    // Bound but not listening, so that nothing else can take the port.
    let reserved =
        rustix::net::socket(rustix::net::AddressFamily::INET, rustix::net::SocketType::STREAM, None).unwrap();
    rustix::net::bind(&reserved, &"127.0.0.1:0".parse::<std::net::SocketAddrV4>().unwrap()).unwrap();
    let address = std::net::SocketAddrV4::try_from(rustix::net::getsockname(&reserved).unwrap()).unwrap();
    world.set("OPENAI_BASE_URL", format!("http://{address}/v1")).script(&greeting(), [greet()]);
    assert_contains(world.pursue(&["--allow-write"]).assert_ends(exit::FAILED).blocker(), &address.to_string());

    world.set("OPENAI_BASE_URL", world.endpoint.url() + "/v1");
    assert_eq!(
        world.continue_work(&["--allow-write"]).assert_complete().json()["requests"][0]["prompt"],
        "Do the work"
    );
}

#[test]
fn a_mistyped_check_does_not_hide_the_work_that_is_open() {
    let world = World::new();
    world.script(&greeting(), [greet()]);
    world.pursue(&[]).assert_ends(exit::BLOCKED);
    world.pursue(&["--check", "no-such-runner"]).assert_ends(exit::USAGE).assert_says("cannot start");

    world.script(&greeting(), [greet()]);
    world.jeden(&["todo", "continue", "--allow-write"]).assert_ok();
    assert_eq!(world.read("greeting.txt"), "good morning\n");
}

#[test]
fn a_settings_file_with_a_wrong_value_is_changed_only_to_mend_it() {
    let world = World::new();
    let (file, wrong) = (world.home.join(".jeden/config.yml"), "communication:\n  code: hide\n  mode: loud\n");
    world.given(&file, wrong);
    for edit in [&["config", "set", "communication.code", "show"][..], &["config", "reset", "communication.code"]] {
        world.jeden(edit).assert_code(exit::USAGE).assert_says("config.yml:3:3");
        assert_eq!(world.read(&file), wrong);
    }
    world.jeden(&["config", "set", "communication.mode", "quiet"]).assert_ok();
}
