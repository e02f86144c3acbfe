//! `scripts/ci-pursue`, which the GitHub Action runs.

use crate::support::*;

fn command_line(flags: &str) -> String {
    let (script, programs) = (project_root().join("scripts/ci-pursue"), binary("jeden").with_file_name(""));
    format!("PATH='{}':$PATH '{}' contract.json ../state {flags}", programs.display(), script.display())
}

fn attempt(world: &World, flags: &str) -> Outcome {
    world.sh(&command_line(flags))
}

/// Flags for one round, in which a shell line does the work and the checks alone decide.
fn by(executor: &str) -> String {
    format!("--no-review --require checked --max-rounds 1 --executor '{executor}'")
}

fn contract(check: &str) -> String {
    json!({"tasks": [{"text": "Pass", "criteria": [{"text": "It passes", "check": {"command": check}}]}]}).to_string()
}

fn checkout(check: &str) -> World {
    let world = World::new();
    world.given("contract.json", contract(check)).git_init();
    world
}

fn assert_nothing_says_verified(world: &World) {
    assert_eq!(world.read_json("../state/results/result.json")["complete"], false);
    assert!(!world.exists("../state/results/receipt.json"));
    world.sh("grep -r Verified ../state/results").assert_code(1);
}

#[test]
#[ignore = "needs jq; .ci/run installs it and runs this"]
fn a_retry_on_a_clean_checkout_goes_on_from_the_last_attempt() {
    let world = World::new();
    let contract =
        json!({"objective": "Write both", "tasks": [{"text": "Write both", "criteria": ["a.txt and b.txt exist"]}]});
    world.given("contract.json", contract.to_string()).git_init();
    world.script(&plan(["a.txt and b.txt exist"]), [write("a.txt", "a"), write("b.txt", "b")]);

    attempt(&world, "--allow-write --max-steps 1").assert_code(exit::PAUSED);
    world.sh("git clean -qfdx").assert_ok();
    attempt(&world, "--allow-write").assert_ok();

    assert_eq!((world.read("a.txt"), world.read("b.txt")), ("a".into(), "b".into()));
    assert_contains(world.read("../state/results/changes.patch"), "b/a.txt");
    assert_contains(world.read("../state/results/junit.xml"), "a.txt and b.txt exist");
    world.jeden(&["verify", "../state/results/receipt.json"]).assert_ok();
}

#[test]
#[ignore = "needs jq; .ci/run installs it and runs this"]
fn other_work_is_not_verified_by_an_earlier_attempt() {
    let other_contract = format!("echo '{}' >contract.json", contract("test -f b.txt"));
    for (change, more) in [
        ("git commit -q --allow-empty -m Next", ""),
        (other_contract.as_str(), ""),
        ("true", "--check 'test -f b.txt'"),
        ("echo false >../hidden/exam.sh", ""),
    ] {
        let world = checkout("test -f a.txt");
        world.given("../hidden/exam.sh", "true");
        let hidden = "--hidden-dir ../hidden --hidden-check 'sh exam.sh'";
        attempt(&world, &format!("{} {hidden}", by("echo a >a.txt"))).assert_ok().assert_says("Verified");
        world.sh(&format!("git clean -qfdx && {change}")).assert_ok();

        let idle = format!("{} {hidden} {more}", by("true"));
        attempt(&world, &idle).assert_code(exit::PAUSED).assert_says("starting afresh");
        assert!(!world.exists("a.txt"), "{change}");
        assert_eq!(world.read("../state/results/changes.patch"), "");
        assert_nothing_says_verified(&world);
    }
}

#[test]
#[ignore = "needs jq; .ci/run installs it and runs this"]
fn complete_work_passes_again_only_where_its_receipt_holds() {
    let world = checkout("test -f a.txt");
    attempt(&world, &by("echo a >a.txt")).assert_ok();
    attempt(&world, &by("true")).assert_ok();

    world.given("stray.txt", "");
    attempt(&world, &by("true")).assert_code(1).assert_says("does not hold for this checkout");
    assert_nothing_says_verified(&world);

    world.sh("git clean -qfdx").assert_ok();
    attempt(&world, &by("true")).assert_ok();
    world.jeden(&["verify", "../state/results/receipt.json"]).assert_ok();
}

#[test]
#[ignore = "needs jq; .ci/run installs it and runs this"]
fn a_retry_takes_proof_flags_in_the_same_checkout_or_another() {
    let world = checkout("test -f c.txt");
    let flags =
        |file: &str| format!("{} --check 'test -f a.txt' --protect=x --no-exam", by(&format!("echo x >{file}")));
    attempt(&world, &flags("a.txt")).assert_code(exit::PAUSED);
    attempt(&world, &flags("b.txt")).assert_code(exit::PAUSED);

    world.given("a.txt", "mine");
    attempt(&world, &flags("c.txt")).assert_code(exit::USAGE).assert_says("Run it on a clean checkout");
    assert_eq!(world.read("a.txt"), "mine");

    world.sh(&format!("git clone -q . ../other && cd ../other && {}", command_line(&flags("c.txt")))).assert_ok();
    assert!(!world.exists("c.txt"));
    world.sh("git clean -qfdx && git apply ../state/results/changes.patch && ls a.txt b.txt c.txt").assert_ok();
    world.jeden(&["verify", "../state/results/receipt.json"]).assert_ok();
}

#[test]
#[ignore = "needs jq; .ci/run installs it and runs this"]
fn flags_that_would_leave_the_checkout_unverified_are_refused() {
    let world = checkout("test -f a.txt");
    for flag in ["--plan", "--isolate", "--attempts=2", "--help"] {
        attempt(&world, &format!("{} {flag}", by("echo a >a.txt"))).assert_code(exit::USAGE).assert_says("leave out");
        assert_nothing_says_verified(&world);
    }
}

#[test]
#[ignore = "needs jq; .ci/run installs it and runs this"]
fn the_summary_takes_its_place_in_the_log() {
    let world = checkout("test -f a.txt");
    world.sh(&format!("(echo first && {} && echo last) >../job.log", command_line(&by("echo a >a.txt")))).assert_ok();
    assert_eq!(world.read("../job.log"), format!("first\n{}last\n", world.read("../state/results/summary.md")));
}
