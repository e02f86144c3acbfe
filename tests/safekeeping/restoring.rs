//! What comes back, and what a kill in the middle of it leaves.

use super::*;

#[test]
fn permissions_and_folders_come_back() {
    let world = project();
    world
        .sh("mkdir -p keys empty open sealed; echo k > keys/id; echo s > run.sh; echo c > conf; echo x > sealed/x
             chmod 700 keys; chmod 600 keys/id; chmod 750 run.sh; chmod 640 conf; chmod 555 sealed")
        .assert_ok();
    let before = tree(&world, ".");
    let line = "chmod 755 sealed; rm -r keys sealed run.sh; rmdir empty; touch open/file; chmod 666 conf; mkdir -p a/b";
    work(&world, line, &[]);
    let after = tree(&world, ".");

    world.jeden(&["undo"]).assert_ok();
    assert_eq!(tree(&world, "."), before);
    world.jeden(&["undo", "--redo"]).assert_ok();
    assert_eq!(tree(&world, "."), after);
}

#[test]
fn permissions_that_the_user_set_since_are_kept() {
    let world = project();
    work(&world, ":", &[]);
    let line = "chmod 600 state.txt; jeden undo >/dev/null; stat -c %a state.txt; cat state.txt";
    assert_eq!(world.sh(line).assert_ok().stdout, "600\nbroken\n");
}

#[test]
fn kills_during_pursuits_undo_apply_and_prune_lose_nothing() {
    let kills = (0..2).flat_map(safekeeping::drill).collect::<Vec<_>>();
    assert!(!kills.is_empty());
}

/// Kills a command once it has noted its edit, and before it is through.
fn kill_midway(world: &World, command: &str) {
    let pending = world.sessions()[0].join("pending.json");
    let mut running = world.spawn(&[command]);
    while !pending.exists() {
        assert!(!running.has_ended(), "{}", running.stderr());
    }
    running.stop(Signal::KILL);
    assert!(pending.exists());
}

const MANY: &str = "mkdir many; cd many; seq 1500 | xargs touch";

#[test]
fn a_killed_undo_is_finished_by_the_next_invocation() {
    let world = project();
    let before = tree(&world, ".");
    work(&world, MANY, &[]);
    kill_midway(&world, "undo");

    let listed = world.jeden(&["sessions", "--json"]).assert_says("finished the interrupted undo").json();

    assert_eq!((each(&listed["sessions"], "status"), tree(&world, ".")), (vec!["cancelled"], before));
}

#[test]
fn a_killed_apply_is_rolled_back_if_the_user_has_since_been_in_its_way() {
    let world = project();
    world.git_init();
    work(&world, MANY, &["--isolate"]);
    let before = tree(&world, ".");
    kill_midway(&world, "apply");
    world.given("state.txt", "mine\n");

    world.jeden(&["sessions"]).assert_says("rolled back the interrupted apply").assert_says("state.txt");

    assert_eq!(world.read("state.txt"), "mine\n");
    assert_eq!(tree(world.given("state.txt", "broken\n"), "."), before);
}
