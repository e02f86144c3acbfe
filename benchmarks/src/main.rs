//! Benchmarks. They drive the `jeden` that lies beside this binary, or the one in `$CONTRACT_BIN_DIR`.
#![allow(clippy::unwrap_used, reason = "a benchmark that cannot run should stop where it fails")]

mod cheats;
mod crashes;
mod crowd;
mod grep;
mod harness;
mod long_run;
mod sessions;
mod usage;

use clap::Parser;

#[derive(Parser)]
#[command(about)]
enum Benchmark {
    /// Try scripted cheats and honest changes on real libraries
    Cheats(cheats::Options),
    /// Kill pursuits at random points and continue each to completion
    Crashes(crashes::Options),
    /// Run many pursuits at once in one workspace and count their usage records
    Crowd(crowd::Options),
    /// Compare grep_regex with ripgrep, on a tree of one and of ten times the size
    Grep(grep::Options),
    /// Compare target-contracts with cargo test and nextest on a crate from the registry
    Harness(harness::Options),
    /// Follow memory and time per step through one long pursuit
    LongRun(long_run::Options),
    /// List and search many sessions
    Sessions(sessions::Options),
    /// Append to a usage file of one and of ten times the size
    Usage(usage::Options),
}

fn main() {
    match Benchmark::parse() {
        Benchmark::Cheats(options) => cheats::run(&options),
        Benchmark::Crashes(options) => crashes::run(&options),
        Benchmark::Crowd(options) => crowd::run(&options),
        Benchmark::Grep(options) => grep::run(&options),
        Benchmark::Harness(options) => harness::run(&options),
        Benchmark::LongRun(options) => long_run::run(&options),
        Benchmark::Sessions(options) => sessions::run(&options),
        Benchmark::Usage(options) => usage::run(&options),
    }
}
