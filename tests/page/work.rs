//! Work for the page to show.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::support::*;

pub const UNITTEST: &str = "python3 -m unittest";
pub const QUESTION: &str = "Which language?\nEnglish or Polish?";
pub const FARES: &str = "def fare(stops):\n    return stops * 3\n\n\ndef tip(total):\n    return total // 4\n\n\n\
                         def greeting():\n    return 'Hello'\n";
pub const TESTS: &str = "import unittest\n\nimport fares\n\n\nclass Fares(unittest.TestCase):\n    def test_fare(self):\n        \
                         self.assertEqual(fares.fare(4), 12)\n\n    def test_tip(self):\n        \
                         self.assertEqual(fares.tip(28), 7)\n";

/// A repository whose tests pass with [`FARES`].
pub fn taxi(fares: &str) -> World {
    let world = World::new();
    world.given("fares.py", fares).given("test_fares.py", TESTS).given(".gitignore", "__pycache__\n").git_init();
    world
}

pub fn broken_taxi() -> World {
    taxi(&FARES.replace("* 3", "+ 3"))
}

/// It mends [`broken_taxi`], and changes a line that no test runs.
pub const MEND: &str = "sed -i -e 's/+ 3/* 3/' -e 's/Hello/Good day/' fares.py";
/// Both rates change, and both tests with them.
pub const NEW_RATES: &str =
    "sed -i -e 's/\\* 3/* 5/' -e 's|// 4|// 2|' -e 's/, 12)/, 20)/' -e 's/, 7)/, 14)/' *fares.py";

/// Another agent does the work, and the check alone decides.
pub fn by_executor(world: &World, executor: &str, check: &str, flags: &[&str]) -> Outcome {
    let task =
        json!({"text": "See to the fares", "criteria": [{"text": "The check passes", "check": {"command": check}}]});
    world.given("../contract.json", json!({"tasks": [task]}).to_string());
    world.pursue(&[&["--contract", "../contract.json", "--no-review", "--executor", executor], flags].concat())
}

/// A session that waits for the answer to [`QUESTION`].
pub fn asking(world: &World) -> String {
    world.script(&plan(["greeting.txt greets"]), [call("ask_user", json!({"question": QUESTION}))]);
    world.pursue(&[]).assert_ends(exit::BLOCKED).session_id()
}

/// Keeps a model's answers back until it is opened.
#[derive(Clone, Default)]
pub struct Gate(Arc<AtomicBool>);

impl Gate {
    pub fn before(&self, answer: Step) -> Step {
        let gate = self.clone();
        step(move |_| {
            wait_until("the gate opens", || gate.0.load(Ordering::Relaxed));
            answer.clone()
        })
    }

    pub fn open(&self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

pub fn state_of(world: &World, session: &str) -> Value {
    world.jeden(&["todo", "list", "--json", "--session", session]).assert_ok().json()
}
