//! Which tests run, how, and what each is judged to have done.

use super::*;
use crate::support::{Signal, assert_contains, exit, is_alive};

const HANGS: &str = r#"#[test] fn hangs() {
    let marker = std::env::var("MARKER").unwrap();
    std::process::Command::new("setsid").args(["sh", "-c", "touch started; sleep 600; :", &marker]).spawn().unwrap();
    println!("last words");
    std::fs::write("printed", "").unwrap();
    loop { std::thread::park() }
}
#[test] fn later() {}"#;

fn hanging() -> (World, String) {
    let world = library(HANGS);
    let marker = format!("{}/orphan", world.root.display());
    world.set("MARKER", &marker);
    (world, marker)
}

#[test]
fn trace_junit_and_summary_agree_on_every_kind_of_ending() {
    let source = r#"#[test] fn aborts() { std::process::abort() }
        #[test] fn exits_early() { std::process::exit(0) }
        #[test] fn fails() { panic!("the cause") }
        #[test] #[ignore] fn ignored() {}
        #[test] #[should_panic] fn panics() { panic!() }
        #[test] fn passes() {}"#;
    let own_main = ("tests/own.rs", "fn main() { assert_eq!(std::env::args().count(), 1) }");
    let world = package("[[test]]\nname = \"own\"\nharness = false", &[("src/lib.rs", source), own_main]);

    let outcome = harness(&world, &[]).assert_code(FAILED).assert_says("the cause");

    assert_counts(&outcome, "3 passed, 3 failed, 1 skipped");
    assert_eq!(
        verdicts(&world),
        [
            "aborts failed",
            "exits_early failed",
            "fails failed",
            "ignored skipped",
            "panics passed",
            "passes passed",
            "main passed"
        ]
    );
    assert_eq!(
        junit(&world),
        ["aborts failure", "exits_early failure", "fails failure", "ignored skipped", "panics", "passes", "main"]
    );
    assert_counts(&harness(&world, &["ignored", "--include-ignored"]).assert_ok(), "1 passed, 0 failed, 6 skipped");
}

#[test]
fn a_run_of_no_tests_is_no_pass() {
    let world = library("#[test] fn passes() {} #[test] #[ignore] fn ignored() {}");
    for arguments in
        [&["no_such_name"][..], &["ignored"], &["--exact", "pass"], &["--skip", "passes"], &["--partition", "2/2"]]
    {
        harness(&world, arguments).assert_code(NO_TESTS);
        assert_eq!(trace(&world)["status"], "no_tests");
        assert_eq!(junit(&world).last().unwrap(), "no test ran error");
    }
}

#[test]
fn partitions_share_out_every_test_once() {
    let world = library("#[test] fn a() {} #[test] #[ignore] fn b() {} #[test] fn c() {} #[test] fn d() {}");
    let share = |partition| {
        harness(&world, &["--partition", partition]).assert_ok();
        verdicts(&world)
    };
    assert_eq!(share("1/2"), ["a passed", "b skipped", "d passed"]);
    assert_eq!(share("2/2"), ["c passed"]);
}

#[test]
fn tests_see_what_cargo_would_show_them() {
    let dump = r#"#[test] fn dumps() {
        let wanted = |name: &str| ["CARGO_PKG", "CARGO_MANIFEST", "OUT_DIR", "FROM_"].iter().any(|start| name.starts_with(start));
        let mut lines: Vec<_> = std::env::vars().filter(|(name, _)| wanted(name)).map(|pair| format!("{pair:?}\n")).collect();
        lines.sort();
        std::fs::write("seen", lines.concat()).unwrap();
    }"#;
    let config = "[build]\nbuild-dir = \"elsewhere\"\n[env]\nFROM_CONFIG = { value = \"data\", relative = true }\nFROM_SHELL = \"config\"";
    let script = "fn main() { println!(\"cargo::rustc-env=FROM_SCRIPT=yes\") }";
    let inner = manifest("inner", "authors = [\"A\", \"B\"]");
    let files = [
        ("src/lib.rs", ""),
        (".cargo/config.toml", config),
        ("inner/Cargo.toml", &inner),
        ("inner/build.rs", script),
        ("inner/src/lib.rs", dump),
    ];
    let world = package("[lib]\ntest = false\n[workspace]\nmembers = [\"inner\"]", &files);
    world.set("FROM_SHELL", "shell");

    world.sh("cargo test -p inner --lib && mv inner/seen expected").assert_ok();
    harness(&world, &[]).assert_ok();

    assert_contains(world.read("expected"), "FROM_SCRIPT");
    assert_eq!(world.read("inner/seen"), world.read("expected"));
}

