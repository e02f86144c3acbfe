//! What models take for granted of a shell, a replacement and a search.

use std::os::unix::fs::symlink;

use super::*;

#[test]
fn commands_run_in_bash_where_there_is_one() {
    let world = World::new();
    let [expanded] = play(&world, COMMAND, [shell("set -o pipefail; [[ a == a ]] && echo {1..3}")]);
    assert_eq!(expanded, "[exit status 0]\n1 2 3\n");
    assert_contains(world.endpoint.last("execution").text(), "a new bash");

    let [plain] = play(world.set("PATH", &world.home), COMMAND, [shell("echo $0")]);
    assert_eq!(plain, "[exit status 0]\n/bin/sh\n");
    assert_contains(world.endpoint.last("execution").text(), "a new sh");
}

#[test]
fn no_colour_code_reaches_the_model_but_a_files_own() {
    let world = World::new();
    world.set("SERVICE_TOKEN", "made-up-token-4410").given("prompt.txt", "\x1b[1m");
    let coloured = r"printf '\033[1;32m3 pass\033[0med\té\n\033]8;;link\007text\033]never closed\nnext\n'";
    let highlighted = "env | grep --color=always up-token";
    let [printed, secret, file] = play(&world, COMMAND, [shell(coloured), shell(highlighted), read("prompt.txt")]);
    assert_eq!(printed, "[exit status 0]\n3 passed\té\ntext\nnext\n");
    assert_contains(secret, "SERVICE_TOKEN=[REDACTED]");
    assert_contains(file, "\x1b[1m");

    world.script(&plan(["it passes"]), []).pursue(&["--check", &format!("{coloured}; false")]).assert_open();
    let shown = world.endpoint.last("execution").text();
    assert!(shown.contains("3 passed") && !shown.contains('\x1b'), "{shown}");

    world.script(&question("the answer is given"), []).pursue(&["--executor", coloured]).assert_complete();
    assert_contains(world.endpoint.last("review").text(), "3 passed");
}

#[test]
fn a_replacement_matches_in_spite_of_indentation_and_keeps_the_files_own() {
    let cases = [
        // The file, `old`, `new`, and the file afterwards.
        [
            "def f():\n\treturn 1\n",
            "    return 1",
            "    if a:\n        b\n\n    c",
            "def f():\n\tif a:\n\t\tb\n\n\tc\n",
        ],
        [
            "f {\r\n  a\r\n  b\r\n}",
            "\ta\n\tb\n",
            "\ta\n\tg {\n\t\tb\n\t}\n",
            "f {\r\n  a\r\n  g {\r\n    b\r\n  }\r\n}",
        ],
        ["a:\n  b:\n    c\n", "    b:\n        c", "    b:\n        d:\n            c", "a:\n  b:\n    d:\n      c\n"],
        ["A:\n    f:\n        x\n", "f:\n    x", "f:\n    y(1,\n      2)", "A:\n    f:\n        y(1,\n          2)\n"],
        ["A:\n\tf:\n\t\tx\n", "        x", "        x\n    g:\n        y", "A:\n\tf:\n\t\tx\n\tg:\n\t\ty\n"],
        ["A:\n    f:\n        x\n", "    x", "    y\n    z", "A:\n    f:\n        y\n        z\n"],
        ["{\n\tf()\n}\n", "f()\n}", "g()\n}", "{\n\tg()\n}\n"],
        ["a  \n\tb\n\tc\n", "a\n  b\n", "a\n", "a  \n\tc\n"],
    ];
    let world = World::new();
    let mut steps = Vec::new();
    for (number, [file, old, new, _]) in cases.iter().enumerate() {
        let path = number.to_string();
        world.given(&path, file);
        steps.extend([
            read(&path),
            call("apply_patch", json!({"path": path, "replacements": [{"old": old, "new": new}]})),
        ]);
    }
    world.script(&question("the answer is given"), steps).pursue(WRITE).assert_complete();
    for (number, [.., expected]) in cases.iter().enumerate() {
        assert_eq!(world.read(number.to_string()), *expected, "case {number}");
    }
}

#[test]
fn a_replacement_that_fits_two_indentations_is_refused() {
    let world = World::new();
    world.given("a", "\tx\n\t\tx\n");
    let replace = call("apply_patch", json!({"path": "a", "replacements": [{"old": "  x", "new": "  y"}]}));
    let [_, result] = play(&world, WRITE, [read("a"), replace]);
    assert_contains(result, "more than once (lines 1 and 2)");
    assert_eq!(world.read("a"), "\tx\n\t\tx\n");
}

#[test]
fn a_search_shows_the_lines_around_its_matches() {
    let world = World::new();
    world.given("a", "1\nhit\n3\nhit\n5\n6\n7\nhit\n").given("b", "hit\r\n2\r\n").given("many", "x\ny\n".repeat(400));
    let [by_regex, by_text, many] = play(
        &world,
        &[],
        [
            call("grep_regex", json!({"expr": "^hit", "context": 1})),
            call("search_files", json!({"query": "hit", "-C": "1"})),
            call("grep_regex", json!({"expr": "x", "context": 3})),
        ],
    );
    assert_eq!(by_regex, "a-1-1\na:2:hit\na-3-3\na:4:hit\na-5-5\n--\na-7-7\na:8:hit\n--\nb:1:hit\nb-2-2");
    assert_eq!(by_text, by_regex);
    assert_contains(many, "[the first 250 of 400 matching lines");
}

#[test]
fn a_refusal_for_a_link_names_the_real_path_unless_that_is_hidden() {
    let world = World::new();
    world.given("docs/AGENTS.md", "").given("secret/check.sh", "true");
    for (link, target) in [
        ("CLAUDE.md", "docs/AGENTS.md"),
        ("docs/twice", "../CLAUDE.md"),
        ("manual", "docs"),
        ("dangling", "docs/later.md"),
        ("away", "../home"),
        ("peek", "secret/check.sh"),
    ] {
        symlink(target, world.path(link)).unwrap();
    }
    let writing = |path: &str| write(path, "x");
    world.script(
        &question("the answer is given"),
        ["CLAUDE.md", "docs/twice", "manual/new/a", "dangling", "away/a", "peek"].map(writing),
    );
    world.pursue(&["--allow-write", "--hidden-dir", "secret", "--hidden-check", "true"]);
    let results = world.endpoint.last("execution").tool_results();
    let endings = [
        "use the real path, docs/AGENTS.md",
        "use the real path, docs/AGENTS.md",
        "use the real path, docs/new/a",
        "use the real path, docs/later.md",
        "/home/a, is outside the workspace",
        "it leads to nothing that tools may use",
    ];
    assert_eq!(results.len(), endings.len());
    results.iter().zip(endings).for_each(|(result, ending)| assert!(result.ends_with(ending), "{result}"));
    assert_eq!(world.read("docs/AGENTS.md"), "");
}

#[test]
fn a_search_takes_a_glob_and_a_progress_bar_shows_only_its_end() {
    let world = World::new();
    world.given("a.py", "hit\n").given("deep/b.py", "hit\n").given("deep/c.txt", "hit\n");
    let search = |path: &str| call("grep_regex", json!({"expr": "hit", "path": path}));
    let steps = [search("*.py"), search("deep/{c,d}.txt"), shell(r"printf '10%%\r50%%\r100%%\n'")];
    let [anywhere, listed, bar] = play(&world, COMMAND, steps);
    assert_eq!([anywhere, listed], ["a.py:1:hit\ndeep/b.py:1:hit", "deep/c.txt:1:hit"]);
    assert_eq!(bar.trim_end(), "[exit status 0]\n100%");
}
