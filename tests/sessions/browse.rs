use serde_json::json;

use super::{ask, column, script_turn, slash};
use crate::support::*;

#[test]
fn recorded_work_is_listed_shown_exported_searched_and_resumed() {
    let world = World::new();
    script_turn(
        &world,
        1,
        [call("save_artifact", json!({"name": "notes.txt", "content": "kept\n"})), reported("A query is a question.")],
    );
    let id = world.jeden(&["run", "Define a word", "--allow-write", "--json"]).assert_complete().session_id();
    world.set("SESSION", &id[..id.len() - 2]);

    world.sh("jeden sessions").assert_ok().assert_says(&id).assert_says("complete").assert_says("Define a word");
    world.sh("jeden show $SESSION").assert_ok().assert_says("save_artifact").assert_says("A query is a question.");
    world.sh("jeden export $SESSION output").assert_ok();
    let stored = json_lines(&world.read(world.session_root().join(&id).join("transcript.jsonl")));
    assert_eq!(world.read_json("output")["events"], json!(stored));
    world.sh("jeden artifacts $SESSION").assert_ok().assert_says("notes.txt");
    world.sh("jeden artifact $SESSION notes.txt copy").assert_ok();
    assert_eq!(world.read("copy"), "kept\n");
    for command in ["export $SESSION", "artifact $SESSION notes.txt"] {
        world
            .given("mine", "mine")
            .sh(&format!("jeden {command} mine"))
            .assert_code(exit::USAGE)
            .assert_says("--force");
        assert_eq!(world.read("mine"), "mine");
        world.sh(&format!("jeden {command} mine --force")).assert_ok();
        assert_contains(world.read("mine"), "kept");
    }
    world.sh(r#"jeden search-sessions "query""#).assert_ok().assert_says(&id).assert_says("A query is a question.");
    world.sh("jeden recall_conversation --list").assert_ok().assert_says(&id);
    assert_lacks(
        world.sh("jeden recall_conversation $SESSION").assert_ok().assert_says("Define a word").stdout,
        "save_artifact",
    );

    let lines = [
        "sessions",
        "show $SESSION",
        "export $SESSION",
        "export $SESSION a.md",
        "artifacts $SESSION",
        "artifact $SESSION notes.txt",
        "recall_conversation",
    ];
    for line in lines {
        assert!(world.sh(&format!("jeden {line} --json")).assert_ok().json().is_object());
    }
    assert_eq!(slash(&world, "/usage show")["workspace"]["calls"], world.endpoint.requests().len());

    script_turn(&world, 2, [reported("Continued.")]);
    world.sh(r#"jeden resume $SESSION "continue""#).assert_ok().assert_says("Continued.");
    assert_contains(world.endpoint.last("execution").text(), "A query is a question.");
    assert_eq!(world.jeden(&["sessions", "--json"]).json()["sessions"][0]["parent"], id);
}

#[test]
fn a_search_is_literal_ignores_case_and_skips_jedens_own_words() {
    let world = World::new();
    let first = ask(&world, r#"Why is "Żółw" in C:\temp (a.*b)?"#, [reported("No idea.")]);
    let second = ask(&world, "And aXXb?", [reported("No IDEA either.")]);
    let hits = |query| {
        column(&world.jeden(&["search-sessions", query, "--json"]).assert_ok().json()["sessions"], "id").join(" ")
    };
    for query in [r#""żÓŁw" in c:\TEMP ("#, "a.*b"] {
        assert_eq!(hits(query), first);
    }
    assert_eq!(hits("no idea"), format!("{second} {first}"));
    assert_eq!(hits("checksum") + &hits("You are jeden"), "");
    world.jeden(&["search-sessions", " "]).assert_code(exit::USAGE);
}

#[test]
fn an_export_keeps_text_as_text() {
    let world = World::new();
    let id = ask(&world, "<script>alert(1)</script>", [reported("```\n<img src=x>\n```")]);
    world.jeden(&["export", &id, "out/page.html"]).assert_ok();
    let page = world.read("out/page.html");
    assert_contains(&page, "script&#62;alert(1)");
    for markup in ["<script", "<img", "<link", "http://", "https://"] {
        assert_lacks(&page, markup);
    }
    assert_contains(world.jeden(&["export", &id, "--format", "md"]).stdout, "````text\n```\n<img src=x>\n```\n````");

    let transcript = world.session_root().join(&id).join("transcript.jsonl");
    world.jeden(&["export", &id, transcript.to_str().unwrap(), "--force"]).assert_code(exit::USAGE);
    world.jeden(&["show", &id]).assert_ok();
}

#[test]
fn a_wrong_name_or_a_broken_session_is_reported() {
    let world = World::new();
    let root = world.root.join("elsewhere");
    world.set("JEDEN_SESSION_ROOT", &root).jeden(&["sessions"]).assert_ok().assert_says("No sessions");
    let ids = [ask(&world, "One", [reported("1")]), ask(&world, "Two", [reported("2")])];
    world.jeden(&["show", &ids[0][..2]]).assert_code(exit::USAGE).assert_says("2 session ids");
    world.jeden(&["artifact", &ids[0], "../state.json"]).assert_code(exit::USAGE).assert_says("no artifact");
    assert_eq!(world.jeden(&["resume", "nothing", "--json"]).assert_code(exit::USAGE).json()["complete"], false);
    world.jeden(&["run", "/memroy rebuild"]).assert_code(exit::USAGE).assert_says("/help");

    world.given(root.join(&ids[0]).join("state.json"), "{").given(root.join(&ids[1]).join("completion.json"), "");
    let listing = world.jeden(&["sessions", "--json"]).assert_ok().json();
    assert_eq!(column(&listing["skipped"], "id"), [&ids[0]]);
    assert_eq!(column(&listing["sessions"], "status"), ["complete"]);
}
