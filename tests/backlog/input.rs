//! What is refused before any work.

use crate::support::backlog::*;
use crate::support::*;

const TASKS: &str = "tasks: [{text: Do it, criteria: [{text: done, check: {file: calc.py}}]}]\n";

#[test]
fn a_faulty_backlog_is_refused_with_the_file_and_the_cause() {
    let after = |names: &str| format!("{TASKS}after: [{names}]\n");
    type Files<'a> = &'a [(&'a str, String)];
    let cases: [(Files<'_>, &str, &str); 11] = [
        (&[("a.yaml", after("b")), ("b.yaml", after("c")), ("c.yml", after("b"))], "b.yaml", "b → c → b"),
        (&[("a.yaml", after("a"))], "a.yaml", "a → a"),
        (&[("a.yaml", after("b.yaml")), ("b.yaml", TASKS.into())], "a.yaml", "`b.yaml`, which is no item"),
        (&[("a.yaml", TASKS.into()), ("a.yml", TASKS.into())], "a.yml", "has the name `a` too"),
        (&[("a.yaml", TASKS.into()), ("b.yaml", format!("{TASKS}check: [true]"))], "b.yaml", "'check' was unexpected"),
        (&[("a.json", "{\"tasks\": [".into())], "a.json:1", "correct the file"),
        (&[("a.md", "Do it".into())], "a.md", "--no-review needs"),
        (&[("a.md", "---\nchecks: [true]\n---\nDo it".into())], "a.md:2", "checks"),
        (&[("a.md", "---\nafter: [a]\nDo it".into())], "a.md:1", "no second line of `---`"),
        (&[("a.yaml", TASKS.replace("calc.py", "../calc.py"))], "a.yaml", "is not inside the workspace"),
        (&[("notes.txt", "Do it".into())], "backlog", "holds no item"),
    ];
    let mut night = Night::new(Runs::Here);
    for (files, place, cause) in cases {
        night.sh("rm -f ../backlog/*").assert_ok();
        files.iter().for_each(|(name, text)| _ = night.given(format!("../backlog/{name}"), text));
        night.pass(&["--junit", "../night.xml"]).assert_code(exit::USAGE).assert_says(place).assert_says(cause);
        assert_contains(night.read("../night.xml"), r#"errors="1""#);
    }
    assert_eq!((night.git("branch --list night"), night.sessions().len()), (String::new(), 0));
}

#[test]
fn what_would_stop_every_item_is_found_first() {
    let night = Night::new(Runs::Here);
    night.given("../backlog/a.md", "Do it");
    let run =
        |flags: &[&str]| night.jeden(&[&["backlog", "run", "../backlog"], flags].concat()).assert_code(exit::USAGE);
    run(&["--land", "two words"]).assert_says("as the name of a branch");
    run(&["--land", "origin/main"]).assert_says("as the name of a branch");
    run(&["--land", "main/night"]).assert_says("cannot make the branch");
    run(&["--land", "main"]).assert_says("is checked out in");
    run(&["--land", "night", "--cwd", "../backlog"]).assert_says("is in no git checkout");
    run(&["--land", "night", "--temporal", "127.0.0.1:1"]).assert_says("no remote named origin");
    night.git("remote add origin .");
    run(&["--land", "night", "--temporal", "127.0.0.1:1", "--allow-write"]).assert_says("give it to each jeden-worker");
    night.jeden(&["backlog", "status"]).assert_code(exit::USAGE).assert_says("no such backlog");
    night.unset("OPENAI_BASE_URL");
    run(&["--land", "night"]).assert_says("OPENAI_BASE_URL");
    assert_eq!((night.git("branch --list night"), night.sessions().len()), (String::new(), 0));
}

#[test]
fn without_the_worker_it_says_how_to_install_it() {
    let night = Night::new(Runs::Here);
    night.simple("a", json!({})).git("remote add origin .");
    let alone = night.root.join("jeden");
    std::fs::hard_link(binary("jeden"), &alone).or_else(|_| std::fs::copy(binary("jeden"), &alone).map(drop)).unwrap();
    let mut command = night.command(alone);
    command
        .args(["backlog", "run", "../backlog", "--land", "night", "--temporal", "127.0.0.1:1"])
        .env("PATH", "/usr/bin:/bin");
    night.run(command).assert_code(exit::USAGE).assert_says("cargo install --locked --path runner/worker");
}

#[test]
fn any_name_stays_a_name_and_an_item_with_wrong_terms_stops_alone() {
    let mut night = Night::new(Runs::Here);
    night.simple("a", json!({})).item("wrong", "true", "no-such-program", json!({}));
    night.sh("mv ../backlog/a.json '../backlog/-x ż|$(y).lock.json'").assert_ok();
    let outcome = night.pass(&["--summary", "../night.md"]).assert_code(exit::BLOCKED);
    assert_eq!(night.audit(&outcome), ["-x ż|$(y).lock"]);
    assert_contains(item(&outcome, "wrong")["detail"].as_str().unwrap(), "cannot start");
    assert_contains(item(&outcome, "wrong")["next"][0].as_str().unwrap(), "correct its file");
    night
        .unset("OPENAI_BASE_URL")
        .jeden(&["backlog", "retry"])
        .assert_code(exit::USAGE)
        .assert_says("Or give --executor");
    assert_contains(night.read("../night.md"), r"| -x ż\|\$(y).lock | complete |");
}
