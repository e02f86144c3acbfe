//! Items that a model plans, does and reviews.

use crate::support::backlog::*;
use crate::support::*;

on_both_runners! {
    a_reviewed_request_is_proved_again_with_no_second_review,
    the_night_stops_at_its_cost_and_an_item_at_its_own,
}

/// Only a model does the work.
pub fn with_a_model(runs: Runs) -> Night {
    let mut night = Night::new(runs);
    night.work_flags = vec!["--allow-write".into(), "--allow-command".into()];
    night
}

/// Runs the command that the request has between two `@@`, and then claims to be done.
pub fn obey() -> Step {
    step(|request| match request.text().split("@@").nth(1) {
        Some(command) if request.tool_results().is_empty() => shell(command),
        _ => done(),
    })
}

fn a_reviewed_request_is_proved_again_with_no_second_review(runs: Runs) {
    let mut night = with_a_model(runs);
    let signs = night.path("../signs").canonicalize().unwrap().display().to_string();
    night.work_flags.extend(["--writable".into(), signs.clone()]);
    for (name, other) in [("a", "b"), ("b", "a")] {
        let work = format!("SIGNS={signs}; {}; echo {name} > {name}.txt", meet(name, other));
        night.given(format!("../backlog/{name}.md"), format!("# Write {name}\n\n@@{work}@@\n"));
    }
    night.given(
        "../backlog/c.md",
        "\u{feff}---\r\nafter: [a, b] # both\r\n---\r\nJoin them: @@cat a.txt b.txt > c.txt@@\r\n",
    );
    night.given("../backlog/README.md", "Not an item.");
    let plan = plan(["the file is there"]);
    night.script(&plan, []).endpoint.script("execution", [obey()]);

    let outcome = night.begin(&[]).wait().assert_code(exit::COMPLETE);
    assert_eq!((night.audit(&outcome).len(), night.landed_file("c.txt")), (3, "a\nb\n".into()));
    assert_eq!((night.endpoint.seen("intake").len(), night.endpoint.seen("review").len()), (3, 3));
    assert_contains(night.git("log --format=%s night"), "\nWrite a\n");
    let receipts = ["a", "b"].map(|name| night.read(item(&outcome, name)["receipt"].as_str().unwrap())).concat();
    assert_eq!(receipts.matches("the review was on an earlier tip").count(), 1);
    // With no check of its own, a request is held to the project's tests.
    assert_contains(receipts, "unittest");
}

fn the_night_stops_at_its_cost_and_an_item_at_its_own(runs: Runs) {
    let mut night = with_a_model(runs);
    let prices = json!({"prices": {"scripted/model": {"input": 1, "output": 0}}}).to_string();
    for home in ["home", "worker0-home", "worker1-home"] {
        night.given(format!("../{home}/.jeden/config.json"), &prices);
    }
    ["a", "b", "c"].into_iter().for_each(|name| _ = night.simple(name, json!({})));
    // Each call costs a tenth of a dollar, and none gets anywhere.
    night.endpoint.script("execution", [step(|request| {
        let arguments = json!({"command": format!("echo {}", request.messages().len())}).to_string();
        let call = json!({"index": 0, "id": format!("c{}", request.messages().len()), "function": {"name": "run_command", "arguments": arguments}});
        let usage = json!({"prompt_tokens": 100_000, "completion_tokens": 1});
        stream([delta(json!({"tool_calls": [call]})), ending_with_usage("tool_calls", usage), DONE.to_owned()])
    })]);
    night.endpoint.catalog(&json!({"data": [{"id": "scripted/model", "context_length": 1_000_000}]}));
    let calls = |night: &Night| night.endpoint.seen("execution").len();

    let outcome = night.pass(&["--total-cost", "1", "--jobs", "2"]).assert_code(exit::BLOCKED);
    assert!((9..=12).contains(&calls(&night)), "{} calls", calls(&night));
    assert_eq!(outcome.json()["spent"]["calls"], calls(&night));
    assert_contains(item(&outcome, "c")["detail"].as_str().unwrap(), "--total-cost is spent");

    let earlier = calls(&night);
    let outcome = night.pass(&["--max-cost", "0.25"]).assert_code(exit::BLOCKED);
    assert_eq!(calls(&night) - earlier, 6);
    assert_contains(item(&outcome, "c")["detail"].as_str().unwrap(), "stopped at --max-cost 0.25");
}

#[test]
fn an_exam_is_written_once_and_taken_again_on_the_new_tip() {
    let mut night = with_a_model(Runs::Here);
    let signs = night.path("../signs").canonicalize().unwrap().display().to_string();
    night.work_flags.extend(["--writable".into(), signs.clone()]);
    night.given("../backlog/a.md", format!("@@SIGNS={signs}; {}; touch a.txt@@", meet("a", "moved")));
    let exam = json!({"files": [{"path": "exam.sh", "content": "test -f a.txt && test ! -f spoiler"}], "command": "sh exam.sh"});
    night.script(&plan(["the file is there"]), []).endpoint.script("execution", [obey()]).script("exam", [say(exam)]);

    let running = night.begin(&["--exam", "--max-rounds", "1"]);
    night.wait_for_file("../signs/a");
    night
        .sh("touch spoiler && git add spoiler && git commit -qm Spoil && git branch -f night && touch ../signs/moved")
        .assert_ok();
    let outcome = running.wait().assert_code(exit::BLOCKED);
    assert_eq!((night.audit(&outcome).len(), night.endpoint.seen("exam").len()), (0, 1));
    assert_contains(night.endpoint.last("execution").text(), "Other work has landed since");
}
