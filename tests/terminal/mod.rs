//! `jeden` alone, at a terminal and without one.

mod ask;
mod commands;
mod guests;
mod mentions;
mod pty;
mod start;
mod steering;

use std::os::unix::fs::PermissionsExt;

use self::pty::Terminal;
use crate::support::*;

fn greeting_world(execution: impl IntoIterator<Item = Step>) -> World {
    let world = World::new();
    world.script(&plan(["greeting.txt says good morning"]), execution);
    world
}

fn greet() -> Step {
    write("greeting.txt", "good morning\n")
}

/// Scripts a session's `number`th request, in which the executor takes these steps.
fn script_turn(world: &World, number: usize, steps: impl IntoIterator<Item = Step>) {
    let plan = plan(["greeting.txt says good morning"]);
    world.endpoint.script("intake", [say(&plan)]).script("review", [rubber_stamp_of(&plan, number, number)]);
    world.endpoint.script("execution", steps.into_iter().chain([reported("Greeted.")]));
}

fn retained(world: &World) -> Value {
    world.jeden(&["todo", "list", "--json"]).json()
}

#[test]
fn an_approval_shows_the_diff_and_defaults_to_cancel() {
    let world = greeting_world([write("unwanted.txt", "no\n"), greet(), reported("Greeted.")]);
    let terminal = Terminal::start(&world, &[], 80);
    terminal.enter("Greet").expect("+no").expect("› Cancel").press("\r");
    terminal.expect("+good morning").expect("› Cancel").press("y").expect("› Yes").press("\r");
    terminal.expect("✓ greeting.txt says good morning").expect("complete").ready();

    assert_contains(terminal.raw(), "\x1b[32m+good morning");
    assert_eq!(terminal.screen().matches("Greeted.").count(), 1);
    terminal.leave();
    assert_eq!((world.exists("unwanted.txt"), world.read("greeting.txt").as_str()), (false, "good morning\n"));
    assert_eq!(retained(&world)["status"], "complete");
}

