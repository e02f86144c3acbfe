use super::*;

fn ask(relay: &Relay, route: &str, token: &str, body: &str) -> (u16, Value) {
    let (method, path) = route.split_once(' ').unwrap();
    let headers = [("x-jeden-write-token".to_owned(), token.to_owned())].into_iter().filter(|_| !token.is_empty());
    let asked = Asked { method: method.into(), path: path.into(), headers: headers.collect(), body: body.into() };
    let (status, body) = asked.send(&relay.url).unwrap();
    (status, serde_json::from_str(&body).unwrap())
}

#[track_caller]
fn check(relay: &Relay, cases: &[(&str, &str, &str, u16, &str)]) {
    for (route, token, body, status, words) in cases {
        let (found, reply) = ask(relay, route, token, body);
        assert_eq!((found, &reply["ok"]), (*status, &json!(*status == 200)), "{route} {token}: {reply}");
        assert_contains(reply.to_string(), words);
    }
}

#[test]
fn the_documented_routes_are_served_and_all_else_is_refused() {
    let world = World::new();
    let relay = Relay::start(&world, &[]);
    let (largest, too_large) = ("x".repeat(1 << 20), "x".repeat((1 << 20) + 1));
    check(
        &relay,
        &[
            ("GET /health", "", "", 200, ""),
            ("GET /room/a", "", "", 200, r#""events":[],"next":0"#),
            ("POST /room/a", "prompt.p", "one", 404, "only a full token opens one"),
            ("POST /room/a", "full.own", "one", 200, r#""seq":1"#),
            ("POST /room/a", "full.own", "two", 200, r#""seq":2"#),
            ("GET /room/a?since=1", "", "", 200, r#""events":["two"],"next":2"#),
            ("GET /room/a?since=99", "", "", 200, r#""events":[],"next":2"#),
            ("GET /room/a?since=x", "", "", 400, "whole number"),
            ("POST /room/a", "", "three", 401, "x-jeden-write-token"),
            ("POST /room/a", "boss.own", "three", 401, "ROLE.SECRET"),
            ("POST /room/a", "full.other", "three", 403, "does not take this token"),
            ("POST /room/a", "view.own", "three", 403, "cannot write"),
            ("POST /room/a", "full.own", "", 400, "not empty"),
            ("POST /room/a", "full.own", &too_large, 413, "1 MiB"),
            ("POST /room/a", "full.own", &largest, 200, r#""seq":3"#),
            ("POST /room/a", "full.own", "four", 200, r#""seq":4"#),
            ("GET /room/a", "", "", 200, r#""next":3"#),
            ("GET /room/a.b", "", "", 400, "a room's name"),
            ("DELETE /room/a", "full.own", "", 405, ""),
            ("GET /", "", "", 404, "no such route"),
        ],
    );
    world
        .jeden(&["collab-relay", relay.url.trim_start_matches("http://")])
        .assert_code(exit::USAGE)
        .assert_says("cannot listen");
    relay.process.stop(Signal::TERM).assert_ok();
}

#[test]
fn only_the_owner_changes_the_tokens_and_the_old_ones_are_void() {
    let world = World::new();
    let with_guests = r#"{"token": "full.own", "guests": ["prompt.p", "full.guest"]}"#;
    check(
        &Relay::start(&world, &[]),
        &[
            ("PUT /room/a/token", "full.own", with_guests, 200, ""),
            ("POST /room/a", "prompt.p", "one", 200, ""),
            ("POST /room/a", "abort.p", "two", 403, ""),
            ("PUT /room/a/token", "full.guest", r#"{"token": "full.guest"}"#, 403, "only the room's owner"),
            ("PUT /room/a/token", "full.own", "{", 400, "full.SECRET"),
            ("PUT /room/a/token", "full.own", r#"{"token": "view.v"}"#, 400, "full.SECRET"),
            ("PUT /room/a/token", "full.own", r#"{"token": "full.new"}"#, 200, ""),
            ("POST /room/a", "full.own", "two", 403, "rotated"),
            ("POST /room/a", "prompt.p", "two", 403, "rotated"),
            ("POST /room/a", "full.new", "two", 200, r#""seq":2"#),
        ],
    );
}

#[test]
fn each_bound_has_its_refusal() {
    let world = World::new();
    check(
        &Relay::start(&world, &["--max-rooms", "2", "--max-events", "2", "--max-bytes", "10"]),
        &[
            ("PUT /room/a/token", "full.own", r#"{"token": "full.own", "guests": ["abort.a"]}"#, 200, ""),
            ("POST /room/a", "full.own", "1", 200, ""),
            ("POST /room/a", "full.own", "2", 200, ""),
            ("POST /room/a", "full.own", "3", 507, "2 events"),
            ("POST /room/a", "abort.a", "a stop still fits", 200, ""),
            ("POST /room/b", "full.own", "0123456789", 200, ""),
            ("POST /room/b", "full.own", "x", 507, "10 bytes"),
            ("POST /room/c", "full.own", "x", 503, "limit of 2 rooms"),
        ],
    );

    let relay = Relay::start(&world, &["--max-rooms", "1", "--max-idle", "50ms"]);
    check(&relay, &[("POST /room/a", "full.own", "1", 200, "")]);
    wait_until("the room is closed", || ask(&relay, "GET /room/a", "", "").0 == 410);
    check(&relay, &[("POST /room/a", "prompt.p", "2", 410, "after 50ms"), ("POST /room/b", "full.own", "1", 200, "")]);
}
