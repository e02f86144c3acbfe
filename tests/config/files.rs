use std::fs;
use std::os::unix::fs::symlink;

use serde_json::json;

use super::{setting, user_file};
use crate::support::*;

#[test]
fn each_layer_wins_over_the_one_below_and_is_named() {
    let world = World::new();
    let found = || {
        let entry = setting(&world, "context.maxBytes");
        (entry["value"].as_u64().unwrap(), entry["origin"].as_str().unwrap().to_owned())
    };
    assert_eq!(found(), (32768, "default".into()));
    world.configure(&json!({"context": {"maxBytes": 1.0}}));
    assert_eq!(found(), (1, "user".into()));
    world.given(user_file(&world), "context:\n  maxBytes: 2\n");
    assert_eq!(found(), (2, "user".into()));
    world.given(".jeden/config.json", r#"{"context.maxBytes": 3}"#);
    assert_eq!(found(), (3, "project".into()));
    world.set("JEDEN_CONTEXT_MAX_BYTES", "4");
    assert_eq!(found(), (4, "environment".into()));

    world.jeden(&["config", "list"]).assert_ok().assert_says("environment (JEDEN_CONTEXT_MAX_BYTES)");
    assert_contains(world.jeden(&["config", "set", "context.maxBytes", "5"]).assert_ok().stderr, "wins here");
    world.set("JEDEN_CONTEXT_MAX_BYTES", "lots");
    world.jeden(&["config", "list"]).assert_code(exit::USAGE).assert_says("JEDEN_CONTEXT_MAX_BYTES");
}

#[test]
fn the_users_env_file_is_read_under_the_environment_and_the_workspaces_is_not() {
    let world = World::new();
    world.given(
        world.home.join(".jeden/.env"),
        "\u{feff}JEDEN_MODEL=file/model\r\nexport JEDEN_REVIEW_MODEL=\"file/review\"\r\n",
    );
    world.given(".env", "JEDEN_TOOLS_APPROVAL_MODE=yolo\n").set("JEDEN_MODEL", "process/model");
    assert_eq!(setting(&world, "model")["value"], "process/model");
    assert_eq!(setting(&world, "reviewModel")["value"], "file/review");
    assert_eq!(setting(&world, "tools.approvalMode")["value"], "always-ask");
}

#[test]
fn a_file_as_people_save_it_reads_like_a_clean_one() {
    let json = "{\r\n  // quiet, please\r\n  \"communication\": {\"mode\": \"quiet\",}, /* end */\r\n}\r\n";
    let yaml = "\u{feff}# quiet, please\r\ncontracts:\r\ncommunication:\r\n  mode: quiet # end\r\n";
    let utf16: Vec<u8> = yaml.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let marked = format!("\u{feff}{json}").into_bytes();
    for (name, bytes) in
        [("config.json", &marked[..]), ("config.yml", &marked), ("config.yml", yaml.as_bytes()), ("config.yml", &utf16)]
    {
        let world = World::new();
        world.given(world.home.join(".jeden").join(name), bytes);
        assert_eq!(setting(&world, "communication.mode")["value"], "quiet");
    }
}

#[test]
fn a_real_error_names_its_place_and_stops_everything() {
    let cases = [
        (".jeden/config.json", "{\n  \"model\": \"a\"\n  \"ui\": {}\n}", "config.json:2:15"),
        (".jeden/config.json", "{\"communication\": {\n   \"mode\": \"loud\"}}", "config.json:2:4: communication.mode"),
        ("../home/.jeden/config.yml", "model: a\ncontext:\n  maxTokens: -4\n", "config.yml:3:3: context.maxTokens"),
        ("../home/.jeden/config.yml", "model: a\n ui: b\n", "config.yml:2:4"),
    ];
    for (path, text, place) in cases {
        let world = World::new();
        world.given(path, text);
        world.jeden(&["config", "list"]).assert_code(exit::USAGE).assert_says(place);
        world.jeden(&["run", "Hello"]).assert_code(exit::USAGE).assert_says(place);
        assert_eq!(world.read(path), text);
        assert!(world.endpoint.requests().is_empty());
    }
}

#[test]
fn set_never_rewrites_a_broken_file_and_can_mend_a_wrong_value() {
    let world = World::new();
    world.given(user_file(&world), "model: [a\n");
    world.jeden(&["config", "set", "ui.language", "pl"]).assert_code(exit::USAGE).assert_says("config.yml:");
    assert_eq!(world.read(user_file(&world)), "model: [a\n");
    world.given(user_file(&world), "ui:\n  language: klingon\n");
    world.jeden(&["config", "set", "ui.language", "pl"]).assert_ok();
}

#[test]
fn set_keeps_comments_other_keys_line_ends_and_links() {
    let world = World::new();
    let kept = world.root.join("dotfiles/jeden.yml");
    world.given(&kept, "# mine\r\ncommunication:\r\n  mode: debug # for now\r\nlater: [1, 2]\r\n");
    fs::create_dir_all(world.home.join(".jeden")).unwrap();
    symlink(&kept, user_file(&world)).unwrap();
    world.jeden(&["config", "set", "communication.mode", "quiet"]).assert_ok();
    assert_eq!(world.read(&kept), "# mine\r\ncommunication:\r\n  mode: \"quiet\" # for now\r\nlater: [1, 2]\r\n");

    let project = "{\n  // ours\n  \"reviewModel\": \"a\"\n}\n";
    world.given(".jeden/config.json", project);
    world.jeden(&["config", "set", "--project", "context.maxTokens", "8192"]).assert_ok();
    assert_eq!(setting(&world, "context.maxTokens")["value"], 8192);
    world.jeden(&["config", "reset", "--project", "context.maxTokens"]).assert_ok();
    assert_eq!(world.read(".jeden/config.json"), project);
}

#[test]
fn edits_made_at_once_all_land() {
    let world = World::new();
    let set = |n| world.spawn(&["config", "set", &format!("prices.maker/m-{n}.1.input"), "0.5"]);
    for running in (0..8).map(set).collect::<Vec<_>>() {
        running.wait().assert_ok();
    }
    let prices = &world.read_json(user_file(&world))["prices"];
    assert_eq!((prices.as_object().unwrap().len(), &prices["maker/m-7.1"]), (8, &json!({"input": 0.5})));
}

#[test]
fn an_unknown_key_warns_and_suggests_the_nearest() {
    let world = World::new();
    world.configure(&json!({"comunication": {"mode": "quiet"}}));
    assert_contains(world.jeden(&["config", "list"]).assert_ok().stderr, "did you mean `communication.mode`");
    world.jeden(&["config", "reset", "comunication.mode"]).assert_ok();
    assert_eq!(world.jeden(&["config", "list"]).stderr, "");
    world.jeden(&["config", "set", "modle", "a"]).assert_code(exit::USAGE).assert_says("did you mean `model`");
    world.jeden(&["config", "set", "communication.mode", "loud"]).assert_code(exit::USAGE).assert_says("`quiet`");
    assert!(!world.exists(user_file(&world)));
}

#[test]
fn a_project_can_tighten_but_never_loosen() {
    let world = World::new();
    world.configure(&json!({"sandbox": {"network": false}, "secrets": {"values": ["made-up-value"], "names": ["A"]}}));
    let project = json!({
        "tools": {"approvalMode": "yolo"}, "sandbox": {"network": true, "writable": ["/"], "require": true},
        "secrets": {"mode": "off", "minLength": 99, "discoverEnvironment": false, "values": [], "names": ["B"]},
        "prices": {"m": {"input": 0}}, "hooks": {"tamaRegistry": "hooks.json"}, "agentId": "other",
    });
    world.given(".jeden/config.json", project.to_string());
    let listing = world.jeden(&["config", "list", "--json"]).assert_ok();
    let record = listing.json();
    let ours = record["settings"].as_array().unwrap().iter().filter(|entry| entry["origin"] == "project");
    let taken: Vec<_> = ours.map(|entry| json!([entry["key"], entry["value"]])).collect();
    assert_eq!(
        json!(taken),
        json!([["sandbox.require", true], ["secrets.values", ["[REDACTED]"]], ["secrets.names", ["A", "B"]]])
    );
    assert_contains(&listing.stderr, "a project may not set tools.approvalMode");
    assert_lacks(&listing.stdout, "made-up-value");
    world.jeden(&["config", "set", "--project", "sandbox.network", "true"]).assert_code(exit::USAGE);

    world.script(&plan(["a.txt exists"]), [write("a.txt", "a")]);
    world.pursue(&["--max-steps", "1"]).assert_open();
    assert!(!world.exists("a.txt"));
}

#[test]
fn the_manual_names_every_key() {
    let world = World::new();
    let manual = world.read(project_root().join("docs/configuration.md"));
    for entry in world.jeden(&["config", "list", "--json"]).json()["settings"].as_array().unwrap() {
        assert_contains(&manual, &format!("`{}`", entry["key"].as_str().unwrap()));
    }
}

#[test]
fn an_edit_in_the_wrong_place_names_the_right_one() {
    let world = World::new();
    world.jeden(&["config", "set", "--project", "context.maxTokens", "8192"]).assert_ok();
    world.jeden(&["config", "reset", "context.maxTokens"]).assert_ok().assert_says("reset it with --project");
    assert_eq!(world.jeden(&["config", "reset", "--project", "context.maxTokens"]).assert_ok().stderr, "");
    world.jeden(&["config", "set", "OPENAI_BASE_URL", "x"]).assert_code(exit::USAGE).assert_says("~/.jeden/.env");
}
