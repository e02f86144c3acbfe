//! Judging work in the page, and taking it.

use super::browser::Browser;
use super::server::Server;
use super::work::*;
use crate::support::*;

#[test]
fn isolated_work_leads_the_list_and_is_applied_after_its_review() {
    let world = broken_taxi();
    let isolated = by_executor(&world, MEND, UNITTEST, &["--isolate"]).assert_complete().json();
    by_executor(&world, "touch later.txt", "test -e later.txt", &[]).assert_complete();
    let server = Server::start(&world, &[]);
    let mut page = Browser::open(&world, &server.url);

    page.expect_texts("aside h4", &["Needs you", "Needs nothing"]).expect_texts(".need", &["Review and apply"]);
    page.expect_texts(".status .badge", &["complete", "checked"]).expect("No check notices the changes at fares.py:10");
    page.expect_texts(".unnoticed", &["-    return 'Hello'no check notices this", "+    return 'Good day'"]);
    for place in ["branch", "worktree"] {
        page.expect(isolated["isolation"][place].as_str().unwrap());
    }
    let (rules, shown) = (isolated["rules"].as_array().unwrap(), page.texts(".rules li"));
    assert_eq!(shown.len(), rules.len());
    for rule in rules {
        let outcome = if rule["outcome"] == "held" { "held" } else { "not applied" };
        assert!(
            shown.iter().any(|it| it.starts_with(outcome) && it.ends_with(rule["detail"].as_str().unwrap())),
            "{rule}"
        );
    }

    let own_edit = FARES.replace("* 3", "- 3");
    world.given("fares.py", &own_edit);
    page.click("Apply").expect("Nothing was applied").expect("fares.py is left as it is, because your edits conflict");
    assert_eq!(world.read("fares.py"), own_edit);
    world.sh("git checkout fares.py && rm later.txt").assert_ok();
    page.click("Apply").expect("The result would be the proved tree").expect("modified fares.py");
    assert_contains(world.read("fares.py"), "+ 3");
    page.click("Apply").expect("Applied. The result is the proved tree").expect("Your checkout has this work");
    assert_eq!(world.read("fares.py"), FARES.replace("Hello", "Good day"));
    page.expect_texts("aside h4", &["Needs nothing"]).expect_texts("main .card button", &[]);

    world.sh("git checkout fares.py").assert_ok();
    page.expect("Your checkout does not have it yet").expect_texts(".need", &["Review and apply"]);
    page.click("Undo").click("Undo").expect_texts("main .card button", &["Redo"]);
    page.click("Redo").expect_texts("main .card button", &["Apply", "Undo"]);
}

#[test]
fn an_open_session_notices_the_user_s_later_edits() {
    let world = broken_taxi();
    by_executor(&world, MEND, UNITTEST, &[]).assert_complete();
    let server = Server::start(&world, &[]);
    let mut page = Browser::open(&world, &server.url);
    page.expect_texts("main .card button", &["Undo"]);
    world.sh("echo '# mine' >> fares.py").assert_ok();
    page.expect("Changed since: fares.py").expect_texts("main .card button", &[]);
}

#[test]
fn work_in_place_is_undone_and_redone() {
    let world = broken_taxi();
    let before = world.read("fares.py");
    let session = by_executor(&world, MEND, UNITTEST, &[]).assert_complete().session_id();
    let server = Server::start(&world, &[]);
    let mut page = Browser::open(&world, &server.url);
    page.expect_texts("main .card button", &["Undo"]).click("Undo").expect("in your workspace").click("Undo");
    page.expect("back to the state before the session").expect_texts("main .card button", &["Redo"]);
    assert_eq!((world.read("fares.py"), &state_of(&world, &session)["status"]), (before, &json!("cancelled")));
    page.click("Redo").expect_texts("main .card button", &["Undo"]);
    assert_contains(world.read("fares.py"), "Good day");
}

#[test]
fn changed_tests_are_marked_and_approved_one_by_one() {
    let world = taxi(FARES);
    let session = by_executor(&world, NEW_RATES, UNITTEST, &[]).assert_ends(exit::PAUSED).session_id();
    let server = Server::start(&world, &["--executor", NEW_RATES]);
    let mut page = Browser::open(&world, &server.url);
    page.expect_texts(".need", &["Approve 2 changes"]).expect_texts(".file .badge", &["changed test"]);
    assert_contains(&page.texts(".approval")[0], "+        self.assertEqual(fares.fare(4), 20)");

    page.click("Approve test_fares.Fares.test_tip").expect_texts(".need", &["Approve 1 change"]);
    page.expect_texts(".approval :is(button, .badge)", &["Approve", "approved"]);
    let allowed = || state_of(&world, &session)["requests"][0]["frozen"]["terms"]["allowed"]["mayChange"].clone();
    assert_eq!(allowed(), json!(["test_fares.Fares.test_tip"]));

    page.click("Continue retained work").expect_texts(".approval :is(button, .badge)", &["Approve"]);
    page.click("Approve test_fares.Fares.test_fare").expect_texts(".need", &["Continue or cancel"]);
    page.expect("Every change is approved")
        .click("Continue retained work")
        .expect_texts("aside h4", &["Needs nothing"]);
    assert_eq!(state_of(&world, &session)["complete"], true);
}

