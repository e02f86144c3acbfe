use super::*;

#[test]
fn a_plan_is_printed_before_any_work_and_runs_as_a_contract_without_intake() {
    for (world, format) in both().into_iter().zip([&[][..], &["--json"]]) {
        let criteria = [
            json!("no: it's \"odd\"\n# text"),
            json!({"text": "null", "check": {"file": "state.txt", "contains": "fixed"}}),
        ];
        world.script(&plan(criteria), [read("state.txt"), write("state.txt", "fixed\n")]);
        let printed =
            world.jeden(&[&["pursue", "Fix the state", "--plan", "--check", CHECK], format].concat()).assert_ok();
        assert_eq!((world.endpoint.seen("execution").len(), world.read("state.txt").as_str()), (0, "broken\n"));

        world.given(
            "../edited.yaml",
            format!("\u{feff}{}", printed.stdout.replace("Carry out", "Edited").replace('\n', "\r\n")),
        );
        let result = world
            .jeden(&["pursue", "--json", "--contract", "../edited.yaml", "--allow-write"])
            .assert_complete()
            .json();
        assert_eq!(world.endpoint.seen("intake").len(), 1);
        assert_eq!(result["requests"][0]["prompt"], "Fix the state");
        assert_eq!(result["tasks"][0]["text"], "Edited the request");
        assert_eq!(result["tasks"][0]["criteria"][0]["text"], "no: it's \"odd\"\n# text");
        assert_eq!(result["assurance"], "checked");
    }
}

#[test]
fn a_plan_can_be_taken_up_as_it_is() {
    let world = plain();
    world.script(&plan(["new.txt exists"]), [write("new.txt", "")]);
    world.jeden(&["pursue", "Add a file", "--plan"]).assert_ok().assert_says("jeden todo continue");
    assert_eq!(world.jeden(&["todo", "list", "--json"]).json()["complete"], false);
    world.continue_work(&["--allow-write"]).assert_complete();
    assert_eq!(world.endpoint.seen("intake").len(), 1);
}

#[test]
fn a_wrong_contract_is_refused_by_place_before_a_session_exists() {
    let cases = [
        ("tasks: []", "/tasks"),
        ("tasks: [{text: a, criteria: [b]}]\nchekcs: [x]", "chekcs"),
        ("tasks: [{text: a, criteria: [{text: b, chek: {command: x}}]}]", "/tasks/0/criteria/0"),
        ("tasks: [{text: a, criteria: [{text: b, check: {file: x, contians: y}}]}]", "contians"),
        ("version: 2\ntasks: [{text: a, criteria: [b]}]", "/version"),
        ("tasks: [{text: a, criteria: [b]}]\nhiddenDir: nowhere", "/hiddenDir"),
        ("tasks: [{text: a}]", "no criterion"),
        ("tasks: [{text: a, criteria: [b]}]", "criterion 1 has no check"),
        ("tasks: [", "bad.yaml"),
    ];
    let world = plain();
    for (text, named) in cases {
        world.given("bad.yaml", text);
        world.jeden(&["pursue", "--contract", "bad.yaml", "--no-review"]).assert_code(exit::USAGE).assert_says(named);
    }
    world.pursue(&["--no-review"]).assert_code(exit::USAGE).assert_says("--contract");
    assert!(world.sessions().is_empty());
}

fn with_check(check: &str) -> String {
    format!("tasks:\n- text: a\n  criteria:\n  - text: b\n    check:{check}\n")
}

