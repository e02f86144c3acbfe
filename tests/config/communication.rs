use serde_json::json;

use super::setting;
use crate::support::*;

/// Which of the tool's name, its input, its result, the reasoning and the code a pursuit shows.
fn shown(world: &World) -> [bool; 5] {
    let answer = json!({"action": "final", "text": "Like so:\n```sh\nfirst --line\nsecond\n```\nThat is all."});
    let reasoned = stream([
        delta(json!({"reasoning_content": "pondering"})),
        delta(json!({"content": answer.to_string()})),
        ending("stop"),
    ]);
    world.given("a.txt", "the file's words").script(&question("It is answered"), [read("a.txt"), reasoned]);
    let run = world.jeden(&["pursue", "Explain"]).assert_ok().assert_says("That is all.");

    let transcript = world.read(world.sessions().last().unwrap().join("transcript.jsonl"));
    assert!(["read_file", "the file's words", "first --line"].iter().all(|piece| transcript.contains(piece)));
    let output = run.stdout + &run.stderr;
    assert_ne!(output.contains("first --line"), output.contains("[code hidden: 2 lines]"));
    ["read_file", r#"{"path":"#, "the file's words", "pondering", "first --line"].map(|piece| output.contains(piece))
}

#[test]
fn the_mode_decides_what_is_shown_and_each_override_wins_over_it() {
    let world = World::new();
    assert_eq!(shown(&world), [true, false, false, false, true]);
    world.sh("jeden config set communication.mode debug").assert_ok();
    assert_eq!(shown(&world), [true; 5]);
    world.sh("jeden config set communication.toolResults hide").assert_ok();
    world.sh("jeden config set communication.code hide").assert_ok();
    assert_eq!(shown(&world), [true, true, false, true, false]);
    assert_contains(world.endpoint.last("execution").system(), "Answer in prose");
    assert_eq!(world.sh("jeden config get communication.mode").assert_ok().stdout, "debug\n");
    world.sh("jeden config reset communication.code").assert_ok();
    assert_eq!(setting(&world, "communication.code")["value"], "auto");

    world.jeden(&["run", "/settings set communication.mode quiet"]).assert_ok();
    assert_eq!(shown(&world), [false, false, false, false, true]);
}
