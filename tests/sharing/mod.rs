//! Shared sessions: the relay, `--share` and `jeden join`.

mod mistrust;
mod outages;
mod pursuits;
mod relay;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::support::service::{Asked, Served, Service};
use crate::support::*;

pub struct Relay {
    pub url: String,
    process: Running,
}

impl Relay {
    pub fn start(world: &World, flags: &[&str]) -> Self {
        let process = world.spawn(&[&["collab-relay", "127.0.0.1:0"], flags].concat());
        wait_until("the relay listens", || process.stderr().ends_with('\n'));
        Self { url: process.stderr().trim().trim_start_matches("listening on ").to_owned(), process }
    }

    /// What stands between it and its clients, and may meddle.
    fn behind(&self, meddle: impl Fn(&Asked, &dyn Fn(&Asked) -> Served) -> Served + Send + Sync + 'static) -> Service {
        let url = self.url.clone();
        Service::start(move |asked| meddle(asked, &|asked| forward(asked, &url)))
    }
}

fn forward(asked: &Asked, url: &str) -> Served {
    asked.send(url).map_or(Served::HangUp, |(status, body)| Served::Reply(status, body))
}

/// The latest for this role in what was printed.
pub fn link_in(printed: &str, role: &str) -> Option<String> {
    let mut quoted = printed.rsplit('\'').skip(1);
    quoted.find(|piece| piece.contains(&format!("#jeden1.{role}."))).map(str::to_owned)
}

fn link(host: &Running, role: &str) -> String {
    wait_until("the links are printed", || link_in(&host.stderr(), "full").is_some());
    link_in(&host.stderr(), role).unwrap()
}

fn join(world: &World, host: &Running, role: &str) -> Running {
    world.spawn(&["join", &link(host, role)])
}

#[track_caller]
pub fn expect(process: &Running, text: &str) {
    wait_until(&format!("{text:?} is printed"), || (process.stdout() + &process.stderr()).contains(text));
}

fn share(world: &World, relay: &str, flags: &[&str]) -> Running {
    world.spawn_pursuit(&[&["--allow-write", "--share", relay], flags].concat())
}

fn colour_plan() -> Value {
    plan(["colour.txt names the colour"])
}

/// Its executor asks for a colour, and then writes one.
fn asking_world() -> World {
    let world = World::new();
    let steps = [call("ask_user", json!({"question": "Which colour?"})), write("colour.txt", "teal\n")];
    world.script(&colour_plan(), steps);
    world
}

#[derive(Clone, Default)]
struct Switch(Arc<AtomicBool>);

impl Switch {
    fn turn_on(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    fn is_on(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    /// The model takes this step only once the switch is on.
    fn before(&self, next: Step) -> Step {
        let switch = self.clone();
        step(move |_| {
            wait_until("the test lets the model go on", || switch.is_on());
            next.clone()
        })
    }
}

/// The role, the act and the text of each that the ledger holds.
fn acts(outcome: &Outcome) -> Vec<String> {
    let records = outcome.ledger().into_iter().filter(|record| record["type"] == "guest_acted");
    records
        .map(|record| ["role", "act", "text"].map(|key| record["data"][key].as_str().unwrap().to_owned()).join(" "))
        .collect()
}
