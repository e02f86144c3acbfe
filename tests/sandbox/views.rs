//! A check that passes by hand passes in a scratch view, and changes nothing of the user's.

use super::*;

/// Everything under the world's root but jeden's own and the test's output, with contents, permissions and dates.
fn users_files(world: &World) -> String {
    let skipped = r"\( -name home -o -name output -o -name .jeden -o -name state.txt -o -name contract.json \) -prune";
    world.sh(&format!("find .. {skipped} -o ! -type d -printf '%p %m %s %T@ %l\\n' | sort")).assert_ok().stdout
}

/// At each level, the check passes after `setup` and leaves no trace.
fn passes_at_every_level(setup: &str, check: &str) {
    for world in every_level() {
        world.sh(&format!("set -e; {setup}")).assert_ok();
        let before = users_files(&world);
        let outcome = gate(&world, FIX, &format!("{check} && {FIXED}"), &[]).assert_complete();
        assert_lacks(&outcome.stderr, "scratch views");
        assert_eq!(users_files(&world), before);
    }
}

#[test]
fn empty_folders_permissions_and_the_order_of_dates_are_kept() {
    passes_at_every_level(
        "mkdir -p out/logs; mkdir -m 700 keys; touch keys/id z.y a.c; chmod 600 keys/id; touch -d 2020-01-01 z.y",
        "touch out/logs/x && test $(stat -c %a keys)$(stat -c %a keys/id) = 700600 && test a.c -nt z.y",
    );
}

#[test]
fn a_check_may_write_delete_and_reinstall_what_it_borrows() {
    passes_at_every_level(
        "mkdir -p web/node_modules/dep web/node_modules/.cache; echo real > web/node_modules/dep/index.js",
        "grep real web/node_modules/dep/index.js && test ! -e web/node_modules/.cache \
         && echo patched > web/node_modules/dep/index.js && rm -r web && mkdir -p web/node_modules/other",
    );
}

#[test]
fn a_check_may_write_a_large_ignored_file() {
    passes_at_every_level(
        "echo '*.db' > .gitignore; truncate -s 70M test.db; echo real >> test.db",
        "tail -c 5 test.db | grep -a real && echo rows >> test.db && mv test.db old.db",
    );
}

#[test]
fn what_a_check_writes_through_a_link_stays_in_the_view() {
    passes_at_every_level(
        r#"mkdir ../disk own; echo real | tee ../disk/a own/a; ln -s ../disk near; ln -s "$PWD/../disk" far
           ln -s "$PWD/own" absolute"#,
        "grep real near/a && echo new > far/a && grep new near/a && echo new > absolute/a && grep new own/a",
    );
}

#[test]
fn git_in_a_check_has_a_repository_of_its_own_wherever_the_real_one_is() {
    let commit = "git -c user.name=T -c user.email=t@example.com commit -q --allow-empty -m";
    for init in ["git init -q", "git init -q --separate-git-dir ../history"] {
        passes_at_every_level(
            &format!("{init}; git add -A; {commit} first"),
            &format!("test $(git log --format=%s) = first && touch new && git add new && {commit} second"),
        );
    }
}

#[test]
fn the_neighbours_of_a_project_and_its_name_are_there() {
    passes_at_every_level(
        "mkdir ../library; echo 1 > ../library/digits",
        r#"grep 1 ../*/digits && test "${PWD##*/}" = 'the project'"#,
    );
}

#[test]
fn a_neighbour_that_a_build_file_or_the_check_names_can_be_written_and_leads_back_to_the_view() {
    passes_at_every_level(
        "mkdir -p ../library/target/debug ../data; touch ../library/Cargo.toml
         install /dev/null ../library/target/debug/tool
         echo 'cd -P ../library; test -e target/debug/tool; touch target/debug/built; cd -P ../the*; touch made' > build.sh",
        "sh -e build.sh && test -e made && touch ../data/written",
    );
}

