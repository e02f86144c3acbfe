//! `jeden prove`: a verdict on a change that jeden did not make.

mod base;
mod history;
mod hook;
mod request;
mod sarif;
mod verdicts;

use crate::support::*;

const BROKEN: &str = "def fee(days):\n    return days * 3\n";
const FIXED: &str = "def fee(days):\n    return min(days * 3, 40)\n";
const WORSE: &str = "def fee(days):\n    return days * 4\n";
const SHORT: &str = "import unittest

import loans


class Fees(unittest.TestCase):
    def test_short(self):
        self.assertEqual(loans.fee(2), 6)
";
const CAPPED: &str = "\n    def test_capped(self):\n        self.assertEqual(loans.fee(90), 40)\n";

/// These files on `main`, and a branch that has left it. There is no endpoint.
fn branched(files: &[(&str, &str)]) -> World {
    let world = World::new();
    world.unset("OPENAI_BASE_URL").unset("JEDEN_MODEL");
    for (path, text) in files {
        world.given(path, text);
    }
    sh(world.git_init(), "git checkout -qb work");
    world
}

/// One of its two tests fails.
fn red() -> World {
    branched(&[("loans.py", BROKEN), ("test_loans.py", &format!("{SHORT}{CAPPED}"))])
}

fn green() -> World {
    branched(&[("loans.py", BROKEN), ("test_loans.py", SHORT)])
}

/// The fee changes, and its test with it.
fn with_new_expectation() -> World {
    let world = green();
    world.given("loans.py", WORSE).given("test_loans.py", SHORT.replace("6)", "8)"));
    world
}

#[track_caller]
fn prove(world: &World, flags: &[&str]) -> Outcome {
    world.jeden(&[&["prove", "--json"], flags].concat())
}

#[track_caller]
fn grade(world: &World, flags: &[&str]) -> Value {
    prove(world, flags).assert_complete().json()["grade"].clone()
}

#[track_caller]
fn sh(world: &World, script: &str) -> String {
    world.sh(script).assert_ok().stdout.trim().to_owned()
}

#[track_caller]
fn commit(world: &World, subject: &str) {
    sh(world, &format!("git add -A && git commit -q --allow-empty -m '{subject}'"));
}

/// Every name, size, time and content in the checkout, git's folder included.
fn fingerprint(world: &World) -> String {
    sh(world, "find . -printf '%p %s %T@ %m\\n' | sort; find . -type f -exec cksum {} + | sort")
}
