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

fn remove_worktrees(world: &World) {
    let list = git(world, "worktree list --porcelain");
    for worktree in list.lines().filter_map(|line| line.strip_prefix("worktree ")).skip(1) {
        git(world, &format!("worktree remove --force '{worktree}'"));
    }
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

    remove_worktrees(&world);
    let refused = world.jeden(&["diff", "--session", &outcome.session_id()]).assert_code(exit::USAGE);
    refused.assert_says(&format!("git log -p {branch}"));
}

#[test]
fn an_older_session_never_stands_in_for_one_whose_worktree_was_removed() {
    let world = dirty();
    hand_over(&world, "echo older > notes.txt", &[]).assert_open();
    let executor = format!("if [ $JEDEN_ATTEMPT = 1 ]; then {FIX}; else sleep 600; fi");
    let won = hand_over(&world, &executor, &["--attempts", "2"]).assert_complete();
    remove_worktrees(&world);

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
    remove_worktrees(&world);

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

fn changes_on(world: &World, outcome: &Outcome) -> String {
    git(world, &format!("diff --no-renames --name-status main {}", branch(outcome)))
}

fn with_submodule() -> World {
    let world = plain();
    world.given("../library/code", "first\n").git_init();
    let commit = "git -c user.name=T -c user.email=t@example.com commit -qm";
    world.sh(&format!("cd ../library && git init -q && git add . && {commit} Library")).assert_ok();
    git(&world, &format!("-c protocol.file.allow=always submodule add -q ../library lib && {commit} Submodule"));
    world
}

#[test]
fn the_worktree_has_the_files_as_the_user_has_them() {
    for level in ["mounts", "landlock", "none"] {
        let world = with_submodule();
        let setup = "git config filter.crypt.clean 'tr a-z n-za-m'; git config filter.crypt.smudge false
                     echo 'secret filter=crypt' > .gitattributes; echo plain > secret; git add .; git commit -qm Secret
                     mkdir empty; chmod 600 secret; touch -d 2020-01-01 notes.txt";
        world.set("JEDEN_SANDBOX", level).sh(setup).assert_ok();
        let check = "grep first lib/code && git -C lib log -1 && grep first ../library/code && grep plain secret \
                     && test -d empty && test $(stat -c %a secret) = 600 && test notes.txt -ot .gitignore";
        let executor = format!("{check} && echo more >> secret && {FIX}");
        let outcome =
            hand_over(&world, &executor, &["--isolate", "--max-rounds=1", "--check", check]).assert_complete();
        assert_eq!(changes_on(&world, &outcome), "M\tsecret\nM\tstate.txt\n");
        assert_eq!(git(&world, &format!("show {}:secret", branch(&outcome))), "cynva\nzber\n");
    }
}

#[test]
fn a_sparse_checkout_loses_nothing_outside_its_cone() {
    for (mode, meddling) in [("--cone", "true"), ("--sparse-index", "true"), ("--cone", "git read-tree HEAD")] {
        let world = plain();
        world.given("mine/a", "").given("mine/b", "").given("theirs/c", "").git_init();
        git(&world, &format!("sparse-checkout set {mode} mine"));
        let executor = format!("test ! -e theirs && test -z \"$(git status -s)\" && rm mine/a && {meddling}");
        hand_over(&world, &executor, &["--isolate"]).assert_open();
        let outcome = world.continue_work(&["--executor", &format!("mkdir new; touch new/d; {FIX}")]).assert_complete();
        assert_eq!(changes_on(&world, &outcome), "D\tmine/a\nA\tnew/d\nM\tstate.txt\n");
    }
}

#[test]
fn a_large_ignored_file_is_a_copy() {
    let world = dirty();
    world.sh("fallocate -l 65M data.local").assert_ok();
    hand_over(&world, &format!("test -s data.local && echo reset > data.local && {FIX}"), &["--isolate"])
        .assert_complete();
    assert_eq!(world.path("data.local").metadata().unwrap().len(), 65 << 20);
}

#[test]
fn started_from_a_hook_it_leaves_the_checkouts_branch_and_index_alone() {
    let world = dirty();
    let before = checkout(&world);
    world.set("GIT_DIR", world.path(".git")).set("GIT_INDEX_FILE", world.path(".git/index"));
    world.set("GIT_WORK_TREE", &world.workspace).set("GIT_PREFIX", "part/");
    let flags = ["--isolate", "--check", "git rm -q --cached notes.txt"];
    let outcome = hand_over(&world, &format!("{FIX}; git commit -qam Mine"), &flags).assert_complete();
    assert_eq!(checkout(&world), before);
    assert_contains(git(&world, &format!("log --format=%s {}", branch(&outcome))), "Mine");
}

#[test]
fn a_repository_that_only_git_dir_names_is_isolated_too() {
    let world = plain();
    world.git_init().sh("mv .git ../history").assert_ok();
    world.set("GIT_DIR", world.root.join("history")).set("GIT_WORK_TREE", &world.workspace);
    let outcome = hand_over(&world, FIX, &["--isolate"]).assert_complete();
    assert_eq!(changes_on(&world, &outcome), "M\tstate.txt\n");
}

#[test]
fn the_commit_holds_the_proved_files_whatever_git_add_would_do() {
    let world = plain();
    world.git_init().given("../home/.config/git/ignore", "*.global\n");
    let executor = format!(
        "echo excluded >> \"$(git rev-parse --git-path info/exclude)\"; touch excluded new.global; \
         git update-index --assume-unchanged state.txt; git config core.fileMode false; chmod +x notes.txt; \
         for name in nested entered; do git init -q $name; touch $name/code; done; git -C entered add .; \
         git -C entered -c user.name=T -c user.email=t@example.com commit -qm Inner; git add entered; git commit -qm Mine; {FIX}"
    );
    let outcome = hand_over(&world, &executor, &["--isolate"]).assert_complete();
    git(&world, &format!("clone -q -b {} . ../clone", branch(&outcome)));
    let receipt = outcome.session().join("receipt-r1.json");
    world.jeden(&["verify", receipt.to_str().unwrap(), "--cwd", "../clone"]).assert_ok();
    assert!(
        ["excluded", "new.global", "nested/code", "entered/code"]
            .iter()
            .all(|it| world.exists(format!("../clone/{it}")))
    );
    let named = world.read_json(receipt)["subject"][0]["digest"]["gitTree"].clone();
    assert_eq!(named, git(&world, &format!("rev-parse {}^{{tree}}", branch(&outcome))).trim());
}

#[test]
fn what_the_user_keeps_out_of_git_comes_along_and_is_never_committed() {
    let world = plain();
    world.git_init().given(".git/info/exclude", "token\n").given("token", "made-up\n");
    let outcome = hand_over(&world, &format!("grep made-up token && {FIX}"), &["--isolate"]).assert_complete();
    assert_eq!(changes_on(&world, &outcome), "M\tstate.txt\n");

    let refused = hand_over(&world, &format!("echo other > token; {FIX}"), &["--isolate"]).assert_open();
    assert_contains(refused.blocker(), "token: this machine's git settings keep these out");
    assert_eq!(changes_on(&world, &refused), "M\tstate.txt\n");
}

#[test]
fn work_that_no_commit_can_hold_is_not_verified() {
    let commit = "git -C lib -c user.name=T -c user.email=t@example.com commit -qam Mine";
    let filter = "git config filter.swap.clean 'echo broken'; echo 'state.txt filter=swap' > .gitattributes";
    for (edit, cause) in [
        ("echo second > lib/code".to_owned(), "lib: changes inside a submodule"),
        (format!("echo second > lib/code; {commit}"), "lib: changes inside a submodule"),
        (filter.to_owned(), "state.txt: a git filter"),
    ] {
        let world = with_submodule();
        let outcome = hand_over(&world, &format!("{edit}; {FIX}"), &["--isolate"]).assert_open();
        assert_contains(outcome.blocker(), cause);
        assert_contains(git(&world, &format!("log -1 --format=%s {}", branch(&outcome))), "Not verified");
        assert_eq!(git(&world, "-C lib log --format=%s && cat lib/code"), "Library\nfirst\n");
    }
}

#[test]
fn edits_that_no_commit_can_carry_in_are_named_at_the_start() {
    let world = with_submodule();
    world.given("lib/code", "edited\n").given("notes.txt", "edited\n");
    git(&world, "update-index --assume-unchanged notes.txt");
    let outcome = hand_over(&world, &format!("! grep edited lib/code notes.txt && {FIX}"), &["--isolate"]);
    let outcome =
        outcome.assert_complete().assert_says("in the submodule lib").assert_says("notes.txt as git records it");
    assert_eq!(changes_on(&world, &outcome), "M\tstate.txt\n");
    assert_eq!(world.read("lib/code"), "edited\n");
}
