use std::os::unix::fs::symlink;

use super::{ask, column, follow_up, script_turn, slash};
use crate::support::*;

/// One transparent pixel.
const GIF: &[u8] =
    b"GIF89a\x01\0\x01\0\x80\0\0\0\0\0\xff\xff\xff!\xf9\x04\x01\0\0\0\0,\0\0\0\0\x01\0\x01\0\0\x02\x02D\x01\0;";

#[test]
fn the_tray_goes_with_the_next_turn_and_only_that() {
    let world = World::new();
    world
        .given("my notes.txt", "remember the milk; made-up-value-0f93ab71")
        .given("dot.gif", GIF)
        .given("other.txt", "unwanted");
    world.set("DEPLOY_TOKEN", "made-up-value-0f93ab71");
    let id = ask(&world, "Hello", [reported("Hello.")]);
    for name in ["other.txt", "\"my notes.txt\"", "dot.gif"] {
        slash(&world, &format!("/attach {name}"));
    }
    assert_eq!(column(&slash(&world, "/detach 1")["attachments"], "mediaType"), ["text/plain", "image/gif"]);

    follow_up(&world, &id, 2, "What do these show?");
    assert_eq!(slash(&world, "/attachments")["text"], "Nothing is attached.\n");
    assert_contains(world.endpoint.last("review").text(), "Attached: my notes.txt, dot.gif");
    follow_up(&world, &id, 3, "Thanks");
    let sent = &world.endpoint.last("execution").raw;
    let count = |piece| sent.matches(piece).count();
    assert_eq!(["remember the milk; [REDACTED]", "data:image/gif;base64,R0lGODlh", "unwanted"].map(count), [1, 1, 0]);
}

#[test]
fn a_flag_attaches_to_a_one_shot_turn() {
    let world = World::new();
    script_turn(&world, 1, [reported("A dot.")]);
    world.given("dot.gif", GIF).jeden(&["run", "What is this?", "--attach", "dot.gif"]).assert_ok();
    assert_contains(&world.endpoint.last("execution").raw, "data:image/gif;base64,");
}

#[test]
fn attachments_are_jailed_and_bounded() {
    let world = World::new();
    world.given("../outside.txt", "x").given("cut.gif", &GIF[..30]).given("blob", [0, 159, 146]);
    world.given("long.txt", "x".repeat(300_000)).given("huge.txt", "x".repeat(600_000));
    symlink("../outside.txt", world.path("link.txt")).unwrap();
    for name in ["../outside.txt", "link.txt", "missing.txt", ".", "cut.gif", "blob", "long.txt", "huge.txt"] {
        world.jeden(&["run", &format!("/attach {name}")]).assert_code(exit::USAGE).assert_says("cannot attach");
    }
    for number in 1..=9 {
        let attempt = world.given(format!("{number}.txt"), "x").jeden(&["run", &format!("/attach {number}.txt")]);
        attempt.assert_code(if number <= 8 { 0 } else { exit::USAGE });
    }
    assert_eq!(slash(&world, "/detach all")["text"], "Nothing is attached.\n");
}
