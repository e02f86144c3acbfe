use super::*;

#[test]
fn it_finds_the_test_command_the_failures_and_the_pins_with_no_endpoint() {
    let world = calculator();
    world.given("Makefile", "test:\n\tpython3 -B -m unittest\n").git_init().given("draft.txt", "uncommitted");
    world.unset("OPENAI_BASE_URL").unset("JEDEN_MODEL");
    let survey = world.jeden(&["baseline", "--json", "--runs", "2"]).assert_ok().json();
    let check = &survey["checks"][0];
    assert_eq!((&check["command"], &check["tests"]), (&json!("make test"), &json!(2)));
    assert_eq!(check["failing"], json!(["test_calc.Add.test_sum"]));
    assert_eq!(check["pinned"], json!(["Makefile", "test_calc.py"]));
    assert_eq!(check["viewAgrees"], true);
    assert_eq!(world.sh("git status --short").stdout, "?? draft.txt\n");
    assert!(world.sessions().is_empty());
}

#[test]
fn a_script_that_the_check_names_by_its_absolute_path_is_pinned() {
    let world = World::new();
    world.given("judge.sh", "python3 -c 'assert 1 + 1 == 2'\n");
    let check = format!("sh '{}'", world.path("judge.sh").display());
    let survey = world.jeden(&["baseline", "--json", "--check", &check]).assert_ok().json();
    assert_eq!(survey["checks"][0]["pinned"], json!(["judge.sh"]));
}

#[test]
fn it_says_when_a_scratch_view_gives_another_result() {
    let world = World::new();
    world.given("__pycache__/stale", "");
    world.jeden(&["baseline", "--check", "test -e __pycache__/stale"]).assert_ok().assert_says("another result");
}

#[test]
fn without_a_test_command_it_asks_for_one() {
    World::new().jeden(&["baseline"]).assert_code(exit::USAGE).assert_says("--check");
}
