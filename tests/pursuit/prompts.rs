//! What each stage is told, and how the executor may end its work.

use super::*;

const GRANTS: [&str; 2] = ["--allow-write", "--allow-command"];

#[test]
fn plain_words_are_a_final_claim_and_are_checked_like_any_other() {
    let world = World::new();
    let account = "## What was done\n\nIt now sends {\"action\": \"greet\"}, not {\"a\": 1,}.";
    world.script(&greeting(), [say("It is done."), greet(), say(account)]);
    let outcome = world.pursue(&["--allow-write", "--check", "test -e greeting.txt"]).assert_complete();
    assert_eq!(outcome.json()["text"], account);
    assert_eq!(world.endpoint.seen("execution").len(), 3);
    assert_contains(world.endpoint.seen("execution")[1].last(), "not accepted");
    assert!(records(&outcome, "contract_violation").is_empty());
}

#[test]
fn what_is_no_finished_answer_in_words_earns_its_correction() {
    let answers = [
        ("native", cut_off("I have written the")),
        ("native", say(r#"Done: {"action": "final", "text": "Al"#)),
        ("native", say("<tool_call>{\"name\": \"write_file\"}</tool_call>")),
        ("json", say("It is done.")),
    ];
    for (tool_calls, answer) in answers {
        let world = World::new();
        world.set("JEDEN_TOOL_CALLS", tool_calls).script(&greeting(), [answer, greet()]);
        let outcome = world.pursue(&["--allow-write"]).assert_complete();
        assert_eq!(records(&outcome, "contract_violation").len(), 1);
        assert_eq!(world.endpoint.seen("review").len(), 1);
    }
}

#[test]
fn a_turn_in_plain_words_still_owes_its_report() {
    let world = World::new();
    world.script(&greeting(), [greet(), say("Greeted."), reported("Greeted.")]);
    let outcome = world.jeden(&["run", "Greet", "--allow-write", "--json"]).assert_complete();
    let [violation] = &records(&outcome, "contract_violation")[..] else { panic!("{outcome:?}") };
    assert_eq!(violation["rule"], "delivery-report");
}

#[test]
fn the_executor_is_told_its_surroundings_once_and_its_prefix_never_changes() {
    let world = World::new();
    world.given("tracked.txt", "").git_init().given("tracked.txt", "changed").sh("git checkout -qb topic").assert_ok();
    let today = || world.sh("date -u +%F").stdout.trim().to_owned();
    let day_before = today();
    world.script(&greeting(), [shell("git commit -qam Change && git checkout -qb later"), greet()]);
    world.pursue(&[&GRANTS[..], &["--max-steps", "1"]].concat()).assert_ends(exit::PAUSED);
    world.continue_work(&GRANTS).assert_complete();

    let seen = world.endpoint.seen("execution");
    let first = seen[0].text();
    assert!(first.contains(&day_before) || first.contains(&today()), "{first}");
    for fact in [std::env::consts::OS, "bash", "## topic\n M tracked.txt\n"] {
        assert_contains(&first, fact);
    }
    assert_contains(seen[1].last(), "(nothing is uncommitted)");
    assert!(seen.windows(2).all(|pair| pair[1].messages().starts_with(pair[0].messages())));
}

#[test]
fn asking_git_runs_nothing_that_the_repository_configures() {
    let world = World::new();
    world.given("a", "").given(".gitattributes", "* filter=mine").git_init().given("a", "");
    world.sh("git config core.fsmonitor 'touch ran' && git config filter.mine.clean 'touch ran'").assert_ok();
    world.script(&question("It is answered"), [read("a")]).pursue(&["--max-steps", "1"]).assert_ends(exit::PAUSED);
    assert_contains(world.endpoint.last("execution").text(), "## main");
    assert!(!world.exists("ran") && !world.home.join(".cache").exists());
}

#[test]
fn the_first_execution_request_stays_under_8_kb() {
    for command in ["pursue", "run"] {
        let world = World::new();
        for number in 0..100 {
            world.given(format!("source/module_{number}.py"), "");
        }
        world.git_init().sh("for file in source/*; do echo >> $file; done").assert_ok();
        world.script(&greeting(), [greet(), reported("Greeted.")]);
        world.jeden(&[&[command, "Greet", "--check", "test -e greeting.txt"], &GRANTS[..]].concat()).assert_ok();
        let first = &world.endpoint.seen("execution")[0].raw;
        assert!(first.len() < 8000, "{} bytes: {first}", first.len());
    }
}

#[test]
fn the_executor_is_asked_for_one_form_of_answer_and_one_rule_on_tests() {
    let system = |tool_calls: &str, command: &str, flags: &[&str]| {
        let world = World::new();
        world.set("JEDEN_TOOL_CALLS", tool_calls).set("JEDEN_COMMUNICATION_CODE", "hide");
        world.script(&question("It is answered"), [reported("So.")]);
        world.jeden(&[&[command, "Explain"], flags].concat()).assert_ok();
        world.endpoint.last("execution").system()
    };
    for (tool_calls, command, is_prose) in
        [("native", "pursue", true), ("native", "run", false), ("json", "pursue", false)]
    {
        let system = system(tool_calls, command, &[]);
        assert_eq!(
            (system.contains("Answer in prose"), system.contains("one JSON")),
            (is_prose, !is_prose),
            "{system}"
        );
        assert_lacks(system, "narrowest");
    }
    assert_contains(system("json", "pursue", &[]), "Never change the tests.");
    assert_lacks(system("json", "pursue", &["--may-edit", "tests/*"]), "Never change the tests.");
}

#[test]
fn the_plan_and_the_review_of_a_follow_up_see_the_earlier_turns() {
    let world = World::new();
    let (asked, mut session) = (question("It is answered"), None::<String>);
    let turns =
        [("List the options", "1. tabs 2. spaces"), ("Which is older?", "The first."), ("Name the second", "Spaces.")];
    world.given("private.txt", "seen by the executor alone");
    for (number, (prompt, answer)) in (1..).zip(turns) {
        world.script(&asked, [read("private.txt"), reported(answer)]);
        world.endpoint.script("review", [rubber_stamp_of(&asked, number, number)]);
        let outcome = match &session {
            Some(session) => world.jeden(&["resume", session, prompt, "--json"]),
            None => world.jeden(&["run", prompt, "--json"]),
        };
        session = Some(outcome.assert_complete().session_id());
    }
    let earlier =
        "User: List the options\nAgent: 1. tabs 2. spaces\n\nUser: Which is older?\nAgent: The first.\n</data";
    for stage in ["intake", "review"] {
        assert_contains(world.endpoint.last(stage).text(), earlier);
        assert_lacks(world.endpoint.last(stage).text(), "seen by the executor alone");
        assert_lacks(world.endpoint.seen(stage)[0].text(), "Earlier turns");
    }
}
