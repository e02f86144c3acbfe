//! `jeden stats` and the Cost tab.

use std::time::{SystemTime, UNIX_EPOCH};

use super::browser::Browser;
use super::server::Server;
use super::work::asking;
use crate::support::*;

const DAY: u64 = 86_400;

/// Calls late on two recent days and on an old one, and a damaged record. Returns the days.
fn spent(world: &World) -> [String; 3] {
    let today = SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs() / DAY;
    let late = |days_ago: u64| (today - days_ago + 1) * DAY - 600;
    let event = |days_ago, model, cost: Option<f64>| {
        let mut event = json!({"at": late(days_ago), "model": model, "inputTokens": 1500, "outputTokens": 20});
        cost.iter().for_each(|total| event["cost"] = json!({"total": total}));
        event
    };
    let events = [
        event(20, "big", Some(8.0)),
        event(3, "big", Some(1.25)),
        event(2, "big", Some(0.5)),
        event(2, "local", None),
        json!({"at": "never"}),
    ];
    world.given(".jeden/usage.json", json!({"version": 1, "events": events}).to_string());
    [20, 3, 2].map(|days_ago| world.sh(&format!("date -u -d @{} +%F", late(days_ago))).stdout.trim().to_owned())
}

fn words(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn a_period_is_a_length_or_a_day_and_is_split_by_day_and_model() {
    let world = World::new();
    let [old, _, last] = spent(&world);
    let stats = |since: &str| world.jeden(&["stats", "--json", "--since", since]);
    assert_eq!(["7d", &last, &old, "1h"].map(|since| stats(since).json()["calls"].take()), [3, 2, 4, 0]);
    let week = stats("7d").json();
    assert_eq!([&week["cost"], &week["byDayAndModel"][&last]["big"]["cost"]], [1.75, 0.5]);
    stats("lately").assert_code(exit::USAGE).assert_says("such as 12h, 7d or 4w");
}

#[test]
fn the_cost_tab_and_stats_agree_in_any_time_zone() {
    let world = World::new();
    let [old, earlier, last] = spent(&world);
    let server = Server::start(&world, &[]);
    let mut page = Browser::open(&world, &server.url);
    page.call("Emulation.setTimezoneOverride", json!({"timezoneId": "Asia/Tokyo"}));
    page.click("Cost")
        .expect(&old)
        .expect("at least $9.7500")
        .click("7 days")
        .expect("at least $1.7500")
        .expect_no(&old);

    let rows = [
        "big 2 3,000 40 0 0 $1.7500".to_owned(),
        "local 1 1,500 20 0 0 no price".to_owned(),
        "total 3 4,500 60 0 0 at least $1.7500".to_owned(),
        format!("{last} big 1 1,500 20 0 0 $0.5000"),
        format!("{last} local 1 1,500 20 0 0 no price"),
        format!("{last} total 2 3,000 40 0 0 at least $0.5000"),
        format!("{earlier} big 1 1,500 20 0 0 $1.2500"),
    ];
    assert_eq!(Vec::from_iter(page.texts("tr:has(td)").iter().map(|row| words(row))), rows);
    let printed = world.jeden(&["stats", "--since", "7d"]).assert_ok().stdout;
    let remarks = page.texts("p.warn");
    assert_contains(remarks.concat(), "Calls without a price: 1.");
    assert_contains(remarks.concat(), "torn or damaged, and not counted: 1.");
    for line in rows.iter().chain(&remarks) {
        assert!(printed.lines().any(|printed| words(printed) == *line), "{line} in {printed}");
    }

    page.on_a_phone().expect("$1.2500").until("document.documentElement.scrollWidth <= 360");
}

#[test]
fn one_call_is_not_plural() {
    let world = World::new();
    world.endpoint.script("intake", [say(plan(["It greets"]))]);
    world.jeden(&["pursue", "Greet", "--plan"]).assert_ok();
    world.jeden(&["todo", "list"]).assert_says("; 1 model call,");
    let server = Server::start(&world, &[]);
    let mut page = Browser::open(&world, &server.url);
    page.expect("1 model call,").choose(&asking(&world)).expect("2 model calls,");
}
