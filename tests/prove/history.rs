use super::*;

#[test]
fn each_commit_is_judged_against_its_parent_whatever_the_working_tree_holds() {
    let world = green();
    commit(world.given("notes.md", "words"), "Explain");
    commit(world.given("test_loans.py", format!("{SHORT}{CAPPED}")), "Ask for a cap");
    commit(world.given("loans.py", FIXED), "Cap the fee");
    commit(&world, "Nothing");
    world.given("loans.py", "not even Python").given("test_loose.py", "raise SystemExit(1)");
    let before = fingerprint(&world);

    let commits = prove(&world, &["--history", "9"]).assert_ok().json()["commits"].clone();
    let row = |commit: &Value| json!([commit["subject"], commit["verdict"], commit["grade"], commit["checksPass"]]);
    let expected = json!([
        ["Nothing", "notJudged", null, null],
        ["Cap the fee", "proved", "checked", true],
        ["Ask for a cap", "refused", null, false],
        ["Explain", "proved", "untested", true],
        ["Start", "notJudged", null, null],
    ]);
    assert_eq!(commits.as_array().unwrap().iter().map(row).collect::<Value>(), expected);
    assert_contains(commits[2]["cause"].as_str().unwrap(), "test_capped");
    assert_eq!(fingerprint(&world), before);
    assert!(world.sessions().is_empty());

    let table = world.jeden(&["prove", "--history", "3"]).assert_ok().stdout;
    assert_contains(&table, &format!("{}  checked         Cap the fee", sh(&world, "git rev-parse --short=8 HEAD~1")));
    assert_contains(&table, "1 checked, 1 refused, 1 not judged");
}

#[test]
fn a_changed_expectation_is_told_from_a_refusal_and_a_shallow_end_from_the_first_commit() {
    let world = with_new_expectation();
    commit(&world, "Raise the fee");
    world.jeden(&["prove", "--history", "1"]).assert_ok().assert_says("needs approval").assert_says("test_short");
    sh(&world, r#"git clone -q --depth 1 "file://$PWD" ../shallow"#);
    world.jeden(&["prove", "--history", "1", "--cwd", "../shallow"]).assert_ok().assert_says("--unshallow");
}
