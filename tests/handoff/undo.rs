use super::*;

const WORK: &str = "echo fixed > state.txt; rm notes.txt; mkdir -p notes.txt/deep; echo new > notes.txt/deep/file; \
                    chmod +x .gitignore; ln -s state.txt link; printf '\\0\\1' > blob.local";

fn tree(world: &World) -> String {
    let listing = "find . -name .git -prune -o -name .jeden -prune -o -type f -exec cksum {} + -o -print | sort";
    world.sh(&format!("{listing}; find .gitignore -perm -100")).assert_ok().stdout
}

#[test]
fn undo_puts_back_the_sessions_changes_only_and_can_be_undone() {
    for world in both() {
        let before = tree(&world);
        hand_over(&world, WORK, &[]).assert_complete();
        let after = tree(&world);
        assert_eq!(
            world.jeden(&["diff", "--files"]).assert_ok().stdout,
            "modified .gitignore\nadded blob.local (git-ignored)\nadded link\ndeleted notes.txt\n\
             added notes.txt/deep/file\nmodified state.txt\n"
        );
        for (arguments, expected) in [(&["undo"][..], &before), (&["undo"], &before), (&["undo", "--redo"], &after)] {
            world.jeden(arguments).assert_ok();
            assert_eq!(&tree(&world), expected);
        }
    }
}

#[test]
fn the_diff_is_a_patch_that_git_applies_and_leaves_out_later_edits() {
    let world = dirty();
    hand_over(&world, r"printf 'fixed\r\n\351\033[0m' > state.txt; echo x > 'a b.txt'; rm loose.txt", &[])
        .assert_complete();
    world.given("notes.txt", "later\n");
    let after = tree(&world);
    world.sh(&format!("'{}' diff > ../patch", binary("jeden").display())).assert_ok();
    world.jeden(&["undo"]).assert_ok();
    git(&world, "apply ../patch");
    assert_eq!(tree(&world), after);
}

#[test]
fn a_file_that_changed_since_is_refused_and_the_rest_go_back() {
    for world in both() {
        hand_over(&world, &format!("{FIX}; touch new.txt"), &[]).assert_complete();
        world.given("state.txt", "mine\n");
        let outcome = world.jeden(&["undo", "--json"]).assert_code(exit::FAILED);
        assert_eq!(outcome.json()["refused"][0]["path"], "state.txt");
        assert_eq!((world.read("state.txt").as_str(), world.exists("new.txt")), ("mine\n", false));
    }
}

#[test]
fn edits_between_two_invocations_are_not_the_sessions() {
    let world = plain();
    hand_over(&world, "echo a > shared; echo a > own", &[]).assert_open();
    world.given("notes.txt", "mine\n").given("shared", "mine\n");
    world.continue_work(&["--executor", &format!("echo b >> shared; echo b >> own; {FIX}")]).assert_complete();
    world.jeden(&["undo"]).assert_code(exit::FAILED).assert_says("shared");
    assert_eq!(
        [world.read("notes.txt"), world.read("shared"), world.read("state.txt")],
        ["mine\n", "mine\nb\n", "broken\n"]
    );
    assert!(!world.exists("own"));
}

#[test]
fn nothing_is_restored_through_a_link() {
    let world = plain();
    world.given("folder/file", "old");
    hand_over(&world, &format!("rm -r folder; {FIX}"), &[]).assert_complete();
    world.sh("mkdir ../elsewhere && ln -s ../elsewhere folder").assert_ok();
    world.jeden(&["undo"]).assert_code(exit::FAILED).assert_says("folder/file");
    assert!(!world.exists("../elsewhere/file"));
}

#[test]
fn a_running_session_is_refused_and_a_killed_one_is_undone() {
    let world = plain();
    let running = world.spawn(&handing("echo half > state.txt; touch ../ready; sleep 600", &[]));
    world.wait_for_file("../ready");
    assert_contains(world.jeden(&["diff"]).assert_ok().stdout, "+half");
    world.jeden(&["undo"]).assert_code(exit::USAGE);
    let date = |path: std::path::PathBuf| path.metadata().unwrap().modified().unwrap();
    wait_until("the pulse beats", || date(world.sessions()[0].join("pulse")) > date(world.path("state.txt")));
    running.stop(Signal::KILL);
    for (arguments, expected) in [(&["undo"][..], "broken\n"), (&["undo", "--redo"], "half\n")] {
        world.jeden(arguments).assert_ok();
        assert_eq!(world.read("state.txt"), expected);
    }
}

#[test]
fn a_newer_snapshot_store_is_refused_and_left_as_it_is() {
    let world = plain();
    let pack = hand_over(&world, FIX, &[]).assert_complete().session().join("store/objects.pack");
    let stored = std::fs::read(&pack).unwrap();
    let newer = [b"jeden-pack 2\n", stored.strip_prefix(b"jeden-pack 1\n").unwrap()].concat();
    world.given(&pack, &newer);
    for command in ["diff", "undo"] {
        world.jeden(&[command]).assert_code(exit::FAILED).assert_says("upgrade jeden");
    }
    assert_eq!((std::fs::read(&pack).unwrap(), world.read("state.txt").as_str()), (newer, "fixed\n"));
}

#[test]
fn undone_work_is_no_longer_complete() {
    let world = plain();
    let receipt = hand_over(&world, FIX, &[]).assert_complete().json()["receipt"].as_str().unwrap().to_owned();
    world.given("state.txt", "mine\n").jeden(&["undo"]).assert_code(exit::FAILED);
    world.given("state.txt", "fixed\n").jeden(&["todo", "--json"]).assert_complete();

    world.jeden(&["undo"]).assert_ok();
    assert_eq!(world.jeden(&["sessions", "--json"]).json()["sessions"][0]["status"], "cancelled");
    assert_contains(world.jeden(&["todo", "list", "--json"]).blocker(), "its changes were undone");
    world.continue_work(&["--executor", FIX]).assert_ends(exit::CANCELLED);
    assert_eq!(world.read("state.txt"), "broken\n");

    world.jeden(&["undo", "--redo"]).assert_ok().assert_says("jeden verify");
    world.jeden(&["verify", &receipt, "--rerun"]).assert_ok();
}
