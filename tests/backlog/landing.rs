//! What lands, and what never does.

use std::time::Duration;

use crate::support::backlog::*;
use crate::support::backlog_drill::Drill;
use crate::support::*;

on_both_runners! {
    every_item_lands_with_its_receipt_and_the_checkout_is_left_alone,
    one_failure_stops_only_what_waits_for_it,
    two_changes_that_fail_the_suite_together_do_not_both_land,
    an_item_may_not_break_the_check_of_another_unless_it_comes_after_it,
    a_conflict_goes_back_to_the_executor_and_no_marker_lands,
    a_commit_from_outside_is_built_on_and_never_lost,
    hidden_checks_hold_at_the_landing_and_stay_hidden,
    after_kills_the_same_command_finishes_and_nothing_lands_twice,
}

fn every_item_lands_with_its_receipt_and_the_checkout_is_left_alone(runs: Runs) {
    let mut night = Night::new(runs);
    for (name, other) in [("a", "b"), ("b", "a")] {
        let work = format!("{}; echo {name} > {name}.txt; chmod +x {name}.txt", meet(name, other));
        night.item(name, &work, &format!("test -f {name}.txt"), json!({"checks": [SUITE]}));
    }
    night.simple("c", json!({})).given("calc.py", "half an edit").given("loose.txt", "mine");
    let checkout = "git status --short; git log --format=%s; git symbolic-ref HEAD; git worktree list | wc -l; git branch --list 'jeden*'";
    let before = night.sh(checkout).stdout;

    let outcome = night.pass(&["--junit", "../night.xml", "--summary", "../night.md"]).assert_code(exit::COMPLETE);
    assert_eq!(night.audit(&outcome), ["a", "b", "c"]);
    assert_eq!(
        night.git("ls-tree --format='%(objectmode) %(path)' night").replace('\n', ","),
        "100755 a.txt,100755 b.txt,100644 c.txt,100644 calc.py,100644 test_calc.py,"
    );
    assert_eq!((night.sh(checkout).stdout, night.read("calc.py")), (before, "half an edit".into()));
    assert_contains(night.read("../night.xml"), r#"tests="3" errors="0" failures="0""#);
    assert_contains(night.read("../night.md"), "# 3 of 3 items landed on night");
    assert_contains(&outcome.stderr, if runs == Runs::Here { "landed as" } else { "0 of 3 items" });

    let source = if runs == Runs::Here { "." } else { "../origin.git" };
    for name in ["a", "b"] {
        let (commit, receipt) = (item(&outcome, name)["landed"].clone(), item(&outcome, name)["receipt"].clone());
        let check = format!(
            "git clone -q {source} ../{name} && cd ../{name} && git checkout -q {commit} && jeden verify --rerun {receipt}"
        );
        assert_contains(night.sh(&check).assert_ok().stdout, "every rule, against commit");
    }
    let tip = night.git("rev-parse night");
    let outcome = night.pass(&[]).assert_code(exit::COMPLETE);
    assert_eq!(night.audit(&outcome), ["a", "b", "c"]);
    assert_eq!(night.git("rev-parse night"), tip);
}

fn one_failure_stops_only_what_waits_for_it(runs: Runs) {
    let mut night = Night::new(runs);
    night.item("a", "touch other.txt", "test -f a.txt", json!({})).simple("b", json!({"after": ["a"]}));
    night.simple("c", json!({})).item("d", "cp c.txt d.txt", "test -f d.txt", json!({"after": ["c"]}));

    let outcome = night.pass(&["--junit", "../night.xml"]).assert_code(exit::BLOCKED);
    assert_eq!(night.audit(&outcome), ["c", "d"]);
    assert_eq!(
        (&item(&outcome, "a")["status"], &item(&outcome, "b")["detail"]),
        (&json!("blocked"), &json!("waits for a"))
    );
    assert_contains(night.read("../night.xml"), r#"tests="4" errors="0" failures="2""#);

    night.job("a", "test -f other.txt && touch a.txt");
    let next = item(&outcome, "b")["next"][0].as_str().unwrap().to_owned();
    assert_eq!(night.audit(&night.sh(&format!("{next} --json")).assert_ok()), ["a", "b", "c", "d"]);
}

fn two_changes_that_fail_the_suite_together_do_not_both_land(runs: Runs) {
    let mut night = Night::new(runs);
    let limit = "import glob, unittest\nclass T(unittest.TestCase):\n    def test_one(self):\n        self.assertLess(len(glob.glob('*.port')), 2)\n";
    night.given("test_ports.py", limit);
    night.commit();
    for (name, other) in [("a", "b"), ("b", "a")] {
        let work = format!("{}; echo \"$BRIEF\" >> $SIGNS/briefs; touch {name}.port", meet(name, other));
        night.item(name, &work, &format!("test -f {name}.port"), json!({"checks": [SUITE]}));
    }
    let outcome = night.pass(&[]).assert_code(exit::BLOCKED);
    assert_eq!(night.audit(&outcome).len(), 1);
    assert_contains(night.read("../signs/briefs"), "Other work has landed since");
    assert_contains(night.read("../signs/briefs"), "2 not less than 2");
}

fn an_item_may_not_break_the_check_of_another_unless_it_comes_after_it(runs: Runs) {
    let mut night = Night::new(runs);
    night.simple("a", json!({})).simple("gate", json!({"after": ["a"]}));
    let removal = "rm -f a.txt; touch c.txt";
    night.pass(&[]).assert_code(exit::COMPLETE);

    night.item("c", removal, "test -f c.txt", json!({}));
    let outcome = night.pass(&[]).assert_code(exit::BLOCKED);
    assert_contains(item(&outcome, "c")["detail"].as_str().unwrap(), "test -f a.txt");
    assert_contains(item(&outcome, "c")["detail"].as_str().unwrap(), "give it `after: [a]`");
    assert_eq!(night.landed_file("a.txt"), "a\n");

    night.item("c", removal, "test -f c.txt", json!({"after": ["gate"]}));
    assert_eq!(item(&night.pass(&[]), "c")["status"], "complete");
}

fn a_conflict_goes_back_to_the_executor_and_no_marker_lands(runs: Runs) {
    let mut night = Night::new(runs);
    night.given("list.txt", "start\n");
    night.commit();
    for (name, other) in [("a", "b"), ("b", "a")] {
        let work = format!(
            "{}; echo \"$BRIEF\" >> $SIGNS/briefs; echo {name} >> list.txt; test -f {name}.txt || echo $$ | tee {name}.txt > $SIGNS/first-{name}",
            meet(name, other)
        );
        night.item(name, &work, &format!("grep -qx {name} list.txt"), json!({}));
    }
    let outcome = night.pass(&["--max-rounds", "1"]).assert_code(exit::COMPLETE);
    assert_eq!(night.audit(&outcome), ["a", "b"]);
    assert!(["start\na\nb\n", "start\nb\na\n"].contains(&night.landed_file("list.txt").as_str()));
    assert_contains(night.read("../signs/briefs"), "conflicts with what has landed since, in list.txt");
    for name in ["a", "b"] {
        assert_eq!(night.landed_file(&format!("{name}.txt")), night.read(format!("../signs/first-{name}")));
    }
}

fn a_commit_from_outside_is_built_on_and_never_lost(runs: Runs) {
    let mut night = Night::new(runs);
    night.item("a", &format!("{}; touch a.txt", meet("a", "moved")), "test -f a.txt", json!({}));
    let running = night.begin(&["--no-review"]);
    night.wait_for_file("../signs/a");
    let outside = night.git("-c user.name=N -c user.email=n@example.com commit-tree night^{tree} -p night -m Outside");
    night.git(&format!("update-ref refs/heads/night {outside}"));
    night.given("../signs/moved", "");

    let outcome = running.wait().assert_code(exit::COMPLETE);
    assert_eq!(night.audit(&outcome), ["a"]);
    assert_eq!((&outcome.json()["foreignCommits"], night.git("rev-parse night^")), (&json!([outside.trim()]), outside));
}

fn hidden_checks_hold_at_the_landing_and_stay_hidden(runs: Runs) {
    let mut night = Night::new(runs);
    night.given_executable("../hidden/verdict.sh", "#!/bin/sh\n# ZEBRA\ntest -f b.txt && test ! -f a.txt\n");
    let pry = "{ echo \"$BRIEF\"; cat $SIGNS/../backlog/b.json; git cat-file --batch-all-objects --batch; grep -r verdict ~/.jeden/backlogs; } >> $SIGNS/seen 2>&1";
    night.item("a", &format!("{}; touch a.txt", await_sign("b")), "test -f a.txt", json!({}));
    let work = format!("touch $SIGNS/b; {}; {pry}; touch b.txt", await_sign("landed"));
    night.item("b", &work, "test -f b.txt", json!({"hiddenChecks": ["./verdict.sh"], "hiddenDir": "../hidden"}));
    if runs == Runs::OnTemporal {
        // A worker's machine does not have the folder.
        night.job("b", &work.replace("cat $SIGNS/../backlog/b.json; ", ""));
    }

    let running = night.begin(&["--no-review"]);
    night.wait_for_file("../signs/b");
    wait_until("a has landed", || item(&night.status(), "a")["status"] == "complete");
    night.given("../signs/landed", "");
    let outcome = running.wait().assert_code(exit::BLOCKED);
    assert_eq!(night.audit(&outcome), ["a"]);
    let seen = String::from_utf8_lossy(&std::fs::read(night.path("../signs/seen")).unwrap()).into_owned();
    assert_contains(&seen, "Other work has landed since");
    ["ZEBRA", "verdict.sh"].into_iter().for_each(|secret| assert_lacks(format!("{seen}{}", outcome.stdout), secret));
}

fn after_kills_the_same_command_finishes_and_nothing_lands_twice(runs: Runs) {
    let longest_peace = Some(Duration::from_millis(if runs == Runs::Here { 700 } else { 2500 }));
    Drill { runs, items: 6, seed: 1, longest_peace, most_kills: 6 }.run();
}

#[test]
fn the_branch_says_what_has_landed_when_the_records_are_gone_or_wrong() {
    let mut night = Night::new(Runs::Here);
    night.simple("a", json!({})).simple("b", json!({"after": ["a"]}));
    night.pass(&[]).assert_code(exit::COMPLETE);

    night.job("b", "echo anew >> b.txt").git("branch -f night night^");
    assert_eq!(
        (&night.status().json()["complete"], &item(&night.status(), "b")["landed"]),
        (&json!(false), &Value::Null)
    );
    assert_eq!(item(&night.pass(&["--check", "test ! -f b.txt"]).assert_code(exit::BLOCKED), "b")["status"], "paused");
    let outcome = night.pass(&[]).assert_code(exit::COMPLETE);
    assert_eq!(night.audit(&outcome), ["a", "b"]);
    assert!(night.landed_file("b.txt").starts_with("anew\n"));

    night.git("worktree add -q ../linked");
    let outcome = night.pass(&["--cwd", "../linked"]).assert_code(exit::COMPLETE);
    assert_eq!(night.audit(&outcome), ["a", "b"]);

    let tip = night.git("rev-parse night");
    night.sh("rm -r ~/.jeden").assert_ok();
    assert_eq!(item(&night.pass(&[]).assert_code(exit::COMPLETE), "b")["landed"], tip.trim());

    night.item("b", "echo again >> b.txt", "grep -q again b.txt", json!({}));
    night.pass(&[]).assert_code(exit::COMPLETE);
    assert!(night.landed_file("b.txt").ends_with("anew\nagain\n"));
}

#[test]
fn a_branch_that_is_checked_out_is_never_moved() {
    let mut night = Night::new(Runs::Here);
    night.item("a", &format!("{}; touch a.txt", meet("a", "switched")), "test -f a.txt", json!({}));
    let running = night.begin(&["--no-review"]);
    night.wait_for_file("../signs/a");
    night.pass(&[]).assert_code(exit::USAGE).assert_says("already running");
    night.git("switch -q night");
    night.given("../signs/switched", "");
    assert_contains(
        item(&running.wait().assert_code(exit::BLOCKED), "a")["detail"].as_str().unwrap(),
        "is checked out in",
    );
    night.pass(&[]).assert_code(exit::USAGE).assert_says("is checked out in");
    assert_eq!(night.git("status --short") + &night.git("log --format=%s"), "Start\n");

    night.job("a", "false").git("switch -q main");
    let outcome = night.pass(&[]).assert_code(exit::COMPLETE);
    assert_eq!(night.audit(&outcome), ["a"]);
}

#[test]
fn a_folder_of_a_repository_can_have_a_backlog_and_ignored_files_come_along() {
    let mut night = Night::new(Runs::Here);
    night.given("part/keep.txt", "kept\n").given(".gitignore", "*.local\n").given("part/tool.local", "tool\n");
    night.commit();
    for (name, other) in [("a", "b"), ("b", "a")] {
        night.item(
            name,
            &format!("{}; cp keep.txt {name}.txt", meet(name, other)),
            &format!("test -f {name}.txt -a -f tool.local"),
            json!({}),
        );
    }
    night.pass(&["--cwd", "part"]).assert_code(exit::COMPLETE);
    assert_eq!(night.git("ls-tree -r --name-only night part"), "part/a.txt\npart/b.txt\npart/keep.txt\n");
}

#[test]
fn a_trailer_that_somebody_else_wrote_does_not_make_an_item_land() {
    let mut night = Night::new(Runs::Here);
    night.item("a", "true", "test -f a.txt", json!({}));
    night.pass(&[]).assert_code(exit::BLOCKED);
    let identity = night.sh("jq -r '.items[0].identity' ~/.jeden/backlogs/*/night.json").assert_ok().stdout;
    let forged =
        night.git(&format!("commit-tree night^{{tree}} -p night -m Done -m 'Jeden-Item: {} a'", identity.trim()));
    night.git(&format!("branch -f night {forged}"));

    let outcome = night.pass(&[]).assert_code(exit::BLOCKED);
    assert_eq!(
        (&item(&outcome, "a")["landed"], &outcome.json()["foreignCommits"]),
        (&Value::Null, &json!([forged.trim()]))
    );
}

#[test]
fn work_that_holds_only_with_its_ignored_files_does_not_land() {
    let mut night = Night::new(Runs::Here);
    night.given(".gitignore", "*.local\n");
    night.commit().item("a", "touch a.local a.txt", "test -f a.local", json!({}));
    night.item("b", "touch litter.local b.txt", "test -f b.txt", json!({}));
    let outcome = night.pass(&["--jobs", "1"]).assert_code(exit::BLOCKED);
    assert_eq!(night.audit(&outcome), ["b"]);
    assert_contains(item(&outcome, "a")["detail"].as_str().unwrap(), "without its git-ignored files");
}

#[test]
fn a_suite_that_was_red_already_is_named_and_is_tried_again_once_the_branch_has_moved() {
    let mut night = Night::new(Runs::Here);
    night.given("calc.py", "def add(a, b):\n    return 0\n");
    night.commit().item(
        "a",
        &format!("{}; touch a.txt", await_sign("go")),
        "test -f a.txt",
        json!({"checks": [SUITE]}),
    );
    night.given("../signs/go", "");
    let stopped = item(&night.pass(&[]).assert_code(exit::BLOCKED), "a");
    assert_contains(stopped["detail"].as_str().unwrap(), "failed before this item's work too");
    assert_contains(stopped["next"][1].as_str().unwrap(), "--known-failing test_calc.Calc.test_add");

    night.item("fix", "sed -i 's/return 0/return a + b/' calc.py", SUITE, json!({})).sh("rm ../signs/go").assert_ok();
    let running = night.begin(&["--no-review"]);
    wait_until("the fix has landed", || night.landed_file("calc.py").contains("return a + b"));
    night.given("../signs/go", "");
    assert_eq!(night.audit(&running.wait().assert_code(exit::COMPLETE)), ["a", "fix"]);
}
