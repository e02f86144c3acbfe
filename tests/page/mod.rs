//! The Tasks page of `jeden stats --serve`.

mod backlog;
mod browser;
mod cost;
mod html;
mod review;
mod server;
mod settings;
mod steering;
mod work;

use self::browser::Browser;
use self::server::Server;
use crate::support::*;

const MARKUP: &str = "<img src=x onerror=document.title='owned'>";

/// A pursuit that has paused before its one write.
fn retained_work(world: &World) -> String {
    world
        .given("notes.txt", "notes\n")
        .configure(&json!({"prices": {"scripted/model": {"input": 100, "output": 100}}}));
    let greeting = write("greeting.txt", &format!("good morning {MARKUP}\n"));
    world.script(&plan(["greeting.txt says good morning"]), [read("notes.txt"), greeting]);
    let objective = format!("Greet {MARKUP}");
    let arguments = ["pursue", &objective, "--json", "--max-steps", "1", "--check", "cat greeting.txt"];
    world.jeden(&arguments).assert_ends(exit::PAUSED).session_id()
}

/// One walk through the whole page, since a browser is slow to start.
#[test]
fn retained_work_is_read_steered_and_finished_in_a_browser() {
    let world = World::new();
    retained_work(&world);
    let server = Server::start(&world, &["--allow-write"]);
    let mut page = Browser::open(&world, &server.url);
    page.expect("greeting.txt says good morning").expect("Stopped at").expect(MARKUP);

    page.click("Pause r1").fill("#reply", "Lunch first").click("Pause r1").expect("Resume");
    assert_contains(world.read(world.sessions()[0].join("transcript.jsonl")), "Lunch first");
    world.jeden(&["todo", "resume"]).assert_ok();
    page.click("Continue retained work").expect("A check that failed before the work passes now");
    assert_eq!(world.jeden(&["todo", "list", "--json"]).json()["status"], "complete");

    page.click("cat greeting.txt").expect("Before the work: failed").expect("No such file");
    page.click("Changes").expect(&format!("+good morning {MARKUP}")).click("Activity").expect("Lunch first");
    assert_eq!(page.evaluate("[document.images.length, document.title]"), json!([0, "Tasks · jeden"]));

    page.on_a_phone();
    let fits = "document.documentElement.scrollWidth <= 360";
    page.click("Greet").expect("‹ Sessions").until(fits);
    page.click("Cost").expect("Cost by hour").expect("$0.0550").until(fits);
    page.until("[...document.querySelectorAll('.bar')].some(bar => bar.offsetHeight > 100)");
    page.click("Settings").fill("[name=mode]", "quiet").fill("[name=communication]", "Be brief.");
    page.click("Save").expect("Saved").until(fits);
    assert_eq!(world.jeden(&["config", "get", "communication.mode"]).stdout.trim(), "quiet");
    assert_eq!(world.jeden(&["config", "get", "contracts.communication"]).stdout.trim(), "Be brief.");
    page.until("performance.getEntriesByType('resource').every(({name}) => name.startsWith(location.origin))");
}

#[test]
fn only_this_launch_s_token_at_this_address_is_served() {
    let world = World::new();
    let (server, other) = (Server::start(&world, &[]), Server::start(&world, &[]));
    let Server { host, token, .. } = &server;
    let own = format!("Host: {host}\r\nAuthorization: Bearer {token}");
    for (headers, status) in [
        (format!("{own}\r\nOrigin: http://{host}"), 200),
        (format!("{own}\r\nOrigin: http://{}", other.host), 403),
        (format!("{own}\r\nOrigin: null"), 403),
        (own.replace("127.0.0.1", "rebound.example"), 403),
        (own.replace(token, &other.token), 401),
        (format!("Host: {host}"), 401),
    ] {
        assert_eq!(
            server.status(&format!("POST /api HTTP/1.1\r\n{headers}"), r#"{"call":"overview"}"#),
            status,
            "{headers}"
        );
    }
    assert_eq!(server.status(&format!("GET / HTTP/1.1\r\nHost: {host}"), ""), 401);
    assert_eq!(server.status("not http", ""), 400);
}

#[test]
fn the_page_has_no_more_than_the_server_was_given() {
    let world = World::new();
    let session = retained_work(&world);
    let elsewhere = Server::start(&world, &["--allow-write", "--cwd", world.root.join("output").to_str().unwrap()]);
    assert_eq!(elsewhere.call(&json!({"call": "continue", "session": session})), 409);

    let server = Server::start(&world, &[]);
    assert_eq!(server.call(&json!({"call": "continue", "session": session, "allowWrite": true})), 400);
    assert_eq!(server.call(&json!({"call": "continue", "session": session})), 200);
    assert!(!world.exists("greeting.txt"));

    let cancel =
        |reason| json!({"call": "control", "session": session, "target": "r1", "action": "cancel", "reason": reason});
    assert_eq!((server.call(&cancel(" ")), server.call(&cancel("Not needed"))), (409, 200));
    assert_eq!(world.jeden(&["todo", "list", "--json"]).json()["status"], "cancelled");
}

#[test]
fn isolated_work_is_listed_answered_and_finished_in_its_worktree() {
    let world = World::new();
    world.given("notes.txt", "notes\n").git_init();
    world.script(
        &plan(["greeting.txt says good morning"]),
        [read("notes.txt"), write("greeting.txt", "good morning\n")],
    );
    let paused = world.pursue(&["--isolate", "--max-steps", "1", "--check", "cat greeting.txt"]).assert_open().json();
    let server = Server::start(&world, &["--allow-write"]);
    let mut page = Browser::open(&world, &server.url);
    page.click("Answer").fill("#reply", "In English").click("Send").expect("You answered: In English");
    page.click("Continue retained work").expect("A check that failed before the work passes now");

    page.click("Cost").expect("scripted/model").expect("550");

    assert!(world.exists(format!("{}/greeting.txt", paused["isolation"]["worktree"].as_str().unwrap())));
    assert!(!world.exists("greeting.txt"));
    assert_eq!(world.sessions().len(), 1);
}

#[test]
fn work_that_needs_no_model_is_continued_without_an_endpoint() {
    let world = World::new();
    let criterion = json!({"text": "It greets", "check": {"file": "greeting.txt"}});
    world.given("../contract.json", json!({"tasks": [{"text": "Greet", "criteria": [criterion]}]}).to_string());
    world.unset("OPENAI_BASE_URL").unset("JEDEN_MODEL");
    let session = world.pursue(&["--contract", "../contract.json", "--no-review", "--executor", "true"]).session_id();

    world.continue_work(&[]).assert_code(2).assert_says("give --executor again");

    let server = Server::start(&world, &["--executor", "touch greeting.txt"]);
    assert_eq!(server.call(&json!({"call": "continue", "session": session})), 200);
    assert_eq!(world.jeden(&["todo", "list", "--json"]).json()["complete"], true);
}

#[test]
fn a_body_over_the_limit_is_refused() {
    let world = World::new();
    let server = Server::start(&world, &[]);
    let padded = |bytes| json!({"call": "session", "session": "x".repeat(bytes)});
    assert_eq!((server.call(&padded(100)), server.call(&padded(1 << 20))), (409, 400));
}
