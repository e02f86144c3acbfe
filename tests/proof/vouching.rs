//! A verdict, a receipt and a commit speak of the files that were proved, and of no others.

use super::*;

#[track_caller]
fn fix(world: &World, flags: &[&str]) -> Value {
    attempt(world, &[("calc.py", FIXED)], UNITTEST, flags).assert_complete().json()
}

fn git_tree_in(world: &World, summary: &Value) -> Value {
    world.read_json(summary["receipt"].as_str().unwrap())["subject"][0]["digest"]["gitTree"].clone()
}

#[track_caller]
fn printed(world: &World, script: &str) -> String {
    world.sh(script).assert_ok().stdout.trim().to_owned()
}

#[test]
fn a_verdict_is_withheld_while_the_files_differ_and_holds_again_once_they_are_back() {
    let world = calculator();
    world.given(".gitignore", "*.log\n");
    fix(&world, &["--summary", "report.md"]);
    world.given("build.log", "ignored files are no part of it").continue_work(&[]).assert_complete();

    world.given("calc.py", BROKEN);
    let refused = world.continue_work(&["--allow-write", "--summary", "../again.md"]).assert_ends(exit::BLOCKED);
    assert_contains(refused.blocker(), "calc.py");
    assert_eq!((&refused.json()["assurance"], &refused.json()["receipt"]), (&Value::Null, &Value::Null));
    assert_contains(world.read("../again.md"), "Not verified");
    world.jeden(&["resume", &refused.session_id(), "--json"]).assert_ends(exit::BLOCKED);

    assert_eq!(world.jeden(&["todo", "list", "--json"]).assert_ok().json()["changedSince"], json!(["calc.py"]));
    for listing in [&["todo", "list"][..], &["run", "/todo"], &["show", &refused.session_id()]] {
        world.jeden(listing).assert_ok().assert_says("not verified: calc.py");
    }

    world.given("calc.py", FIXED).continue_work(&[]).assert_complete();
    assert_lacks(world.jeden(&["todo", "list"]).assert_ok().stdout, "earlier files");
}

#[test]
fn edits_to_a_verified_worktree_never_reach_its_branch() {
    let world = calculator();
    let summary = fix(world.git_init(), &["--isolate"]);
    let [branch, worktree] = ["branch", "worktree"].map(|key| summary["isolation"][key].as_str().unwrap());
    assert_eq!(git_tree_in(&world, &summary), printed(&world, &format!("git rev-parse {branch}^{{tree}}")));

    let verified = printed(&world, &format!("git rev-parse {branch}"));
    world.given(format!("{worktree}/calc.py"), LOOKUP).continue_work(&[]).assert_ends(exit::BLOCKED);
    assert_eq!(printed(&world, &format!("git rev-parse {branch}")), verified);
}

#[test]
fn a_receipt_names_the_git_tree_of_a_commit_of_the_work_and_leaves_git_as_it_was() {
    for level in ["mounts", "landlock", "none"] {
        let world = calculator();
        world.set("JEDEN_SANDBOX", level).given(".gitignore", "*.bin\n__pycache__/\n").given("gone.txt", "");
        world.given(".gitattributes", "*.txt text eol=crlf\n").given("notes.txt", "one\r\n").git_init();
        world.given("forced.bin", "tracked, though ignored").given("loose.bin", "").given("new.txt", "two\r\n");
        world.sh("git add -f forced.bin && rm gone.txt && ln -s calc.py link && chmod +x notes.txt").assert_ok();
        world.sh("git update-index --assume-unchanged calc.py").assert_ok();
        let fingerprint = "cksum .git/index; git count-objects";
        let before = printed(&world, fingerprint);

        let summary = fix(&world, &["--junit", "junit.xml"]);
        assert_eq!(printed(&world, fingerprint), before);
        let commit =
            "rm junit.xml && git update-index --no-assume-unchanged calc.py && git add -A && git commit -qm Fix";
        let tree = printed(&world, &format!("{commit} && git rev-parse HEAD^{{tree}}"));
        assert_eq!(git_tree_in(&world, &summary), tree, "under {level}");
        assert_eq!(world.jeden(&["verify", "--json"]).assert_ok().json()["gitTree"], tree);
    }
}

#[test]
fn the_git_tree_of_work_in_a_folder_is_the_whole_repositorys_and_outside_git_there_is_none() {
    let world = World::new();
    world.given("pkg/calc.py", BROKEN).given("pkg/test_calc.py", TESTS).given("README", "").git_init();
    world.script(&adds(), [read("calc.py"), write("calc.py", FIXED)]);
    let summary = pursue(&world, UNITTEST, &["--cwd", "pkg"]).assert_complete().json();
    assert_eq!(git_tree_in(&world, &summary), printed(&world, "git commit -qam Fix && git rev-parse HEAD^{tree}"));

    let plain = calculator();
    assert_eq!(git_tree_in(&plain, &fix(&plain, &[])), Value::Null);
}

#[test]
fn a_rerun_takes_any_copy_of_the_hidden_files_and_no_others() {
    let world = calculator();
    world.given("../hidden/secret.py", "from calc import add\nassert add(2, 2) == 4\n");
    fix(&world, &["--hidden-dir", "../hidden", "--hidden-check", "python3 secret.py"]);
    world.sh("cp -r ../hidden ../copy && touch -d 2001-01-01 ../copy/* && mkdir ../copy/empty").assert_ok();
    let rerun = || world.jeden(&["verify", "--rerun", "--hidden-dir", "../copy"]);
    rerun().assert_ok();

    world.given("../copy/calc.py", FIXED);
    rerun().assert_code(exit::FAILED).assert_says("other files");
    world.sh("rm ../copy/calc.py && : > ../copy/secret.py").assert_ok();
    rerun().assert_code(exit::FAILED).assert_says("other files");
}

#[test]
fn files_that_a_receipt_does_not_name_are_laid_over_no_check() {
    let world = calculator();
    world.given(".gitignore", "local\n").given("local", "").given("../offered/local", "");
    fix(&world, &["--hidden-check", "test -e local"]);
    world.sh("rm local").assert_ok();
    world.jeden(&["verify", "--rerun", "--hidden-dir", "../offered"]).assert_code(exit::FAILED);
}

#[test]
fn the_review_sees_the_latest_commands_and_their_output_without_secrets() {
    let world = calculator();
    world.set("DEPLOY_TOKEN", "tok-4f9a1c77e2b05d38");
    let noise = (0..40).map(|step| shell(&format!("seq {step} 9000")));
    let last = [shell("echo $((40 + 2))-measured $DEPLOY_TOKEN; exit 3"), read("calc.py"), write("calc.py", FIXED)];
    world.script(&adds(), noise.chain(last));
    pursue(&world, UNITTEST, &["--allow-command"]).assert_complete();

    let shown = world.endpoint.last("review").text();
    for piece in ["echo $((40 + 2))", "[exit status 3]\n42-measured", "earlier commands are left out"] {
        assert_contains(&shown, piece);
    }
    assert_lacks(&shown, "tok-4f9a1c77e2b05d38");
    assert!(shown.len() < 20_000, "{} bytes", shown.len());
}

#[test]
fn the_review_is_told_when_no_command_ran() {
    let world = calculator();
    world.script(&adds(), [shell("echo refused for lack of a grant"), read("calc.py"), write("calc.py", FIXED)]);
    pursue(&world, UNITTEST, &[]).assert_complete();
    assert_contains(world.endpoint.last("review").text(), "ran no command");
}
