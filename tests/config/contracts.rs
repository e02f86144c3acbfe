use serde_json::{Value, json};

use crate::support::*;

fn prompt(world: &World) -> Value {
    world.jeden(&["run", "/prompt", "--json"]).assert_ok().json()
}

#[test]
fn a_contract_is_the_default_the_operators_or_disabled() {
    let world = World::new();
    let default = world.sh("jeden config get contracts.communication").assert_ok().stdout.trim().to_owned();
    assert_contains(&default, "three headings");
    let polish = "Answer in Polish using three plain sentences.";
    let steps = [
        (r#"jeden config set contracts.communication "Answer in Polish using three plain sentences.""#, "operator"),
        ("jeden config set contracts.communication none", "disabled"),
        ("jeden config reset contracts.communication", "default"),
    ];
    for (line, source) in steps {
        world.sh(line).assert_ok();
        let shown = prompt(&world);
        let text = shown["prompt"].as_str().unwrap();
        assert_eq!(shown["contracts"]["communicationSource"], source);
        assert_eq!(shown["contracts"]["communicationDefault"], default);
        assert_eq!((text.contains(polish), text.contains(&default)), (source == "operator", source == "default"));
    }

    world
        .sh(r#"jeden config set contracts.functionality "Finish the requested behavior before answering.""#)
        .assert_ok();
    world.sh("jeden run /prompt").assert_ok().assert_says("Finish the requested behavior before answering.");
    world.sh("jeden config reset contracts.functionality").assert_ok();
    assert_eq!(prompt(&world)["contracts"]["functionalitySource"], "default");
    assert!(world.endpoint.requests().is_empty() && world.sessions().is_empty());
}

#[test]
fn prompt_shows_what_a_turn_is_really_given() {
    let world = World::new();
    world.configure(&json!({"contracts": {"communication": "The user's wording."}}));
    world.given(".jeden/config.json", r#"{"contracts": {"communication": "The project's wording."}}"#);
    world.script(&plan(["feature.txt exists"]), []);
    world.endpoint.script("execution", [write("feature.txt", "x"), reported("Done.")]);
    world.sh(r#"jeden run "Implement the requested reusable behavior" --allow-write"#).assert_ok();

    let system = world.endpoint.last("execution").system();
    assert_eq!(prompt(&world)["prompt"], system);
    assert_contains(&system, "The project's wording.");
    assert_lacks(&system, "The user's wording.");
}

#[test]
fn the_task_contract_is_versioned_and_localised() {
    let world = World::new();
    let english = prompt(&world)["contracts"]["taskContract"].clone();
    world.set("JEDEN_UI_LANGUAGE", "pl");
    let shown = prompt(&world);
    let polish = &shown["contracts"]["taskContract"];
    let ids = |contract: &Value| {
        Value::from_iter(contract["requirements"].as_array().unwrap().iter().map(|part| part["id"].clone()))
    };
    assert_eq!(
        ids(&english),
        json!(["functionality", "diagnostics", "cli", "gui", "documentation", "tests", "delivery"])
    );
    assert_eq!((ids(polish), &polish["version"]), (ids(&english), &json!(1)));
    assert_eq!(polish["requirements"][1]["title"], "Diagnostyka");
    assert_contains(shown["prompt"].as_str().unwrap(), polish["instructions"].as_str().unwrap());
}
