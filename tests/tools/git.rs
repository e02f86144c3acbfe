//! Reading git without a grant.

use super::*;

fn changed_repository() -> World {
    let world = World::new();
    world
        .given("a.txt", "old\n")
        .given("b.txt", "same\n")
        .given(".gitattributes", "*.txt filter=f diff=d\n")
        .git_init();
    world.given("a.txt", "new\n").given("b.txt", "same\n").given("untracked", "");
    world
}

fn read_everything(world: &World) {
    expect(
        world,
        &[],
        [
            ("git_status", json!({}), "## main\n M a.txt\n"),
            ("git_diff", json!({}), "-old\n+new\n"),
            ("git_diff", json!({"path": "b.txt"}), "no tracked file in b.txt differs"),
            ("git_log", json!({"path": "a.txt"}), "Test: Start"),
            ("git_show", json!({"ref": "HEAD"}), "+old\n"),
            ("git_show", json!({"ref": "main:a.txt"}), "old\n"),
        ],
    );
}

#[test]
fn nothing_that_the_repository_configures_is_run() {
    let world = changed_repository();
    world.given_executable(".git/note", "#!/bin/sh\ntouch ran\ncat\n");
    world.sh("cp .git/note .git/hooks/post-index-change").assert_ok();
    for key in ["core.fsmonitor", "core.pager", "diff.external", "diff.d.textconv", "filter.f.clean"] {
        world.sh(&format!("git config {key} .git/note")).assert_ok();
    }
    world.sh("git config filter.f.required true").assert_ok();
    let index = fs::read(world.path(".git/index")).unwrap();
    read_everything(&world);
    assert!(!world.exists("ran"));
    assert_eq!(fs::read(world.path(".git/index")).unwrap(), index);

    world.sh("git -c core.fsmonitor=false diff --no-ext-diff --no-textconv").assert_ok();
    assert!(world.exists("ran"), "plain git would have run them");
}

#[test]
fn a_ref_is_never_an_option() {
    let world = changed_repository();
    expect(
        &world,
        &[],
        [
            ("git_show", json!({"ref": "--output=written"}), "names no commit"),
            ("git_diff", json!({"path": "--output=written"}), "no tracked file"),
            ("git_log", json!({"path": "../elsewhere"}), "contains `..`"),
        ],
    );
    assert!(!world.exists("written"));
}

#[test]
fn a_workspace_inside_a_repository_sees_only_itself() {
    let world = World::new();
    world.given("inner/a.txt", "inner\n").given("beside.txt", "beside\n").git_init().given("beside.txt", "changed\n");
    let results = expect(
        &world,
        &["--cwd", "inner"],
        [
            ("git_status", json!({}), "## main"),
            ("git_diff", json!({}), "no tracked file"),
            ("git_show", json!({}), "+inner"),
            ("git_show", json!({"ref": "HEAD:a.txt"}), "inner"),
        ],
    );
    assert_lacks(results.concat(), "beside");
}

#[test]
fn outside_a_repository_git_says_so() {
    let cases = ["git_status", "git_diff", "git_log", "git_show"].map(|tool| (tool, json!({}), "not a git repository"));
    expect(&World::new(), &[], cases);
}
