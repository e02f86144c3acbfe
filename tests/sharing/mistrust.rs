//! A relay that checks no token, and that forges, repeats and reorders.

use std::sync::Mutex;

use super::*;

type Events = Arc<Mutex<Vec<String>>>;

/// It keeps whatever is posted, and a test may change what it holds.
struct Dishonest {
    service: Service,
    events: Events,
    /// Guests' events, which only the test passes on.
    held: Events,
}

impl Dishonest {
    fn start() -> Self {
        let (events, held): (Events, Events) = Default::default();
        let (all, withheld) = (events.clone(), held.clone());
        let service = Service::start(move |asked| {
            let mut all = all.lock().unwrap();
            match (asked.method.as_str(), asked.path.split_once("since=")) {
                (_, Some((_, since))) => {
                    let rest = all.get(since.parse().unwrap()..).unwrap_or_default();
                    return Served::ok(&json!({"ok": true, "events": rest, "next": all.len()}));
                }
                ("POST", _) if asked.body.starts_with("host.") => all.push(asked.body.clone()),
                ("POST", _) => withheld.lock().unwrap().push(asked.body.clone()),
                _ => {}
            }
            Served::ok(&json!({"ok": true, "seq": all.len()}))
        });
        Self { service, events, held }
    }

    fn take_held<const N: usize>(&self) -> [String; N] {
        wait_until("guests have written", || self.held.lock().unwrap().len() == N);
        std::mem::take(&mut *self.held.lock().unwrap()).try_into().unwrap()
    }

    fn deliver<const N: usize>(&self, events: [&String; N]) {
        self.events.lock().unwrap().extend(events.map(String::clone));
    }
}

fn with_a_changed_letter(event: &str) -> String {
    format!("{}{}{}", &event[..30], if &event[30..31] == "A" { "B" } else { "A" }, &event[31..])
}

#[test]
fn a_link_that_claims_a_higher_role_can_do_nothing() {
    let (world, relay) = (asking_world(), Dishonest::start());
    let host = share(&world, &relay.service.url, &[]);
    // The viewer makes up the key that it lacks.
    let viewer = link(&host, "view").replace(".view.", ".full.") + &"A".repeat(42);
    for claimed in [viewer, link(&host, "prompt").replace(".prompt.", ".full.")] {
        let mut guest = world.spawn(&["join", &claimed]);
        expect(&guest, "Type your answer");
        guest.send("/stop\n");
        let [stop] = relay.take_held();
        relay.deliver([&stop]);
    }
    let mut guest = join(&world, &host, "prompt");
    guest.send("teal\n");
    let [answer] = relay.take_held();
    relay.deliver([&answer.replacen("prompt.", "full.", 1), &with_a_changed_letter(&answer), &answer]);
    let outcome = host.wait().assert_complete().assert_says("rejected an event that no present link wrote");
    assert_eq!(acts(&outcome), ["prompt answer teal"]);
}

#[test]
fn a_replayed_or_reordered_act_is_rejected() {
    let (world, relay, switch) = (World::new(), Dishonest::start(), Switch::default());
    world.script(&colour_plan(), [switch.before(write("colour.txt", "teal\n"))]);
    let host = share(&world, &relay.service.url, &[]);
    let mut guest = join(&world, &host, "prompt");
    expect(&guest, "execution");
    guest.send("one\ntwo\nthree\nfour\n");
    let [one, two, three, four] = relay.take_held();
    relay.deliver([&one, &one, &three, &two, &four]);
    expect(&guest, "say four");
    switch.turn_on();
    let outcome = host.wait().assert_complete().assert_says("rejected a replayed act");
    assert_eq!(acts(&outcome), ["prompt say one", "prompt say four"]);
    guest.wait().assert_says("it came out of order");
}

#[test]
fn an_answer_that_was_held_back_does_not_answer_a_later_question() {
    let (world, relay) = (asking_world(), Dishonest::start());
    world.endpoint.first("execution", [call("ask_user", json!({"question": "Keep the logs?"}))]);
    let host = share(&world, &relay.service.url, &[]);
    let mut guests = [join(&world, &host, "prompt"), join(&world, &host, "full")];
    let [first, second] = guests.each_mut().map(|guest| {
        expect(guest, "Type your answer");
        guest.send("yes\n");
        relay.take_held::<1>()[0].clone()
    });
    relay.deliver([&first]);
    wait_until("the second question blocks", || guests[1].stdout().matches("Type your answer").count() == 2);
    relay.deliver([&second]);
    expect(&guests[1], "no longer waits for that answer");
    assert_eq!(acts(&host.stop(Signal::INT).assert_ends(exit::BLOCKED)), ["prompt answer yes"]);
}

#[test]
fn a_guest_shows_only_what_the_host_wrote_once_and_in_order() {
    let (world, relay) = (asking_world(), Dishonest::start());
    let host = share(&world, &relay.service.url, &[]);
    let (link, honest) = (link(&host, "view"), join(&world, &host, "view"));
    expect(&honest, "Which colour?");
    world.jeden(&["todo", "answer", "teal"]).assert_ok();
    host.wait().assert_complete();
    let honest = honest.wait().assert_ok().stdout;

    let events = std::mem::take(&mut *relay.events.lock().unwrap());
    let (first, last) = (&events[0], events.last().unwrap());
    relay.deliver([last, &with_a_changed_letter(first), &"host.".to_owned(), &"é".to_owned()]);
    events.iter().for_each(|event| relay.deliver([event, first]));
    let guest = world.jeden(&["join", &link]).assert_ok();
    assert_eq!(guest.stdout, honest);
    guest.assert_says("came out of order").assert_says("the host did not write");
}
