use super::*;

const REPORTS: [&str; 4] = ["--junit", "reports/junit.xml", "--summary", "reports/summary.md"];

/// Each case and how it ended, as a real XML parser reads them.
fn cases(world: &World) -> Vec<String> {
    let reader = "import xml.etree.ElementTree as x\nfor c in x.parse('reports/junit.xml').iter('testcase'): \
                  print(c.get('name'), *(e.tag for e in c if e.tag != 'system-out'))";
    let mut python = world.command("python3");
    python.args(["-c", reader]);
    world.run(python).assert_ok().stdout.lines().map(str::to_owned).collect()
}

#[test]
fn success_has_a_case_for_each_criterion_and_check() {
    for world in both() {
        let outcome = hand_over(&world, FIX, &REPORTS).assert_complete();
        assert_eq!(cases(&world), ["t1.1 the state is fixed", &format!("c1 `{CHECK}`"), "the work is verified"]);
        assert!(world.read("reports/summary.md").starts_with("## Verified: checked\n"));
        let files = world.jeden(&["diff", "--files", "--session", &outcome.session_id()]).stdout;
        assert_eq!(files, "modified state.txt\n");
    }
}

#[test]
fn a_refusal_is_a_failure_and_hostile_text_stays_text() {
    let world = dirty();
    let flags = [&REPORTS[..], &["--check", r"printf '\033[1m\0]]> <b>|'; false"]].concat();
    hand_over(&world, "echo '``` <script>'", &flags).assert_open();
    let cases = cases(&world);
    assert!(cases[1].ends_with(" failure") && cases.last().unwrap() == "the work is verified failure", "{cases:?}");
    let summary = world.read("reports/summary.md");
    assert!(summary.starts_with("## Not verified: blocked\n"));
    assert_contains(&summary, "````text\n``` <script>\n````");
    assert_contains(&summary, r"\]\]> &lt;b>\|");
}

#[test]
fn nothing_hidden_is_in_a_report() {
    let world = plain();
    hand_over(&world, FIX, &[&REPORTS[..], &["--hidden-check", "echo 40017; false"]].concat()).assert_open();
    assert!(cases(&world).contains(&"c1 a hidden check failure".to_owned()));
    assert_lacks(world.read("reports/junit.xml") + &world.read("reports/summary.md"), "40017");
}

#[test]
fn every_other_ending_replaces_an_earlier_report() {
    let world = plain();
    let assert_reported = |status: &str| {
        assert_eq!(cases(&world).last().unwrap(), "the work is verified error");
        assert!(world.read("reports/summary.md").starts_with(&format!("## Not verified: {status}\n")));
    };
    world.endpoint.script("intake", [refusal(401, "unauthenticated", "no such key")]);
    world.pursue(&REPORTS).assert_ends(exit::FAILED);
    assert_reported("failed");

    let running = world.spawn(&handing("touch ready; sleep 600", &REPORTS));
    world.wait_for_file("ready");
    running.stop(Signal::INT).assert_ends(exit::INTERRUPTED);
    assert_reported("interrupted");

    world.continue_work(&[&REPORTS[..], &["--executor", FIX]].concat()).assert_complete();
    world.unset("JEDEN_MODEL").pursue(&REPORTS).assert_code(exit::USAGE);
    assert_reported("failed");
    hand_over(&world, FIX, &["--junit", "state.txt/junit.xml"]).assert_code(exit::USAGE).assert_says("junit.xml");
}

#[test]
fn reports_in_the_workspace_do_not_void_the_receipt() {
    for world in both() {
        let outcome = hand_over(&world, FIX, &["--junit", "reports/junit.xml", "--summary", "summary.md"]);
        let receipt = outcome.assert_complete().session().join("receipt-r1.json");
        let verify = || world.jeden(&["verify", receipt.to_str().unwrap()]);
        verify().assert_ok();
        world.given("reports/other.txt", "");
        verify().assert_code(exit::FAILED);
    }
}

#[test]
fn a_folder_is_no_place_for_a_report() {
    hand_over(&plain(), FIX, &["--summary", "."]).assert_code(exit::USAGE).assert_says("it is a folder");
}

#[test]
fn a_report_on_a_stream_keeps_the_log_behind_it() {
    let world = plain();
    world.given("log", "earlier\n").sh("jeden todo continue --summary /dev/stdout >> log").assert_code(exit::USAGE);
    assert!(world.read("log").starts_with("earlier\n## Not verified"));
}

#[test]
fn every_command_that_runs_reports_a_start_that_failed() {
    for command in [&["run", " "][..], &["resume", "nothing"], &["todo", "continue"]] {
        let world = plain();
        world.given("reports/summary.md", "## Verified").jeden(&[command, &REPORTS].concat()).assert_code(exit::USAGE);
        assert!(world.read("reports/summary.md").starts_with("## Not verified"), "{command:?}");
    }
}

#[test]
fn an_interrupted_baseline_is_no_result() {
    let world = plain();
    let marker = format!("sleep 600.{}", std::process::id());
    world.given("check.sh", &marker);
    let running = world.spawn(&["baseline", "--json", "--check", "sh check.sh"]);
    wait_until("the check runs", || is_alive(&marker));
    assert_eq!(running.stop(Signal::INT).assert_ends(exit::INTERRUPTED).json()["status"], "interrupted");
}
