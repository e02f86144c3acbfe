//! `grep_regex` as a whole step, from one model request to the next, beside a whole ripgrep process.

use std::time::Duration;

use jeden_tests::{World, call, json, question};

use crate::measure::{median, median_of, milliseconds};
use crate::scale::Scale;
use crate::sources;

const PATTERNS: [&str; 3] = ["rare_marker", r"fn \w+_99\(", r"(?i)\bVALUE\s+=\s+\d+7;"];
const REPEATS: usize = 7;

pub fn run(scale: &Scale) {
    println!("{:>8} {:<28} {:>11} {:>13} {:>6}", "files", "pattern", "jeden (ms)", "ripgrep (ms)", "ratio");
    for files in scale.sizes(10_000) {
        let world = World::new();
        sources::write(&world, "src", files);
        for pattern in PATTERNS {
            let times = [steps(&world, pattern), median_of(REPEATS, || ripgrep(&world, pattern))];
            let [ours, theirs] = times.map(milliseconds);
            println!("{files:>8} {pattern:<28} {ours:>11.1} {theirs:>13.1} {:>6.2}", ours / theirs);
        }
    }
}

fn steps(world: &World, pattern: &str) -> Duration {
    // Each spelling differs, or jeden would stop the repetition.
    let search = |repeat| call("grep_regex", json!({"expr": pattern, "path": "./".repeat(repeat)}));
    let earlier = world.endpoint.seen("execution").len();
    world.script(&question("the answer is given"), (1..=REPEATS).map(search)).pursue(&[]).assert_complete();
    let requests = world.endpoint.seen("execution");
    assert!(requests.last().unwrap().tool_results().iter().all(|found| found.starts_with("src/")));
    median(requests[earlier..].windows(2).map(|pair| pair[1].received - pair[0].received))
}

fn ripgrep(world: &World, pattern: &str) {
    let found = world.command("rg").args(["--hidden", "--line-number", pattern, "."]).output();
    assert!(found.expect("ripgrep is installed").status.success());
}
