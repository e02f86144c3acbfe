//! Listing and searching many sessions, beside `grep`.

use std::fs;

use jeden_tests::{World, plan, read, write};

use crate::measure::median_of;

const RUNS: usize = 5;

#[derive(clap::Args)]
pub struct Options {
    #[arg(long, default_value_t = 10_000)]
    sessions: usize,
}

pub fn run(options: &Options) {
    let world = World::new();
    world.given("source.txt", "a line of source code that the executor reads\n".repeat(200));
    world.script(&plan(["notes.txt exists"]), [read("source.txt"), write("notes.txt", "a needle")]);
    let original = world.pursue(&["--allow-write"]).assert_complete().session();
    for number in 1..options.sessions {
        let copy = world.session_root().join(format!("copy-{number:06}"));
        fs::create_dir(&copy).unwrap();
        for name in ["state.json", "completion.json", "transcript.jsonl"] {
            fs::copy(original.join(name), copy.join(name)).unwrap();
        }
    }
    let kilobytes = fs::metadata(original.join("transcript.jsonl")).unwrap().len() / 1000;
    println!("{} sessions with {kilobytes} kB of transcript each; median of {RUNS} runs", options.sessions);

    let all = options.sessions;
    for (arguments, expected) in
        [(&["sessions"][..], all), (&["search-sessions", "needle"], all), (&["search-sessions", "nowhere"], 0)]
    {
        let time = median_of(RUNS, || {
            let listing = world.jeden(arguments).assert_ok().stdout;
            assert_eq!(listing.lines().count() - 1, expected);
        });
        println!("jeden {:<24} {:>6.3} s  {expected} found", arguments.join(" "), time.as_secs_f64());
    }
    let floor =
        median_of(RUNS, || world.sh(r#"grep -rliF nowhere "$HOME/.jeden/sessions" --include=transcript.jsonl"#));
    println!("{:<30} {:>6.3} s", "grep -rliF nowhere", floor.as_secs_f64());
}
