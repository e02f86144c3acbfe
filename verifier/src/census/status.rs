//! What a run's exit status and output say beyond its tests.

use jeden_contracts::proof::{CheckRun, Runner};

use super::runners::ALL;
use crate::pinning::Reach;

/// The task runners' caches. Each test runner sees to its own.
pub const WITHOUT_CACHES: &str = "export TURBO_FORCE=true NX_SKIP_NX_CACHE=true NX_DISABLE_NX_CACHE=true";

/// A task runner, and what it prints in place of a run.
const REPLAYS: [(&str, &str); 7] = [
    ("turbo", ": cache hit, replaying"),
    ("turbo", ": cache hit, suppressing"),
    ("nx", "[local cache]"),
    ("nx", "[remote cache]"),
    ("nx", "[existing outputs match the cache"),
    ("nx", "Nx read the output from the cache"),
    ("Bazel", "(cached) PASSED"),
];

/// Whether the exit status is the runner's own for its failed tests, and nothing else failed. Exit 0 needs no
/// explanation.
pub fn explains_status(run: &CheckRun, reach: &Reach) -> bool {
    if run.succeeded {
        return true;
    }
    let (Some(code), Some(census)) = (run.exit_code, &run.census) else { return false };
    let Some(code) = behind_make(code, &run.output) else { return false };
    // A report does not say who wrote it, so it may be any runner's.
    let is_reported = census.runners.contains(&Runner::Junit);
    let runners = || ALL.iter().filter(|runner| is_reported || census.runners.contains(&runner.id()));
    let fails_otherwise = |line: &str| ALL.iter().any(|runner| runner.fails_otherwise(line.trim_start()));
    !census.is_clean()
        && !reach.outlives_runner
        && runners().any(|runner| runner.is_failing_status(code, census))
        && !run.output.lines().any(fails_otherwise)
}

/// make exits 2 whatever failed, and prints the status of the recipe. `None` if more than one failed, as under `-k`.
fn behind_make(code: i32, output: &str) -> Option<i32> {
    const MAKES_OWN: i32 = 2;
    let statuses: Vec<i32> = output.lines().filter_map(recipe_status).collect();
    if code != MAKES_OWN {
        return Some(code);
    }
    // The rest may be other makes, which pass the failure up.
    let Some((first, rest)) = statuses.split_first() else { return Some(code) };
    rest.iter().all(|status| *status == MAKES_OWN).then_some(*first)
}

/// `make[1]: *** [Makefile:2: test] Error 1`, whose last word but one is translated.
fn recipe_status(line: &str) -> Option<i32> {
    let (program, rest) = line.split_once(": ")?;
    let (_, ending) = rest.rsplit_once("] ").filter(|_| program.trim_start_matches('g').starts_with("make"))?;
    ending.split(' ').nth(1)?.parse().ok()
}

/// Which tool replayed a cached result instead of running, in words.
pub fn replayed(output: &str) -> Option<String> {
    output.lines().find_map(|line| {
        let task_runner = REPLAYS.iter().find(|(_, sign)| line.contains(sign)).map(|(tool, _)| *tool);
        let tool = task_runner.or_else(|| ALL.iter().find_map(|runner| runner.replayer(line)))?;
        let line = line.split_whitespace().collect::<Vec<_>>().join(" ");
        Some(format!("{tool} replayed a cached result instead of running (`{line}`)"))
    })
}

/// If the runner gave up at a failure, what would make it go on.
pub fn cut_short(output: &str) -> Option<&'static str> {
    ALL.iter().find_map(|runner| runner.cut_short(output))
}
