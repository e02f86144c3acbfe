//! `jeden prune`

use super::*;

#[track_caller]
fn prune(world: &World, flags: &[&str]) -> Value {
    world.jeden(&[&["prune", "--json"], flags].concat()).assert_ok().json()
}

fn listed(world: &World) -> Vec<String> {
    let found = world.jeden(&["sessions", "--json"]).json();
    assert_eq!(found["skipped"], json!([]));
    each(&found["sessions"], "id").into_iter().map(str::to_owned).collect()
}

/// A session whose snapshots hold two megabytes that no other has.
fn heavy(world: &World) -> Outcome {
    work(world.given("state.txt", "broken\n"), "head -c 2M /dev/urandom > data", &[])
}

#[test]
fn old_sessions_go_with_what_only_they_needed_and_their_receipts_stay() {
    let world = project();
    let old = heavy(&world);
    world.sh("mv data ../data").assert_ok();
    let new = work(world.given("state.txt", "broken\n"), "rm notes.txt", &[]).session_id();
    world
        .set("OLD", old.session())
        .sh("touch -d '31 days ago' \"$OLD\"/transcript.jsonl \"$OLD\"/receipt*")
        .assert_ok();
    let before = tree(&world, "../home/.jeden");

    let foreseen = prune(&world, &["--dry-run"]);
    assert_eq!(
        (each(&foreseen["removed"], "session"), tree(&world, "../home/.jeden")),
        (vec![&*old.session_id()], before)
    );
    assert!(foreseen["freedBytes"].as_u64().unwrap() > 2 << 20);
    assert_eq!(prune(&world, &[])["removed"], foreseen["removed"]);

    assert!(kibibytes(&world) < 1 << 10);
    assert_eq!(listed(&world), [new]);
    world.jeden(&["show", &old.session_id()]).assert_code(exit::USAGE).assert_says("was pruned");
    world.sh("jeden undo && echo fixed > state.txt && mv ../data .").assert_ok();
    world.jeden(&["verify", old.json()["receipt"].as_str().unwrap()]).assert_ok();
    prune(&world, &["--receipts"]);
    assert!(!old.session().exists());
}

#[test]
fn a_size_takes_the_oldest_first() {
    let world = project();
    let ids: Vec<_> = (0..4).map(|_| heavy(&world).session_id()).collect();
    // Each also needs the data of the one before it.
    prune(&world, &["--max-size", "7MiB"]);
    assert_eq!(listed(&world), [&*ids[3], &*ids[2]]);
    assert!(kibibytes(&world) < 7 << 10);
    for id in listed(&world) {
        world.jeden(&["undo", "--session", &id]).assert_ok();
        world.sh(FIX).assert_ok();
    }
    world.jeden(&["prune", "--max-size", "lots"]).assert_code(exit::USAGE).assert_says("such as 500MB");
}

#[test]
fn open_work_goes_only_when_asked_and_running_work_never() {
    let world = project();
    heavy(&world);
    world.given("state.txt", "broken\n").sh("rm data").assert_ok();
    let open = world.jeden(&handing("true", &["--max-rounds", "1"])).assert_open().session_id();
    let line = format!("touch ../ready; until test -e ../go; do sleep 0.02; done; {FIX}");
    let running = world.spawn(&handing(&line, &[]));
    world.wait_for_file("../ready");

    let pruned = prune(&world, &["--older-than", "0s"]);
    assert_eq!(each(&pruned["kept"], "reason"), ["it is in use", "its work is open; --open takes it too"]);
    assert_eq!(each(&prune(&world, &["--max-size", "0", "--open"])["removed"], "session"), [open]);

    world.given("../go", "");
    running.wait().assert_complete();
    prune(&world, &[]);
    assert!(kibibytes(&world) < 1 << 10);
    world.jeden(&["undo"]).assert_ok();
}

#[test]
fn a_worktree_goes_once_its_work_is_in_the_checkout() {
    for take in ["jeden apply", "jeden diff | git apply", "git merge -q $BRANCH && echo later > state.txt"] {
        let world = project();
        let isolation = work(world.git_init(), ":", &["--isolate"]).json()["isolation"].clone();
        let [worktree, branch] = ["worktree", "branch"].map(|field| isolation[field].as_str().unwrap());
        assert_contains(each(&prune(&world, &["--older-than", "0s"])["kept"], "reason")[0], "not in the checkout");

        world.set("BRANCH", branch).sh(take).assert_ok();
        assert_eq!(each(&prune(&world, &["--older-than", "0s"])["removed"], "worktree"), [worktree]);

        assert_eq!(world.sh("ls ~/.jeden/worktrees; git worktree list | wc -l").stdout, "1\n");
        assert_eq!(world.sh("git show $BRANCH:state.txt").stdout, "fixed\n");
    }
}

#[test]
fn a_worktree_that_somebody_has_used_since_stays() {
    let world = project();
    world.given(".gitignore", "*.local\n").git_init();
    let outcome = work(&world, ":", &["--isolate"]).json();
    world.set("TREE", outcome["isolation"]["worktree"].as_str().unwrap()).jeden(&["apply"]).assert_ok();
    let uses = [
        ("echo mine > notes.local", "rm notes.local"),
        ("git checkout -q --detach", "git checkout -q -"),
        ("git worktree lock .", "git worktree unlock ."),
        ("echo mine > notes.txt", ":"),
    ];
    for (change, back) in uses {
        world.sh(&format!("cd \"$TREE\" && {change}")).assert_ok();
        assert_eq!(prune(&world, &["--older-than", "0s"])["removed"], json!([]), "{change}");
        world.sh(&format!("cd \"$TREE\" && {back}")).assert_ok();
    }
    prune(&world, &["--older-than", "0s", "--unmerged"]);
    assert!(listed(&world).is_empty());
}

#[test]
fn a_worktree_stays_for_what_was_put_where_no_snapshot_and_no_branch_looks() {
    let commit = "git -c user.name=T -c user.email=t@example.com commit -q --allow-empty -m mine";
    let in_submodule = format!("cd library && git checkout -q -b mine && {commit} && git checkout -q -");
    for late in ["echo mine > ../fix.patch", "echo mine > other/my.db", &in_submodule] {
        let world = project();
        world.given(".gitignore", "*.db\n").given("other/kept", "").given("part/state.txt", "broken\n");
        world.sh(&format!("git init -q library && cd library && {commit}")).assert_ok();
        world.git_init();
        let outcome = work(&world, "true", &["--isolate", "--cwd", "part"]);
        world.jeden(&["apply", "--session", &outcome.session_id()]).assert_ok();
        assert_eq!(each(&prune(&world, &["--older-than", "0s", "--dry-run"])["removed"], "session").len(), 1);

        world.set("TREE", outcome.json()["isolation"]["worktree"].as_str().unwrap());
        world.sh(&format!("cd \"$TREE\" && {late}")).assert_ok();
        assert_eq!(prune(&world, &["--older-than", "0s"])["removed"], json!([]), "{late}");
    }
}
