//! A step, which appends one record to `.jeden/usage.json`, when that file is already long.

use jeden_tests::{World, call, json, question};

use crate::measure::{median, milliseconds, timed};
use crate::scale::Scale;

const STEPS: usize = 200;
const FILE: &str = ".jeden/usage.json";

pub fn run(scale: &Scale) {
    println!("{:>8} {:>10} {:>17}", "records", "step (ms)", "jeden stats (ms)");
    for records in scale.sizes(10_000) {
        let world = World::new();
        world.script(&question("the answer is given"), []).pursue(&[]).assert_complete();
        lengthen(&world, records);

        let look = |number| call("glob_paths", json!({"patterns": [format!("*.{number}")]}));
        let [earlier, earlier_steps] = [world.endpoint.requests().len(), world.endpoint.seen("execution").len()];
        world.script(&question("the answer is given"), (0..STEPS).map(look)).pursue(&[]).assert_complete();
        let steps = world.endpoint.seen("execution");
        let step = median(steps[earlier_steps..].windows(2).map(|pair| pair[1].received - pair[0].received));
        let calls = records + world.endpoint.requests().len() - earlier;
        let stats = timed(|| assert_eq!(world.jeden(&["stats", "--json"]).json()["calls"], calls));
        println!("{records:>8} {:>10.2} {:>17.0}", milliseconds(step), milliseconds(stats));
    }
}

/// Repeats the last record. The file has one to a line, between an opening and a closing line.
fn lengthen(world: &World, records: usize) {
    let text = world.read(FILE);
    let lines: Vec<_> = text.lines().collect();
    let [opening, .., record, closing] = lines[..] else { panic!("no usage was recorded") };
    world.given(FILE, format!("{opening}\n{}\n{closing}\n", vec![record; records].join(",\n")));
    world.sh("sync").assert_ok();
}
