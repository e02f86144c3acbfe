//! `jeden apply`

use super::*;

fn isolated(change: &str) -> (World, String) {
    let world = project();
    world.given("list.txt", "1\n2\n3\n4\n5\n").given(".gitignore", "*.db\n").given("dev.db", "mine\n").git_init();
    let worktree = work(&world, change, &["--isolate"]).json()["isolation"]["worktree"].as_str().unwrap().to_owned();
    (world, worktree)
}

#[test]
fn the_work_comes_whole_and_is_the_proved_tree() {
    let (world, worktree) =
        isolated(r"mkdir bin; printf '\0' > bin/tool; chmod +x bin/tool; rm notes.txt; ln -s x link");
    let (before, proved) = (tree(&world, "."), tree(&world, &worktree));
    world.jeden(&["apply", "--dry-run"]).assert_ok().assert_says("would be the proved tree");
    assert_eq!(tree(&world, "."), before);

    world.sh(&format!("git worktree remove '{worktree}'")).assert_ok();
    assert_eq!(world.jeden(&["apply", "--json"]).assert_ok().json()["proved"], true);

    assert_eq!(tree(&world, "."), proved);
    assert_eq!(world.sh("git diff --cached --name-only; git log --format=%s").stdout, "Start\n");
    world.jeden(&["apply"]).assert_ok().assert_says("already has all").assert_says("is the proved tree");
}

#[test]
fn the_users_edits_stay_beside_it_and_the_result_is_unproved() {
    let (world, _) = isolated("sed -i s/1/one/ list.txt; echo reset > dev.db");
    world.given("list.txt", "1\n2\n3\n4\nfive\n").given("notes.txt", "mine\n").sh("chmod 600 state.txt").assert_ok();

    let applied = world.jeden(&["apply", "--json"]).assert_ok().json();

    let texts = ["list.txt", "notes.txt", "state.txt", "dev.db"].map(|path| world.read(path));
    assert_eq!(texts, ["one\n2\n3\n4\nfive\n", "mine\n", "fixed\n", "mine\n"]);
    assert_eq!(world.sh("stat -c %a state.txt").stdout, "600\n");
    assert_eq!((&applied["proved"], &applied["differing"]), (&json!(false), &json!(["list.txt", "notes.txt"])));
    assert_eq!((&applied["merged"], each(&applied["ignored"], "path")), (&json!(["list.txt"]), vec!["dev.db"]));
}

#[test]
fn one_conflict_keeps_all_of_it_out() {
    let conflicts = [
        ("sed -i s/1/uno/ list.txt", "list.txt"),
        ("rm list.txt", "list.txt"),
        ("echo more >> notes.txt", "notes.txt"),
        ("mkdir new; echo mine > new/file", "new/file"),
        ("mkdir -p ../elsewhere; ln -s ../elsewhere new", "new/file"),
    ];
    let (world, _) = isolated("sed -i s/1/one/ list.txt; rm notes.txt; mkdir new; echo its > new/file");
    for (mine, path) in conflicts {
        world.sh(&format!("git checkout -q . && rm -rf new && {mine}")).assert_ok();
        let before = tree(&world, ".");
        let refused = world.jeden(&["apply", "--json"]).assert_code(exit::FAILED).json();
        assert_eq!((each(&refused["refused"], "path"), tree(&world, ".")), (vec![path], before));
    }
    assert!(!world.exists("../elsewhere/file"));
}

#[test]
fn a_write_that_fails_takes_the_others_back() {
    let (world, _) = isolated("echo a > a.txt; rm notes.txt; head -c 3M /dev/zero > z.bin");
    let before = tree(&world, ".");
    // The store is over the limit too, so a run without it has to store the edit first.
    world.sh("jeden apply && git checkout -q . && rm a.txt z.bin").assert_ok();

    world.sh("trap '' XFSZ; ulimit -f 2048; jeden apply").assert_code(exit::FAILED).assert_says("z.bin");

    assert_eq!(tree(&world, "."), before);
}

#[test]
fn unfinished_work_is_applied_and_called_unproved() {
    let world = project();
    world.git_init().jeden(&handing("echo half > state.txt", &["--isolate", "--max-rounds", "1"])).assert_open();
    world.jeden(&["apply"]).assert_ok().assert_says("is unproved");
    assert_eq!(world.read("state.txt"), "half\n");
}

#[test]
fn an_ignored_file_stays_the_users_own_whatever_the_work_does_to_it() {
    let (world, _) = isolated("echo reset > dev.db");
    world.sh("jeden diff | git apply").assert_ok().assert_says("git ignores your own copies: dev.db");
    assert_eq!([world.read("state.txt"), world.read("dev.db")], ["fixed\n", "mine\n"]);

    world.given("state.txt", "broken\n");
    let uncovering = format!("{FIX}; echo dist > .gitignore; echo reset > dev.db");
    let open =
        world.jeden(&handing(&uncovering, &["--isolate"])).assert_open().assert_says("dev.db: git ignored these");
    let branch = open.json()["isolation"]["branch"].as_str().unwrap().to_owned();
    assert_lacks(world.sh(&format!("git ls-tree -r {branch}")).assert_ok().stdout, "dev.db");
    world.jeden(&["apply"]).assert_ok();
    assert_eq!(world.read("dev.db"), "mine\n");
}

#[test]
fn work_that_only_the_branch_holds_is_named_and_not_called_proved() {
    let world = project();
    world.given("node_modules/p/i.js", "old\n").git_init();
    let outcome = work(&world, "echo new > node_modules/p/i.js", &["--isolate"]);
    let applied = world.jeden(&["apply", "--json"]).assert_ok().json();
    assert_eq!((&applied["proved"], &applied["differing"]), (&json!(false), &json!(["node_modules/p/i.js"])));

    let branch = outcome.json()["isolation"]["branch"].as_str().unwrap().to_owned();
    world.sh(&format!("git checkout -q . && git merge -q {branch}")).assert_ok();
    world.jeden(&["apply"]).assert_ok().assert_says("is the proved tree");
}

#[test]
fn isolated_work_in_ignored_files_alone_is_sent_back() {
    let world = project();
    world.given(".gitignore", "state.txt\n").git_init();
    world.jeden(&handing(FIX, &["--isolate"])).assert_open().assert_says("git ignores these, and nothing else changed");
}

#[test]
fn a_branch_named_jeden_is_not_in_the_way() {
    let world = project();
    world.git_init().sh("git branch jeden").assert_ok();
    assert!(work(&world, "true", &["--isolate"]).json()["isolation"]["branch"].as_str().unwrap().starts_with("jeden-"));
}
