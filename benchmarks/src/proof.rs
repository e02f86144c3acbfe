//! The time of `jeden prove`, beside one bare run of the suite.

use std::path::PathBuf;
use std::time::Duration;

use jeden_tests::{Outcome, World, exit};

use crate::measure::{median, timed};
use crate::sources;

const CHECK: &str = "python3 -B -m unittest";
const TESTS_IN_A_FILE: usize = 5;
const PATIENCE: Duration = Duration::from_hours(1);
const CASES: [&str; 5] = [
    "accepts a new function with its test",
    "... again, on the same base",
    "refuses the same with a regression",
    "accepts a fix of a failing test",
    "... again, on the same base",
];

#[derive(clap::Args)]
pub struct Options {
    /// The fastest time of so many counts, since a busy host only ever adds to it
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..))]
    rounds: u8,
    /// Also at ten times the tests, the hunks and the files
    #[arg(long)]
    scale: bool,
    /// Instead, the last commits of this checkout, in a copy of it
    #[arg(long, value_name = "DIR", requires_all = ["check", "bug"])]
    project: Option<PathBuf>,
    /// Its test command
    #[arg(long)]
    check: Option<String>,
    /// A shell line that breaks its code, for a proof that refuses
    #[arg(long, value_name = "CMD")]
    bug: Option<String>,
    #[arg(long, default_value_t = 6)]
    commits: usize,
}

/// A suite whose tests each take a tenth of a second of one core.
#[derive(Clone, Copy)]
struct Size {
    tests: usize,
    hunks: usize,
    other_files: usize,
}

struct Round {
    bare: Duration,
    /// In the order of [`CASES`].
    proofs: [Duration; CASES.len()],
}

pub fn run(options: &Options) {
    println!("{:<58} {:>9} {:>10} {:>6}", "case", "bare (s)", "proof (s)", "ratio");
    if let Options { project: Some(folder), check: Some(check), bug: Some(bug), commits, .. } = options {
        return real_project(folder, check, bug, *commits);
    }
    let (usual, loops) = (Size { tests: 100, hunks: 1, other_files: 0 }, loops_in_a_tenth_of_a_second());
    let rounds: Vec<_> = (0..options.rounds).map(|_| every_verdict(usual, loops)).collect();
    let bare = rounds.iter().map(|round| round.bare).min().unwrap();
    for (at, case) in CASES.into_iter().enumerate() {
        print_row(case, bare, rounds.iter().map(|round| round.proofs[at]).min().unwrap());
    }
    let larger = [
        Size { tests: 1000, ..usual },
        Size { hunks: 10, ..usual },
        Size { hunks: 100, ..usual },
        Size { other_files: 10_000, ..usual },
        Size { other_files: 100_000, ..usual },
    ];
    for size in larger.into_iter().filter(|_| options.scale) {
        let (world, Size { tests, hunks, other_files }) = (project(size, loops), size);
        let bare = bare_run(&world, CHECK);
        add_tested_functions(&world, size);
        let (time, outcome) = prove(&world, CHECK, "HEAD");
        print_row(&format!("{tests} tests, {hunks} hunks, {other_files} more files"), bare, time);
        let summary = outcome.assert_ok().json();
        let unnoticed_lines = summary["rules"].as_array().unwrap().last().unwrap();
        println!("    {}", unnoticed_lines["detail"].as_str().unwrap());
    }
}

fn every_verdict(size: Size, loops: u64) -> Round {
    let world = project(size, loops);
    let bare = bare_run(&world, CHECK);
    let start_anew = || world.sh("git checkout -q . && rm -rf ~/.jeden/baselines").assert_ok();
    let accept = |grade| {
        let (time, outcome) = prove(&world, CHECK, "HEAD");
        assert_eq!(outcome.assert_ok().json()["grade"], grade);
        time
    };

    add_tested_functions(&world, size);
    let feature = accept("tested");
    world.given("m0.py", world.read("m0.py") + "# Reworded.\n");
    let feature_again = accept("tested");

    start_anew();
    add_tested_functions(&world, size);
    let sound = world.read("m7.py");
    world.given("m7.py", sound.replacen("n + 0", "n + 9", 1));
    let (regression, outcome) = prove(&world, CHECK, "HEAD");
    outcome.assert_code(exit::BLOCKED);

    start_anew();
    world.given("m7.py", sound.replacen("n + 0", "n + 9", 1)).sh("git commit -qam Break").assert_ok();
    world.given("m7.py", sound);
    Round { bare, proofs: [feature, feature_again, regression, accept("checked"), accept("checked")] }
}

