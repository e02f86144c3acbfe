//! jeden beside Codex and pi, on one scripted job. It installs them, and then runs in a network namespace of its own.

mod agents;
mod billing;
mod model;

use std::env;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use jeden_tests::project_root;

use self::agents::{AGENTS, Agent, Watch};
use crate::measure::{median, milliseconds};

const LONG_OUTPUT: &str = "printf '%063d\\n' $(seq 128)";
const SOURCE_LIKE_OUTPUT: &str = "seq -f 'let value = compute(input, %g); // one of the cases' 40";
const BILLED_STEPS: usize = 20;

#[derive(clap::Args)]
pub struct Options {
    /// Where the other agents are installed [default: target/peers]
    #[arg(long)]
    dir: Option<PathBuf>,
    #[arg(long, default_value_t = 5)]
    runs: usize,
    #[arg(long, default_value_t = 200, value_parser = clap::value_parser!(u16).range(20..))]
    steps: u16,
    /// Set by the benchmark itself
    #[arg(long, hide = true)]
    cut_off: bool,
}

pub fn run(options: &Options) {
    let folder = options.dir.clone().unwrap_or_else(|| project_root().join("target/peers"));
    if !options.cut_off {
        agents::install(&folder);
        let script = r#"ip link set lo up && exec "$@" --cut-off"#;
        let error = Command::new("unshare")
            .args(["--map-root-user", "--net", "sh", "-c", script, "sh"])
            .args(env::args())
            .exec();
        panic!("cannot start unshare: {error}");
    }
    let measure = |agent: &Agent| {
        let each_run = |figure: &dyn Fn() -> Duration| milliseconds(median((0..options.runs).map(|_| figure())));
        let job = |steps: u16, command| agent.do_job(&folder, steps.into(), command, Watch::Clock);
        let billed = billing::of(&agent.do_job(&folder, BILLED_STEPS, SOURCE_LIKE_OUTPUT, Watch::Requests).bodies);
        let mut peaks: Vec<u64> =
            (0..options.runs).map(|_| agent.do_job(&folder, 0, "", Watch::Memory).peak_bytes).collect();
        peaks.sort_unstable();
        [
            ("start to the first execution request (ms)", each_run(&|| job(0, "").start)),
            ("a step that runs `true` (ms)", each_run(&|| median(job(options.steps, "true").steps))),
            (
                "the last 20 steps that print 8 kB (ms)",
                each_run(&|| median(job(options.steps, LONG_OUTPUT).steps.into_iter().rev().take(20))),
            ),
            ("peak memory, for one answer (MB)", peaks[peaks.len() / 2] as f64 / 1e6),
            ("installed size (MB)", agent.size(&folder) as f64 / 1e6),
            ("input tokens of 20 steps, in all", billed.all as f64),
            ("... of which a cache cannot serve", (billed.all - billed.cached) as f64),
        ]
    };
    let [ours, codex, pi] = AGENTS.each_ref().map(measure);
    println!("{:<44} {:>9} {:>9} {:>9} {:>18}", "measure", "jeden", "Codex", "pi", "beside the better");
    for (((name, ours), (_, codex)), (_, pi)) in ours.into_iter().zip(codex).zip(pi) {
        println!("{name:<44} {ours:>9.1} {codex:>9.1} {pi:>9.1} {:>18.3}", ours / codex.min(pi));
    }
}
