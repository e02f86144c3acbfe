use std::time::Instant;

use jeden_tests::drills;

#[derive(clap::Args)]
pub struct Options {
    #[arg(long, default_value_t = 32)]
    pursuits: usize,
    /// Tool calls in each
    #[arg(long, default_value_t = 100)]
    steps: usize,
}

pub fn run(options: &Options) {
    let started = Instant::now();
    let calls = drills::crowd(options.pursuits, options.steps);
    println!(
        "{} pursuits made {calls} model calls in {:.1?}; each has one usage record",
        options.pursuits,
        started.elapsed()
    );
}
