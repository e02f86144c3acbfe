//! Guarded changes to text files.

use std::os::unix::fs::PermissionsExt;

use super::*;

const SECRET: &str = "made-up-value-5d1c77e0";

fn patch(path: &str, old: &str, new: &str) -> Step {
    call("apply_patch", json!({"path": path, "replacements": [{"old": old, "new": new}]}))
}

#[test]
fn each_way_of_editing_keeps_the_mark_line_ends_ending_and_mode() {
    let world = World::new();
    let names = ["patched", "edited", "written"];
    names.iter().for_each(|name| _ = world.given_executable(name, "\u{feff}one\r\ntwo\r\nthree"));
    let ops = json!([{"op": "replace", "start": 2, "content": "2\n2b"}]);
    let [.., patched, _, _] = play(
        &world,
        WRITE,
        [
            read("patched"),
            read("edited"),
            read("written"),
            patch("patched", "one\ntwo", "one\n2\n2b"),
            call("edit_file", json!({"path": "edited", "ops": ops})),
            write("written", "one\n2\n2b\nthree"),
        ],
    );
    for name in names {
        assert_eq!(world.read(name), "\u{feff}one\r\n2\r\n2b\r\nthree", "{name}");
        assert_eq!(world.path(name).metadata().unwrap().permissions().mode() & 0o777, 0o755, "{name}");
    }
    assert_contains(patched, "-two\r\n+2\r\n");
}

#[test]
fn bytes_that_are_not_utf8_survive() {
    let world = World::new();
    world.given("old.txt", b"caf\xe9\nprice 1\n");
    let [_, lossy, _] =
        play(&world, WRITE, [read("old.txt"), write("old.txt", "caf\u{fffd}\n"), patch("old.txt", "1", "2")]);
    assert_contains(lossy, "is not UTF-8");
    assert_eq!(fs::read(world.path("old.txt")).unwrap(), b"caf\xe9\nprice 2\n");
}

#[test]
fn an_unread_or_changed_file_is_left_alone() {
    let world = World::new();
    world.given("a", "first");
    let delete = call("delete_file", json!({"path": "a"}));
    let [written, patched, deleted, _, stale, moved] = play(
        &world,
        WRITE,
        [
            write("a", "x"),
            patch("a", "first", "x"),
            delete,
            read("a"),
            meanwhile(&world, "a", "typed meanwhile", write("a", "y")),
            call("move_file", json!({"from": "a", "to": "b"})),
        ],
    );
    [written, patched, deleted].iter().for_each(|result| assert_contains(result, "you have not read it"));
    [stale, moved].iter().for_each(|result| assert_contains(result, "has changed since it was read"));
    assert_eq!(world.read("a"), "typed meanwhile");
}

#[test]
fn a_digest_stands_in_for_a_read_and_a_placeholder_counts_as_none() {
    let world = World::new();
    world.given("a", "abc");
    let put = |content, expected| json!({"path": "a", "content": content, "expectedSha256": expected});
    expect(
        &world,
        WRITE,
        [
            ("write_file", put("1", json!("0".repeat(64))), "stale"),
            (
                "write_file",
                put("2", json!("ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad")),
                "Changed",
            ),
            ("write_file", put("3", json!(null)), "Changed"),
            ("write_file", put("4", json!("<sha256>")), "Changed"),
            ("write", put("5", json!("")), "Changed"),
        ],
    );
    assert_eq!(world.read("a"), "5");
}

#[test]
fn a_continued_session_remembers_what_it_read() {
    let world = World::new();
    world.given("a", "old").script(&plan(["a says new"]), [read("a"), write("a", "new")]);
    world.pursue(&["--allow-write", "--max-steps", "1"]).assert_ends(exit::PAUSED);
    world.continue_work(WRITE).assert_complete();
    assert_eq!(world.read("a"), "new");
}

#[test]
fn a_patch_is_all_or_nothing() {
    let world = World::new();
    world.given("a", "x = 1\nx = 1\ny = 2\n");
    let both = |old| json!({"path": "a", "replacements": [{"old": "y = 2", "new": "y = 3"}, {"old": old, "new": ""}]});
    expect(
        &world,
        WRITE,
        [
            ("read_file", json!({"path": "a"}), "y = 2"),
            ("apply_patch", both("x = 1"), "in replacement 2 `old` occurs more than once (lines 1 and 2)"),
            ("apply_patch", both("z"), "was not found"),
            ("edit_file", json!({"path": "a", "ops": [{"op": "delete", "start": 4}]}), "it has 3 lines"),
        ],
    );
    assert_eq!(world.read("a"), "x = 1\nx = 1\ny = 2\n");
}

