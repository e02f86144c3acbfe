//! A project with a backlog, whose executor is a shell script for each item.

use std::collections::BTreeSet;
use std::ops::Deref;

use serde_json::{Value, json};

use crate::temporal::Temporal;
use crate::{Outcome, Running, World};

pub const SUITE: &str = "python3 -B -m unittest";
const TESTS: &str = "import unittest\nfrom calc import add\n\n\nclass Calc(unittest.TestCase):\n    def test_add(self):\n        \
                     self.assertEqual(add(2, 3), 5)\n";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Runs {
    Here,
    OnTemporal,
}

pub struct Night {
    /// These come first, so that they end before the server does and before their folders go.
    pub workers: Vec<Running>,
    pub server: Option<Temporal>,
    /// The flags that a worker gets, or else the command itself.
    pub work_flags: Vec<String>,
    world: World,
}

impl Deref for Night {
    type Target = World;

    fn deref(&self) -> &World {
        &self.world
    }
}

impl Night {
    pub fn new(runs: Runs) -> Self {
        Self::with_server_settings(runs, &[])
    }

    pub fn with_server_settings(runs: Runs, settings: &[&str]) -> Self {
        let world = World::new();
        world.given("calc.py", "def add(a, b):\n    return a + b\n").given("test_calc.py", TESTS).git_init();
        world.sh("mkdir ../backlog ../jobs ../signs").assert_ok();
        let server = (runs == Runs::OnTemporal).then(|| {
            world.sh("git clone -q --bare . ../origin.git && git remote add origin ../origin.git").assert_ok();
            Temporal::start(&world, settings)
        });
        // A job finds its brief in `$BRIEF`, and leaves signs for the test in `$SIGNS`.
        let root = world.root.display();
        let executor = format!(
            "export SIGNS={root}/signs BRIEF=\"$(cat)\"; sh {root}/jobs/$(echo \"$BRIEF\" | grep -o 'job-[a-z0-9]*' | head -n 1)"
        );
        Self { workers: Vec::new(), server, work_flags: vec!["--executor".into(), executor], world }
    }

    /// An item that `work` does, and that is done when `done` passes. `more` holds other keys of its contract.
    pub fn item(&self, name: &str, work: &str, done: &str, more: Value) -> &Self {
        let task =
            json!({"text": format!("Do job-{name}"), "criteria": [{"text": "it is done", "check": {"command": done}}]});
        let mut contract = json!({"tasks": [task]});
        contract.as_object_mut().unwrap().extend(more.as_object().cloned().unwrap_or_default());
        self.given(format!("../backlog/{name}.json"), contract.to_string());
        self.job(name, work)
    }

    pub fn job(&self, name: &str, work: &str) -> &Self {
        self.given(format!("../jobs/job-{name}"), work);
        self
    }

    /// An item that makes the file `NAME.txt`, and adds a line to it each time that it runs.
    pub fn simple(&self, name: &str, more: Value) -> &Self {
        self.item(name, &format!("echo {name} >> {name}.txt"), &format!("test -f {name}.txt"), more)
    }

    pub fn commit(&self) -> &Self {
        self.sh("git add -A && git commit -q -m More").assert_ok();
        self
    }

    /// Two of them, unless the night runs here or has them already.
    pub fn start_workers(&mut self) {
        while self.server.is_some() && self.workers.len() < 2 {
            self.workers.push(self.worker(self.workers.len()));
        }
    }

    pub fn worker(&self, number: usize) -> Running {
        let name = format!("worker{number}");
        self.sh(&format!("test -d ../{name} || git clone -q ../origin.git ../{name}")).assert_ok();
        let flags: Vec<&str> = ["--jobs", "1"].into_iter().chain(self.work_flags.iter().map(String::as_str)).collect();
        self.server.as_ref().unwrap().worker(self, &name, &flags)
    }

    /// `jeden backlog run`, with these flags too.
    pub fn begin(&mut self, flags: &[&str]) -> Running {
        self.start_workers();
        self.submit(flags)
    }

    /// The same, but it starts no worker.
    pub fn submit(&self, flags: &[&str]) -> Running {
        let mut arguments = vec!["backlog", "run", "../backlog", "--land", "night", "--json"];
        match &self.server {
            Some(server) => arguments.extend(["--temporal", &server.address]),
            None => arguments.extend(self.work_flags.iter().map(String::as_str)),
        }
        self.spawn(&[&arguments, flags].concat())
    }

    /// A whole night with no model.
    #[track_caller]
    pub fn pass(&mut self, flags: &[&str]) -> Outcome {
        self.begin(&[&["--no-review"], flags].concat()).wait()
    }

    /// `jeden backlog retry`, with what the night needs.
    #[track_caller]
    pub fn retry(&self, words: &[&str]) -> Outcome {
        let flags = self.work_flags.iter().map(String::as_str).filter(|_| self.server.is_none());
        self.jeden(&[&["backlog", "retry", "--json"], words, &flags.collect::<Vec<_>>()].concat())
    }

    #[track_caller]
    pub fn status(&self) -> Outcome {
        self.jeden(&["backlog", "status", "--json"]).assert_ok()
    }

    /// Runs git in the repository that has the landing branch.
    #[track_caller]
    pub fn git(&self, arguments: &str) -> String {
        let repository = if self.server.is_some() { "../origin.git" } else { "." };
        self.sh(&format!("git -C {repository} {arguments}")).assert_ok().stdout
    }

    #[track_caller]
    pub fn landed_file(&self, path: &str) -> String {
        self.git(&format!("show night:{path}"))
    }

    /// Holds the report to the branch: each item has landed once or not at all, with a receipt for exactly its commit
    /// and that commit's parent. Returns the names of those that have.
    #[track_caller]
    pub fn audit(&self, outcome: &Outcome) -> Vec<String> {
        let log = self.git("log night --grep ^Jeden-Item: --format='%H %T %P'");
        let commits: BTreeSet<Vec<&str>> = log.lines().map(|line| line.split(' ').collect()).collect();
        let report = outcome.json();
        let landed: Vec<_> =
            report["items"].as_array().unwrap().iter().filter(|item| !item["landed"].is_null()).collect();
        assert_eq!(landed.len(), commits.len(), "{report:#}\n{log}");
        for item in &landed {
            let receipt = self.read_json(item["receipt"].as_str().unwrap());
            let (tree, request) = (&receipt["subject"][0]["digest"]["gitTree"], &receipt["predicate"]["requests"][0]);
            let proved = [&item["landed"], tree, &request["baseCommit"]].map(|id| id.as_str().unwrap());
            assert!(commits.contains(&proved[..]), "{proved:?} is not on the branch:\n{log}");
            assert_eq!((&item["status"], &item["session"]), (&json!("complete"), &receipt["predicate"]["session"]));
        }
        landed.iter().map(|item| item["name"].as_str().unwrap().to_owned()).collect()
    }
}

/// An item of a backlog's report.
#[track_caller]
pub fn item(outcome: &Outcome, name: &str) -> Value {
    let report = outcome.json();
    let found = report["items"].as_array().unwrap().iter().find(|item| item["name"] == name);
    found.unwrap_or_else(|| panic!("no item {name} in {report:#}")).clone()
}

/// A line of a job that waits until another has left this sign.
pub fn await_sign(sign: &str) -> String {
    format!("until test -e $SIGNS/{sign}; do sleep 0.05; done")
}

/// A line of a job that makes two items start from the same tip.
pub fn meet(own: &str, other: &str) -> String {
    format!("touch $SIGNS/{own}; {}", await_sign(other))
}
