//! `samples/N` was written by a jeden whose formats had version N. Never edit one: a new version gets a new folder.

use serde_json::json;

use super::{column, slash};
use crate::support::*;

/// A session with one request verified and one paused, and the memory, settings and usage that went with it.
fn version_1() -> World {
    let world = World::new();
    world.set("SAMPLE", project_root().join("tests/sessions/samples/1"));
    world.sh(r#"cp -r "$SAMPLE" ~/.jeden && mkdir .jeden && mv ~/.jeden/usage.json .jeden/"#).assert_ok();
    world.given("seed.txt", "seed\n").given("a.txt", "a");
    world
}

fn sql(world: &World, statement: &str) {
    let mut python = world.command("python3");
    python.args(["-c", "import sqlite3, sys; sqlite3.connect(sys.argv[1]).executescript(sys.argv[2])"]);
    python.arg(world.home.join(".jeden/memory.sqlite3")).arg(statement);
    world.run(python).assert_ok();
}

#[test]
fn a_version_1_session_opens_and_continues() {
    let world = version_1();
    assert_eq!(column(&world.jeden(&["sessions", "--json"]).json()["sessions"], "status"), ["paused"]);
    let shown = world.jeden(&["show", "sample", "--full", "--json"]).assert_ok().json();
    assert_eq!(column(&shown["requests"], "status"), ["done", "open"]);
    assert_eq!(world.jeden(&["artifact", "sample", "notes.txt"]).stdout, "kept\n");
    world.jeden(&["run", "/checkpoint list", "--session", "sample", "--cwd", "."]).assert_ok().assert_says("first");

    world.endpoint.script("execution", [write("b.txt", "b"), reported("Wrote b.txt.")]);
    world.endpoint.script("review", [rubber_stamp_of(&plan(["b.txt exists"]), 2, 2)]);
    let child = world.jeden(&["resume", "sample", "--cwd", ".", "--allow-write", "--json"]).assert_complete();
    assert_eq!(child.json()["assurance"], "checked");
}

#[test]
fn version_1_memory_settings_and_usage_open() {
    let world = version_1();
    sql(
        &world,
        &format!("UPDATE notes SET workspace = '{0}'; UPDATE jobs SET workspace = '{0}'", world.workspace.display()),
    );
    slash(&world, "/memory queue drain");
    assert_eq!(column(&slash(&world, "/memory search deploy")["notes"], "text"), ["Deploys run on Fridays"]);
    assert_eq!(slash(&world, "/memory")["total"], 2);
    assert_eq!(slash(&world, "/settings get prices.scripted/model.input")["value"], 2);
    assert_eq!(slash(&world, "/usage show")["workspace"]["totalTokens"], 770);
}

#[test]
fn a_version_1_receipt_verifies() {
    let world = World::new();
    let receipt = project_root().join("tests/sessions/samples/1/receipt-r1.json");
    let verify = ["verify", receipt.to_str().unwrap(), "--rerun"];
    world.given("state.txt", "fixed\n").jeden(&verify).assert_ok();
    world.given("state.txt", "broken\n").jeden(&verify).assert_code(exit::FAILED);
}

#[test]
fn a_version_1_receipt_takes_its_own_hidden_files_only() {
    let world = World::new();
    world.set("SAMPLE", project_root().join("tests/sessions/samples/1/hidden")).given("state.txt", "fixed\n");
    let rerun = r#"jeden verify "$SAMPLE/receipt-r1.json" --rerun --hidden-dir ../files"#;
    world.sh(&format!(r#"cp -r "$SAMPLE/files" .. && {rerun}"#)).assert_ok();
    world.given("../files/check.sh", "").sh(rerun).assert_code(exit::FAILED).assert_says("other files");
}

#[test]
fn a_newer_format_is_refused_and_left_alone() {
    for name in ["state.json", "completion.json"] {
        let world = version_1();
        let path = world.session_root().join("sample").join(name);
        let mut file = world.read_json(&path);
        file["version"] = json!(2);
        world.given(&path, file.to_string());
        world.jeden(&["show", "sample"]).assert_code(exit::USAGE).assert_says("update jeden");
        world.jeden(&["sessions"]).assert_ok().assert_says("update jeden");
        assert_eq!(world.read_json(&path), file);
    }

    let world = version_1();
    sql(&world, "PRAGMA user_version = 2");
    world.jeden(&["run", "/memory rebuild"]).assert_code(exit::USAGE).assert_says("update jeden");
    world.given(".jeden/usage.json", r#"{"version": 2, "events": []}"#);
    assert_ne!(world.jeden(&["run", "/usage show"]).assert_says("version 2").code, 0);
}
