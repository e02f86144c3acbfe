use super::*;

const MISPLACED: &str = "task t1 criterion 1 names greeting.txt, and no accepted observation happened there";

#[test]
fn a_claim_with_nothing_behind_it_is_refused() {
    let world = World::new();
    world.script(&plan(["the code is tidy"]), []);
    assert_contains(
        world.pursue(&["--allow-write"]).assert_ends(exit::BLOCKED).blocker(),
        "cites no successful observation",
    );
}

#[test]
fn a_copy_one_folder_down_is_not_the_place() {
    let world = World::new();
    world.script(&greeting(), [write("out/greeting.txt", "greeting.txt")]);
    let looks =
        [read("out/greeting.txt"), call("list_dir", json!({})), call("grep_regex", json!({"expr": "greeting"}))];
    world.endpoint.first("review", looks);
    assert_contains(world.pursue(&["--allow-write"]).assert_ends(exit::BLOCKED).blocker(), MISPLACED);
}

#[test]
fn one_of_several_places_is_enough_and_a_folder_holds_what_is_in_it() {
    let world = World::new();
    let criteria =
        ["the root holds greeting.txt; a copy was in scratch/", "docs/ explains the CLI/GUI split of v1.2.3"];
    world.script(&plan(criteria), [greet(), write("docs/guide/split.md", "…")]);
    world.pursue(&["--allow-write"]).assert_complete();
}

#[test]
fn a_word_that_may_be_code_is_a_place_only_if_there_is_such_a_file() {
    let world = World::new();
    world.script(&plan(["entropy uses np.log and settings.db"]), [write("entropy.py", "np.log(settings.db)")]);
    world.pursue(&["--allow-write"]).assert_complete();

    world.script(&plan(["build.log records the build"]), [write("out/build.log", "built")]);
    let outcome = world.pursue(&["--allow-write"]).assert_ends(exit::BLOCKED);
    assert_contains(outcome.blocker(), "names build.log, and no accepted observation happened there");

    world.script(&plan(["build.log records the build"]), [write("build.log", "built")]);
    world.pursue(&["--allow-write"]).assert_complete();
}

#[test]
fn a_missing_file_is_evidence_only_as_a_deletion_or_an_absent_check() {
    let gone = "old.txt is gone";
    let world = World::new();
    world.script(&plan([gone]), [greet()]);
    world.pursue(&["--allow-write"]).assert_ends(exit::BLOCKED);

    world.script(&plan([json!({"text": gone, "check": {"absent": "old.txt"}})]), []);
    world.pursue(&[]).assert_complete();

    world
        .given("old.txt", "x")
        .script(&plan([gone]), [read("old.txt"), call("delete_file", json!({"path": "old.txt"}))]);
    world.pursue(&["--allow-write"]).assert_complete();
}

#[test]
fn a_binary_file_can_be_observed() {
    let world = World::new();
    world.given("logo.png", b"\x89PNG\0\xff").script(&plan(["logo.png exists"]), []);
    world.pursue(&[]).assert_complete();
}

#[test]
fn the_reviewers_reads_continue_the_numbering_and_end_with_their_review() {
    let world = World::new();
    let tidy = plan(["the notes are tidy"]);
    world.given("notes", "tidy").script(&tidy, []);
    let cites_its_read = say(approval(&tidy, &["obs-2".into()]));
    world.endpoint.script("review", [read("notes"), cites_its_read.clone()]);
    let evidence = world.pursue(&[]).assert_complete().json()["tasks"][0]["criteria"][0]["evidence"].clone();
    assert_eq!(evidence, json!([{"id": "obs-2", "subject": "read_file notes"}]));

    world.endpoint.script("review", [read("notes"), say("Fine."), cites_its_read]);
    world.pursue(&[]).assert_ends(exit::BLOCKED);
}

#[test]
fn the_diff_is_from_the_baseline_in_and_outside_git() {
    for in_git in [false, true] {
        let world = World::new();
        world.given("a.txt", "committed\n").given("b.txt", "committed\n");
        if in_git {
            world.git_init();
        }
        world.given("a.txt", "dirty before\n").given("b.txt", "the user's own edit\n");
        world.script(&plan(["it is changed"]), [shell("echo after > a.txt")]);
        world.pursue(&["--allow-command"]).assert_complete();

        let shown = world.endpoint.last("review").text();
        assert_contains(&shown, "-dirty before\n+after");
        assert_lacks(&shown, "the user's own edit");
    }
}

#[test]
fn a_tree_that_changes_during_the_review_is_checked_again() {
    let world = World::new();
    let (path, stamp) = (world.path("greeting.txt"), rubber_stamp(&greeting()));
    world.script(&greeting(), [greet()]).endpoint.first(
        "review",
        [step(move |_| {
            std::fs::write(&path, "spoiled").unwrap();
            stamp.clone()
        })],
    );
    world.pursue(&["--allow-write", "--check", "grep -q morning greeting.txt"]).assert_ends(exit::BLOCKED);
}
