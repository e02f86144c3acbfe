use std::sync::atomic::{AtomicUsize, Ordering};

use super::*;

/// `spent` has nothing left, `team` and `spare` have, and `other` is another provider's.
fn platform() -> Service {
    Service::start(|asked| {
        let quota = |state, remaining| json!({"buckets": [{"bucketId": "weekly", "state": state, "limit": 100, "remaining": remaining}]});
        Served::ok(&match asked.path.as_str() {
            "/v1/accounts" => json!({"accounts": [{"id": "acme"}, {"accountId": "home", "providerId": "scripted"}]}),
            "/v2/accounts/acme/subscriptions" => json!({"subscriptions": [
                {"id": "other", "providerId": "elsewhere"},
                {"id": "ended", "providerId": "scripted", "status": "cancelled"},
                {"id": "spent", "providerId": "scripted"},
                {"subscriptionId": "team", "providerId": "scripted", "status": "active"},
            ]}),
            "/v2/accounts/home/subscriptions" => json!([{"id": "spare"}]),
            "/v2/subscriptions/spent/quota" => quota("exhausted", 0),
            _ => quota("available", 40),
        })
    })
}

fn billed_by(service: &Service) -> World {
    pointed_at(world_with_tokens(), service)
}

fn pointed_at(world: World, service: &Service) -> World {
    world.set("BRAMA_URL", world.endpoint.url()).set("BRAMA_TOKEN", "made-up-bearer");
    world.set("WISENT_PLATFORM_BILLING_URL", &service.url).set("JEDEN_MODEL_ROUTING_RETRY_BASE_DELAY_MS", "1");
    world.script(&plan(["notes.txt says hello"]), [write("notes.txt", "hello")]);
    world
}

fn targets(world: &World) -> Vec<String> {
    let target =
        |request: &Request| request.body()["billingTarget"]["subscriptionId"].as_str().unwrap_or("").to_owned();
    world.endpoint.requests().iter().map(|request| target(request)).collect()
}

fn spent() -> Step {
    http_json(502, &json!({"error": {"message": "no more", "code": "provider_quota_exhausted", "retryable": false}}))
}

#[test]
fn the_first_subscription_with_quota_pays_and_is_recorded() {
    let service = platform();
    let world = billed_by(&service);
    let outcome = world.pursue(&["--allow-write"]).assert_complete();
    outcome.assert_says("no quota is left in subscription spent of account acme; subscription team");

    let target = json!({"providerId": "scripted", "accountId": "acme", "subscriptionId": "team"});
    assert!(world.endpoint.requests().iter().all(|request| request.body()["billingTarget"] == target));
    let billing = &world.read_json(".jeden/usage.json")["events"][0]["billing"];
    assert_eq!(
        [&billing["accountId"], &billing["subscriptionId"], &billing["quotaBucket"]],
        ["acme", "team", "weekly"]
    );
    assert_ne!(billing["decisionId"].as_str().unwrap(), "");
    assert!(service.asked().iter().all(|asked| asked.headers["authorization"] == "Bearer made-up-billing-bearer"));
}

#[test]
fn the_next_pays_when_the_gateway_finds_one_spent() {
    let world = billed_by(&platform());
    world.endpoint.first("execution", [spent()]);
    world.pursue(&["--allow-write"]).assert_complete().assert_says("subscription spare of account home pays now");
    assert_eq!(targets(&world), ["team", "team", "spare", "spare", "spare"]);
    let events = &world.read_json(".jeden/usage.json")["events"];
    assert_eq!([&events[0]["billing"]["accountId"], &events[1]["billing"]["accountId"]], ["acme", "home"]);
}

#[test]
fn when_all_are_spent_no_call_goes_out_without_a_target() {
    let world = billed_by(&platform());
    world.endpoint.first("intake", [spent(), spent()]);
    assert_contains(world.pursue(&["--allow-write"]).assert_ends(exit::FAILED).blocker(), "--wait-for-quota");
    assert_eq!(targets(&world), ["team", "spare"]);

    world.endpoint.forget_requests().first("intake", [spent(), spent()]);
    world.continue_work(&["--allow-write", "--wait-for-quota", "1h"]).assert_complete();
    assert!(targets(&world).iter().all(|target| !target.is_empty()));
}

#[test]
fn a_provider_without_quota_or_without_a_subscription_is_not_called() {
    let empty = Service::start(|asked| match asked.path.ends_with("/quota") {
        true => Served::ok(&json!({"buckets": []})),
        false => Served::ok(&json!([{"id": "only", "providerId": "scripted"}])),
    });
    let world = billed_by(&empty);
    assert_contains(world.pursue(&[]).assert_ends(exit::FAILED).blocker(), "every subscription for scripted is spent");
    assert_contains(
        world.pursue(&["--model", "rare/model"]).assert_ends(exit::FAILED).blocker(),
        "no subscription for rare",
    );
    assert_eq!(targets(&world), [""; 0]);
}

