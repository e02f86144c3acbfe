use super::*;

fn receipted(world: &World, check: &str) -> String {
    let summary = attempt(world, &[("calc.py", FIXED)], check, &[]).assert_complete().json();
    summary["receipt"].as_str().unwrap().to_owned()
}

#[test]
fn a_receipt_records_each_check_before_and_after() {
    let world = calculator();
    let statement = world.read_json(receipted(&world, UNITTEST));
    assert_eq!(statement["_type"], "https://in-toto.io/Statement/v1");
    let receipt = &statement["predicate"];
    let result = &receipt["requests"][0]["results"][0];
    assert_eq!(result["baseline"]["census"]["failed"], json!(["test_calc.Add.test_sum"]));
    assert_eq!((&result["final"]["census"]["ran"], &result["turnedGreen"]), (&json!(2), &json!(true)));
    assert_eq!(receipt["usage"]["models"], json!(["scripted/model"]));
    assert_contains(
        world.read(world.sessions()[0].join("transcript.jsonl")),
        receipt["ledger"]["checksum"].as_str().unwrap(),
    );
}

#[test]
fn it_holds_on_another_checkout_for_those_who_trust_the_signer() {
    let world = calculator();
    let receipt = receipted(&world, UNITTEST);
    let other = World::new();
    other.given("calc.py", FIXED).given("test_calc.py", TESTS).git_init();
    other.given("r.json", world.read(&receipt)).given("r.json.sig", world.read(format!("{receipt}.sig")));
    other.jeden(&["verify", "r.json", "--rerun"]).assert_ok().assert_says("an unknown key");

    let stranger = World::new();
    stranger.given("calc.py", BROKEN).given("test_calc.py", TESTS);
    receipted(&stranger, UNITTEST);
    for (owner, code) in [(&world, exit::COMPLETE), (&stranger, exit::FAILED)] {
        let key = owner.sh("ssh-keygen -y -f ~/.jeden/signing_key").assert_ok().stdout;
        other.given("../signers", format!("ci {key}"));
        other.jeden(&["verify", "r.json", "--allowed-signers", "../signers"]).assert_code(code);
        let stock = other.sh("ssh-keygen -Y verify -n jeden -I ci -f ../signers -s r.json.sig < r.json");
        assert_eq!(stock.code == 0, code == exit::COMPLETE, "{stock:?}");
    }
}

#[test]
fn it_holds_for_no_other_tree_and_no_other_bytes() {
    let world = calculator();
    let receipt = receipted(&world, UNITTEST);
    world.given("extra.py", "").jeden(&["verify", &receipt]).assert_code(exit::FAILED).assert_says("this is tree");
    world.sh("rm extra.py").assert_ok();
    assert_eq!(world.jeden(&["verify", &receipt, "--json"]).assert_ok().json()["principal"], "your own key");
    world.given(&receipt, world.read(&receipt).replace("Do the work", "Do all work"));
    world.jeden(&["verify", &receipt]).assert_code(exit::FAILED);
    world.jeden(&["verify", "missing.json"]).assert_code(exit::FAILED).assert_says("cannot be read");
}

#[test]
fn a_rerun_finds_a_check_that_rested_on_an_ignored_file() {
    let world = calculator();
    world.given(".gitignore", "local\n").given("local", "");
    let receipt = receipted(&world, "test -e local");
    world.sh("rm local").assert_ok();
    world.jeden(&["verify", &receipt]).assert_ok();
    world.jeden(&["verify", &receipt, "--rerun"]).assert_code(exit::FAILED).assert_says("now fails");
}

#[test]
fn a_receipt_that_could_not_be_signed_is_issued_on_continue() {
    let world = calculator();
    world.given(world.home.join(".jeden/signing_key"), "not a key");
    attempt(&world, &[("calc.py", FIXED)], UNITTEST, &[])
        .assert_code(exit::FAILED)
        .assert_says("receipt could not be written");
    world.sh("rm ~/.jeden/signing_key").assert_ok();
    let summary = world.continue_work(&[]).assert_complete().json();
    world.jeden(&["verify", summary["receipt"].as_str().unwrap()]).assert_ok();
}

#[test]
fn the_manuals_commands_work_as_typed_and_take_the_latest_receipt() {
    let world = calculator();
    attempt(&world, &[], UNITTEST, &[]).assert_open();
    world.jeden(&["verify"]).assert_code(exit::USAGE).assert_says("has no receipt");

    receipted(&world, UNITTEST);
    let page = world.read(project_root().join("docs/proof.md"));
    let commands = page.split_once("## Receipts").unwrap().1.split("```").nth(1).unwrap().trim_start_matches("sh");
    world.sh(&format!("set -e{commands}")).assert_ok().assert_says("Good \"jeden\" signature");
    world.given("extra.py", "").jeden(&["verify"]).assert_code(exit::FAILED);
}
