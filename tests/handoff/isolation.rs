use super::*;

fn branch(outcome: &Outcome) -> String {
    outcome.json()["isolation"]["branch"].as_str().unwrap().to_owned()
}

fn checkout(world: &World) -> String {
    git(
        world,
        "status --porcelain --branch --ignored && git rev-parse HEAD && git diff HEAD && git stash list && ls -A",
    )
}

#[test]
fn the_checkout_is_left_alone_and_its_edits_are_a_commit_of_their_own() {
    let world = dirty();
    world.given_executable(".git/hooks/post-checkout", "#!/bin/sh\nexit 1\n");
    let before = checkout(&world);
    let executor =
        format!("test -e settings.local && rm loose.txt && mkdir __pycache__ && touch __pycache__/x && {FIX}");
    let branch = branch(&hand_over(&world, &executor, &["--isolate"]).assert_complete());
    assert_eq!(checkout(&world), before);
    assert_eq!(
        git(&world, &format!("log --format=%s --name-status main..{branch}")),
        "Verified: Fix the state\n\nD\tloose.txt\nM\tstate.txt\n\
         Uncommitted edits, carried in from the checkout\n\nA\tloose.txt\nM\tnotes.txt\nA\tstaged.txt\n"
    );
}

#[test]
fn unverified_work_is_a_branch_too_and_goes_on_there() {
    let world = dirty();
    let branch = branch(&hand_over(&world, "echo half > state.txt", &["--isolate"]).assert_open());
    assert_eq!(git(&world, &format!("log -1 --format=%s {branch}")), "Not verified: Fix the state\n");
    assert_contains(world.jeden(&["diff"]).stdout, "+half");

    world.continue_work(&["--cwd", ".", "--executor", &format!("grep half state.txt && {FIX}")]).assert_complete();
    assert_eq!(git(&world, &format!("log -1 --format=%s {branch}")), "Verified: Fix the state\n");
    assert_eq!(git(&world, &format!("show {branch}:state.txt")), "fixed\n");
    assert_eq!(world.read("state.txt"), "broken\n");
}

