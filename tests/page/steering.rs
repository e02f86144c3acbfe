//! Answering, pausing and continuing from the page.

use std::fs::{self, File};
use std::io::Write;

use super::browser::Browser;
use super::server::Server;
use super::work::*;
use crate::support::*;

const DRAFT: &str = "English.\n\nAnd keep it short.";

fn tear(world: &World, session: &str) {
    let transcript = world.session_root().join(session).join("transcript.jsonl");
    File::options().append(true).open(transcript).unwrap().write_all(b"{\"sequence\":").unwrap();
}

#[test]
fn an_answer_has_its_question_and_its_lines_and_outlasts_the_server() {
    let world = World::new();
    let session = asking(&world);
    let server = Server::start(&world, &[]);
    let port = server.host.rsplit(':').next().unwrap().to_owned();
    let mut page = Browser::open(&world, &server.url);
    page.expect("Stopped at a question for you").expect_no("ask_user").click("Answer").type_in("textarea#reply", DRAFT);
    assert_contains(&page.texts("dialog")[0], QUESTION);

    server.stop();
    page.click("Send")
        .until("document.querySelector('dialog[open] [role=alert]').innerText.includes('does not answer')");
    page.expect_value("#reply", DRAFT).click("Back").click("Cost").expect("cannot be shown without the server");
    page.click("Tasks").expect("The server does not answer").click("Answer").expect_value("#reply", DRAFT);

    let server = Server::start(&world, &["--port", &port]);
    page.expect("Open the new address").visit(&server.url).click("Answer").expect_value("#reply", DRAFT);
    page.click("Send").expect("You answered: English.").click("Answer").expect_value("#reply", "");
    assert_eq!(state_of(&world, &session)["requests"][0]["answers"], json!([DRAFT]));
}

#[test]
fn a_session_that_starts_meanwhile_takes_neither_the_pane_nor_the_answer() {
    let world = World::new();
    let first = asking(&world);
    let server = Server::start(&world, &[]);
    let mut page = Browser::open(&world, &server.url);
    page.click("Answer").type_in("#reply", DRAFT);
    let second = asking(&world);
    page.expect_texts(".need", &["Reply to its question"; 2]).expect(&first).click("Send").expect("You answered");
    assert_contains(&page.texts("main")[0], &first);
    let answers = |session| state_of(&world, session)["requests"][0]["answers"].clone();
    assert_eq!((answers(&first), answers(&second)), (json!([DRAFT]), json!([])));
}

#[test]
fn a_damaged_session_says_why_it_cannot_be_shown() {
    let world = World::new();
    let [bad_record, bad_state, sound] = [(); 3].map(|()| asking(&world));
    let transcript = world.session_root().join(&bad_record).join("transcript.jsonl");
    fs::write(&transcript, world.read(&transcript).replacen("Do the work", "Do the walk", 1)).unwrap();
    world.given(world.session_root().join(&bad_state).join("state.json"), "{");
    let server = Server::start(&world, &[]);
    let mut page = Browser::open(&world, &server.url);
    page.expect(&sound).expect_texts("aside .badge", &["blocked", "damaged", "damaged"]);
    for (session, cause) in [(&bad_record, "transcript.jsonl is damaged"), (&bad_state, "state.json is damaged")] {
        page.choose(session).expect(&format!("Session {session} cannot be shown")).expect(cause).expect_no(&sound);
    }
    page.choose(&sound).expect("Which language?").expect_no("cannot be shown");
}

#[test]
fn a_torn_session_gets_one_child_and_the_page_moves_to_it() {
    let world = World::new();
    let torn = asking(&world);
    tear(&world, &torn);
    let server = Server::start(&world, &[]);
    let mut page = Browser::open(&world, &server.url);
    page.click("Answer").type_in("#reply", "one").click("Send").expect("You answered: one");
    let child = world.sessions()[1].file_name().unwrap().to_str().unwrap().to_owned();
    assert_eq!(page.evaluate("location.hash"), format!("#tasks/{child}"));

    assert_eq!(server.call(&json!({"call": "answer", "session": torn, "text": "two"})), 200);
    for text in ["three", "four"] {
        assert_eq!(
            world.jeden(&["todo", "answer", text, "--json", "--session", &torn]).assert_ok().session_id(),
            child
        );
    }
    page.expect("You answered: four").choose(&torn).expect(&format!("has gone on in {child}"));
    page.expect_texts("main .card button", &[]).expect_texts(".need", &["Decide how it goes on"]);
    assert_eq!(world.sessions().len(), 2);

    tear(&world, &child);
    world.jeden(&["todo", "answer", "five", "--session", &torn]).assert_ok();
    assert_eq!(state_of(&world, &torn)["requests"][0]["answers"], json!(["one", "two", "three", "four", "five"]));
    assert_eq!(world.sessions().len(), 3);
}