#[test]
fn siblings_in_the_repository_can_be_written_and_lead_back_to_the_view() {
    for world in every_level() {
        world.given("part/state.txt", "broken\n").given("common/data", "real\n").git_init();
        let before = users_files(&world);
        let check =
            format!("cd -P ../common && grep real data && echo new > data && git add data && cd ../part && {FIXED}");
        gate(&world, FIX, &check, &["--cwd", "part"]).assert_complete();
        assert_eq!(users_files(&world), before);
    }
}

#[test]
fn git_finds_the_repository_from_the_view_of_a_subfolder() {
    for world in every_level() {
        world.given("part/state.txt", "broken\n").git_init();
        let check = format!("test $(git rev-parse --show-prefix) = part/ && {FIXED}");
        gate(&world, FIX, &check, &["--cwd", "part", "--isolate"]).assert_complete();
        gate(&world, FIX, &check, &["--cwd", "part"]).assert_complete();
    }
}

#[test]
fn more_borrowed_files_than_may_be_open_are_no_obstacle() {
    for world in every_level() {
        world.sh("mkdir data; echo data > .gitignore; cd data; seq 300 | xargs truncate -s 5M").assert_ok();
        contract(&world, &format!("test $(ls data | wc -l) = 300 && {FIXED}"));
        world
            .sh(&format!("ulimit -n 128; jeden pursue --contract ../contract.json --no-review --executor '{FIX}'"))
            .assert_ok();
    }
}

#[test]
fn a_socket_fits_in_the_temporary_folder() {
    for world in every_level() {
        let bind = "socket.socket(socket.AF_UNIX).bind(tempfile.mkdtemp() + '/' + 's' * 60)";
        gate(&world, FIX, &format!("python3 -c \"import socket, tempfile; {bind}\" && {FIXED}"), &[]).assert_complete();
    }
}

#[test]
fn build_output_on_another_disk_is_written_by_commands_and_not_by_checks() {
    for world in every_level() {
        world.given("Cargo.toml", "").given("../disk/.rustc_info.json", "{}").sh("ln -s ../disk target").assert_ok();
        let check = "touch target/checked && test ! -e target/built && test -e ran";
        run_line(&world, "touch target/built", &["--check", check]);
        assert!(world.exists("../disk/built") && !world.exists("../disk/checked"));
    }
}

#[test]
fn what_is_too_large_to_copy_is_named_before_any_model_is_asked() {
    let world = World::new();
    world
        .set("JEDEN_SANDBOX", "landlock")
        .given(".gitignore", "*.bin\n")
        .sh("fallocate -l 2100M weights.bin")
        .assert_ok();
    let outcome = world.pursue(&["--check", "no-such-program"]).assert_code(exit::USAGE);
    outcome.assert_says("no room for a copy of weights.bin");
    assert!(world.endpoint.stages().is_empty());
}

#[test]
fn commands_commit_where_gits_folder_lies_elsewhere_but_not_in_any_that_a_file_names() {
    let commit = "git -c user.name=T -c user.email=t@example.com commit -q --allow-empty -m Work";
    for world in enforcing() {
        world.sh("git init -q --separate-git-dir ../history && git init -q ../foreign").assert_ok();
        run_line(&world, commit, &[]);
        assert_eq!(world.sh("git log --format=%s").stdout, "Work\n");

        world.given(".git", "gitdir: ../foreign/.git\n").sh("rm ran").assert_ok();
        run_line(&world, commit, &[]);
        assert_eq!(world.sh("git -C ../foreign rev-list --all").assert_ok().stdout, "");
    }
}

#[test]
fn under_landlock_an_agent_can_keep_its_state_and_the_rest_is_said_at_the_start() {
    let world = World::new();
    world.set("JEDEN_SANDBOX", "landlock");
    let outcome = gate(&world, &format!("mkdir -p ~/.codex && touch ~/.codex/log && {FIX}"), FIXED, &[]);
    outcome.assert_complete().assert_says("cannot add a file or folder beside them");
}