#[test]
fn every_front_end_stays_in_the_worktree_though_the_checkout_is_named() {
    let world = dirty();
    let id = hand_over(&world, "echo half > state.txt", &["--isolate"]).assert_open().session_id();
    let call = json!({"id": 1, "method": "session/open", "params": {"session": id, "cwd": "."}});
    world.set("ID", &id).set("CALL", call.to_string());

    let opened = json_lines(&world.sh(r#"echo "$CALL" | jeden rpc"#).assert_ok().stdout);
    assert_eq!(opened[1]["result"]["sessionId"], id);
    for line in ["echo '/attach state.txt' | jeden", "jeden run '/attach state.txt'"] {
        let tray = world.sh(&format!("{line} --session $ID --cwd . --json")).assert_ok().json();
        assert_eq!(tray["attachments"][0]["bytes"], "half\n".len(), "{line}");
    }
    assert_eq!(world.sessions().len(), 1);
}

#[test]
fn the_built_in_executor_works_in_a_part_of_a_repository_that_has_no_commit_or_identity() {
    let world = World::new();
    world.given("part/a.txt", "a").given("other.txt", "").sh("git init -q").assert_ok();
    world.script(&plan(["b.txt exists"]), [write("b.txt", "b"), shell("touch c.txt && git add c.txt")]);
    let outcome = world.pursue(&["--cwd", "part", "--isolate", "--allow-write", "--allow-command"]).assert_complete();
    let files = git(&world, &format!("ls-tree -r --name-only {}", branch(&outcome)));
    assert_eq!(files, "other.txt\npart/a.txt\npart/b.txt\npart/c.txt\n");
    assert!(!world.exists("part/b.txt"));
}

#[test]
fn an_editable_install_follows_the_work_into_the_worktree() {
    let world = dirty();
    world.given("src/calc.py", "answer = 1\n").sh("python3 -m venv --without-pip .venv").assert_ok();
    world.sh("pwd | sed 's|$|/src|' > \"$(echo .venv/lib/*/site-packages)/calc.pth\"").assert_ok();
    let check = [".venv/bin/python -c 'import calc; assert calc.answer == 2'"];
    let executor = format!("echo 'answer = 2' > src/calc.py; {FIX}");
    let branch = branch(&hand_over(&world, &executor, &["--isolate", "--check", check[0]]).assert_complete());
    assert_lacks(git(&world, &format!("ls-tree -r --name-only {branch}")), ".venv");
}

#[test]
fn outside_git_it_is_refused_before_anything_starts() {
    let world = plain();
    for flags in [&["--isolate"][..], &["--attempts", "2"]] {
        hand_over(&world, FIX, flags).assert_code(exit::USAGE).assert_says("git init");
    }
    assert!(world.sessions().is_empty());
}

#[test]
fn the_first_verified_attempt_wins_and_the_rest_are_stopped() {
    let world = dirty();
    let before = git(&world, "status --porcelain");
    world.script(&plan(["the state is fixed"]), []);
    let executor = format!("if [ $JEDEN_ATTEMPT = 2 ]; then {FIX}; else sleep 600; fi");
    let won = world.pursue(&["--attempts", "3", "--check", CHECK, "--executor", &executor]).assert_complete();
    assert!(branch(&won).ends_with("-2"));
    assert_eq!((world.endpoint.seen("intake").len(), &won.json()["usage"]["calls"]), (1, &json!(2)));
    let tips = git(&world, "for-each-ref '--format=%(subject)' refs/heads/jeden");
    assert_eq!(tips, "Not verified: Do the work\nVerified: Do the work\nNot verified: Do the work\n");
    assert_eq!(git(&world, "worktree list").lines().count(), 2);
    assert_eq!(world.jeden(&["todo", "list", "--json"]).session_id(), won.session_id());
    assert_eq!(git(&world, "status --porcelain"), before);
}

#[test]
fn attempts_share_one_budget_and_all_stay_open_when_none_wins() {
    let world = dirty();
    let flags = ["--attempts", "3", "--max-steps", "4"];
    let ended = hand_over(&world, "echo x >> ~/steps; echo x >> progress", &flags).assert_ends(exit::PAUSED);
    assert_eq!(world.read(world.home.join("steps")).lines().count(), 4);
    assert_eq!(branch(&world.continue_work(&["--executor", FIX]).assert_complete()), branch(&ended));
}

#[test]
fn undo_says_that_the_branch_stays_and_a_removed_worktree_points_to_it() {
    let world = dirty();
    let outcome = hand_over(&world, FIX, &["--isolate"]).assert_complete();
    let branch = branch(&outcome);
    world.jeden(&["undo"]).assert_ok().assert_says(&format!("The commits on {branch} stay"));
    assert_eq!(git(&world, &format!("show {branch}:state.txt")), "fixed\n");

    git(&world, "worktree remove --force ~/.jeden/worktrees/*");
    let refused = world.jeden(&["diff", "--session", &outcome.session_id()]).assert_code(exit::USAGE);
    refused.assert_says(&format!("git log -p {branch}"));
}

#[test]
fn an_older_session_never_stands_in_for_one_whose_worktree_was_removed() {
    let world = dirty();
    hand_over(&world, "echo older > notes.txt", &[]).assert_open();
    let executor = format!("if [ $JEDEN_ATTEMPT = 1 ]; then {FIX}; else sleep 600; fi");
    let won = hand_over(&world, &executor, &["--attempts", "2"]).assert_complete();
    git(&world, "worktree remove --force ~/.jeden/worktrees/*");

    for command in [&["diff"][..], &["undo"], &["todo", "continue", "--executor", FIX]] {
        world.jeden(command).assert_code(exit::USAGE).assert_says(&format!("git log -p {}", branch(&won)));
    }
    assert_eq!(world.jeden(&["todo", "list", "--json"]).session_id(), won.session_id());
    assert_eq!(world.read("notes.txt"), "older\n");
}

#[test]
fn what_attempts_spend_counts_once_for_the_checkout_and_outlasts_their_worktrees() {
    let world = dirty();
    world.script(&plan(["the state is fixed"]), []);
    let executor = format!("if [ $JEDEN_ATTEMPT = 2 ]; then {FIX}; else sleep 600; fi");
    world.pursue(&["--attempts", "3", "--check", CHECK, "--executor", &executor]).assert_complete();
    git(&world, "worktree remove --force ~/.jeden/worktrees/*");

    assert_eq!(world.endpoint.stages(), ["intake", "review"]);
    assert_eq!(world.jeden(&["stats", "--json"]).json()["calls"], 2);
    assert_eq!(world.jeden(&["run", "/usage", "--json"]).json()["workspace"]["calls"], 2);
}

#[test]
fn every_course_can_print_events() {
    let world = dirty();
    let executor = format!("if [ \"$JEDEN_ATTEMPT\" != 1 ]; then {FIX}; else sleep 600; fi");
    for (course, status) in [("--plan", "paused"), ("--isolate", "complete"), ("--attempts=2", "complete")] {
        let mut arguments = handing(&executor, &["--events", course]);
        arguments.retain(|word| *word != "--json");
        let events = json_lines(&world.jeden(&arguments).assert_ok().stdout);
        let (last, earlier) = events.split_last().unwrap();

        assert_eq!((&last["kind"], &last["completion"]["status"]), (&json!("result"), &json!(status)), "{course}");
        assert_eq!(last["sessionId"], world.jeden(&["todo", "list", "--json"]).session_id());
        assert!(earlier.iter().any(|event| event["state"]["tasks"][0]["text"] == "Fix it"), "{course}");
        assert!(events.iter().all(|event| event["requestId"] == "r1"));
    }
    assert_eq!(world.read("state.txt"), "broken\n");
}

#[test]
fn the_diff_of_a_part_of_a_repository_applies_there_and_at_the_root() {
    for folder in ["part", "."] {
        let world = plain();
        world.given("part/state.txt", "broken\n").git_init();
        hand_over(&world, &format!("{FIX}; echo new > new.txt"), &["--cwd", "part", "--isolate"]).assert_complete();
        world.sh(&format!("jeden diff --cwd part | git -C {folder} apply")).assert_ok();
        assert_eq!(git(&world, "status --porcelain"), " M part/state.txt\n?? part/new.txt\n");
        world.jeden(&["verify", "--cwd", "part"]).assert_ok();
    }
}

#[test]
fn what_is_ignored_and_unreadable_is_left_out_with_a_warning() {
    let world = dirty();
    world.given("volume.local/data", "").given("key.local", "").sh("chmod 0 volume.local key.local").assert_ok();
    // Root reads everything, unless it gives that up.
    let is_root = rustix::process::geteuid().is_root();
    let mut command = world.command(if is_root { "setpriv" } else { "env" });
    command.args(is_root.then_some("--bounding-set=-dac_override,-dac_read_search")).arg(binary("jeden"));
    command.args(handing(&format!("test -e settings.local && {FIX}"), &["--isolate"]));
    let outcome = world.run(command);
    world.sh("chmod 700 volume.local").assert_ok();
    outcome.assert_complete().assert_says("volume.local cannot be read").assert_says("key.local cannot be read");
}

#[test]
fn an_error_before_any_work_leaves_no_worktree_and_no_branch() {
    for course in ["--isolate", "--attempts=2"] {
        let world = dirty();
        hand_over(&world, FIX, &[course, "--check", "pyhton3"]).assert_code(exit::USAGE);
        world.given("../a file", "").set("JEDEN_SESSION_ROOT", world.root.join("a file/sessions"));
        hand_over(&world, FIX, &[course]).assert_code(exit::FAILED);

        assert_eq!(git(&world, "branch --format='%(refname:short)'"), "main\n");
        assert_eq!(git(&world, "worktree list").lines().count(), 1);
        assert_eq!(world.sh("ls ~/.jeden/worktrees").assert_ok().stdout, "");
    }
}
