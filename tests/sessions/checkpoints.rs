use super::{ask, column, follow_up, slash};
use crate::support::*;

#[test]
fn a_rewind_restores_the_exact_context_and_deletes_nothing() {
    let world = World::new();
    let id = ask(&world, "About apples", [reported("Apples.")]);
    let transcript = || world.read(world.session_root().join(&id).join("transcript.jsonl"));
    let before_the_turn = || world.endpoint.last("execution").messages().split_last().unwrap().1.to_vec();
    let early = slash(&world, "/checkpoint after apples")["id"].as_str().unwrap().to_owned();
    follow_up(&world, &id, 2, "About bananas");
    let (context, abandoned) = (before_the_turn(), transcript());
    slash(&world, "/checkpoint late");

    slash(&world, &format!("/rewind {early}"));
    follow_up(&world, &id, 3, "About cherries");
    assert_eq!(before_the_turn(), context);
    assert_lacks(world.endpoint.last("intake").text(), "bananas");
    assert!(transcript().starts_with(&abandoned));
    assert_eq!(column(&slash(&world, "/checkpoint list")["checkpoints"], "label"), ["after apples", "late"]);

    slash(&world, "/rewind late");
    follow_up(&world, &id, 4, "About dates");
    assert_contains(world.endpoint.last("execution").text(), "bananas");
    assert_lacks(world.endpoint.last("execution").text(), "cherries");
    world.jeden(&["run", "/rewind nowhere"]).assert_code(exit::USAGE).assert_says("/checkpoint list");
}

#[test]
fn a_rewind_drops_no_obligation_and_forgets_what_was_read() {
    let world = World::new();
    world.given("a.txt", "old");
    slash(&world, "/checkpoint start");
    world.script(&plan(["a.txt is new"]), [read("a.txt"), write("a.txt", "new")]);
    let id = world.jeden(&["sessions", "--json"]).json()["sessions"][0]["id"].as_str().unwrap().to_owned();
    world.jeden(&["run", "Renew a.txt", "--session", &id, "--max-steps", "1", "--json"]).assert_ends(exit::PAUSED);

    slash(&world, "/rewind start");
    world.continue_work(&["--allow-write", "--max-steps", "1"]).assert_open();
    assert_contains(world.endpoint.last("execution").text(), "Renew a.txt");
    assert_eq!(world.read("a.txt"), "old");
}