#[test]
fn an_area_runs_alone_through_its_wrapper_or_shows_as_skipped() {
    let source = r#"use std::{env, fs, path::Path};
        fn meet(me: &str, other: &str) { fs::write(me, "").unwrap(); while !Path::new(other).exists() { std::thread::yield_now() } }
        #[test] fn one() { meet("one", "two") }
        #[test] fn two() { meet("two", "one") }
        mod live { use super::*; #[test] fn asks() {
            assert!(Path::new("one").exists() && Path::new("two").exists());
            fs::write(env::var("CONTRACT_STATE_DIR").unwrap() + "/model.txt", env::var("SERVED").unwrap()).unwrap();
        } }"#;
    let settings = "[package.metadata.target-contracts.areas.live]\nfilter = \"live::\"\nalone = true\nwrapper = [\"env\", \"SERVED=tiny\"]";
    let world = package(settings, &[("src/lib.rs", source)]);

    assert_counts(&harness(&world, &["--jobs", "2"]).assert_ok(), "3 passed, 0 failed, 0 skipped");
    assert_eq!(trace(&world)["models"], crate::support::json!(["tiny"]));

    harness(&world, &["--skip-area", "live"]).assert_ok().assert_says("1: left out by --skip-area live");
    assert_eq!(junit(&world), ["live::asks skipped", "one", "two"]);
}

#[test]
fn a_time_limit_ends_the_whole_tree() {
    let (world, marker) = hanging();

    harness(&world, &["--timeout", "3s", "hangs"]).assert_code(FAILED);

    assert_eq!(verdicts(&world), ["hangs timed_out", "later skipped"]);
    assert!(!is_alive(&marker));
}

#[test]
fn an_interrupt_is_recorded_and_leaves_no_process() {
    let (world, marker) = hanging();
    let running = world.start(command(&world, &["--jobs", "1"]));
    world.wait_for_file("started");
    world.wait_for_file("printed");
    assert!(is_alive(&marker));

    running.stop(Signal::INT).assert_code(exit::INTERRUPTED);

    assert_eq!(trace(&world)["status"], "interrupted");
    assert_eq!(verdicts(&world), ["hangs interrupted", "later skipped"]);
    assert_contains(kept(&world, "tests/0001-hangs.log"), "last words");
    assert!(!is_alive(&marker));
    harness(&world, &["verify"]).assert_ok();
}

#[test]
fn an_area_can_run_the_tests_that_cargo_ignores() {
    let area = "[package.metadata.target-contracts.areas.slow]\nfilter = \"slow\"\ninclude-ignored = true";
    let world = package(area, &[("src/lib.rs", "#[test] #[ignore] fn slow() {} #[test] #[ignore] fn other() {}")]);
    harness(&world, &[]).assert_ok();
    assert_eq!(verdicts(&world), ["other skipped", "slow passed"]);
}

#[test]
fn each_failure_is_listed_with_its_message_and_line_however_much_output_follows() {
    let noisy =
        "struct Noisy; impl Drop for Noisy { fn drop(&mut self) { println!(\"{}\", \"noise\\n\".repeat(9000)) } }\n";
    let test = |n| format!("#[test] fn fails_{n}() {{ let _noisy = Noisy; assert_eq!({n}, 0, \"cause <{n}>\") }}\n");
    let returns = "#[test] fn returns() -> Result<(), &'static str> { Err(\"no such fare\") }\n";
    let world = library(&[noisy, &(1..=9).map(test).collect::<String>(), returns].concat());
    harness(&world, &[]).assert_code(FAILED).assert_says("failed: cause <9>");

    let (html, xml) = (kept(&world, "report.html"), kept(&world, "junit.xml"));
    // What a reader sees before they unfold anything.
    let in_sight: String = html.split("<details").map(|part| part.rsplit("</details>").next().unwrap()).collect();
    let in_sight = in_sight.split("What ran").next().unwrap();
    assert!(!html.contains("<details open"));
    for n in 1..=9 {
        let item = html.split("<li>").nth(n).unwrap().split("<details").next().unwrap();
        for piece in [
            format!("fails_{n}"),
            format!("src/lib.rs:{}:", n + 1),
            format!("cause &#60;{n}&#62;"),
            format!("left: {n}"),
        ] {
            assert!(item.contains(&piece) && in_sight.contains(&piece), "{piece} in {item}");
        }
        let message = xml.split(&format!("message=\"src/lib.rs:{}:", n + 1)).nth(1).unwrap().split('"').next().unwrap();
        assert!(message.ends_with(&format!("failed: cause &lt;{n}&gt;")), "{message}");
    }
    assert!(in_sight.contains("no such fare") && !in_sight.contains("noise"));
}
