use super::*;

/// A world whose model answers the doctor's probe with this.
fn answering(probe: Step) -> World {
    let world = World::new();
    world.endpoint.script("execution", [probe]);
    world
}

fn healthy() -> World {
    answering(call("ping", json!({})))
}

/// The exit status, and the finding on one subject.
fn examine(world: &World, subject: &str) -> (i32, Value) {
    let outcome = world.jeden(&["doctor", "--json"]);
    let report = outcome.json();
    let finding = report["checks"].as_array().unwrap().iter().find(|finding| finding["name"] == subject);
    (outcome.code, finding.unwrap_or_else(|| panic!("nothing on {subject}: {outcome:?}")).clone())
}

#[track_caller]
fn assert_fails(world: &World, subject: &str, fix: &str) {
    let (code, finding) = examine(world, subject);
    assert_eq!((code, &finding["status"]), (exit::FAILED, &json!("failed")), "{finding}");
    assert_contains(finding.to_string(), fix);
}

#[test]
fn a_healthy_set_up_passes_and_starts_no_session() {
    let world = healthy();
    world.set("OPENAI_API_KEY", "made-up-key-5521");
    world.endpoint.catalog(&json!({"data": [{"id": "scripted/model", "context_length": 64_000}]}));
    let outcome = world.jeden(&["doctor"]).assert_ok().assert_says("64000 tokens");
    for subject in ["endpoint", "model", "tool calls", "window", "sandbox", "storage"] {
        assert_contains(&outcome.stdout, subject);
    }
    assert_lacks(format!("{outcome:?}"), "made-up-key-5521");
    assert!(world.sessions().is_empty());
}

#[test]
fn each_fault_comes_with_its_fix() {
    assert_fails(healthy().unset("OPENAI_BASE_URL"), "endpoint", "BRAMA_URL");
    assert_fails(healthy().unset("JEDEN_MODEL"), "model", "JEDEN_MODEL");
    assert_fails(&answering(refusal(401, "", "revoked")), "endpoint", "OPENAI_API_KEY");
    assert_fails(&answering(refusal(404, "model_not_found", "no such model")), "model", "--model");
    assert_fails(&answering(refusal(400, "", "it does not support tools")), "tool calls", "JEDEN_TOOL_CALLS=json");

    let world = healthy();
    world.given("file", "").set("JEDEN_SESSION_ROOT", world.path("file/sessions"));
    assert_fails(&world, "storage", "JEDEN_SESSION_ROOT");
    assert_fails(healthy().given(".jeden/config.json", "{oops"), "settings", "config.json");
}

#[test]
fn what_may_still_work_only_warns() {
    for (subject, fix) in [("tool calls", "JEDEN_TOOL_CALLS=json"), ("window", "context.maxTokens")] {
        let (code, finding) = examine(&answering(say("Hello!")), subject);
        assert_eq!((code, &finding["status"]), (0, &json!("warning")));
        assert_contains(finding["fix"].as_str().unwrap(), fix);
    }
}

#[test]
fn diagnostics_go_to_stderr_only_when_asked_for() {
    let world = after(exploring(2));
    let quiet = world.pursue(&["--max-steps", "1"]).assert_ends(exit::PAUSED);
    assert_lacks(quiet.stderr, "asking the model");
    world.set("JEDEN_LOG", "debug").set("OPENAI_API_KEY", "made-up-key-5521");
    let loud = world.continue_work(&["--max-steps", "1"]).assert_ends(exit::PAUSED);
    assert_contains(&loud.stderr, "asking the model");
    assert_lacks(&loud.stderr, "made-up-key-5521");
}

#[test]
fn diagnostics_say_how_long_each_part_of_a_run_took() {
    let world = World::new();
    world.set("JEDEN_LOG", "debug").script(&plan(["a.txt exists"]), [write("a.txt", "a\n")]);
    let log = world.pursue(&["--allow-write", "--check", "test -f a.txt"]).assert_complete().stderr;
    let timed: Vec<_> = log.lines().filter(|line| line.contains("time.busy")).collect();
    for part in ["baseline", "stage=intake", "execution", "write_file", "checks", "rule", "stage=review"] {
        assert!(timed.iter().any(|line| line.contains(part)), "{part} is not timed in\n{log}");
    }
}
