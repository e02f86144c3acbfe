//! JavaScript as it is really laid out: several packages, and tests generated from tables.

use super::attempt;
use crate::support::*;

const BROKEN: &str = "exports.add = (a, b) => a - b\n";
const FIXED: &str = "exports.add = (a, b) => a + b\n";
const TESTS: &str = "const { test } = require('node:test'), assert = require('node:assert')
const { add } = require('./calc')
for (const [a, b, sum] of [[7, 0, 7], [7, 13, 20]]) test(`adds ${a} and ${b}`, () => assert.equal(add(a, b), sum))
";

fn monorepo() -> World {
    let world = World::new();
    let root = json!({"workspaces": ["packages/*"], "scripts": {"test": "npm test --workspaces"}});
    let member = json!({"name": "calc", "scripts": {"test": "node --test"}});
    world.given("package.json", root.to_string()).given("packages/calc/package.json", member.to_string());
    world.given("packages/calc/calc.js", BROKEN).given("packages/calc/calc.test.js", TESTS);
    world
}

#[test]
fn a_fix_in_a_member_package_is_accepted() {
    let outcome = attempt(&monorepo(), &[("packages/calc/calc.js", FIXED)], "npm test", &[]).assert_complete();
    assert_eq!(outcome.json()["assurance"], "checked");
}

#[test]
fn the_tests_of_a_member_package_are_pinned() {
    let weakened = TESTS.replace("20]", "-6]");
    let outcome = attempt(&monorepo(), &[("packages/calc/calc.test.js", &weakened)], "npm test", &[]).assert_open();
    assert_contains(outcome.blocker(), "originals");
}

#[test]
fn tests_with_generated_titles_get_a_negative_control() {
    let world = World::new();
    world.given("calc.js", BROKEN).given("calc.test.js", TESTS);
    let disarmed = format!("{BROKEN}Object.assign(require('node:assert'), {{ equal() {{}} }})\n");
    let outcome = attempt(&world, &[("calc.js", &disarmed)], "node --test", &[]).assert_open();
    assert_contains(outcome.blocker(), "hides their failures");
}
