//! Listing, searching and reading text.

use super::*;

fn project() -> World {
    let world = World::new();
    world
        .given(".gitignore", "dist/\n")
        .given("dist/bundle.js", "needle in a build\n")
        .given("src/a.py", "one\nNeedle = 2\nthree\n")
        .given("src/deep/b.py", "a.needle(1)\r\n")
        .given("data.bin", b"needle\0\x01");
    world
}

#[test]
fn listings_show_ignored_folders_without_entering_them() {
    let [top, deep, glob, anywhere, named] = play(
        &project(),
        &[],
        [
            call("list_dir", json!({})),
            call("list_dir", json!({"path": ".", "depth": 3})),
            call("glob_paths", json!({"patterns": ["src/*.py"]})),
            call("glob_paths", json!({"patterns": "*.py"})),
            call("glob_paths", json!({"patterns": ["dist/*.js"]})),
        ],
    );
    assert_eq!(top, ".gitignore\ndata.bin\ndist/\nsrc/");
    assert_eq!(deep, ".gitignore\ndata.bin\ndist/\nsrc/\nsrc/a.py\nsrc/deep/\nsrc/deep/b.py");
    assert_eq!([glob, anywhere, named], ["src/a.py", "src/a.py\nsrc/deep/b.py", "dist/bundle.js"]);
}

#[test]
fn searches_skip_ignored_and_binary_files_unless_named() {
    let [plain, literal, anchored, named, invalid] = play(
        &project(),
        &[],
        [
            call("search_files", json!({"query": "needle"})),
            call("search_text", json!({"query": "needle(", "path": "src"})),
            call("grep_regex", json!({"expr": r"\(\d\)$", "path": null})),
            call("grep_regex", json!({"expr": "needle", "path": "dist"})),
            call("grep_regex", json!({"expr": "needle("})),
        ],
    );
    assert_eq!(plain, "src/a.py:2:Needle = 2\nsrc/deep/b.py:1:a.needle(1)");
    assert_eq!([literal, anchored], ["src/deep/b.py:1:a.needle(1)"; 2]);
    assert_eq!(named, "dist/bundle.js:1:needle in a build");
    assert_contains(invalid, "unclosed group");
}

#[test]
fn a_place_that_was_not_searched_is_not_reported_as_empty() {
    expect(
        &project(),
        &[],
        [
            ("grep_regex", json!({"expr": "needle", "path": "data.bin"}), "Failed: data.bin is a binary file"),
            ("search_files", json!({"query": "needle", "path": "nowhere"}), "Failed: nowhere does not exist"),
            ("list_dir", json!({"path": "nowhere"}), "Failed: nowhere does not exist"),
        ],
    );
}

#[test]
fn a_search_with_many_matches_gives_the_first_and_the_count() {
    let world = World::new();
    (0..30).for_each(|number| _ = world.given(format!("{number:02}"), "x\n".repeat(40)));
    let [found] = play(&world, &[], [call("grep_regex", json!({"expr": "x"}))]);
    assert!(found.starts_with("00:1:x\n") && found.contains("\n12:20:x\n[the first 500 of 1200"), "{found}");
}

#[test]
fn selectors_pick_numbered_lines() {
    expect(
        &project(),
        &[],
        [
            ("read_file", json!({"path": "src/a.py"}), "]\none\nNeedle = 2\nthree\n"),
            ("read_file", json!({"path": "src/a.py:2-"}), "]\n2:Needle = 2\n3:three\n"),
            ("read_file", json!({"path": "src/a.py", "selector": "1,3"}), "]\n1:one\n3:three\n"),
            ("read", json!({"path": "src/deep/b.py:raw"}), "]\na.needle(1)\r\n"),
            ("read", json!({"path": "src"}), "src/a.py\nsrc/deep/"),
            ("read_file", json!({"path": "src/a.py:9"}), "only 3 lines"),
            ("read_file", json!({"path": "src/a.py", "selector": "def one"}), "is no selector"),
            ("read_file", json!({"path": "data.bin"}), "is a binary file of 8 bytes"),
            ("read_binary_file", json!({"path": "data.bin", "offset": 6}), "]\nAAE="),
            ("read_file", json!({"path": "src"}), "is a folder"),
            ("read_file", json!({"path": "nothing.txt"}), "Failed: nothing.txt does not exist"),
        ],
    );
}

#[test]
fn the_line_ranges_of_other_agents_readers_are_heeded() {
    let world = World::new();
    world.given("a", "one\ntwo\nthree\n").sh("tar cf a.tar a").assert_ok();
    let cases = [
        ("read_file", json!({"path": "a", "offset": 2, "limit": 1}), "2:two\n"),
        ("read_file", json!({"path": "a", "offset": 0, "limit": "2"}), "1:one\n2:two\n"),
        ("read_file", json!({"path": "a", "offset": 3, "limit": null, "selector": null}), "3:three\n"),
        ("read_file", json!({"path": "a", "limit": 1, "selector": "raw"}), "one\n"),
        ("read_file", json!({"path": "a", "offset": 1, "selector": "3"}), "3:three\n"),
        ("read_file", json!({"path": "a", "view_range": [2, -1]}), "2:two\n3:three\n"),
        ("read", json!({"path": "a", "start_line": 2, "end_line": 2}), "2:two\n"),
        ("read_archive", json!({"path": "a.tar", "entry": "a", "limit": 1}), "1:one\n"),
    ];
    let results = expect(&world, &[], cases.clone());
    assert_eq!(results.each_ref().map(|result| result.split_once('\n').unwrap().1), cases.map(|(.., lines)| lines));
    expect(
        &world,
        &[],
        [
            ("read_file", json!({"path": "a", "offset": -2}), "Refused: lines count from 1"),
            ("read_file", json!({"path": "a", "limit": "some"}), "`limit` must be a whole number"),
        ],
    );
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let world = World::new();
    let wide: Vec<u8> = "\u{feff}é\r\nb\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    world.given("clean", "é\nb\n").given("windows", "\u{feff}é\r\nb\r\n").given("wide", wide);
    for shown in play(&world, &[], ["clean", "windows", "wide"].map(read)) {
        assert!(shown.ends_with("]\né\nb\n"), "{shown}");
    }
}

#[test]
fn a_pipe_and_an_oversized_file_are_refused_at_once() {
    let world = World::new();
    world.script(&question("the answer is given"), []);
    let made = shell("mkfifo pipe && truncate -s 65M huge");
    let [_, pipe, huge, _] = play(&world, COMMAND, [made, read("pipe"), read("huge"), shell("rm pipe huge")]);
    assert_contains(pipe, "not a regular file");
    assert_contains(huge, "the limit here is 67108864");
}

#[test]
fn a_batch_answers_in_the_order_of_its_calls() {
    let world = World::new();
    let names: Vec<_> = (0..12).map(|number| format!("part-{number}")).collect();
    names.iter().for_each(|name| _ = world.given(name, format!("inside {name}.")));
    let batch = calls(names.iter().map(|name| ("read_file", json!({"path": name}))));
    world.script(&question("the answer is given"), [batch]).pursue(&[]).assert_complete();
    let request = world.endpoint.last("execution");
    request.assert_paired();
    assert_eq!(request.tool_results().len(), names.len());
    names
        .iter()
        .zip(request.tool_results())
        .for_each(|(name, shown)| assert_contains(shown, &format!("inside {name}.")));
}