#[test]
fn files_are_made_moved_and_deleted_but_never_moved_over_another() {
    let world = World::new();
    world.given("kept", "kept").given("gone", "gone");
    expect(
        &world,
        WRITE,
        [
            ("write_file", json!({"path": "new/folder/a", "content": "a"}), "Created new/folder/a"),
            ("move_file", json!({"from": "new/folder/a", "to": "kept"}), "kept already exists"),
            ("move_file", json!({"from": "new/folder/a", "to": "other/"}), "to other/a"),
            ("write_file", json!({"path": "other/a", "content": "b"}), "Changed"),
            ("read_file", json!({"path": "gone"}), "gone"),
            ("delete_file", json!({"path": "gone"}), "Deleted gone"),
            ("delete_file", json!({"path": "other"}), "is a folder"),
        ],
    );
    assert_eq!([world.read("kept"), world.read("other/a")], ["kept", "b"]);
    assert!(!world.exists("gone") && !world.exists("new/folder/a"));
}

#[test]
fn a_tagged_edit_changes_every_file_or_none() {
    let world = World::new();
    world.given("a", "1\n2\n").given("b", "3\n");
    let edit = step(|request| {
        let [a, b] = [0, 1].map(|index| word_after(&request.tool_results()[index], "["));
        call("edit", json!({"patch": format!("[{a}]\nreplace 1\n+one\ndelete 2\n[{b}]\ninsert_after 1\n+4\n")}))
    });
    let [_, _, stale, unchanged, _] = play(
        &world,
        WRITE,
        [
            read("a"),
            read("b"),
            meanwhile(&world, "b", "three\n", edit.clone()),
            read("a:1"),
            meanwhile(&world, "b", "3\n", edit),
        ],
    );
    assert_contains(stale, "stale");
    assert_contains(unchanged, "1:1");
    assert_eq!([world.read("a"), world.read("b")], ["one\n", "3\n4\n"]);
}

#[test]
fn the_redaction_marker_never_takes_a_secrets_place() {
    let world = World::new();
    world.set("DEPLOY_TOKEN", SECRET).given("app.cfg", format!("token = {SECRET}\nport = 1\n"));
    let [shown, _, respelled, copied, patched, _] = play(
        &world,
        WRITE,
        [
            read("app.cfg"),
            write("app.cfg", "token = [REDACTED]\nport = 2\n"),
            write("app.cfg", "key: '[REDACTED]'\n"),
            write("copy.cfg", "TOKEN=[REDACTED]\n"),
            patch("app.cfg", "token = [REDACTED]", "key = [REDACTED]"),
            write("filter.py", "MASK = '[REDACTED]'\n"),
        ],
    );
    assert_contains(shown, "token = [REDACTED]");
    [respelled, copied, patched].iter().for_each(|result| assert!(result.starts_with("Refused"), "{result}"));
    assert_eq!(world.read("app.cfg"), format!("token = {SECRET}\nport = 2\n"));
    assert!(!world.exists("copy.cfg") && world.exists("filter.py"));
}

#[test]
fn no_cut_leaves_half_a_secret() {
    let world = World::new();
    world.set("DEPLOY_TOKEN", SECRET).given("long", format!("{SECRET} ").repeat(2000));
    let [whole, found, encoded] = play(
        &world,
        &[],
        [
            read("long"),
            call("grep_regex", json!({"expr": "5d1c"})),
            call("read_binary_file", json!({"path": "long", "length": 21})),
        ],
    );
    for result in [whole, found] {
        let unredacted = |word: &&str| word.len() > 2 && SECRET.contains(word.trim_matches('…'));
        assert_eq!(result.split_whitespace().find(unredacted), None, "{result}");
        assert_contains(result, "[REDACTED]");
    }
    assert!(encoded.ends_with(&"Kioq".repeat(7)), "{encoded}");
}

#[test]
fn a_secret_can_be_removed_from_a_file_that_also_mentions_the_marker() {
    let world = World::new();
    world.set("DEPLOY_TOKEN", SECRET).given("app.cfg", format!("# logs show [REDACTED]\ntoken = {SECRET}\n"));
    let remove = call("edit_file", json!({"path": "app.cfg", "ops": [{"op": "delete", "start": 2}]}));
    play(&world, WRITE, [read("app.cfg"), remove]);
    assert_eq!(world.read("app.cfg"), "# logs show [REDACTED]\n");
}
