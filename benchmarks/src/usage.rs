use std::time::{Duration, Instant};

use jeden_contracts::chat::{Billing, Cost, Spend};
use jeden_ledger::usage::UsageLedger;
use jeden_tests::World;

const TIMED_APPENDS: usize = 1000;

#[derive(clap::Args)]
pub struct Options {
    /// The smaller of the two sizes
    #[arg(long, default_value_t = 10_000)]
    records: usize,
}

pub fn run(options: &Options) {
    let spend = Spend {
        model: "provider/model".into(),
        cost: Some(Cost::default()),
        billing: Some(Billing::default()),
        ..Spend::default()
    };
    println!("{:>10} {:>20} {:>18}", "records", "median append (µs)", "jeden stats (ms)");
    for records in [options.records, options.records * 10] {
        let world = World::new();
        let ledger = UsageLedger::new(&world.workspace);
        let mut times: Vec<_> = (0..records).map(|_| timed(|| ledger.append(&spend).unwrap())).collect();
        let last = &mut times[records.saturating_sub(TIMED_APPENDS)..];
        last.sort();
        let stats = timed(|| assert_eq!(world.jeden(&["stats", "--json"]).json()["calls"], records));
        println!("{records:>10} {:>20.1} {:>18}", last[last.len() / 2].as_secs_f64() * 1e6, stats.as_millis());
    }
}

fn timed(work: impl FnOnce()) -> Duration {
    let started = Instant::now();
    work();
    started.elapsed()
}
