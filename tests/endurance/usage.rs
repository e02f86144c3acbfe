use std::os::unix::fs::symlink;

use super::*;
use crate::support::drills;

const FILE: &str = ".jeden/usage.json";

fn stats(world: &World) -> Value {
    world.jeden(&["stats", "--json"]).assert_ok().json()
}

#[test]
fn stats_add_up_every_call_and_git_sees_none_of_it() {
    let world = after([]);
    assert_eq!(stats(&world)["calls"], 0);
    assert!(!world.exists(".jeden"));

    world.configure(&json!({"prices": {"scripted/model": {"input": 1_000, "output": 15_000}}})).git_init();
    world.pursue(&["--allow-write", "--review-model", "judge"]).assert_complete();
    let totals = stats(&world);
    assert_eq!([&totals["calls"], &totals["totalTokens"], &totals["unpricedCalls"]], [4, 440, 1]);
    assert_eq!(totals["byModel"]["scripted/model"]["cost"], 0.75);
    world.jeden(&["stats"]).assert_ok().assert_says("scripted/model").assert_says("$0.75");
    assert_eq!(world.sh("git status --porcelain").stdout, "?? notes.txt\n");
}

#[test]
fn a_torn_file_is_read_as_far_as_it_goes_and_repaired_by_the_next_call() {
    let world = after(exploring(1));
    world.pursue(&["--max-steps", "1"]).assert_ends(exit::PAUSED);
    let whole = world.read(FILE);
    world.given(FILE, &whole[..whole.len() - 80]);
    assert_eq!([&stats(&world)["calls"], &stats(&world)["unreadable"]], [1, 1]);

    world.continue_work(WRITE).assert_complete();
    assert_eq!(world.read_json(FILE)["events"].as_array().unwrap().len(), 4);
}

#[test]
fn pursuits_side_by_side_lose_no_record() {
    assert_eq!(drills::crowd(8, 3), 8 * 6);
}

#[test]
fn a_link_in_place_of_the_folder_or_the_file_is_not_followed() {
    for (link, target) in [(".jeden", "outside"), (FILE, "outside/kept")] {
        let world = after([]);
        world.given(world.root.join("outside/kept"), "mine");
        std::fs::create_dir_all(world.path(link).parent().unwrap()).unwrap();
        symlink(world.root.join(target), world.path(link)).unwrap();
        world.pursue(WRITE).assert_says("symbolic link");
        assert_eq!(world.sh("cd ../outside && ls -A && cat kept").stdout, "kept\nmine");
    }
}

#[test]
fn a_newer_file_is_neither_misread_nor_rewritten() {
    let world = after([]);
    let newer = r#"{"version": 2, "events": []}"#;
    world.given(FILE, newer).jeden(&["stats"]).assert_code(exit::FAILED).assert_says("version 2");
    world.pursue(WRITE).assert_complete().assert_says("version 2");
    assert_eq!(world.read(FILE), newer);
}
