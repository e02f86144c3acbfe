//! The controller's own time in a round, from a final answer through the review to the next step, beside `git status`.

use std::time::{Duration, Instant};

use jeden_tests::{Request, World, approval, done, json, plan, say, step, write};

use crate::measure::{median, median_of, milliseconds};
use crate::scale::Scale;
use crate::sources;

const ROUNDS: usize = 9;

pub fn run(scale: &Scale) {
    println!(
        "{:>8} {:<28} {:>14} {:>11} {:>16} {:>6}",
        "files", "case", "baseline (ms)", "round (ms)", "git status (ms)", "ratio"
    );
    for files in scale.sizes(10_000) {
        let world = World::new();
        sources::write(&world, "src", files);
        world.given(".gitignore", "/generated\n/.jeden\n");
        // Git would otherwise pack its objects in the background, on the same cores.
        world.sh("git config --global gc.auto 0").assert_ok();
        world.git_init();
        report(&world, files, "the controller alone", &[]);
        report(&world, files, "with a scratch view", &["--check", "test -s notes.txt"]);
        sources::write(&world, "generated", files);
        report(&world, files, "with as many ignored files", &[]);
    }
}

fn report(world: &World, files: usize, case: &str, flags: &[&str]) {
    world.sh("rm -f notes.txt && sync").assert_ok();
    let git_status = || assert!(world.command("git").arg("status").output().unwrap().status.success());
    let theirs = median_of(ROUNDS, git_status);
    let (baseline, round) = pursue(world, flags);
    let [baseline, ours, theirs] = [baseline, round, theirs].map(milliseconds);
    println!("{files:>8} {case:<28} {baseline:>14.0} {ours:>11.1} {theirs:>16.1} {:>6.2}", ours / theirs);
}

/// The time to the first request, and the median round. Each round changes one file, and only the last is approved.
fn pursue(world: &World, flags: &[&str]) -> (Duration, Duration) {
    let plan = plan(["notes.txt is good enough"]);
    world.script(&plan, (0..=ROUNDS).flat_map(|round| [write("notes.txt", &format!("draft {round}")), done()]));
    let review = move |shown: &Request| {
        let mut verdict = approval(&plan, &shown.observations());
        if !shown.text().contains(&format!("draft {ROUNDS}")) {
            verdict["tasks"][0]["status"] = json!("continue");
            verdict["tasks"][0]["criteria"][0]["satisfied"] = json!(false);
        }
        say(verdict)
    };
    world.endpoint.script("review", [step(review)]);

    let [earlier, earlier_steps] = [world.endpoint.requests().len(), world.endpoint.seen("execution").len()];
    let started = Instant::now();
    world.spawn_pursuit(&[&["--allow-write"], flags].concat()).wait_at_most(Duration::from_secs(900)).assert_complete();
    let steps = world.endpoint.seen("execution");
    let rounds: Vec<_> =
        steps[earlier_steps + 1..].chunks_exact(2).map(|ends| ends[1].received - ends[0].received).collect();
    assert_eq!(rounds.len(), ROUNDS);
    (world.endpoint.requests()[earlier].received - started, median(rounds))
}
