//! The sessions of a workspace share their snapshots.

use super::*;

const ASSETS: &str = "mkdir assets; head -c 12M /dev/urandom | split -b 100K - assets/";

#[test]
fn a_further_pursuit_costs_under_two_percent_of_the_tree() {
    let world = project();
    world.sh(ASSETS).assert_ok();
    work(&world, ":", &[]);
    let first = kibibytes(&world);
    work(world.given("state.txt", "broken\n"), ":", &[]);
    assert!(first > 12 << 10 && kibibytes(&world) - first < (12 << 10) / 50, "{first}, {}", kibibytes(&world));
}

#[test]
fn a_session_needs_no_other_and_shares_no_hidden_file() {
    let world = project();
    world.given("../hidden/secret.txt", "for the checks alone");
    let first = work(&world, ":", &["--hidden-dir", "../hidden", "--hidden-check", CHECK]).session();
    let second = work(world.given("state.txt", "broken\n"), "rm notes.txt", &[]).session();
    let holders = world.sh("grep -rl 'for the checks alone' ~/.jeden/sessions/*/store").stdout;
    assert_eq!(holders.trim(), first.join("store/objects.pack").to_str().unwrap());

    world
        .set("SESSION", &second)
        .sh("cp -r \"$SESSION\" ../copy; rm -r ~/.jeden/sessions/*; mv ../copy \"$SESSION\"")
        .assert_ok();
    world.jeden(&["undo"]).assert_ok();
    assert_eq!(world.read("notes.txt"), "first\n");
}

#[test]
fn damage_to_the_shared_pack_does_not_reach_later_sessions() {
    // The first record's length, then its content.
    for offset in [13 + 32 + 6, 13 + 40] {
        let world = project();
        let pack = work(&world, ":", &[]).session().join("store/shared.pack");
        let mut bytes = std::fs::read(&pack).unwrap();
        bytes[offset] ^= 0x55;
        world.given(&pack, &bytes).given("state.txt", "broken\n");

        work(&world, "rm notes.txt", &[]);

        world.jeden(&["undo"]).assert_ok();
        assert_eq!(world.read("notes.txt"), "first\n");
        assert!(std::fs::read(&pack).unwrap().starts_with(&bytes));
    }
}

/// jeden 0.1.0 fixed `state.txt`, removed `docs/old.txt`, added `lib/new.txt` and made `run.sh` executable.
#[test]
fn a_released_session_shows_its_diff_and_is_undone_beside_new_ones() {
    let world = project();
    world.set("SAMPLE", project_root().join("tests/safekeeping/samples/released"));
    world.sh(r#"mkdir -p ~/.jeden/sessions; cp -r "$SAMPLE" ~/.jeden/sessions/"#).assert_ok();
    let path = world.session_root().join("released/state.json");
    let mut state = world.read_json(&path);
    state["cwd"] = json!(world.workspace);
    world.given(&path, state.to_string()).given("lib/new.txt", "new\n").given_executable("run.sh", "true\n");
    work(&world, ":", &[]);
    world.jeden(&["prune"]).assert_ok();

    let patch = world.jeden(&["diff", "--session", "released"]).assert_ok().stdout;
    assert_eq!(patch, world.read(project_root().join("tests/safekeeping/samples/released.patch")));
    world.jeden(&["undo", "--session", "released"]).assert_ok();

    assert_eq!([world.read("state.txt"), world.read("docs/old.txt")], ["broken\n", "old\n"]);
    world.sh("test ! -e lib -a ! -x run.sh").assert_ok();
}

#[test]
fn a_snapshot_gives_way_to_the_time_limit_and_to_signals() {
    let world = project();
    world.sh("truncate -s 4T disk.img").assert_ok();
    world.jeden(&handing(FIX, &["--timeout", "1s"])).assert_ends(exit::PAUSED).assert_says("--timeout");

    let running = world.spawn(&["baseline", "--check", CHECK]);
    wait_until("it has begun", || !world.sh("ls ../tmp").stdout.is_empty());
    running.stop(Signal::TERM).assert_code(exit::INTERRUPTED);
    assert_eq!(world.sh("ls ../tmp").stdout, "");
}