#[test]
fn an_answer_streams_and_ctrl_c_interrupts_only_the_turn() {
    let begun = delta(json!({"role": "assistant", "content": r#"{"action":"final","text":"Half a thought"#}));
    let world = greeting_world([stream([begun]).then(Ending::Stall), greet(), reported("Greeted.")]);
    let terminal = Terminal::start(&world, &["--allow-write"], 80);
    terminal.enter("Greet").expect("Half a thought").press("\x14").expect("r1 Greet (open)");
    terminal.press("\x03").expect("/todo continue").expect("1 open");
    assert_eq!(retained(&world)["status"], "interrupted");

    terminal.enter("/todo continue").expect("complete").ready().press("\x14").expect("\nr1 Greet (done)\n");
    terminal.leave();
    assert_eq!(retained(&world)["requests"].as_array().unwrap().len(), 1);
}

#[test]
fn a_signal_or_a_closed_window_is_an_interruption_and_declines_no_call() {
    let_children_hear_hang_ups();
    let world = greeting_world([greet(), greet(), greet(), greet(), reported("Greeted.")]);
    let endings: [fn(Terminal) -> Option<i32>; 3] =
        [|terminal| terminal.stop(Signal::TERM), |terminal| terminal.stop(Signal::HUP), Terminal::close];
    for end in endings {
        let idle = Terminal::start(&world, &[], 80);
        idle.ready();
        assert_eq!(end(idle), Some(130));

        let asking = Terminal::start(&world, &[], 80);
        asking.enter("Greet").expect("› Cancel");
        assert_eq!(end(asking), Some(130));
        let session = world.sessions().pop().unwrap();
        assert_eq!(world.read_json(session.join("completion.json"))["status"], "interrupted");
        assert_lacks(world.read(session.join("transcript.jsonl")), "declined");
    }
    assert!(!world.exists("greeting.txt"));
    world.continue_work(&["--allow-write"]).assert_complete();
}

#[test]
fn a_paste_is_one_request_and_history_outlasts_the_process() {
    let world = greeting_world([greet(), reported("Greeted.")]);
    let terminal = Terminal::start(&world, &["--allow-write"], 80);
    terminal.ready().press("\x1b[200~Greet\rwarmly\x1b[201~").expect("warmly").press("\nand soon").expect("and soon");
    terminal.press("\r").expect("complete");
    terminal.leave();
    assert_eq!(retained(&world)["requests"][0]["prompt"], "Greet\nwarmly\nand soon");

    Terminal::start(&world, &[], 80).ready().press("\x1b[A").expect("› Greet\n  warmly");
}

#[test]
fn commands_complete_and_views_can_be_searched() {
    let world = World::new();
    let terminal = Terminal::start(&world, &[], 80);
    terminal.ready().press("/sett\t").expect("› /settings").press("\r").expect("type to search");
    terminal.press("communication.mode").expect("› communication.mode").press("\r");
    terminal.expect("› /settings set communication.mode").press("quiet\r").expect("communication.mode = quiet");
    terminal.enter("/nonsense").expect("there is no command /nonsense");
    terminal.leave();
    assert_eq!(world.jeden(&["config", "get", "communication.mode"]).stdout.trim(), "quiet");
    assert!(world.sessions().is_empty());
}

#[test]
fn the_first_use_screen_stores_only_an_endpoint_that_answers() {
    let world = World::new();
    world.unset("OPENAI_BASE_URL").unset("JEDEN_MODEL");
    world.endpoint.catalog(&json!({"data": [{"id": "large"}, {"id": "small"}]}));
    world.endpoint.script("execution", [refusal(401, "invalid_api_key", "That key is unknown"), say("ready")]);
    let (terminal, stored) = (Terminal::start(&world, &[], 100), world.home.join(".jeden/.env"));
    for key in ["the-wrong-key", "the-right-key"] {
        terminal.expect("Where does your model run?").press("another\r").expect("The endpoint's address");
        assert!(!stored.exists());
        terminal.press(&format!("{}/v1\r", world.endpoint.url())).expect("Its key").press(&format!("{key}\r"));
        terminal.expect("Which model?").press("small\r").expect("That key is unknown");
    }
    terminal
        .expect("small answers")
        .expect("A default workspace?")
        .press("t\r")
        .expect("sessions: 0 accepted, 0 rejected");
    terminal
        .enter("/onboarding reset")
        .expect("Where does your model run?")
        .press("\x03")
        .expect("Nothing was changed");
    assert_lacks(terminal.raw(), "the-right-key");
    terminal.leave();

    assert_contains(world.read(&stored), "the-right-key");
    assert_eq!(stored.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    world.script(&plan(["greeting.txt says good morning"]), [greet()]).pursue(&["--allow-write"]).assert_complete();
    assert_eq!(world.endpoint.last("review").body()["model"], "small");
}

#[test]
fn the_first_use_screen_leads_to_messages_and_follows_a_model_to_responses() {
    let pointer = refusal(404, "", "This model is only supported in v1/responses.");
    let cases =
        [("another anth", "", vec![], Format::Messages), ("another open", "/v1", vec![pointer], Format::Responses)];
    for (provider, path, refusals, format) in cases {
        let world = World::new();
        let stored = world.home.join(".jeden/.env");
        world.unset("OPENAI_BASE_URL").unset("JEDEN_MODEL").given(&stored, "JEDEN_API=chat\n");
        world.endpoint.catalog(&json!({"data": [{"id": "large"}]}));
        world.endpoint.script("execution", refusals.into_iter().chain([say("ready")]));
        let terminal = Terminal::start(&world, &[], 100);
        terminal.expect("Where does your model run?").press(&format!("{provider}\r")).expect("The endpoint's address");
        terminal.press(&format!("{}{path}\r", world.endpoint.url())).expect("Its key").press("made-up-key\r");
        terminal.expect("Which model?").press("large\r").expect("large answers");
        assert_eq!(world.endpoint.last("execution").format(), format);
        assert_eq!(world.read(&stored).contains("ANTHROPIC_API_KEY"), format == Format::Messages);
        assert_lacks(world.read(&stored), "JEDEN_API");
    }
}

#[test]
fn a_person_at_the_terminal_is_not_kept_waiting_through_an_outage() {
    let world = greeting_world([]);
    world.set("JEDEN_MODEL_ROUTING_RETRY_BASE_DELAY_MS", "1").endpoint.script("intake", [refusal(503, "", "Down")]);
    Terminal::start(&world, &[], 100).enter("Greet").expect("failed").ready();
    assert_eq!(world.endpoint.requests().len(), 7);
}

#[test]
fn a_question_is_answered_from_its_options() {
    let question = call("ask_user", json!({"question": "In which language?", "options": ["English", "Polish"]}));
    let world = greeting_world([question, greet(), reported("Greeted.")]);
    let terminal = Terminal::start(&world, &["--allow-write"], 80);
    terminal.enter("Greet").expect("› English").press("\x1b[B\r").expect("complete");
    assert_contains(&world.endpoint.last("execution").tool_results()[0], "Polish");
}

#[test]
fn a_narrow_window_without_colour_breaks_between_words_and_obeys_no_escape() {
    let answer = "The greeting is written and waits for its first reader.\x1b]0;owned\x07";
    let world = greeting_world([greet(), reported(answer)]);
    world.set("NO_COLOR", "1");
    let terminal = Terminal::start(&world, &["--allow-write"], 30);
    terminal
        .enter("Greet")
        .expect("complete")
        .expect("The greeting is written and\nwaits for its first reader.")
        .ready();
    for sequence in ["\x1b]0;", "\x1b[32m", "\x1b[36m", "\x1b[1m", "\x1b[2m", "\x1b[38;"] {
        assert_lacks(terminal.raw(), sequence);
    }
}

#[test]
fn the_mono_theme_turns_colours_off() {
    for (theme, is_coloured) in [("dark", true), ("mono", false)] {
        let world = greeting_world([greet(), reported("Greeted.")]);
        world.configure(&json!({"ui": {"theme": theme}}));
        let terminal = Terminal::start(&world, &["--allow-write"], 80);
        terminal.enter("Greet").expect("complete").ready();
        assert_eq!(terminal.raw().contains("\x1b[32m"), is_coloured, "{theme}");

        for arguments in [&["pursue", "Greet", "--allow-write"][..], &["pursue", "--bogus"]] {
            let terminal = Terminal::start(&world, arguments, 80);
            terminal.expect(if arguments.len() == 2 { "--help" } else { "model calls" });
            assert_eq!(terminal.raw().contains("\x1b[3"), is_coloured, "{theme} {arguments:?}");
        }
    }
}

fn piped(world: &World, arguments: &[&str], lines: &str) -> Outcome {
    let mut jeden = world.spawn(arguments);
    jeden.send(lines);
    jeden.close_input();
    jeden.wait()
}

#[test]
fn without_a_terminal_views_are_the_same_plain_text_each_time() {
    let world = World::new();
    let lines = "\u{feff}/help\r\n/settings\n\n/todo\n/usage\n/hooks\n/memory\n/prompt\n/setup\n/exit\n/nonsense\n";
    let first = piped(&world, &[], lines).assert_ok();
    assert_eq!(first.stdout, piped(&world, &[], lines).stdout);
    ["/onboarding", "communication.mode", "No retained tasks"]
        .iter()
        .for_each(|piece| assert_contains(&first.stdout, piece));
    assert_lacks(&first.stdout, "\x1b");
    piped(&world, &[], "/nonsense\n/help\n").assert_code(2);
}

#[test]
fn without_a_terminal_the_exit_status_is_the_work_s() {
    let world = greeting_world([greet(), reported("Greeted.")]);
    world.given("notes.txt", "a note to carry");
    assert_contains(piped(&world, &["--allow-write"], "/attach notes.txt\nGreet\n").assert_ok().stdout, "Greeted.");
    assert_contains(world.endpoint.last("execution").text(), "a note to carry");

    let unverified = greeting_world([reported("Greeted.")]);
    piped(&unverified, &[], "Greet\n").assert_code(exit::BLOCKED);
}

#[test]
fn without_a_terminal_a_signal_ends_the_wait_for_the_next_line() {
    let world = greeting_world([greet(), reported("Greeted.")]);
    let mut jeden = world.spawn(&["--allow-write"]);
    jeden.send("Greet\n");
    wait_until("the turn ends", || jeden.stdout().contains("receipt"));
    jeden.stop(Signal::TERM).assert_code(exit::INTERRUPTED);
}

#[test]
fn a_session_that_is_refused_is_not_swapped_for_a_new_one() {
    let world = greeting_world([silence()]);
    let _running = world.spawn_pursuit(&[]);
    world.endpoint.wait_for("execution", 1);
    let busy = retained(&world)["session"].as_str().unwrap().to_owned();
    let elsewhere = ["--session", &busy, "--cwd", "../output"];
    let outcome = piped(&world, &elsewhere, "/checkpoint\n/checkpoint\n").assert_code(exit::USAGE);
    assert_eq!((outcome.stderr.matches("is locked").count(), world.sessions().len()), (2, 1));
}

#[test]
fn every_turn_is_held_to_the_checks_that_the_terminal_was_started_with() {
    for (check, code) in [("test -f greeting.txt", 0), ("test -f other.txt", exit::BLOCKED)] {
        let world = greeting_world([greet(), reported("Greeted."), reported("Greeted, I say.")]);
        assert_contains(piped(&world, &["--allow-write", "--check", check], "Greet\n").assert_code(code).stdout, check);
    }
}
