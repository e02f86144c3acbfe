//! `target-contracts` beside `cargo test` and nextest, on a crate from the registry.

use std::path::{Path, PathBuf};
use std::process::Command;

use jeden_tests::{Value, World, binary};

use crate::measure::{median, timed};

#[derive(clap::Args)]
pub struct Options {
    /// A crate whose package includes its tests, as NAME@VERSION
    #[arg(default_value = "bytes@1.12.2")]
    package: String,
    /// Timed runs of each runner, taken in turn
    #[arg(long, default_value = "7")]
    rounds: std::num::NonZeroUsize,
    /// Replace the first text with the second in the crate's sources, to compare failures too
    #[arg(long, num_args = 2, value_names = ["OLD", "NEW"], default_values = ["u16::from_le_bytes", "u16::from_be_bytes"])]
    bug: Vec<String>,
}

const CARGO_TEST: &str = "cargo test --lib --bins --tests --no-fail-fast";
const NEXTEST: &str = "cargo nextest run --no-fail-fast";
const HARNESS: &str = "\"$HARNESS\"";

pub fn run(options: &Options) {
    let world = World::new();
    let folder = fetch(&world.root, &options.package);
    compare_counts(&folder, &options.package);

    shell(&folder, NEXTEST);
    let time = |script| timed(|| shell(&folder, script));
    let (ours, theirs): (Vec<_>, Vec<_>) = (0..options.rounds.get()).map(|_| (time(HARNESS), time(NEXTEST))).unzip();
    let [ours, theirs] = [ours, theirs].map(|times| median(times).as_secs_f64());
    println!(
        "median of {}: target-contracts {ours:.2} s, nextest {theirs:.2} s, ratio {:.2}",
        options.rounds,
        ours / theirs
    );

    seed_bug(&folder.join("src"), &options.bug[0], &options.bug[1]);
    compare_counts(&folder, "with a bug");
}

fn fetch(root: &Path, package: &str) -> PathBuf {
    let exact = package.replace('@', "@=");
    let script = format!(
        "cargo new -q --vcs none fetcher && cd fetcher && cargo add -q '{exact}' && cargo metadata --format-version 1"
    );
    let metadata: Value = serde_json::from_str(&shell(root, &script)).expect("the crate can be fetched");
    let name = package.split('@').next().unwrap();
    let found = metadata["packages"].as_array().unwrap().iter().find(|package| package["name"] == name).unwrap();
    let source = Path::new(found["manifest_path"].as_str().unwrap()).parent().unwrap();
    // In a repository, so that the harness pays for recording the source as it would in daily use.
    let commit =
        "git init -q && git add -A && git -c user.name=Benchmark -c user.email=benchmark@example.com commit -qm Start";
    shell(root, &format!("cp -R '{}' subject && cd subject && cargo fetch -q && {commit}", source.display()));
    root.join("subject")
}

fn compare_counts(folder: &Path, title: &str) {
    let counts = |line: &str| -> Vec<usize> { line.split(' ').filter_map(|word| word.parse().ok()).take(3).collect() };
    let printed = shell(folder, CARGO_TEST);
    let suites: Vec<_> = printed.lines().filter(|line| line.starts_with("test result:")).map(counts).collect();
    let expected: Vec<usize> = (0..3).map(|column| suites.iter().map(|suite| suite[column]).sum()).collect();
    let actual = counts(shell(folder, HARNESS).lines().last().unwrap_or_default());
    println!("{title}: [passed, failed, skipped] by cargo test {expected:?}, by target-contracts {actual:?}");
    assert!(expected[0] > 0, "cargo test passed no test");
    assert_eq!(actual, expected);
}

fn seed_bug(folder: &Path, old: &str, new: &str) {
    for path in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            seed_bug(&path, old, new);
        } else if let Ok(text) = std::fs::read_to_string(&path) {
            std::fs::write(&path, text.replace(old, new)).unwrap();
        }
    }
}

/// The script's standard output. Failing tests are expected, so its status is not looked at.
fn shell(folder: &Path, script: &str) -> String {
    let mut command = Command::new("sh");
    command.args(["-c", script]).current_dir(folder).env("HARNESS", binary("target-contracts"));
    let output = command.env("JEDEN_SIGNING_KEY", folder.with_file_name("key")).output().unwrap();
    let complaint = String::from_utf8_lossy(&output.stderr);
    assert!(!complaint.contains("no such command"), "{complaint}");
    String::from_utf8_lossy(&output.stdout).into_owned()
}
