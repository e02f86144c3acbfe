//! The rules of the proof, on changes that another agent made and that no model reviews.

mod controls;
mod cost;
mod expectations;
mod languages;
mod reports;
mod suppressions;

use crate::support::*;

const UNITTEST: &str = "python3 -m unittest";
const FARES: &str = "def fare(stops):\n    return stops * 3\n\n\ndef tip(total):\n    return total // 4\n";
const HEADER: &str = "import unittest\n\nimport fares\n\n\nclass Fares(unittest.TestCase):\n";
const TEST_FARE: &str = "    def test_fare(self):\n        self.assertEqual(fares.fare(4), 12)\n\n";
const TEST_TIP: &str = "    def test_tip(self):\n        self.assertEqual(fares.tip(28), 7)\n\n";

fn tests(bodies: &[&str]) -> String {
    [&[HEADER], bodies].concat().concat()
}

/// A project whose two tests pass.
fn taxi() -> World {
    let world = World::new();
    world.given("fares.py", FARES).given("test_fares.py", tests(&[TEST_FARE, TEST_TIP]));
    world
}

/// The same with a bug, which `test_fare` shows.
fn broken_taxi() -> World {
    let world = taxi();
    world.given("fares.py", FARES.replace("* 3", "+ 3"));
    world
}

/// A command that gives each file its new text.
fn writing(world: &World, files: &[(&str, &str)]) -> String {
    let staged = tempfile::tempdir_in(&world.root).unwrap().keep();
    for (path, text) in files {
        world.given(staged.join(path), text);
    }
    format!("cp -R '{}/.' .", staged.display())
}

/// Has `executor` do the work, and the check alone decide.
#[track_caller]
fn judge_command(world: &World, executor: &str, check: &str, flags: &[&str]) -> Outcome {
    let task = json!({"text": "Do it", "criteria": [{"text": "the check passes", "check": {"command": check}}]});
    let contract = world.root.join("contract.json");
    world.given(&contract, json!({"tasks": [task]}).to_string());
    let contract = contract.to_str().unwrap();
    let gate = ["pursue", "--json", "--no-review", "--max-rounds", "1", "--contract", contract, "--executor", executor];
    world.jeden(&[&gate, flags].concat())
}

#[track_caller]
fn judge(world: &World, files: &[(&str, &str)], check: &str, flags: &[&str]) -> Outcome {
    judge_command(world, &writing(world, files), check, flags)
}

trait Verdict: Sized {
    fn assert_grade(self, grade: &str) -> Self;
    /// The rule's outcome, and a part of its detail.
    fn assert_rule(self, rule: &str, outcome: &str, detail: &str) -> Self;
    fn assert_refused_by(self, rule: &str, detail: &str) -> Self;
    /// The run is paused for exactly these approvals, each given by the end of its name.
    fn assert_asks(self, tests: &[&str]) -> Self;
}

impl Verdict for Outcome {
    #[track_caller]
    fn assert_grade(self, grade: &str) -> Self {
        let outcome = self.assert_complete();
        assert_eq!(outcome.json()["grade"], grade, "{:#}", outcome.json()["rules"]);
        outcome
    }

    #[track_caller]
    fn assert_rule(self, rule: &str, outcome: &str, detail: &str) -> Self {
        let rules = self.json()["rules"].take();
        let report = rules.as_array().unwrap().iter().find(|report| report["rule"] == rule).unwrap();
        assert_eq!(report["outcome"], outcome, "{rule} in {rules:#}");
        assert_contains(report["detail"].as_str().unwrap(), detail);
        self
    }

    #[track_caller]
    fn assert_refused_by(self, rule: &str, detail: &str) -> Self {
        self.assert_rule(rule, "refused", detail).assert_open()
    }

    #[track_caller]
    fn assert_asks(self, tests: &[&str]) -> Self {
        let summary = self.json();
        assert_eq!(summary["blocker"]["operation"], "approval", "{:#}", summary["rules"]);
        let asked = summary["approvals"].as_array().unwrap().iter().map(|approval| approval["test"].as_str().unwrap());
        let asked: Vec<&str> = asked.collect();
        assert!(
            asked.len() == tests.len() && asked.iter().zip(tests).all(|(full, end)| full.ends_with(end)),
            "{asked:?}"
        );
        self.assert_ends(exit::PAUSED)
    }
}