#[test]
fn a_contract_that_its_syntax_would_change_is_refused_with_the_cause() {
    let task = r#"{"text": "a", "criteria": ["b"]}"#;
    let cases = [
        (with_check("\n      command: ! test -e x"), "takes `!` for a tag"),
        (with_check(" {command: !grep -q a b}"), "takes `!grep` for a tag"),
        (format!("tasks: [{task}]\nchecks:\n- ! test -e x"), "for a tag"),
        (with_check("\n      command: &>log test -e x"), "for an anchor"),
        (with_check(""), "yaml:5:5: YAML reads no value for `check`"),
        (with_check("\n      file: a.c\n      contains: #include"), "no value for `contains`"),
        (with_check("\n      file: a.md\n      contains: # Title"), "no value for `contains`"),
        (with_check("\n      file: a.c\n      contains: null"), "no value for `contains`"),
        (with_check(" {file: a.txt, contains: one, two}"), "no value for `two`"),
        (with_check("\n      file: a.css\n      contains: color #fff"), "takes `#fff` for a comment"),
        (with_check("\n      command: grep -q \"a # b\" c"), "for a comment"),
        (with_check("\n      command: a\n      command: b"), "command"),
        (with_check(" {file: a.txt, contains: ''}"), "`contains` is empty"),
        (with_check(" {command: '# later'}"), "only a comment"),
        (with_check(r#" {command: "! grep '\bTODO' a"}"#), "double the backslash"),
        (with_check(" {}"), "/tasks/0/criteria/0"),
        (format!("tasks: [{task}]\n---\nchecks: [a]"), "document"),
        (format!(r#"{{"checks": ["a"], "tasks": [{task}], "checks": []}}"#), "`checks` stands twice"),
        (r#"{"tasks": [{"text": "a", "criteria": ["b"], "criteria": ["c"]}]}"#.to_owned(), "`criteria` stands twice"),
    ];
    let world = plain();
    for (text, cause) in cases {
        world.given("c.yaml", text);
        world.jeden(&["pursue", "--contract", "c.yaml", "--plan"]).assert_code(exit::USAGE).assert_says(cause);
    }
    assert!(world.sessions().is_empty());
}

#[test]
fn quotes_comments_anchors_and_emptied_lists_read_as_written() {
    let world = plain();
    let contract = "# Zażółć\n\
        checks:   # none yet\n\
        hiddenChecks: [&negated '! test -e x']\n\
        tasks:\n\
        - text: it's a task # of one line\n  \
          criteria:\n  \
          - {text: b, check: {command: *negated}}\n  \
          - text: c\n    \
            check:\n      \
              file: a#b.css   ## the sheet\n      \
              contains: 'color #fff' #quoted\n";
    world.given("c.yaml", contract);
    let task = &world.jeden(&["pursue", "--contract", "c.yaml", "--plan", "--json"]).assert_ok().json()["tasks"][0];
    assert_eq!(task["text"], "it's a task");
    assert_eq!(task["criteria"][0]["check"], json!({"command": "! test -e x"}));
    assert_eq!(task["criteria"][1]["check"], json!({"file": "a#b.css", "contains": "color #fff"}));
}

#[test]
fn the_objective_comes_from_a_file_or_from_standard_input_when_asked() {
    let world = plain();
    world.script(&plan(["it is done"]), []).given("goal.md", "\u{feff}Line one\r\nLine two\r\n");
    let from_file = world.jeden(&["pursue", "--objective-file", "goal.md", "--plan", "--json"]).assert_ok();
    let mut piped = world.spawn(&["pursue", "-", "--plan", "--json"]);
    piped.send("Line one\nLine two\n");
    piped.close_input();
    for printed in [from_file, piped.wait().assert_ok()] {
        assert_eq!(printed.json()["objective"], "Line one\nLine two");
    }
    world.jeden(&["pursue", "--objective-file", "lost.md"]).assert_code(exit::USAGE).assert_says("lost.md");
    world.jeden(&["pursue", "--objective-file", "/dev/zero"]).assert_code(exit::USAGE).assert_says("1 MiB");
}

#[test]
fn work_that_could_only_be_reviewed_is_blocked_before_execution_until_a_check_is_red() {
    for world in both() {
        world.script(&plan(["the state is fixed"]), [read("state.txt"), write("state.txt", "fixed\n")]);
        let stopped =
            world.pursue(&["--allow-write", "--check", "true", "--require", "checked"]).assert_ends(exit::BLOCKED);
        assert_contains(stopped.blocker(), "--check");
        world.continue_work(&["--allow-write"]).assert_ends(exit::BLOCKED);
        assert!(world.endpoint.seen("execution").is_empty());

        world.jeden(&["todo", "amend", "t1", "--criterion", "1", "--check", CHECK]).assert_ok();
        assert_eq!(world.continue_work(&["--allow-write"]).assert_complete().json()["assurance"], "checked");
    }
}

#[test]
fn an_amendment_with_a_green_check_does_not_get_round_the_requirement() {
    let world = plain();
    world.script(&plan(["something changes"]), [write("new.txt", "")]);
    world.pursue(&["--require", "checked"]).assert_ends(exit::BLOCKED);
    world.jeden(&["todo", "amend", "t1", "--criterion", "1", "--check", "true"]).assert_ok();
    assert_contains(world.continue_work(&["--allow-write"]).assert_open().blocker(), "--require checked");
}

#[test]
fn trying_a_contract_needs_no_endpoint_unless_an_exam_is_to_be_written() {
    let world = plain();
    world.unset("OPENAI_BASE_URL").unset("JEDEN_MODEL");
    let arguments = ["pursue", "--plan", "--json", "--contract", "../contract.json", "--allow-command"];
    assert_eq!(world.jeden(&arguments).assert_ok().json()["objective"], "Fix the state");
    world.jeden(&[&arguments[..], &["--exam"]].concat()).assert_code(exit::USAGE).assert_says("endpoint");
}
