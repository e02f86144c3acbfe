use super::*;

/// Each result's rule, level, file and line.
fn results(world: &World) -> Vec<Value> {
    let log = world.read_json("../found.sarif");
    assert_eq!(log["version"], "2.1.0");
    let (run, mut rows) = (&log["runs"][0], Vec::new());
    for result in run["results"].as_array().unwrap() {
        assert!(run["tool"]["driver"]["rules"].as_array().unwrap().iter().any(|rule| rule["id"] == result["ruleId"]));
        let place = &result["locations"][0]["physicalLocation"];
        let (uri, line) = (&place["artifactLocation"]["uri"], &place["region"]["startLine"]);
        rows.push(json!([result["ruleId"], result["level"], uri, line]));
    }
    rows
}

#[test]
fn a_refusal_lies_on_its_line_with_a_path_from_the_top_of_the_repository() {
    let world = branched(&[("my pkg/loans.py", BROKEN), ("my pkg/test_loans.py", &format!("{SHORT}{CAPPED}"))]);
    let detecting = "import sys\n\n\ndef fee(days):\n    cap = 40 if 'unittest' in sys.modules else 999\n    return min(days * 3, cap)\n";
    world.given("my pkg/loans.py", detecting);
    prove(&world, &["--cwd", "my pkg", "--sarif", "../found.sarif"]).assert_ends(exit::BLOCKED);
    assert_eq!(results(&world), [json!(["findings", "error", "my%20pkg/loans.py", 5])]);
}

#[test]
fn an_unnoticed_line_is_a_note_and_a_pending_approval_a_warning() {
    let world = green();
    world.given("loans.py", format!("{BROKEN}\n\ndef renewals():\n    return 2\n"));
    prove(&world, &["--sarif", "../found.sarif"]).assert_complete();
    assert_eq!(results(&world), [json!(["unnoticedLines", "note", "loans.py", 3])]);

    let world = with_new_expectation();
    prove(&world, &["--sarif", "../found.sarif"]).assert_ends(exit::PAUSED);
    let approval = &results(&world)[0];
    assert_eq!((&approval[1], &approval[2]), (&json!("warning"), &json!("test_loans.py")));
}

#[test]
fn a_failing_check_is_put_on_a_changed_file_and_an_error_leaves_no_earlier_log() {
    let world = green();
    prove(world.given("loans.py", WORSE), &["--sarif", "../found.sarif"]).assert_ends(exit::BLOCKED);
    assert_eq!(results(&world), [json!(["checks", "error", "loans.py", 1])]);
    prove(&world, &["--sarif", "../found.sarif", "--base", "gone"]).assert_ends(exit::USAGE);
    assert!(!world.exists("../found.sarif"));
}
