use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::panic::catch_unwind;

use jeden_tests::drills;

#[derive(clap::Args)]
pub struct Options {
    /// How many pursuits to kill
    #[arg(long, default_value_t = 500)]
    pursuits: usize,
    /// Instead, spread this many kills over pursuits, undo, apply and prune, while a user edits
    #[arg(long, conflicts_with = "pursuits")]
    kills: Option<usize>,
    /// How many drills of --kills run at once
    #[arg(long, default_value = "1")]
    jobs: NonZeroUsize,
    /// The seed of the first
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

pub fn run(options: &Options) {
    if let Some(kills) = options.kills {
        return crate::safekeeping::run(kills, options.seed, options.jobs);
    }
    let mut kills_by_stage = BTreeMap::<String, usize>::new();
    let mut interrupted_calls = 0;
    let drill = |seed| catch_unwind(|| drills::crash(seed)).unwrap_or_else(|_| panic!("seed {seed} failed"));
    // A pursuit that ends before its kill does not count.
    for crashes in (options.seed..).map(drill).filter(|crashes| !crashes.kills.is_empty()).take(options.pursuits) {
        interrupted_calls += crashes.interrupted_calls;
        for stage in crashes.kills {
            *kills_by_stage.entry(stage).or_default() += 1;
        }
    }
    println!("{} pursuits were killed and completed, with nothing lost and no effect repeated", options.pursuits);
    println!("{} kills, by stage: {kills_by_stage:?}", kills_by_stage.values().sum::<usize>());
    println!("{interrupted_calls} tool calls were cut short");
}
