use super::*;

#[test]
fn a_failed_check_goes_back_with_its_output_and_no_review() {
    let world = World::new();
    world.script(&greeting(), [done(), greet()]);
    let check = "grep -q morning greeting.txt || { echo lacks-$((40+2)); exit 1; }";
    let outcome = world.pursue(&["--allow-write", "--check", check]).assert_complete();

    assert_eq!(world.endpoint.stages(), ["intake", "execution", "execution", "execution", "review"]);
    assert_contains(world.endpoint.seen("execution")[1].last(), "lacks-42");
    assert_eq!(outcome.json()["assurance"], "checked");
}

#[test]
fn each_kind_of_check_overrules_an_approving_review() {
    for check in [
        json!({"command": "false"}),
        json!({"file": "greeting.txt", "contains": "night"}),
        json!({"absent": "greeting.txt"}),
    ] {
        let world = World::new();
        world.script(&plan([json!({"text": "it holds", "check": check})]), [greet()]);
        let outcome = world.pursue(&["--allow-write", "--allow-command"]).assert_ends(exit::BLOCKED);
        assert_eq!(outcome.json()["blocker"]["operation"], "checks");
    }
}

#[test]
fn a_round_limit_pauses_with_the_last_real_cause() {
    let world = World::new();
    world.script(&greeting(), [greet()]);
    let outcome = world.pursue(&["--allow-write", "--check", "exit 7", "--max-rounds", "1"]).assert_ends(exit::PAUSED);
    assert_contains(outcome.blocker(), "--max-rounds 1");
    assert_contains(outcome.blocker(), "exit 7");
    assert_eq!(outcome.json()["tasks"][0]["status"], "in_progress");
}

#[test]
fn a_check_leaves_the_workspace_as_it_was() {
    let world = World::new();
    world.given("kept.txt", "mine").script(&greeting(), [greet()]);
    world.pursue(&["--allow-write", "--check", "echo spoiled > kept.txt; touch litter"]).assert_complete();
    assert_eq!((world.read("kept.txt").as_str(), world.exists("litter")), ("mine", false));
}

#[test]
fn intake_may_propose_a_command_only_under_its_grant() {
    let world = World::new();
    let marker = world.root.join("ran");
    let command = format!("touch '{}'", marker.display());
    world.script(&greeting(), [greet()]);
    world.endpoint.first("intake", [say(plan([json!({"text": "it ran", "check": {"command": command}})]))]);
    world.pursue(&["--allow-write", "--writable", world.root.to_str().unwrap()]).assert_complete();
    assert_contains(world.endpoint.last("intake").text(), "--allow-command was not given");
    assert!(!marker.exists());
}

#[test]
fn a_command_that_cannot_start_is_not_frozen() {
    let world = World::new();
    world.script(&greeting(), [greet()]);
    world.endpoint.first("intake", [say(plan([json!({"text": "it passes", "check": {"command": "no-such-runner"}})]))]);
    let outcome = world.pursue(&["--allow-write", "--allow-command"]).assert_complete();
    assert_contains(records(&outcome, "completion_rejected")[0]["refusal"].to_string(), "no-such-runner");

    let calls = world.endpoint.requests().len();
    world.pursue(&["--check", "no-such-runner"]).assert_ends(exit::USAGE).assert_says("no-such-runner");
    assert_eq!(world.endpoint.requests().len(), calls);
}

#[test]
fn frozen_checks_stay_runnable_without_the_grant() {
    let world = World::new();
    let plan = plan([json!({"text": "it is there", "check": {"command": "test -e greeting.txt"}})]);
    world.script(&plan, [read("nothing"), greet()]);
    world.pursue(&["--allow-command", "--max-steps", "1"]).assert_ends(exit::PAUSED);
    assert_eq!(world.continue_work(&["--allow-write"]).assert_complete().json()["assurance"], "checked");
}
