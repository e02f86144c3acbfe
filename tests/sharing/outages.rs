use std::sync::Mutex;

use super::*;

#[test]
fn no_failing_relay_holds_up_a_pursuit() {
    let failures = [
        Served::HangUp,
        Served::Silence,
        Served::Reply(200, String::new()),
        Served::Reply(200, "<html>".into()),
        Served::Reply(503, "busy".into()),
    ];
    for served in failures {
        let (world, relay) = (World::new(), Service::start(move |_| served.clone()));
        // A run that waited for the silent relay would never end.
        world.set("JEDEN_SERVICE_TIMEOUT_MS", "3600000").script(&colour_plan(), [write("colour.txt", "teal\n")]);
        share(&world, &relay.url, &[]).wait().assert_complete().assert_says("guests may not see how it ended");
    }
}

#[test]
fn blocked_work_does_not_wait_at_a_relay_that_never_answered() {
    let (world, relay) = (asking_world(), Service::start(|_| Served::HangUp));
    share(&world, &relay.url, &[]).wait().assert_ends(exit::BLOCKED).assert_says("cannot be reached");
}

#[test]
fn guests_catch_up_after_an_outage() {
    let (world, is_up, switch) = (World::new(), Switch::default(), Switch::default());
    world.script(&colour_plan(), [write("colour.txt", "teal\n"), switch.before(done())]);
    let (relay, gate) = (Relay::start(&world, &[]), is_up.clone());
    let flaky = relay.behind(move |asked, forward| if gate.is_on() { forward(asked) } else { Served::HangUp });
    let host = share(&world, &flaky.url, &[]);
    let viewer = world.spawn(&["join", "--wait", "1h", &link(&host, "view")]);
    world.endpoint.wait_for("execution", 2);
    expect(&viewer, "trying again");
    is_up.turn_on();
    expect(&viewer, "+teal");
    switch.turn_on();
    host.wait().assert_complete().assert_says("the relay answers again");
    assert_contains(viewer.wait().assert_ok().stdout, "colour.txt names the colour");
}

#[test]
fn a_relay_that_has_lost_everything_is_told_again() {
    let world = asking_world();
    let (first, second) = (Relay::start(&world, &[]), Relay::start(&world, &[]));
    let target = Arc::new(Mutex::new(first.url.clone()));
    let current = target.clone();
    let front = Service::start(move |asked| forward(asked, &current.lock().unwrap()));
    let host = share(&world, &front.url, &[]);
    let early = join(&world, &host, "view");
    expect(&early, "Which colour?");
    target.lock().unwrap().clone_from(&second.url);

    let mut late = join(&world, &host, "prompt");
    expect(&late, "Type your answer");
    late.send("teal\n");
    host.wait().assert_complete();
    assert_eq!(early.wait().assert_ok().stdout.matches("names the colour").count(), 1);
    assert_contains(late.wait().assert_ok().stdout, "names the colour");
}

#[test]
fn a_full_room_is_reported_and_the_run_can_still_be_stopped() {
    let (world, switch) = (World::new(), Switch::default());
    world.script(&colour_plan(), [switch.before(write("colour.txt", "teal\n")), silence()]);
    let relay = Relay::start(&world, &["--max-events", "1"]);
    let host = share(&world, &relay.url, &[]);
    let mut guest = join(&world, &host, "abort");
    expect(&guest, "session");
    switch.turn_on();
    world.endpoint.wait_for("execution", 2);
    guest.send("/stop\n");
    host.wait().assert_ends(exit::INTERRUPTED).assert_says("the room is full");
}
