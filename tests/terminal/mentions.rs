//! `@path`

use super::*;

#[test]
fn tab_completes_a_mention_at_any_depth_and_the_file_goes_along() {
    let world = greeting_world([greet(), reported("Greeted.")]);
    world.given("docs/deep/manners.txt", "be warm").given("my notes/tone.txt", "be brief");
    let terminal = Terminal::start(&world, &["--allow-write"], 100);
    terminal.ready().press("Greet as @manne\t").expect("› Greet as @docs/deep/manners.txt");
    terminal.press("and @my\t").expect("and @\"my notes/").press("\t").expect("@\"my notes/tone.txt\"");
    terminal.press("\r").expect("complete");
    terminal.leave();

    let shown = world.endpoint.last("execution").text();
    ["be warm", "be brief"].iter().for_each(|text| assert_contains(&shown, text));
    assert_contains(world.endpoint.last("intake").text(), "Attached: docs/deep/manners.txt, my notes/tone.txt");
}

#[test]
fn a_mention_that_cannot_be_attached_does_not_stop_the_turn() {
    let world = greeting_world([greet(), reported("Greeted.")]);
    world.given("notes.txt", "be warm").given("data.bin", [0, 159, 146]).given("../outside.txt", "not yours");
    let prompt = "Greet @ada by @notes.txt, @data.bin and @../outside.txt";
    let run = world.jeden(&["run", prompt, "--allow-write", "--json"]).assert_complete();

    assert_eq!(run.stderr.matches("cannot attach").count(), 2, "{run:?}");
    assert_eq!(run.json()["requests"][0]["prompt"], format!("{prompt}\n\nAttached: notes.txt"));
    assert_lacks(&world.endpoint.last("execution").raw, "not yours");
}

#[test]
fn a_question_with_a_mention_needs_no_read() {
    let world = World::new();
    let names: Vec<_> = (1..=9).map(|number| format!("{number}.txt")).collect();
    names.iter().for_each(|name| _ = world.given(name, format!("inside {name}")));
    world.endpoint.script("ask", [say("Numbers.")]);
    world.jeden(&["ask", &format!("What is in @{}?", names.join(" @"))]).assert_ok().assert_says("cannot attach 9.txt");

    assert_eq!(world.endpoint.stages(), ["ask"]);
    assert_contains(world.endpoint.last("ask").text(), "inside 8.txt");
}
