//! Hooks from the Tama registry.

use super::*;

fn register(world: &World, registry: Value) -> String {
    let path = world.home.join(".shared-hooks/registry.json");
    world.given(&path, registry.to_string());
    path.display().to_string()
}

fn guard(world: &World, path: &str, words: &str) {
    world.given_executable(world.home.join(path), format!("#!/bin/sh\necho {words} \"$@\" >&2\nexit 1\n"));
}

#[test]
fn a_relative_program_is_sought_in_the_catalog_then_beside_the_registry() {
    let world = World::new();
    let hooks = json!([{"id": "guard", "command": "shared-hooks/guard.sh 'an argument'"}]);
    let catalog = json!({"agentHooks": [{"id": "guard", "source": world.home.join("the source/guard.sh")}]});
    let events = json!({"pre_tool_use:bash": {"blocking": true, "hooks": hooks}});
    register(&world, json!({"version": 1, "managedBy": "tama", "events": events, "catalog": catalog}));
    for (path, words) in [
        (".shared-hooks/guard.sh", "by its name"),
        (".shared-hooks/shared-hooks/guard.sh", "by its path"),
        ("the source/guard.sh", "by the catalog"),
    ] {
        guard(&world, path, words);
        expect(
            &world,
            COMMAND,
            [
                ("run_command", json!({"command": "touch ran"}), &format!("{words} an argument")),
                ("list_dir", json!({}), "is empty"),
            ],
        );
    }
}

#[test]
fn only_a_blocking_entry_can_block() {
    let world = World::new();
    let hooks = json!([
        {"id": "advice", "command": "exit 2", "blocking": false},
        {"id": "approves", "command": r#"echo '{"decision": "approve"}'; exit 1"#},
    ]);
    register(&world, json!({"events": {"pre_tool_use:write": {"blocking": true, "hooks": hooks}}}));
    play(&world, WRITE, [write("a", "text")]);
    assert_eq!(world.read("a"), "text");
}

#[test]
fn a_star_stands_for_any_tool() {
    let world = World::new();
    let hooks = json!([{"id": "guard", "command": "exit 1"}]);
    register(&world, json!({"events": {"pre_tool_use:*": {"blocking": true, "hooks": hooks}}}));
    expect(&world, &[], [("list_dir", json!({}), "the PreToolUse hook `guard` objects")]);
}

#[test]
fn a_registration_with_no_file_refuses_and_is_listed() {
    let world = World::new();
    let hooks = json!([{"id": "lost", "command": "shared-hooks/lost.py"}]);
    let registry = register(&world, json!({"events": {"pre_tool_use:write": {"hooks": hooks}}}));
    let folder = registry.trim_end_matches("/registry.json");
    let message = format!(
        "TAMA_HOOK_INFRASTRUCTURE: the hook `lost` is registered in {registry} as `shared-hooks/lost.py`, and no such \
         file exists here (tried: {folder}/shared-hooks/lost.py, {folder}/lost.py)"
    );
    let input = json!({"path": "a", "content": ""});
    expect(&world, WRITE, [("write_file", input.clone(), &message)]);
    world
        .jeden(&["run", "/hooks"])
        .assert_ok()
        .assert_says("Registrations with no executable here")
        .assert_says(&message);
    expect(world.set("JEDEN_TAMA_REGISTRY", ""), WRITE, [("write_file", input, "Created a")]);
}
