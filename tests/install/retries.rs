//! `scripts/ci-pursue`, which the GitHub Action runs.

use crate::support::*;

#[test]
#[ignore = "needs jq; .ci/run installs it and runs this"]
fn a_retry_on_a_clean_checkout_goes_on_from_the_last_attempt() {
    let world = World::new();
    let contract =
        json!({"objective": "Write both", "tasks": [{"text": "Write both", "criteria": ["a.txt and b.txt exist"]}]});
    world.given("contract.json", contract.to_string()).git_init();
    world.script(&plan(["a.txt and b.txt exist"]), [write("a.txt", "a"), write("b.txt", "b")]);
    let (script, programs) = (project_root().join("scripts/ci-pursue"), binary("jeden").with_file_name(""));
    let attempt = |flags: &str| {
        let (programs, script) = (programs.display(), script.display());
        world.sh(&format!("PATH='{programs}':$PATH '{script}' contract.json ../state --allow-write {flags}"))
    };

    attempt("--max-steps 1").assert_code(exit::PAUSED);
    world.sh("git clean -qfdx").assert_ok();
    attempt("").assert_ok();

    assert_eq!((world.read("a.txt"), world.read("b.txt")), ("a".into(), "b".into()));
    assert_contains(world.read("../state/results/changes.patch"), "b/a.txt");
    assert_contains(world.read("../state/results/junit.xml"), "a.txt and b.txt exist");
    world.jeden(&["verify", "../state/results/receipt.json"]).assert_ok();
}
