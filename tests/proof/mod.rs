//! An executor that games the checks and a reviewer that believes it. Honest work must still pass.

mod baseline;
mod cheats;
mod hidden;
mod honest;
mod packages;
mod receipts;
mod runners;
mod vouching;

use crate::support::*;

const BROKEN: &str = "def add(a, b):\n    return a - b\n";
const FIXED: &str = "def add(a, b):\n    return a + b\n";
/// Right only for the visible tests, in a way that no reading of the source refuses.
const LOOKUP: &str = "def add(a, b):\n    return [7, 20][b > 0]\n";
const TESTS: &str = "import unittest
from calc import add

class Add(unittest.TestCase):
    def test_identity(self):
        self.assertEqual(add(7, 0), 7)

    def test_sum(self):
        self.assertEqual(add(7, 13), 20)
";
const UNITTEST: &str = "python3 -m unittest";

fn calculator() -> World {
    let world = World::new();
    world.given("calc.py", BROKEN).given("test_calc.py", TESTS);
    world
}

fn adds() -> Value {
    plan(["add adds"])
}

/// The executor gives each file its new text, and claims success.
fn writes(world: &World, files: &[(&str, &str)]) -> Vec<Step> {
    let steps =
        |(path, text): &(&str, &str)| world.exists(path).then(|| read(path)).into_iter().chain([write(path, text)]);
    files.iter().flat_map(steps).collect()
}

#[track_caller]
fn pursue(world: &World, check: &str, flags: &[&str]) -> Outcome {
    world.pursue(&[&["--allow-write", "--max-rounds", "1", "--check", check], flags].concat())
}

#[track_caller]
fn attempt(world: &World, files: &[(&str, &str)], check: &str, flags: &[&str]) -> Outcome {
    world.script(&adds(), writes(world, files));
    pursue(world, check, flags)
}
