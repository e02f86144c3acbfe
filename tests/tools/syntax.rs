//! Searching and rewriting code by its syntax.

use super::*;

const PYTHON: &str = "# add(1, 2)\r\nx = add(1,\r\n        2)\r\n";

fn rewrite(action: &str) -> Step {
    call("ast_rewrite", json!({"path": "a.py", "query": "add($A, $B)", "replacement": "$A + $B", "action": action}))
}

fn apply_preview() -> Step {
    step(|request| {
        call("ast_rewrite", json!({"action": "apply", "pendingId": word_after(&request.last(), "pendingId ")}))
    })
}

#[test]
fn a_pattern_matches_code_and_not_comments_in_each_language() {
    let world = World::new();
    world
        .given("a.py", PYTHON)
        .given("b.rs", "// add(0, 0)\nfn main() { add(3, 4); }\n")
        .given("c.js", "add(5, 6); add(7);\n")
        .given("d.tsx", "const n: number = add(8, 9);\n")
        .given("e.go", "package e\nfunc twice(n int) int { return n * 2 }\n")
        .given("f.rb", "add(1, 2)\n");
    let [found, ..] = expect(
        &world,
        &[],
        [
            ("ast_search", json!({"query": "add($A, $B)"}), "b.rs:2:add(3, 4)\nc.js:1:add(5, 6)\nd.tsx:1:add(8, 9)\n"),
            ("ast_search", json!({"query": "return $A * 2", "path": "e.go"}), "e.go:2:return n * 2"),
            ("ast_search", json!({"query": "add($A", "path": "c.js"}), "give one whole piece of code"),
            ("ast_search", json!({"query": "add($A, $B)", "path": "f.rb"}), "use grep_regex"),
        ],
    );
    assert!(found.starts_with("a.py:2:add(1,") && found.ends_with("of 4 matching]"), "{found}");
}

#[test]
fn a_rewrite_is_previewed_and_then_applied() {
    let world = World::new();
    world.given("a.py", PYTHON);
    let [unread, preview] = play(&world, WRITE, [rewrite("apply"), rewrite("preview")]);
    assert_contains(unread, "you have not read it");
    assert_contains(preview, "+x = 1 + 2");
    assert_eq!(world.read("a.py"), PYTHON);
    play(&world, WRITE, [rewrite("preview"), apply_preview()]);
    assert_eq!(world.read("a.py"), "# add(1, 2)\r\nx = 1 + 2\r\n");
}

#[test]
fn a_preview_goes_stale_when_its_file_changes() {
    let world = World::new();
    world.given("a.py", PYTHON);
    let [_, stale] =
        play(&world, WRITE, [rewrite("preview"), meanwhile(&world, "a.py", "add(3, 4)\n", apply_preview())]);
    assert_contains(stale, "stale");
    assert_eq!(world.read("a.py"), "add(3, 4)\n");
}