#[test]
fn the_page_stays_live_while_it_continues_more_sessions_than_a_browser_has_connections() {
    let world = World::new();
    let sessions = [(); 7].map(|()| asking(&world));
    let gate = Gate::default();
    world.endpoint.script("execution", [gate.before(call("list_dir", json!({"path": "."})))]);
    let server = Server::start(&world, &["--max-steps", "1"]);
    let mut page = Browser::open(&world, &server.url);
    for session in &sessions {
        page.choose(session)
            .expect(session)
            .click("Continue retained work")
            .expect_texts(".status .badge", &["running"]);
    }
    world.endpoint.wait_for("execution", 14);
    page.expect_texts("aside .badge", &["running"; 7]).click("Pause r1").type_in("#reply", "Enough").click("Pause r1");
    page.expect_texts(".status .badge", &["paused"]);
    assert_eq!(state_of(&world, &sessions[6])["requests"][0]["status"], "paused");

    server.stop();
    assert_eq!(state_of(&world, &sessions[0])["blocker"]["message"], "interrupted during execution");
}

#[test]
fn continuing_under_other_conditions_says_what_differs_and_asks() {
    let world = World::new();
    let flags = ["--no-network", "--max-rounds", "1"];
    let session = by_executor(&world, "echo thinking", "test -e greeting.txt", &flags).assert_open().session_id();
    world.endpoint.script("execution", [write("greeting.txt", "Hello\n"), done()]);
    let server = Server::start(&world, &["--allow-write"]);
    let mut page = Browser::open(&world, &server.url);
    let differences = [
        "The work will be done by the model scripted/model, and was done by the executor `echo thinking`.",
        "Commands and checks will reach the network, which --no-network kept them from.",
    ];
    let revision = state_of(&world, &session)["revision"].clone();
    page.click("Continue retained work").expect_texts("dialog[open] li", &differences).click("Back");
    assert_eq!((&state_of(&world, &session)["revision"], world.endpoint.requests().len()), (&revision, 0));

    page.click("Continue retained work").click("Continue anyway").expect("passes now");
    assert_eq!(world.read("greeting.txt"), "Hello\n");
}

#[test]
fn a_pause_of_blocked_work_keeps_its_question() {
    let world = World::new();
    let session = asking(&world);
    let blocker = state_of(&world, &session)["blocker"].clone();
    let server = Server::start(&world, &[]);
    let mut page = Browser::open(&world, &server.url);
    page.click("Pause r1").type_in("#reply", "Later").click("Pause r1").expect("It still waits for an answer");
    page.expect("Which language?").expect_texts("main .card button", &["Answer", "Resume", "Cancel"]);
    page.click("Resume r1").type_in("#reply", "Now").click("Resume r1").expect_texts(".status .badge", &["blocked"]);
    page.expect("Which language?");
    assert_eq!(state_of(&world, &session)["blocker"], blocker);

    for words in [&["pause"][..], &["answer", "English"], &["resume"]] {
        world.jeden(&[&["todo"], words].concat()).assert_ok();
    }
    assert_contains(state_of(&world, &session)["blocker"]["message"].as_str().unwrap(), "(answered since)");
}

#[test]
fn running_work_starts_once_and_shows_as_running_after_a_pause_that_it_never_reached() {
    let world = World::new();
    let (other, session, gate) = (asking(&world), asking(&world), Gate::default());
    // An outside executor is stopped by a pause at once, and a model call is not.
    world.endpoint.script("execution", [gate.before(call("ask_user", json!({"question": "And now?"})))]);
    let server = Server::start(&world, &[]);
    let mut page = Browser::open(&world, &server.url);
    page.until("(twice = [...document.querySelectorAll('button')].find(it => it.innerText.startsWith('Continue')), twice.click(), twice.click(), true)");
    world.endpoint.wait_for("execution", 3);
    assert_eq!(server.call(&json!({"call": "start", "session": session, "accepted": []})), 200);
    page.expect_texts("main .card button", &["Pause", "Cancel"]).expect_no("is locked");

    page.click("Pause r1").type_in("#reply", "Wait").click("Pause r1").expect("Stopping at its next step");
    page.click("Resume r1").type_in("#reply", "Go on").click("Resume r1").expect_texts(".status .badge", &["running"]);
    page.expect_texts("main .card button", &["Pause", "Cancel"]).expect_texts("aside .badge", &["blocked", "running"]);
    assert_eq!(state_of(&world, &session)["status"], "running");
    gate.open();
    page.expect("And now?");
    assert_eq!(world.endpoint.seen("execution").len(), 3);

    // A refusal stays with the session that it is about.
    page.click("Pause r1").type_in("#reply", "Too late");
    world.jeden(&["todo", "cancel", "--session", &session]).assert_ok();
    page.click("Pause r1")
        .expect("cannot be paused")
        .click("Back")
        .choose(&other)
        .expect(&other)
        .expect_no("cannot be paused");
}
