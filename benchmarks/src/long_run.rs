use std::fs;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use jeden_tests::*;

#[derive(clap::Args)]
pub struct Options {
    #[arg(long, default_value_t = 10_000, value_parser = clap::value_parser!(u32).range(20..))]
    steps: u32,
    /// The model's window, in tokens
    #[arg(long, default_value_t = 128_000)]
    window: u64,
}

struct Sample {
    at: Instant,
    resident_kb: u64,
}

pub fn run(options: &Options) {
    let steps = options.steps as usize;
    let world = World::new();
    let (samples, process) = (Arc::new(Mutex::new(Vec::new())), Arc::new(OnceLock::new()));
    let (recorded, watched) = (samples.clone(), process.clone());
    let next_step = step(move |request| {
        let mut samples = recorded.lock().unwrap();
        samples.push(Sample { at: request.received, resident_kb: resident_kb(*watched.wait()) });
        match samples.len() {
            number if number < steps => shell(&format!("seq {number} {}", number + 200)),
            number if number == steps => write("notes.txt", "hello"),
            _ => done(),
        }
    });
    world.script(&plan(["notes.txt says hello"]), []).set("JEDEN_CONTEXT_MAX_TOKENS", options.window.to_string());
    world.endpoint.forget_requests().script("execution", [next_step]).script("compaction", [say("Counting on.")]);
    let running = world.spawn_pursuit(&["--allow-write", "--allow-command"]);
    process.set(running.id()).unwrap();
    let outcome = running.wait_at_most(Duration::from_secs(3600)).assert_complete();

    println!("{:>15} {:>18} {:>16}", "steps", "median step (ms)", "peak RSS (MB)");
    let tenth = steps / 10;
    for (index, samples) in samples.lock().unwrap().chunks_exact(tenth).enumerate() {
        let mut times: Vec<_> = samples.windows(2).map(|pair| pair[1].at - pair[0].at).collect();
        times.sort();
        let peak = samples.iter().map(|sample| sample.resident_kb).max().unwrap();
        let range = format!("{}-{}", index * tenth + 1, (index + 1) * tenth);
        println!("{range:>15} {:>18.2} {:>16.1}", times[times.len() / 2].as_secs_f64() * 1e3, peak as f64 / 1e3);
    }
    println!("{} compactions", outcome.transcript().matches("\"type\":\"context_replaced\"").count());
}

fn resident_kb(process: u32) -> u64 {
    let status = fs::read_to_string(format!("/proc/{process}/status")).expect("this benchmark needs Linux's /proc");
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).unwrap();
    line.trim().trim_end_matches(" kB").parse().unwrap()
}