#[test]
fn a_service_that_fails_is_named_and_nobody_is_charged() {
    for (served, words) in failures("made-up-billing-bearer") {
        let world = world_with_tokens();
        let service = always(served, &world);
        let world = pointed_at(world, &service);
        let outcome = world.pursue(&["--allow-write"]).assert_ends(exit::FAILED);
        for piece in ["Platform Billing", words, "No account was charged"] {
            assert_contains(outcome.blocker(), piece);
        }
        assert_lacks(outcome.transcript(), "made-up-billing-bearer");
        assert_eq!(targets(&world), [""; 0]);
        assert_contains(world.jeden(&["run", "/usage"]).assert_ok().stdout, words);
        assert_contains(world.jeden(&["doctor"]).stdout, words);
    }
}

#[test]
fn an_account_that_cannot_be_read_is_named() {
    let service = Service::start(|asked| match asked.path.as_str() {
        "/v1/accounts" => Served::ok(&json!([{"id": "acme"}])),
        _ => Served::Reply(403, String::new()),
    });
    let asked = billed_by(&service).jeden(&["ask", "Why?", "--wait-for-quota", "1m"]);
    asked.assert_code(exit::FAILED).assert_says("the subscriptions of account acme");
}

#[test]
fn a_quota_that_cannot_be_read_does_not_send_the_bill_to_the_next_account() {
    let service = Service::start(|asked| match asked.path.as_str() {
        "/v1/accounts" => Served::ok(&json!([{"id": "acme", "provider": "scripted"}])),
        "/v2/accounts/acme/subscriptions" => Served::ok(&json!([{"id": "a/../b"}, {"id": "spare"}])),
        "/v2/subscriptions/a%2F..%2Fb/quota" => Served::Reply(500, String::new()),
        _ => Served::ok(&json!({"buckets": [{"bucketId": "weekly", "remaining": 5}]})),
    });
    let world = billed_by(&service);
    assert_contains(world.pursue(&[]).assert_ends(exit::FAILED).blocker(), "answered 500");
    assert_eq!(targets(&world), [""; 0]);
}

#[test]
fn a_service_that_goes_down_later_leaves_the_payer_as_it_is() {
    let (healthy, calls) = (platform(), AtomicUsize::new(0));
    // Five calls make the first choice.
    let world = billed_by(&Service::start(move |asked| match calls.fetch_add(1, Ordering::Relaxed) {
        ..5 => Served::Reply(200, asked.send(&healthy.url).unwrap().1),
        _ => Served::HangUp,
    }));
    world.endpoint.first("execution", [spent()]);
    world.pursue(&["--allow-write"]).assert_ends(exit::FAILED).assert_says("no other subscription is tried");
    assert_eq!(targets(&world), ["team", "team"]);
}

#[test]
fn the_settings_win_and_the_service_is_not_asked() {
    let service = platform();
    let world = billed_by(&service);
    world.configure(&json!({"billing": {"providerId": "scripted", "accountId": "own", "subscriptionId": "chosen"}}));
    world.endpoint.first("execution", [spent()]);
    world.pursue(&["--allow-write"]).assert_ends(exit::FAILED);
    assert_eq!(targets(&world), ["chosen", "chosen"]);
    assert!(service.asked().is_empty());
}

#[test]
fn an_alias_is_said_to_have_no_target_and_an_address_needs_its_token() {
    let world = billed_by(&platform());
    let outcome = world.pursue(&["--allow-write", "--model", "best"]).assert_complete();
    assert_eq!(outcome.stderr.matches("the gateway decides who pays").count(), 1);
    world.unset("WISENT_PLATFORM_BILLING_TOKEN");
    world.pursue(&[]).assert_code(exit::USAGE).assert_says("WISENT_PLATFORM_BILLING_TOKEN holds no token");
}

#[test]
fn the_doctor_and_usage_show_subscriptions_and_quota() {
    let world = billed_by(&platform());
    let line = "subscription team of account acme, for scripted: weekly has 40 of 100 left (available)";
    assert_contains(world.jeden(&["doctor"]).stdout, line);
    assert_contains(world.jeden(&["run", "/usage"]).assert_ok().stdout, line);
    let listed = &world.jeden(&["run", "/usage", "--json"]).json()["subscriptions"];
    assert_eq!((listed.as_array().unwrap().len(), &listed[1]["buckets"][0]["remaining"]), (4, &json!(0)));
}
