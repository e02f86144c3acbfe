//! `status`, `cancel` and `retry`, signals and time limits.

use crate::support::backlog::*;
use crate::support::*;

on_both_runners! {
    cancelling_ends_the_processes_and_a_retry_goes_on,
    an_answer_and_an_approval_are_given_with_the_command_that_is_shown,
    each_item_and_the_night_have_their_time,
}

/// A job that runs until it is stopped, and the text by which its process can be found.
pub fn endless(night: &Night) -> (String, String) {
    let marker = format!("{}/endless", night.root.display());
    (format!("echo half > half.txt; touch $SIGNS/begun; sh -c 'sleep 600; :' {marker}"), marker)
}

fn cancelling_ends_the_processes_and_a_retry_goes_on(runs: Runs) {
    let mut night = Night::new(runs);
    let (work, marker) = endless(&night);
    night.item("a", &work, "test -f a.txt", json!({})).simple("b", json!({"after": ["a"]})).simple("c", json!({}));
    let running = night.begin(&["--no-review"]);
    wait_until("the work runs", || is_alive(&marker));
    let status = night.status();
    assert_eq!((&status.json()["running"], &item(&status, "a")["status"]), (&json!(true), &json!("running")));
    night.jeden(&["backlog", "cancel", "nobody"]).assert_code(exit::USAGE).assert_says("no item `nobody`");

    night.jeden(&["backlog", "cancel", "a"]).assert_ok();
    let outcome = running.wait().assert_code(exit::BLOCKED);
    assert!(!is_alive(&marker));
    assert_eq!((night.audit(&outcome), &item(&outcome, "a")["status"]), (vec!["c".to_owned()], &json!("cancelled")));
    night.jeden(&["backlog", "cancel", "c"]).assert_code(exit::USAGE).assert_says("c is complete");

    night.job("a", "mv half.txt a.txt");
    assert_eq!(item(&night.pass(&[]).assert_code(exit::BLOCKED), "a")["status"], "cancelled");
    assert_eq!(night.audit(&night.retry(&[]).assert_code(exit::COMPLETE)), ["a", "b", "c"]);
    assert_eq!(night.landed_file("a.txt"), "half\n");
}

fn an_answer_and_an_approval_are_given_with_the_command_that_is_shown(runs: Runs) {
    let mut night = Night::new(runs);
    let ask = r#"case "$BRIEF" in *teal*) echo teal > colour.txt;; *) echo '{"action":"blocked","text":"Which colour?"}';; esac"#;
    night.item("colour", ask, "test -s colour.txt", json!({}));
    let change = "echo run >> $SIGNS/runs; sed -i 's/a + b/a + b + 1/' calc.py; sed -i 's/, 5)/, 6)/' test_calc.py";
    night.item("sum", change, "grep -q '+ 1' calc.py", json!({"checks": [SUITE]}));
    let outcome = night.pass(&[]).assert_code(exit::BLOCKED);
    assert_contains(item(&outcome, "colour")["detail"].as_str().unwrap(), "Which colour?");

    for name in ["colour", "sum"] {
        let next = item(&outcome, name)["next"][0].as_str().unwrap().replace("YOUR ANSWER", "teal");
        assert_contains(&next, if name == "sum" { "--may-change" } else { "--answer" });
        night.sh(&next);
    }
    assert_eq!(night.audit(&night.status()), ["colour", "sum"]);
    assert_eq!((night.landed_file("colour.txt"), night.read("../signs/runs")), ("teal\n".into(), "run\n".into()));
}

fn each_item_and_the_night_have_their_time(runs: Runs) {
    let mut night = Night::new(runs);
    let (work, marker) = endless(&night);
    night.item("a", &work, "test -f a.txt", json!({})).item("b", &work, "test -f b.txt", json!({}));
    for (flag, cause) in [("--timeout", "stopped at --timeout 2s"), ("--total-timeout", "the night's time is up")] {
        let outcome = night.pass(&[flag, "2s", "--jobs", "1"]).assert_code(exit::BLOCKED);
        ["a", "b"]
            .into_iter()
            .for_each(|name| assert_contains(item(&outcome, name)["detail"].as_str().unwrap(), cause));
        assert!(!is_alive(&marker));
    }
}

#[test]
fn an_interrupted_night_keeps_its_work_and_the_same_command_goes_on() {
    let mut night = Night::new(Runs::Here);
    let (work, marker) = endless(&night);
    night.item("a", &work, "test -f a.txt", json!({})).item("hopeless", "echo run >> $SIGNS/runs", "false", json!({}));
    let running = night.begin(&["--no-review", "--max-rounds", "1"]);
    wait_until("one runs and one has stopped", || {
        is_alive(&marker) && item(&night.status(), "hopeless")["status"] == "paused"
    });
    let outcome = running.stop(Signal::INT).assert_code(exit::INTERRUPTED);
    assert_eq!(item(&outcome, "a")["status"], "interrupted");
    assert!(!is_alive(&marker));

    night.job("a", "mv half.txt a.txt");
    let again = night.pass(&["--max-rounds", "1"]).assert_code(exit::BLOCKED);
    assert_eq!(
        (night.audit(&again), &item(&again, "a")["session"]),
        (vec!["a".to_owned()], &item(&outcome, "a")["session"])
    );
    assert_eq!(night.read("../signs/runs"), "run\n");
    assert_contains(
        night.jeden(&["diff", "--session", item(&again, "a")["session"].as_str().unwrap()]).assert_ok().stdout,
        "+half",
    );
}

#[test]
fn a_running_night_takes_up_what_is_retried_from_another_terminal() {
    let mut night = Night::new(Runs::Here);
    night.item("a", "touch wrong.txt", "test -f a.txt", json!({}));
    night.item("slow", &format!("{}; touch slow.txt", await_sign("a")), "test -f slow.txt", json!({}));
    let running = night.begin(&["--no-review"]);
    wait_until("a is blocked", || night.jeden(&["backlog", "status"]).stdout.contains("blocked"));

    night.job("a", "touch a.txt $SIGNS/a");
    night
        .jeden(&["backlog", "retry", "a", "--afresh", "--junit", "../so-far.xml"])
        .assert_code(exit::BLOCKED)
        .assert_says("The night that is running");
    assert_contains(night.read("../so-far.xml"), "slow");
    assert_eq!(night.audit(&running.wait().assert_code(exit::COMPLETE)), ["a", "slow"]);
    assert_lacks(night.git("ls-tree night"), "wrong.txt");
}

#[test]
fn work_that_the_operator_finishes_in_its_session_lands_with_the_next_night() {
    let mut night = Night::new(Runs::Here);
    night.item("a", "true", "test -f a.txt", json!({}));
    let session = item(&night.pass(&[]).assert_code(exit::BLOCKED), "a")["session"].as_str().unwrap().to_owned();
    night.continue_work(&["--session", &session, "--executor", "echo by hand > a.txt"]).assert_complete();
    let outcome = night.pass(&[]).assert_code(exit::COMPLETE);
    assert_eq!(night.audit(&outcome), ["a"]);
    assert_eq!(night.landed_file("a.txt"), "by hand\n");
}
