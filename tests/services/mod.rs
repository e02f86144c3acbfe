//! Platform Billing and Stado, against mocks.

mod billing;
mod media;

use crate::support::service::{Served, Service};
use crate::support::*;

const TOKENS: [(&str, &str); 4] = [
    ("WISENT_PLATFORM_BILLING_TOKEN", "made-up-billing-bearer"),
    ("JEDEN_MEDIA_ROUTER_TOKEN", "made-up-media-bearer"),
    ("JEDEN_STADO_INTEGRATION_TOKEN", "made-up-onboarding-bearer"),
    ("JEDEN_SHARE_LINK", "made-up-link-of-another-run"),
];

fn world_with_tokens() -> World {
    let world = World::new();
    for (name, value) in TOKENS {
        world.set(name, value);
    }
    world
}

/// The ways in which a service fails, each with what jeden says of it.
fn failures(token: &str) -> [(Served, &'static str); 7] {
    [
        (Served::Reply(200, String::new()), "cannot read: it is empty"),
        (Served::Reply(200, "<html>".into()), "cannot read"),
        (Served::ok(&json!({"other": 1})), "cannot read"),
        (Served::Silence, "gave no answer within"),
        (Served::HangUp, "cannot be reached"),
        (Served::Reply(503, "busy".into()), "answered 503: busy"),
        (Served::Reply(401, json!({"error": {"message": format!("{token} is unknown")}}).to_string()), "_TOKEN)"),
    ]
}

fn always(served: Served, world: &World) -> Service {
    if matches!(served, Served::Silence) {
        world.set("JEDEN_SERVICE_TIMEOUT_MS", "100");
    }
    Service::start(move |_| served.clone())
}

#[test]
fn no_token_reaches_a_command_a_check_an_executor_or_the_model() {
    let world = world_with_tokens();
    world.configure(&json!({"secrets": {"mode": "off"}}));
    world.given("copied.txt", TOKENS.map(|(_, value)| value).join("\n"));
    world.script(&plan(["seen.txt exists"]), [shell("env > seen.txt"), read("copied.txt")]);
    let check = "test -f seen.txt && ! env | grep -q made.up.";
    world.pursue(&["--allow-write", "--allow-command", "--check", check]).assert_complete();
    assert_contains(world.read("seen.txt"), "PATH=");
    assert_lacks(world.read("seen.txt"), "made-up-");
    assert_contains(world.endpoint.last("execution").text(), "[REDACTED]");
    world.endpoint.requests().iter().for_each(|request| assert_lacks(request.text(), "made-up-"));

    world.script(&plan(["outside.txt exists"]), []);
    world.pursue(&["--allow-write", "--allow-command", "--executor", "env > outside.txt"]).assert_complete();
    assert_contains(world.read("outside.txt"), "PATH=");
    assert_lacks(world.read("outside.txt"), "made-up-");
}

#[test]
fn the_onboarding_api_is_never_called_and_the_doctor_says_so() {
    let (world, stado) = (world_with_tokens(), Service::start(|_| Served::HangUp));
    assert_lacks(world.jeden(&["doctor"]).stdout, "onboarding");
    world.set("STADO_INTEGRATION_API_URL", &stado.url).script(&plan(["a.txt exists"]), [write("a.txt", "a")]);
    world.pursue(&["--allow-write"]).assert_complete();
    assert_contains(world.jeden(&["doctor"]).stdout, "STADO_INTEGRATION_API_URL is set, and unused");
    assert!(stado.asked().is_empty());
}
