//! The `*** Begin Patch` envelope, as a tool call and typed as a command.

use std::os::unix::fs::{PermissionsExt, symlink};

use super::*;

fn envelope(sections: &str) -> String {
    format!("*** Begin Patch\n{sections}\n*** End Patch")
}

fn patch(sections: &str) -> Step {
    call("apply_patch", json!({"input": envelope(sections)}))
}

fn mode(world: &World, path: &str) -> u32 {
    world.path(path).metadata().unwrap().permissions().mode() & 0o777
}

#[test]
fn one_patch_adds_changes_moves_and_deletes_files_and_keeps_their_form() {
    let world = World::new();
    world.given("dos.txt", "\u{feff}one\r\ntwo\r\nthree").given("old.txt", "x\n");
    world.given_executable("run.sh", "if a; then\n\tb\nfi\n").given_executable("again.sh", "old\n");
    let sections = "*** Add File: new/a b.txt\n+$HOME\n+\n+*** End Patch\n\
        *** Update File: dos.txt\n@@\n one\n-two\n+2\n+2½\n\
        *** Update File: run.sh\n*** Move to: bin/run.sh\n@@ if a; then\n-  b\n+  c\n+  d\n\
        *** Delete File: old.txt\n\
        *** Delete File: again.sh\n*** Add File: again.sh\n+new\n\
        *** Update File: dos.txt\n-one\n+1";
    let [result] = play(&world, WRITE, [patch(sections)]);
    assert_eq!(world.read("new/a b.txt"), "$HOME\n\n*** End Patch\n", "{result}");
    assert_eq!(world.read("dos.txt"), "\u{feff}1\r\n2\r\n2½\r\nthree");
    assert_eq!([world.read("bin/run.sh"), world.read("again.sh")], ["if a; then\n\tc\n\td\nfi\n", "new\n"]);
    assert_eq!([mode(&world, "bin/run.sh"), mode(&world, "again.sh")], [0o755; 2]);
    assert!(!world.exists("old.txt") && !world.exists("run.sh"));
}

#[test]
fn one_bad_section_changes_no_file() {
    let world = World::new();
    world.given("a", "one\n").given_executable("gone", "x\n").given("twice", "x\nx\n").given("unread", "mine\n");
    symlink("twice", world.path("link")).unwrap();
    let good = "*** Update File: a\n-one\n+two\n*** Delete File: gone\n*** Add File: made\n+x";
    let case = |bad: &str, why| ("apply_patch", json!({"input": envelope(&format!("{good}\n{bad}"))}), why);
    expect(
        &world,
        WRITE,
        [
            case("*** Update File: twice\n-y\n+z", "In twice, hunk 1: what it keeps and removes was not found"),
            case("*** Update File: twice\n-x\n+z", "more than once (lines 1 and 2)"),
            case("*** Update File: missing\n+x", "missing does not exist"),
            case("*** Update File: link\n+x", "use the real path, twice"),
            case("*** Update File: twice\n*** Move to: unread", "unread already exists"),
            case("*** Update File: twice", "no hunk for twice"),
            case("*** Update File: twice\nx", "line 9 of the patch"),
            case("*** Add File: unread\n+x", "you have not read it"),
            case("*** Add File: ../beside\n+x", "contains `..`"),
            case("*** Add File: .git/config\n+x", "git's own folder"),
            // This one shows only once the others have been made.
            case("*** Add File: made/below\n+x", "made is a file, so nothing can lie inside it. No file is changed"),
            ("apply_patch", json!({"input": format!("*** Begin Patch\n{good}")}), "may have been cut off"),
        ],
    );
    assert_eq!(["a", "gone", "unread"].map(|path| world.read(path)), ["one\n", "x\n", "mine\n"]);
    assert!(!world.exists("made") && mode(&world, "gone") == 0o755);
}

#[test]
fn a_file_that_changed_since_it_was_read_is_not_patched() {
    let world = World::new();
    world.given("a", "one\n");
    let stale = meanwhile(&world, "a", "one\nand more\n", patch("*** Update File: a\n-one\n+two"));
    let [_, result] = play(&world, WRITE, [read("a"), stale]);
    assert_contains(result, "has changed since it was read");
    assert_eq!(world.read("a"), "one\nand more\n");
}

#[test]
fn a_typed_patch_is_a_write_however_it_is_typed() {
    let text = envelope("*** Add File: a\n+$HOME `x`");
    let typed = |command: Value| call("run_command", json!({"command": command}));
    let lines = [
        format!("apply_patch <<'EOF'\n{text}\nEOF\n"),
        format!("apply_patch << \"PATCH\"\n{text}\nPATCH"),
        format!("applypatch <<-EOF\n{text}\n\tEOF"),
        format!("set -e\ncat <<'EOF' | apply_patch\n{text}\nEOF"),
        format!("apply_patch \"$(cat <<'EOF'\n{text}\nEOF\n)\""),
        format!("apply_patch '{text}'"),
        format!("bash -lc 'apply_patch <<\"EOF\"\n{text}\nEOF'"),
        text.clone(),
    ];
    let others = [
        typed(json!(["apply_patch", text])),
        call("run_process", json!({"command": "apply_patch", "args": [text]})),
        call("apply_patch", json!(text)),
        call("apply_patch", json!({"patch": text, "path": null, "replacements": null})),
        call("edit", json!({"patch": text})),
    ];
    let world = World::new();
    let (path, mut steps) = (world.path("a"), Vec::new());
    for (number, form) in lines.map(|line| typed(line.into())).into_iter().chain(others).enumerate() {
        steps.extend([form, call("move_file", json!({"from": "a", "to": number.to_string()}))]);
    }
    let count = steps.len() / 2;
    world.script(&question("the answer is given"), steps).pursue(WRITE).assert_complete();
    let results = world.endpoint.last("execution").tool_results();
    for number in 0..count {
        assert!(world.exists(number.to_string()), "form {number}: {}", results[2 * number]);
        assert_eq!(world.read(number.to_string()), "$HOME `x`\n");
    }

    let [ungranted] = play(&world, COMMAND, [shell(&format!("apply_patch <<'EOF'\n{text}\nEOF"))]);
    assert_contains(ungranted, "needs --allow-write");
    assert!(!path.exists());
}

#[test]
fn commands_around_a_typed_patch_keep_their_meaning() {
    let world = World::new();
    world.given("a b/c", "one\n");
    let (change, add) = (envelope("*** Update File: c\n-one\n+two"), envelope("*** Add File: lost\n+x"));
    let then_show = format!("cd 'a b' && apply_patch <<'EOF'\n{change}\nEOF\ncat c; echo >> ran");
    let command = |line: String| json!({"command": line});
    expect(
        &world,
        BOTH,
        [
            ("run_command", command(then_show.clone()), "[exit status 0]\ntwo\n"),
            ("run_command", command(then_show), "was not found"),
            ("run_command", command(format!("cat > notes <<'EOF'\n{add}\nEOF")), "[exit status 0]"),
            ("run_command", command(format!("true | apply_patch <<'EOF'\n{add}\nEOF")), "no patch was applied"),
            ("run_command", json!({"command": add, "workdir": "a b"}), "no input `workdir`"),
            ("run_command", json!({"command": ["sh", "-c", "echo \"$0\"", "a  b"]}), "0]\na  b"),
        ],
    );
    assert_eq!([world.read("a b/ran"), world.read("notes")], ["\n".to_owned(), format!("{add}\n")]);
    assert!(!world.exists("lost"));
}
