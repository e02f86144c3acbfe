use std::time::{Duration, Instant};

use jeden_tests::{World, call, json, question};

const PATTERNS: [&str; 3] = ["rare_marker", r"fn \w+_99\(", r"(?i)\bVALUE\s+=\s+\d+7;"];
const REPEATS: usize = 7;

#[derive(clap::Args)]
pub struct Options {
    /// The smaller of the two sizes
    #[arg(long, default_value_t = 10_000)]
    files: usize,
}

/// jeden's time is a whole step, from one model request to the next, and ripgrep's a whole process.
pub fn run(options: &Options) {
    println!("{:>8} {:<28} {:>11} {:>13} {:>6}", "files", "pattern", "jeden (ms)", "ripgrep (ms)", "ratio");
    for files in [options.files, options.files * 10] {
        let world = tree(files);
        for pattern in PATTERNS {
            let (ours, theirs) = (steps(&world, pattern), median((0..REPEATS).map(|_| ripgrep(&world, pattern))));
            let [ours, theirs] = [ours, theirs].map(|time| time.as_secs_f64() * 1e3);
            println!("{files:>8} {pattern:<28} {ours:>11.1} {theirs:>13.1} {:>6.2}", ours / theirs);
        }
    }
}

fn tree(files: usize) -> World {
    let world = World::new();
    for file in 0..files {
        let function = |line| format!("fn f{file}_{line}(x: u32) -> u32 {{ let value = {}; x }}\n", file * line);
        let marker = if file % 1000 == 0 { "// rare_marker\n" } else { "" };
        let text = (50..100).map(function).collect::<String>() + marker;
        world.given(format!("src/{}/{}/{file}.rs", file / 1000, file / 50 % 20), text);
    }
    world
}

fn steps(world: &World, pattern: &str) -> Duration {
    // Each spelling differs, or jeden would stop the repetition.
    let search = |repeat| call("grep_regex", json!({"expr": pattern, "path": "./".repeat(repeat)}));
    let earlier = world.endpoint.seen("execution").len();
    world.script(&question("the answer is given"), (1..=REPEATS).map(search)).pursue(&[]).assert_complete();
    let requests = world.endpoint.seen("execution");
    assert!(requests.last().unwrap().tool_results().iter().all(|found| found.starts_with("src/")));
    median(requests[earlier..].windows(2).map(|pair| pair[1].received - pair[0].received))
}

fn ripgrep(world: &World, pattern: &str) -> Duration {
    let started = Instant::now();
    let found = world.command("rg").args(["--hidden", "--line-number", pattern, "."]).output();
    assert!(found.expect("ripgrep is installed").status.success());
    started.elapsed()
}

fn median(times: impl Iterator<Item = Duration>) -> Duration {
    let mut times: Vec<_> = times.collect();
    times.sort();
    times[times.len() / 2]
}
