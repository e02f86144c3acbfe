//! The terminal under `--share`.

use super::*;
use crate::sharing::{Relay, expect, link_in};

#[test]
fn a_guest_starts_and_answers_a_turn_and_the_owners_draft_survives() {
    let world = greeting_world([call("ask_user", json!({"question": "How warmly?"})), greet(), reported("Greeted.")]);
    let relay = Relay::start(&world, &[]);
    let terminal = Terminal::start(&world, &["--allow-write", "--share", &relay.url], 100);
    terminal.ready().press("half a thought").expect("half a thought");
    let mut guest = world.spawn(&["join", &link_in(&terminal.raw(), "prompt").unwrap()]);
    guest.send("Greet\n");
    expect(&guest, "Type your answer");
    guest.send("Very\n");
    terminal.expect("guest (prompt): answer Very").expect("complete");
    wait_until("the draft is back", || {
        terminal.screen().rsplit("complete").next().unwrap().contains("› half a thought")
    });
    terminal.press("\x03").ready();
    terminal.leave();

    guest.wait().assert_ok();
    assert_eq!(world.read("greeting.txt"), "good morning\n");
    assert_eq!(retained(&world)["requests"][0]["answers"], json!(["Very"]));
}

#[test]
fn a_guest_stops_the_turn_and_not_the_conversation() {
    let world = greeting_world([silence()]);
    let relay = Relay::start(&world, &[]);
    let terminal = Terminal::start(&world, &["--share", &relay.url], 100);
    terminal.enter("Greet");
    let mut guest = world.spawn(&["join", &link_in(&terminal.raw(), "abort").unwrap()]);
    expect(&guest, "execution");
    guest.send("/stop\n");
    terminal.expect("1 open").enter("/share rotate").expect("The earlier links are void").ready();
    guest.wait().assert_says("the links were replaced");
    terminal.leave();
    assert_eq!(retained(&world)["status"], "interrupted");
}

#[test]
fn the_owner_answers_a_question_at_the_prompt() {
    let world = greeting_world([call("ask_user", json!({"question": "How warmly?"})), greet(), reported("Greeted.")]);
    let relay = Relay::start(&world, &[]);
    let terminal = Terminal::start(&world, &["--allow-write", "--share", &relay.url], 100);
    terminal.enter("/answer").expect("usage: /answer TEXT").enter("Greet").expect("or you, with /answer TEXT");
    terminal.expect("1 open").enter("/answer Very  warmly").expect("complete").ready();
    terminal.leave();
    assert_eq!(retained(&world)["requests"][0]["answers"], json!(["Very  warmly"]));
}