fn project(size: Size, loops: u64) -> World {
    let world = World::new();
    world.given("busy.py", format!("def work():\n    return sum(i * i for i in range({loops}))\n"));
    for module in 0..size.tests / TESTS_IN_A_FILE {
        let function = |at| format!("def f{at}(n):\n    return n + {at}\n\n\n# After {at}.\n");
        let test = |at| {
            format!(
                "    def test_f{at}(self):\n        busy.work()\n        self.assertEqual(m{module}.f{at}(1), {})\n\n",
                at + 1
            )
        };
        world.given(format!("m{module}.py"), (0..TESTS_IN_A_FILE).map(function).collect::<String>());
        let tests: String = (0..TESTS_IN_A_FILE).map(test).collect();
        world.given(
            format!("test_m{module}.py"),
            format!("import unittest\n\nimport busy\nimport m{module}\n\n\nclass M(unittest.TestCase):\n{tests}"),
        );
    }
    sources::write(&world, "vendor", size.other_files);
    world.sh("git config --global gc.auto 0").assert_ok();
    // Writing the new files back to disk is not the proof's work.
    world.git_init().sh("sync").assert_ok();
    world
}

/// Each is a hunk of its own.
fn add_tested_functions(world: &World, size: Size) {
    for number in 0..size.hunks {
        let (module, at) = (number / TESTS_IN_A_FILE, number % TESTS_IN_A_FILE);
        let (source, tests, mark) = (format!("m{module}.py"), format!("test_m{module}.py"), format!("# After {at}.\n"));
        world.given(
            &source,
            world.read(&source).replace(&mark, &format!("{mark}def g{at}(n):\n    return n * 3\n\n\n")),
        );
        world.given(
            &tests,
            world.read(&tests)
                + &format!("    def test_g{at}(self):\n        self.assertEqual(m{module}.g{at}(4), 12)\n\n"),
        );
    }
}

fn loops_in_a_tenth_of_a_second() -> u64 {
    let times = "timeit.repeat('sum(i * i for i in range(10**6))', number=1, repeat=100)";
    let script = format!("import timeit; print(int(1e5 / min({times})))");
    World::new().sh(&format!("python3 -c \"{script}\"")).assert_ok().stdout.trim().parse().unwrap()
}

fn real_project(folder: &std::path::Path, check: &str, bug: &str, commits: usize) {
    let world = World::new();
    for (name, usual) in [("CARGO_HOME", ".cargo"), ("PYTHONUSERBASE", ".local")] {
        world
            .set(name, std::env::var_os(name).map_or_else(|| std::env::home_dir().unwrap().join(usual), PathBuf::from));
    }
    world.sh(&format!("cp -a '{}/.' .", folder.display())).assert_ok();
    // Warm, as its user has it.
    let warm_bare_run = || median((0..3).map(|_| bare_run(&world, check)));

    let bare = warm_bare_run();
    world.sh(bug).assert_ok();
    let (time, outcome) = prove(&world, check, "HEAD");
    outcome.assert_code(exit::BLOCKED);
    print_row("refuses a seeded bug", bare, time);

    let (mut first, mut again) = (Vec::new(), Vec::new());
    for _ in 0..commits {
        world.sh("git checkout -q . && rm -rf ~/.jeden/baselines").assert_ok();
        let (bare, (time, outcome)) = (warm_bare_run(), prove(&world, check, "HEAD^"));
        if outcome.code == exit::COMPLETE {
            first.push((bare, time));
            again.push((bare, prove(&world, check, "HEAD^").0));
        }
        world.sh("git checkout -qf HEAD^").assert_ok();
    }
    for (case, mut times) in
        [(format!("accepts: the median of {} commits", first.len()), first), ("... again".to_owned(), again)]
    {
        times.sort_by(|one, other| one.1.div_duration_f64(one.0).total_cmp(&other.1.div_duration_f64(other.0)));
        times.get(times.len() / 2).inspect(|(bare, time)| print_row(&case, *bare, *time));
    }
}

fn bare_run(world: &World, check: &str) -> Duration {
    timed(|| world.command("sh").args(["-c", check]).output().unwrap())
}

fn prove(world: &World, check: &str, base: &str) -> (Duration, Outcome) {
    let mut outcome = None;
    let time = timed(|| {
        outcome = Some(world.spawn(&["prove", "--json", "--base", base, "--check", check]).wait_at_most(PATIENCE))
    });
    (time, outcome.unwrap())
}

fn print_row(case: &str, bare: Duration, proof: Duration) {
    println!(
        "{case:<58} {:>9.2} {:>10.2} {:>6.2}",
        bare.as_secs_f64(),
        proof.as_secs_f64(),
        proof.div_duration_f64(bare)
    );
}
