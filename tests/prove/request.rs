//! `--request` and `--keep-exam`, which alone ask a model.

use super::*;

const REQUEST: [&str; 2] = ["--request", "Cap the fee at 40"];
const HALF_DONE: &str = "def fee(days):\n    return 40 if days > 60 else days * 3\n";

fn exam_text() -> String {
    SHORT.replace("test_short", "test_limit").replace("(2), 6", "(14), 40")
}

/// The exam's author takes these steps first, and the reviewer believes anything.
fn with_models(world: &World, reading: impl IntoIterator<Item = Step>) {
    world.set("OPENAI_BASE_URL", world.endpoint.url() + "/v1").set("JEDEN_MODEL", "scripted/model");
    let files = json!([{"path": "test_cap.py", "content": exam_text()}]);
    let exam = say(json!({"files": files, "command": "python3 -m unittest -v test_cap"}));
    world.endpoint.script("exam", reading.into_iter().chain([exam]));
    world.endpoint.script("review", [call("git_status", json!({})), rubber_stamp(&plan(["the fee is capped"]))]);
}

#[test]
fn the_exam_is_written_from_the_base_alone_and_the_review_sees_the_change() {
    let world = green();
    commit(world.given("loans.py", FIXED).given("AGENTS.md", "telltale").given("telltale.md", ""), "Use min");
    let absolute = world.path("loans.py");
    let prying = [read("loans.py"), read(absolute.to_str().unwrap()), call("list_dir", json!({"path": "."}))];
    with_models(&world, prying.into_iter().chain(["git_log", "git_diff"].map(|tool| call(tool, json!({})))));
    let before = fingerprint(&world);

    assert_eq!(grade(&world, &REQUEST), "checked");
    let examined = world.endpoint.last("exam").text();
    assert_contains(&examined, "return days * 3");
    ["min(", "telltale", "Use min"].into_iter().for_each(|piece| assert_lacks(&examined, piece));
    assert_contains(world.endpoint.last("review").text(), "+    return min(days * 3, 40)");
    assert!(world.endpoint.seen("intake").is_empty() && world.endpoint.seen("execution").is_empty());
    assert_eq!(fingerprint(&world), before);
    world.jeden(&["verify", "--rerun"]).assert_ok();
}

#[test]
fn half_done_work_passes_the_checks_and_fails_the_exam() {
    let world = green();
    assert_eq!(grade(world.given("loans.py", HALF_DONE), &[]), "untested");
    prove(&world, &REQUEST).assert_ends(exit::USAGE).assert_says("endpoint");
    with_models(&world, []);
    assert_contains(
        prove(&world, &[&REQUEST[..], &["--keep-exam"]].concat()).assert_ends(exit::BLOCKED).blocker(),
        "exam",
    );
    assert!(!world.exists("test_cap.py"));
}

#[test]
fn a_kept_exam_is_in_the_tree_that_the_receipt_is_for() {
    let world = green();
    with_models(world.given("loans.py", FIXED), []);
    let summary = prove(&world, &[&REQUEST[..], &["--keep-exam"]].concat()).assert_complete().json();
    assert_eq!((world.read("test_cap.py"), &summary["grade"]), (exam_text(), &json!("checked")));
    commit(&world, "Cap the fee");
    let verified = world.jeden(&["verify", "--rerun", "--json"]).assert_ok().json();
    assert_eq!(verified["gitTree"], sh(&world, "git rev-parse HEAD^{tree}"));
}

#[test]
fn a_pursuit_keeps_its_exam_on_its_branch_unless_a_check_would_then_fail() {
    for (check, is_kept) in [("python3 -m unittest", true), ("test ! -e test_cap.py", false)] {
        let world = green();
        with_models(&world, []);
        world.script(&plan(["the fee is capped"]), [read("loans.py"), write("loans.py", FIXED)]);
        let flags = ["--allow-write", "--allow-command", "--isolate", "--keep-exam", "--check", check];
        let ended = world.pursue(&flags).assert_complete();
        assert_eq!(ended.stderr.contains("is not added"), !is_kept, "{ended:?}");

        let branch = ended.json()["isolation"]["branch"].as_str().unwrap().to_owned();
        sh(&world, &format!("git checkout -q --detach {branch} && jeden verify --rerun"));
        assert_eq!(world.exists("test_cap.py"), is_kept);
    }
}
