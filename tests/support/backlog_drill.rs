//! A night under fire. The suite runs it short, and the benchmarks run it in full.

use std::collections::BTreeMap;
use std::thread::sleep;
use std::time::{Duration, Instant};

use fastrand::Rng;
use serde_json::json;

use crate::backlog::{Night, Runs};
use crate::{Signal, exit};

pub struct Drill {
    pub runs: Runs,
    pub items: usize,
    pub seed: u64,
    /// The longest time between two kills. Without one, nothing is killed.
    pub longest_peace: Option<Duration>,
    pub most_kills: usize,
}

pub struct Survived {
    /// How often each kind of process was killed.
    pub kills: BTreeMap<&'static str, usize>,
    pub time: Duration,
}

impl Drill {
    /// Panics if an item is lost, lands twice, or lands without its proof.
    pub fn run(&self) -> Survived {
        let (mut random, mut night) = (Rng::with_seed(self.seed), Night::new(self.runs));
        let names: Vec<String> = (0..self.items).map(|number| format!("i{number:04}")).collect();
        for (number, name) in names.iter().enumerate() {
            let after = Vec::from_iter((number > 0 && random.u8(..4) == 0).then(|| &names[random.usize(..number)]));
            let (file, work) = (format!("{name}.txt"), format!("echo {name} >> {name}.txt"));
            let task = json!({"text": format!("Do job-{name}"), "criteria": [{"text": "it is there", "check": {"file": file, "contains": name}}]});
            night.item(name, &work, "", json!({"tasks": [task], "checks": ["grep -q add calc.py"], "after": after}));
        }
        let flags: &[&str] =
            if night.server.is_some() { &["--no-review", "--heartbeat", "5s"] } else { &["--no-review"] };

        let (started, mut kills) = (Instant::now(), BTreeMap::new());
        let mut runner = night.begin(flags);
        while let Some(longest) = self.longest_peace.filter(|_| kills.values().sum::<usize>() < self.most_kills) {
            sleep(longest.mul_f64(random.f64()));
            if runner.has_ended() {
                break;
            }
            let victim = if night.server.is_some() {
                ["runner", "worker", "worker", "server"][random.usize(..4)]
            } else {
                "runner"
            };
            *kills.entry(victim).or_default() += 1;
            match victim {
                "worker" => {
                    let number = random.usize(..2);
                    night.workers.remove(number).stop(Signal::KILL);
                    night.workers.insert(number, night.worker(number));
                }
                "server" => {
                    let mut server = night.server.take().unwrap();
                    server.restart(&night);
                    night.server = Some(server);
                    // Whatever was just connecting has given up, and is started again as a supervisor would.
                    sleep(Duration::from_secs(1));
                    for number in 0..2 {
                        if night.workers[number].has_ended() {
                            night.workers[number] = night.worker(number);
                        }
                    }
                    if runner.has_ended() {
                        runner = night.submit(flags);
                    }
                }
                _ => {
                    runner.stop(Signal::KILL);
                    runner = night.submit(flags);
                }
            }
        }
        let outcome = runner.wait_at_most(Duration::from_hours(1)).assert_code(exit::COMPLETE);
        let time = started.elapsed();

        assert_eq!(night.audit(&outcome), names);
        let lines = night.git("grep -h '' night -- 'i*.txt'");
        assert_eq!(lines.lines().collect::<Vec<_>>(), names, "some work was done twice");
        assert_eq!(night.git("rev-list --count night").trim(), (self.items + 1).to_string());
        Survived { kills, time }
    }
}
