//! What a run's exit status and output say beyond its tests.

use jeden_contracts::proof::{CheckRun, Runner};

use crate::pinning::Reach;

/// Whether the exit status is the runner's own for its failed tests, and nothing else failed. Exit 0 needs no
/// explanation.
pub fn explains_status(run: &CheckRun, reach: &Reach) -> bool {
    let (Some(code), Some(census)) = (run.exit_code, &run.census) else { return run.succeeded };
    let is_own = |runner: &Runner| match runner {
        Runner::Cargo => code == 101,
        Runner::Nextest => code == 100,
        Runner::Mocha => usize::try_from(code) == Ok(census.failures + census.unloaded.len()),
        _ => code == 1,
    };
    let is_makes = code == 2 && run.output.contains("make: *** [");
    let is_explained = !census.is_clean() && (is_makes || census.runners.iter().any(is_own));
    run.succeeded || (is_explained && !reach.outlives_runner)
}

/// Which tool replayed a cached result instead of running, in words.
pub fn replayed(output: &str) -> Option<String> {
    let is_replay = |line: &&str| {
        (line.starts_with("ok  \t") && line.contains("\t(cached)")) || line.contains("cache hit, replaying")
    };
    output.lines().find(is_replay).map(|line| format!("a cached result was replayed: {line}"))
}
