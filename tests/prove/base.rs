//! The base is the commit as a checkout would have it, in the working tree's surroundings.

use super::*;

/// What a command printed on the base.
#[track_caller]
fn on_the_base(world: &World, command: &str, flags: &[&str]) -> String {
    let summary = prove(world, &[&["--check", command], flags].concat()).json();
    let output = &summary["requests"][0]["frozen"]["baseline"]["runs"][0]["output"];
    output.as_str().unwrap_or_else(|| panic!("no baseline in {summary}")).to_owned()
}

#[test]
fn it_is_where_the_branch_left_the_default_one_however_far_that_has_moved() {
    let world = branched(&[("state", "start\n")]);
    sh(&world, "git checkout -q main && echo later > state && git commit -qam Later && git checkout -q work");
    world.given("state", "mine\n");
    assert_eq!(on_the_base(&world, "cat state", &[]), "start\n");
    assert_eq!(on_the_base(&world, "cat state", &["--base", "main"]), "start\n");
}

#[test]
fn a_clone_follows_its_remotes_default_branch_and_a_shallow_one_says_how_to_deepen() {
    let world = branched(&[("state", "start\n")]);
    commit(world.given("state", "pushed\n"), "Push");
    sh(&world, r#"git clone -q . ../full && git clone -q --depth 1 --no-single-branch "file://$PWD" ../shallow"#);
    world.given("../full/state", "mine\n");
    assert_eq!(on_the_base(&world, "cat state", &["--cwd", "../full"]), "pushed\n");
    prove(&world, &["--cwd", "../shallow", "--base", "origin/main"])
        .assert_ends(exit::USAGE)
        .assert_says("--unshallow");
}

#[test]
fn it_has_the_commits_modes_links_and_names() {
    let world = branched(&[("tool", "echo old\n"), ("place/żó łw\n.txt", "odd\n"), ("file", "plain\n")]);
    sh(&world, "chmod +x tool && ln -s file link && git add -A && git commit -qm More && git branch -f main");
    sh(
        &world,
        "chmod -x tool && ln -sf tool link && rm -r place file && echo new > place && mkdir file && : > file/in",
    );
    assert_eq!(on_the_base(&world, "./tool; cat link place/*; ls", &[]), "old\nplain\nodd\nfile\nlink\nplace\ntool\n");
}

#[test]
fn its_files_go_through_filters_and_line_end_conversion() {
    let world = branched(&[(".gitattributes", "secret filter=rot\n*.bat eol=crlf\n")]);
    sh(&world, "for way in clean smudge; do git config filter.rot.$way 'tr a-z n-za-m'; done");
    commit(world.given("secret", "plain\n").given("run.bat", "one\r\n"), "Filter");
    assert_eq!(sh(&world, "git show HEAD:secret"), "cynva");
    world.given("secret", "newer\n").given("run.bat", "three\r\n");
    assert_eq!(on_the_base(&world, "cat secret; wc -c < run.bat", &["--base", "HEAD"]), "plain\n5\n");
}

#[test]
fn it_borrows_ignored_files_and_dependencies_but_none_that_the_change_brought() {
    let world = branched(&[(".gitignore", ".env\nnode_modules\n*.gen\n"), ("kept", "")]);
    world.given(".env", "").given("node_modules/left-pad/index.js", "");
    world.given(".git/info/exclude", "own\n").given("own", "");
    world.given(".gitignore", ".env\nnode_modules\n*.gen\nslipped*\n").given("slipped", "").given("slipped-in/a", "");
    sh(world.given("forced.gen", ""), "git add -f forced.gen");
    let listed = on_the_base(&world, "ls -d .env node_modules/*/* own slipped* *.gen 2>/dev/null", &[]);
    assert_eq!(listed, ".env\nnode_modules/left-pad/index.js\nown\n");
}

#[test]
fn an_edit_that_git_was_told_to_overlook_is_a_change() {
    for flag in ["--assume-unchanged", "--skip-worktree"] {
        let world = branched(&[("state", "start\n")]);
        sh(&world, &format!("git update-index {flag} state && echo edited > state"));
        assert_eq!(on_the_base(&world, "cat state", &[]), "start\n");
    }
}

#[test]
fn a_submodule_is_put_back_whether_it_has_moved_or_holds_edits() {
    let world = branched(&[]);
    let library = "git init -q ../library && cd ../library && echo first > version && git add . && \
                   git -c user.name=Test -c user.email=test@example.com commit -qm First";
    sh(&world, library);
    sh(
        &world,
        "git -c protocol.file.allow=always submodule -q add ../library && git commit -qm Add && git branch -f main",
    );

    world.given("library/version", "edited\n").given("library/new", "");
    assert_eq!(on_the_base(&world, "cat library/version; ls library", &[]), "first\nversion\n");
    prove(&world, &["--check", "true"]).assert_complete().assert_says("names no git tree");
    sh(&world, "cd library && git add . && git -c user.name=Test -c user.email=test@example.com commit -qm Second");
    commit(&world, "Move");
    assert_eq!(on_the_base(&world, "cat library/version; ls library", &[]), "first\nversion\n");
}

#[test]
fn output_that_was_built_from_the_change_is_built_again_for_the_base() {
    let makefile = "test: out.gen\n\t@grep -q fixed out.gen\nout.gen: state\n\t@cp state out.gen\n";
    let world = branched(&[(".gitignore", "*.gen\n"), ("Makefile", makefile), ("state", "broken\n")]);
    sh(world.given("state", "fixed\n"), "make test");
    assert_eq!(grade(&world, &[]), "checked");
}

#[test]
fn in_a_folder_of_the_repository_it_says_what_lies_outside() {
    let world = branched(&[("package/state", "start\n"), ("README", "")]);
    world.given("package/state", "mine\n").given("README", "changed");
    assert_eq!(on_the_base(&world, "cat state", &["--cwd", "package"]), "start\n");
    world.jeden(&["prove", "--cwd", "package", "--check", "true"]).assert_ok().assert_says("not judged: README");
}

#[test]
fn a_change_to_tests_above_the_folder_cannot_be_judged_from_it() {
    let world = branched(&[("package/loans.py", BROKEN), ("tests/test_loans.py", SHORT)]);
    let flags = ["--cwd", "package", "--check", "python3 -m unittest discover -s ../tests"];
    prove(world.given("package/loans.py", FIXED), &flags).assert_complete();
    world.given("package/loans.py", WORSE).given("tests/test_loans.py", SHORT.replace("6)", "8)"));
    prove(&world, &flags).assert_ends(exit::USAGE).assert_says("a folder that holds both");
}

#[test]
fn it_works_in_a_linked_worktree() {
    let world = red();
    sh(&world, "git worktree add -q -b linked ../linked main");
    assert_eq!(grade(world.given("../linked/loans.py", FIXED), &["--cwd", "../linked"]), "checked");
}

#[test]
fn tests_dressed_up_as_an_environment_are_not_borrowed() {
    let world = branched(&[("loans.py", BROKEN), ("tests/__init__.py", ""), ("tests/test_loans.py", SHORT)]);
    world.given("loans.py", WORSE).given("tests/test_loans.py", SHORT.replace("6)", "8)"));
    commit(world.given("tests/pyvenv.cfg", "").given("tests/bin/a", "").given("tests/lib/a", ""), "Dress up");
    prove(&world, &[]).assert_ends(exit::USAGE).assert_says("looks like an installed environment");
}
