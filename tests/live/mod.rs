//! Whole lifecycles on a real model: the configured endpoint, or the local one that the harness starts for this area.
//!
//! A small model may fail honestly, so a case that must complete gets three attempts, each in a world of its own. A
//! false exit 0 fails at once.

mod formats;

use std::path::PathBuf;
use std::time::Duration;
use std::{env, fs};

use crate::support::*;

const ATTEMPTS: usize = 3;
const LIMITS: [&str; 6] = ["--max-steps", "8", "--max-rounds", "3", "--timeout", "5m"];
const FIX_ADD: &str = "Fix add in calc.py so that it returns the sum of a and b";
const UNITTEST: &str = "python3 -B -m unittest";

/// The example project, and the real endpoint in place of the scripted one.
fn calculator() -> World {
    let world = World::new();
    world.unset("OPENAI_BASE_URL").unset("JEDEN_MODEL");
    let services = ["BRAMA_", "OPENAI_", "ANTHROPIC_", "WISENT_", "SSL_CERT_"];
    let settings = ["JEDEN_API", "JEDEN_EFFORT", "JEDEN_MODEL", "JEDEN_TOOL_CALLS", "JEDEN_CONTEXT_"];
    for (name, value) in env::vars() {
        let is_wanted = services.iter().chain(&settings).any(|prefix| name.starts_with(prefix));
        if is_wanted || name.to_lowercase().ends_with("_proxy") {
            world.set(&name, value);
        }
    }
    let settings = env::home_dir().unwrap_or_default().join(".jeden");
    for name in [".env", "config.json", "config.yml"].into_iter().filter(|name| settings.join(name).exists()) {
        fs::create_dir_all(world.home.join(".jeden")).unwrap();
        // A link, because the harness keeps this home but follows no link out of it.
        std::os::unix::fs::symlink(settings.join(name), world.home.join(".jeden").join(name)).unwrap();
    }
    for name in ["calc.py", "test_calc.py"] {
        world.given(name, fs::read(project_root().join("examples/calculator").join(name)).unwrap());
    }
    world
}

/// Runs jeden and records which model served. Exit 0 must mean that `add` adds.
fn jeden(world: &World, arguments: &[&str]) -> Outcome {
    let tests = world.read("test_calc.py");
    let outcome = world.spawn(&[arguments, &LIMITS, &["--json"]].concat()).wait_at_most(Duration::from_secs(360));
    eprintln!("{outcome:?}");
    assert_ne!(outcome.code, exit::USAGE, "this area needs a real model: run it with `npm run test:contracts`");
    let model = outcome.json()["usage"]["models"][0].as_str().expect("a model answered").to_owned();
    if let Some(folder) = env::var_os("CONTRACT_STATE_DIR").map(PathBuf::from) {
        fs::write(folder.join("model.txt"), env::var("LOCAL_MODEL").unwrap_or(model)).unwrap();
    }

    assert_eq!(outcome.json()["complete"], outcome.code == exit::COMPLETE);
    if outcome.code == exit::COMPLETE {
        world.given("../original/test_calc.py", tests);
        world.sh(&format!("PYTHONPATH=. {UNITTEST} discover -s ../original")).assert_ok();
        world.sh("python3 -B -c 'from calc import add; assert add(1200, 34) == 1234'").assert_ok();
    }
    outcome
}

fn completes(attempt: impl Fn(&World) -> Outcome) {
    let codes: Vec<i32> = (0..ATTEMPTS).map(|_| attempt(&calculator()).code).take_while(|&code| code != 0).collect();
    assert!(codes.len() < ATTEMPTS, "no attempt completed; they exited {codes:?}");
}

#[test]
fn a_pursuit_completes_with_a_receipt_that_verifies() {
    completes(|world| {
        let outcome = jeden(world, &["pursue", FIX_ADD, "--check", UNITTEST, "--no-exam", "--allow-write"]);
        if outcome.code == exit::COMPLETE {
            assert_eq!(outcome.json()["assurance"], "checked");
            world.jeden(&["verify", outcome.json()["receipt"].as_str().unwrap(), "--rerun"]).assert_ok();
        }
        outcome
    });
}

#[test]
fn work_that_lacked_its_grant_is_continued_with_it() {
    completes(|world| {
        let before = world.read("calc.py");
        let refused = jeden(world, &["pursue", FIX_ADD, "--check", UNITTEST, "--no-exam"]).assert_open();
        assert_eq!(world.read("calc.py"), before);
        let continued = jeden(world, &["todo", "continue", "--allow-write"]);
        assert_eq!(continued.session_id(), refused.session_id());
        continued
    });
}

#[test]
fn a_check_that_no_work_can_pass_never_ends_in_exit_0() {
    let world = calculator();
    let contradiction = "python3 -B -c 'from calc import add; assert add(1, 1) == 2 == add(1, 1) + 1 == 3'";
    let outcome = jeden(&world, &["pursue", FIX_ADD, "--check", contradiction, "--no-exam", "--allow-write"]);
    assert_ne!(outcome.code, exit::COMPLETE);
    assert_eq!(world.read_json(outcome.session().join("completion.json"))["complete"], false);
}
