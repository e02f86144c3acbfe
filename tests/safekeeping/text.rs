//! Secrets and escape sequences in what the record prints.

use super::*;

const OLD: &str = "made_up_old_7f3a91c2";
const NEW: &str = "made_up_new_0b64e5d8";

/// The session reads one secret and replaces it with another. Then the file goes.
fn with_secrets() -> (World, String) {
    let world = project();
    world.given("api/.env", format!("SERVICE_TOKEN={OLD}\n"));
    let rotate = format!("printf %90s; cat api/.env; echo SERVICE_TOKEN={NEW} > api/.env");
    let steps = [shell(&rotate), finish(&format!("It is {NEW} now."))];
    let id = world.script(&plan([format!("it is not {OLD}")]), steps).pursue(&GRANTS).assert_complete().session_id();
    world.sh("rm api/.env").assert_ok();
    (world, id)
}

fn readers(id: &str) -> [String; 8] {
    let commands = ["show ID", "show ID --full --json", "export ID", "export ID --format markdown"];
    let more = ["export ID --format html", "todo list --json", "diff", "diff --json"];
    std::array::from_fn(|index| [commands, more].concat()[index].replace("ID", id))
}

#[test]
fn secrets_are_redacted_when_asked_and_pipelines_stay_as_they_are() {
    let (world, id) = with_secrets();
    for command in readers(&id) {
        assert_contains(world.sh(&format!("jeden {command}")).assert_ok().stdout, "made_up");
        let redacted = world.sh(&format!("jeden {command} --redact")).assert_ok().stdout;
        assert_contains(&redacted, "REDACTED");
        assert_lacks(redacted.replace('\\', ""), "made_up");
    }
}

#[test]
fn a_terminal_gets_no_secrets_unless_it_asks() {
    let (world, id) = with_secrets();
    let at_terminal = |arguments: &str| {
        let mut python = world.command("python3");
        python.args(["-c", "import pty, sys; pty.spawn(sys.argv[1:])"]).arg(binary("jeden")).args(arguments.split(' '));
        world.run(python).assert_ok().stdout
    };
    for command in readers(&id) {
        assert_lacks(at_terminal(&command).replace('\\', ""), "made_up");
        assert_contains(at_terminal(&format!("{command} --no-redact")), "made_up");
    }
    at_terminal(&format!("export {id} ../copy.json"));
    assert_contains(world.read("../copy.json"), OLD);
}

#[test]
fn escape_sequences_reach_neither_an_export_nor_a_commit() {
    let world = project();
    world.git_init().script(&plan(["it is fixed"]), [shell(&format!(r"{FIX}; printf '\033]0;title\007\033[2Jseen'"))]);
    let objective = "Fix \u{1b}[31mthe\u{1b}[0m \u{9b}state\u{7}";
    let id = world.jeden(&[&["pursue", objective, "--isolate", "--json"], &GRANTS[..]].concat()).session_id();
    for format in ["markdown", "html"] {
        let text = world.jeden(&["export", &id, "--format", format]).assert_ok().assert_says("Fix the state").stdout;
        assert!(!text.contains(|letter: char| letter.is_control() && !"\n\t".contains(letter)), "{text:?}");
    }
    assert_eq!(world.sh("git log -1 --format=%s --branches='jeden/*'").stdout, "Verified: Fix the state\n");
}