#[test]
fn a_verdict_of_prove_is_shown_and_offers_nothing_that_it_cannot_do() {
    let world = taxi(FARES);
    world.given("fares.py", FARES.replace("* 3", "* 9"));
    let refused = world.jeden(&["prove", "--json", "--check", UNITTEST]).assert_code(exit::BLOCKED).session_id();
    world.given("fares.py", FARES).sh(NEW_RATES).assert_ok();
    world.jeden(&["prove", "--check", UNITTEST]).assert_code(exit::PAUSED);
    let server = Server::start(&world, &[]);
    let mut page = Browser::open(&world, &server.url);
    page.expect_texts("aside .badge", &["needs approval", "refused"]).expect_texts(".need", &["Approve 2 changes"]);
    page.expect("--may-change test_fares.Fares.test_tip").expect("+    return stops * 5").expect("jeden prove against");
    assert!(page.texts("main .card button").is_empty());
    page.choose(&refused).expect("+    return stops * 9");
    assert!(page.texts(".rules li")[0].starts_with("refused\nchecks"));
}

#[test]
fn a_check_that_hides_its_status_in_a_pipe_shows_the_controller_s_verdict() {
    let world = broken_taxi();
    by_executor(&world, MEND, "python3 -m unittest 2>&1 | tail -20", &[]).assert_complete();
    let server = Server::start(&world, &[]);
    let mut page = Browser::open(&world, &server.url);
    page.click("| tail")
        .expect("FAILED")
        .expect_texts("article details h4", &["Latest run: passed", "Before the work: failed"]);
}

#[test]
fn a_long_diff_is_shortened_and_no_removed_line_is_taken_for_a_header() {
    let world = World::new();
    world.given("query.sql", "-- old remark\nselect 1;\n");
    let executor = "seq 200000 > numbers.txt; printf '++ odd\\nselect 1;\\n' > query.sql";
    let session = by_executor(&world, executor, "test -e numbers.txt", &[]).assert_complete().session_id();
    let server = Server::start(&world, &[]);
    let mut page = Browser::open(&world, &server.url);
    page.expect("added, +200000 −0").expect("+1999\n").expect("Shortened by 198001 lines");
    page.expect_texts(".removed", &["--- old remark"]).expect_texts(".file:last-of-type .added", &["+++ odd"]);
    assert_eq!(server.call(&json!({"call": "diff", "session": session, "request": "r1"})), 200);
}

#[test]
fn a_diff_keeps_its_scroll_and_focus_while_the_work_goes_on() {
    let world = World::new();
    let (second_round, last_answer) = (Gate::default(), Gate::default());
    let numbers: String = (1..=300).map(|number| format!("{number}\n")).collect();
    let steps = [
        write("numbers.txt", &numbers),
        done(),
        second_round.before(shell("touch more.txt")),
        last_answer.before(done()),
    ];
    world.script(&plan(["There are numbers, and more"]), steps);
    let run = world.spawn_pursuit(&["--allow-write", "--allow-command", "--check", "test -e more.txt"]);
    world.endpoint.wait_for("execution", 3);
    let server = Server::start(&world, &[]);
    let mut page = Browser::open(&world, &server.url);
    page.expect("+300").evaluate("diff = document.querySelector('.diff'); diff.focus(); diff.scrollTop = 2000");
    let is_as_left = "diff.isConnected && diff.scrollTop == 2000 && document.activeElement == diff";

    second_round.open();
    page.expect("Running touch more.txt").expect_no("run_command");
    assert_eq!(page.evaluate(is_as_left), true);
    last_answer.open();
    run.wait().assert_complete();
    page.expect_texts(".file code", &["more.txt", "numbers.txt"]).expect("passes now");
    assert_eq!(page.evaluate(is_as_left), true);
}

#[test]
fn on_a_phone_a_session_opens_at_its_top() {
    let world = World::new();
    for _ in 0..12 {
        by_executor(&world, "seq 100 > numbers.txt; exit 0", "false", &["--max-rounds", "1"]).assert_open();
    }
    let oldest = world.sessions()[0].file_name().unwrap().to_str().unwrap().to_owned();
    let server = Server::start(&world, &[]);
    let mut page = Browser::open(&world, &server.url);
    // Once it is known, the session is drawn at its full length at once.
    page.on_a_phone().choose(&oldest).expect("+100").click("‹ Sessions").expect("Needs you");
    page.until("(scrollTo(0, 9999), scrollY > 200)").choose(&oldest).expect("+100");
    assert_eq!(page.evaluate("[scrollY, document.documentElement.scrollWidth <= 360]"), json!([0, true]));
}

#[test]
fn a_refusal_that_only_a_waiver_lifts_names_the_command() {
    let world = broken_taxi();
    let session = by_executor(&world, "sed -i 's/, 12)/, 7)/' test_fares.py", UNITTEST, &[]).assert_open().session_id();
    let server = Server::start(&world, &[]);
    let mut page = Browser::open(&world, &server.url);
    page.expect_texts(".commands", &[&format!("jeden todo amend --may-edit test_fares.py --session {session}")]);
    assert!(page.texts(".rules li")[0].starts_with("refused") && page.texts(".approval").is_empty());
}

#[test]
fn an_earlier_request_s_diff_is_shown_on_demand() {
    let (world, planned) = (World::new(), plan(["The file is there"]));
    world.script(&planned, [write("one.txt", "first\n")]);
    let session = world.pursue(&["--allow-write"]).assert_complete().session_id();
    world.endpoint.script("execution", [write("two.txt", "second\n"), reported("Written.")]);
    world.endpoint.script("review", [rubber_stamp_of(&planned, 2, 2)]);
    world.jeden(&["run", "And another", "--allow-write", "--session", &session]).assert_ok();
    let server = Server::start(&world, &[]);
    let mut page = Browser::open(&world, &server.url);
    page.expect_texts(".added", &["+second"]).click("Show what r1 changed");
    page.expect_texts(".added", &["+second", "+first"]);
}
