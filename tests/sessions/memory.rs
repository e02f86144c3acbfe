use serde_json::json;

use super::{ask, column, slash};
use crate::support::*;

fn recalled(world: &World, text: &str) -> String {
    column(&slash(world, &format!("/memory search {text}"))["notes"], "text").join(" | ")
}

#[test]
fn a_note_outlasts_its_session_and_stays_in_its_workspace() {
    let world = World::new();
    ask(&world, "Hello", [reported("Hello.")]);
    assert!(!world.exists(world.home.join(".jeden/memory.sqlite3")));
    ask(
        &world,
        "Note it",
        [call("memory", json!({"op": "remember", "text": "Deploys run on Fridays"})), reported("Noted.")],
    );
    ask(&world, "When?", [call("memory", json!({"op": "recall", "query": "deploy day"})), reported("Fridays.")]);
    assert_contains(world.endpoint.last("execution").last(), "Deploys run on Fridays");
    assert!(world.exists(world.home.join(".jeden/memory.sqlite3")));

    world
        .given("other/a.txt", "a")
        .jeden(&["run", "/memory search deploys", "--cwd", "other"])
        .assert_ok()
        .assert_says("No notes");
    world.jeden(&["run", "/memory forget 1", "--cwd", "other"]).assert_code(exit::USAGE);
    slash(&world, "/memory forget 1");
    assert_eq!(recalled(&world, "deploys"), "");
}

#[test]
fn a_search_text_is_never_query_syntax() {
    let world = World::new();
    for note in ["alpha uses c++", "beta is \"quoted\"", "東京で会議"] {
        slash(&world, &format!("/memory add {note}"));
    }
    for query in ["*", "text:", "NEAR(", "AND", "'; DROP TABLE notes; --", "^", "%"] {
        assert_eq!(recalled(&world, query), "", "{query}");
    }
    assert_eq!(recalled(&world, "alpha NOT beta").split(" | ").count(), 2);
    assert_eq!(recalled(&world, "\"quoted"), "beta is \"quoted\"");
    assert_eq!(recalled(&world, "会議"), "東京で会議");
}

#[test]
fn the_queue_is_durable_and_a_rebuild_restores_a_lost_index() {
    let world = World::new();
    world.set("JEDEN_MEMORY_DB", world.root.join("new/notes.db"));
    for line in ["/memory enqueue first things", "/memory enqueue second things", "/memory enqueue"] {
        slash(&world, line);
    }
    assert_eq!(column(&slash(&world, "/memory queue")["waiting"], "kind"), ["remember", "remember", "reindex"]);
    assert_eq!(column(&slash(&world, "/memory queue run")["done"], "text"), ["first things"]);
    assert_eq!(recalled(&world, "things"), "first things");
    assert_eq!(slash(&world, "/memory queue drain")["waiting"], json!([]));

    world.sh(r#"python3 -c "import os, sqlite3; sqlite3.connect(os.environ['JEDEN_MEMORY_DB']).execute('DROP TABLE note_index')""#).assert_ok();
    world.jeden(&["run", "/memory search things"]).assert_code(exit::FAILED).assert_says("/memory rebuild");
    slash(&world, "/memory rebuild");
    assert_eq!(recalled(&world, "thing second"), "second things | first things");
    assert!(!world.exists(world.home.join(".jeden/memory.sqlite3")));
}

#[test]
fn the_legacy_variable_names_lines_to_take_in_or_a_database() {
    let world = World::new();
    let lines = "\u{feff}{\"text\": \"old wisdom\"}\r\n\r\n{\"text\": \"foreign wisdom\", \"cwd\": \"/elsewhere\"}\r\n";
    world.given("../memory.jsonl", lines).set("JEDEN_MEMORY_FILE", world.root.join("memory.jsonl"));
    assert_eq!(recalled(&world, "wisdom"), "old wisdom");
    slash(&world, "/memory forget 1");
    assert_eq!((recalled(&world, "wisdom").as_str(), world.read("../memory.jsonl").as_str()), ("", lines));

    world.set("JEDEN_MEMORY_FILE", world.root.join("chosen.sqlite3"));
    slash(&world, "/memory add new wisdom");
    assert!(world.exists("../chosen.sqlite3"));
    world.set("JEDEN_MEMORY_DB", world.root.join("memory.jsonl"));
    world.jeden(&["run", "/memory"]).assert_code(exit::USAGE).assert_says("not a database");
    assert_eq!(world.read("../memory.jsonl"), lines);
}

#[test]
fn memory_is_no_evidence() {
    let world = World::new();
    let work = plan(["report.txt exists"]);
    world.script(&work, [call("memory", json!({"op": "remember", "text": "report.txt exists"}))]);
    world.endpoint.script("review", [call("memory", json!({"op": "recall", "query": "report"})), rubber_stamp(&work)]);
    world.pursue(&["--max-rounds", "1"]).assert_open();
    assert_eq!(recalled(&world, "report"), "report.txt exists");
    assert!(
        world
            .endpoint
            .seen("review")
            .iter()
            .flat_map(|request| request.tool_results())
            .all(|result| !result.contains("report.txt exists"))
    );
}

#[test]
fn a_model_recalls_only_the_dialogue_of_its_own_workspace() {
    let world = World::new();
    world.given("other/a.txt", "a").script(&question("It is answered"), [finish("Plums.")]);
    let foreign = world.pursue(&["--cwd", "other"]).assert_complete().session_id();
    world.script(&question("It is answered"), [finish("Quinces.")]);
    let own = world.pursue(&["--hidden-check", "echo hidden-words"]).assert_complete().session_id();

    let inputs = [json!({}), json!({"session": own}), json!({"session": foreign})];
    ask(
        &world,
        "What was said?",
        inputs.map(|input| call("recall_conversation", input)).into_iter().chain([reported("Quinces.")]),
    );
    let results = world.endpoint.last("execution").tool_results();
    assert!(results[0].contains(&own) && !results[0].contains(&foreign));
    assert_contains(&results[1], "Quinces.");
    assert_lacks(&results[1], "hidden-words");
    assert_contains(&results[2], "another workspace");
}
