use std::time::Duration;

use jeden_tests::backlog::Runs;
use jeden_tests::backlog_drill::{Drill, Survived};

#[derive(clap::Args)]
pub struct Options {
    /// How many items a night has
    #[arg(long, default_value_t = 200)]
    items: usize,
    /// Leave out Temporal, which needs jeden-worker and the temporal command
    #[arg(long)]
    local: bool,
    /// It decides the order of the items and the times of the kills
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

pub fn run(&Options { items, local, seed }: &Options) {
    // After a kill, Temporal takes some seconds to notice.
    let runners = [(Runs::Here, Duration::from_secs(2)), (Runs::OnTemporal, Duration::from_secs(20))];
    for (runs, peace) in runners.into_iter().take(if local { 1 } else { 2 }) {
        for longest_peace in [None, Some(peace)] {
            let Survived { kills, time } = Drill { runs, items, seed, longest_peace, most_kills: items }.run();
            let rate = items as f64 / time.as_secs_f64() * 60.0;
            println!("{runs:?}: {items} items landed once each in {time:.0?}, {rate:.0} a minute; kills: {kills:?}");
        }
    }
}
