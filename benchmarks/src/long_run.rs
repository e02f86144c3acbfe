//! Time per step and memory, through one pursuit of many steps and compactions.

use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use jeden_tests::*;

use crate::measure::{median, milliseconds, peak_megabytes};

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
    megabytes: f64,
}

pub fn run(options: &Options) {
    let steps = options.steps as usize;
    let world = World::new();
    let (samples, process) = (Arc::new(Mutex::new(Vec::new())), Arc::new(OnceLock::new()));
    let (recorded, watched) = (samples.clone(), process.clone());
    let next_step = step(move |request| {
        let mut samples = recorded.lock().unwrap();
        let megabytes = peak_megabytes(*watched.wait()).expect("this benchmark needs Linux's /proc");
        samples.push(Sample { at: request.received, megabytes });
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
        let step = median(samples.windows(2).map(|pair| pair[1].at - pair[0].at));
        let range = format!("{}-{}", index * tenth + 1, (index + 1) * tenth);
        println!("{range:>15} {:>18.2} {:>16.1}", milliseconds(step), samples[tenth - 1].megabytes);
    }
    println!("{} compactions", outcome.transcript().matches("\"type\":\"context_replaced\"").count());
}
