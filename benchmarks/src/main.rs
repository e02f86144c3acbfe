//! `npm run bench -- NAME`. Each benchmark drives the release binaries, or those in `$CONTRACT_BIN_DIR`.
#![allow(clippy::unwrap_used, reason = "a benchmark that cannot run should stop where it fails")]

mod backlog;
mod cheats;
mod crashes;
mod crowd;
mod grep;
mod harness;
mod install;
mod ledger;
mod long_run;
mod measure;
mod peers;
mod proof;
mod safekeeping;
mod scale;
mod sessions;
mod sources;
mod usage;
mod workspace;

use clap::Parser;
use scale::Scale;

#[derive(Parser)]
#[command(about)]
struct Arguments {
    #[command(subcommand)]
    benchmark: Benchmark,
    /// Passed by `cargo bench`
    #[arg(long, global = true, hide = true)]
    bench: bool,
}

#[derive(clap::Subcommand)]
enum Benchmark {
    /// Land a backlog on this machine and on Temporal, in peace and while its processes are killed
    Backlog(backlog::Options),
    /// Try scripted cheats and honest changes on real libraries
    Cheats(cheats::Options),
    /// Kill pursuits at random points and continue each; with --kills, also undo, apply and prune
    Crashes(crashes::Options),
    /// Run many pursuits at once in one workspace and count their usage records
    Crowd(crowd::Options),
    /// Compare target-contracts with cargo test and nextest on a crate from the registry
    Harness(harness::Options),
    /// Time a cold cargo install beside that of another commit
    Install(install::Options),
    /// Compare start, steps, memory, size and tokens with those of Codex and pi; it needs npm, unshare and ip
    Peers(peers::Options),
    /// Compare jeden prove with one bare run of the suite
    Proof(proof::Options),
    /// Follow memory and time per step through one long pursuit
    LongRun(long_run::Options),
    /// List and search many sessions
    Sessions(sessions::Options),
    /// Run the four benchmarks below
    Scaling(Scale),
    /// Compare a round with git status, on 10,000 and 100,000 files
    Workspace(Scale),
    /// Compare opening a session with sha256sum, on 100,000 and 1,000,000 events
    Ledger(Scale),
    /// Append to a usage file of 10,000 and 100,000 records
    Usage(Scale),
    /// Compare grep_regex with ripgrep, on 10,000 and 100,000 files
    Grep(Scale),
}

fn main() {
    match Arguments::parse().benchmark {
        Benchmark::Backlog(options) => backlog::run(&options),
        Benchmark::Cheats(options) => cheats::run(&options),
        Benchmark::Crashes(options) => crashes::run(&options),
        Benchmark::Crowd(options) => crowd::run(&options),
        Benchmark::Harness(options) => harness::run(&options),
        Benchmark::Install(options) => install::run(&options),
        Benchmark::Peers(options) => peers::run(&options),
        Benchmark::Proof(options) => proof::run(&options),
        Benchmark::LongRun(options) => long_run::run(&options),
        Benchmark::Sessions(options) => sessions::run(&options),
        Benchmark::Scaling(scale) => {
            for run in [workspace::run, ledger::run, usage::run, grep::run] {
                run(&scale);
                println!();
            }
        }
        Benchmark::Workspace(scale) => workspace::run(&scale),
        Benchmark::Ledger(scale) => ledger::run(&scale),
        Benchmark::Usage(scale) => usage::run(&scale),
        Benchmark::Grep(scale) => grep::run(&scale),
    }
}
