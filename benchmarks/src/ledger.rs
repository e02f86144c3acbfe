//! `jeden todo list`, which validates and replays a whole transcript, beside `sha256sum` of the same file.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;
use std::thread::sleep;
use std::time::Duration;

use jeden_tests::{World, plan, say, shell, write};
use sha2::{Digest, Sha256};

use crate::measure::{median_of, milliseconds, peak_megabytes};
use crate::scale::Scale;

const RUNS: usize = 3;
const LIST: [&str; 3] = ["todo", "list", "--json"];

pub fn run(scale: &Scale) {
    println!(
        "{:>8} {:>10} {:>11} {:>15} {:>6} {:>12}",
        "events", "size (MB)", "jeden (ms)", "sha256sum (ms)", "ratio", "memory (MB)"
    );
    for events in scale.sizes(100_000) {
        let world = World::new();
        let steps = (0..200).map(|number| shell(&format!("seq {number} {}", number + 200)));
        world.script(&plan(["notes.txt says hello"]), steps.chain([write("notes.txt", "hello")]));
        world.set("JEDEN_CONTEXT_MAX_TOKENS", "64000").endpoint.script("compaction", [say("Counting on.")]);
        let session = world.pursue(&["--allow-write", "--allow-command"]).assert_complete().session();
        let transcript = session.join("transcript.jsonl");
        lengthen(&transcript, events);
        world.sh("sync").assert_ok();

        let ours = median_of(RUNS, || assert_eq!(world.jeden(&LIST).assert_ok().json()["complete"], true));
        let theirs = median_of(RUNS, || world.sh(&format!("sha256sum '{}'", transcript.display())).assert_ok());
        let [ours, theirs] = [ours, theirs].map(milliseconds);
        let size = transcript.metadata().unwrap().len() / 1_000_000;
        println!("{events:>8} {size:>10} {ours:>11.0} {theirs:>15.0} {:>6.2} {:>12.1}", ours / theirs, memory(&world));
    }
}

/// Repeats a real session's steps and compactions until it has so many events, sealed as `docs/formats.md` says.
fn lengthen(transcript: &Path, events: usize) {
    let text = fs::read_to_string(transcript).unwrap();
    let bodies: Vec<_> =
        text.lines().map(|line| &line[line.find("\"at\":").unwrap()..line.rfind(",\"checksum\":").unwrap()]).collect();
    let compaction = bodies.iter().position(|body| body.contains("\"type\":\"context_replaced\"")).unwrap();
    let first_step = bodies.iter().position(|body| body.contains("seq 0 200")).unwrap();
    let repeated = bodies[first_step..=compaction].iter().cycle().take(events.saturating_sub(bodies.len()));

    let mut file = BufWriter::new(File::create(transcript).unwrap());
    let mut parent = "null".to_owned();
    for (body, sequence) in bodies[..first_step].iter().chain(repeated).chain(&bodies[first_step..]).zip(1..) {
        let line = format!("{{\"sequence\":{sequence},\"parent\":{parent},{body}");
        parent = format!("\"{}\"", hex::encode(Sha256::digest(&line)));
        writeln!(file, "{line},\"checksum\":{parent}}}").unwrap();
    }
    file.flush().unwrap();
}

fn memory(world: &World) -> f64 {
    let running = world.spawn(&LIST);
    let samples = std::iter::from_fn(|| peak_megabytes(running.id()).inspect(|_| sleep(Duration::from_millis(1))));
    let peak = samples.last().expect("this benchmark needs Linux's /proc");
    running.wait().assert_ok();
    peak
}
