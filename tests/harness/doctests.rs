//! Doctests are tests like any other.

use super::*;

fn documented(attribute: &str, code: &str, name: &str) -> String {
    format!("/// ```{attribute}\n/// {code}\n/// ```\npub fn {name}() {{}}\n")
}

#[test]
fn each_has_its_own_verdict_and_can_be_left_out() {
    let source = [
        documented("", "demo::right();", "right"),
        documented("", "std::fs::write(\"ran\", \"\").unwrap(); assert_eq!(1, 2);", "wrong"),
        documented("compile_fail", "let _: u8 = ();", "refused"),
        documented("ignore", "prose", "sketch"),
    ];
    let world = library(&source.concat());

    assert_counts(&harness(&world, &["--skip", "wrong"]).assert_ok(), "2 passed, 0 failed, 2 skipped");
    assert!(!world.exists("ran"));
    harness(&world, &["--include-ignored"]).assert_code(FAILED).assert_says("demo::doc/demo src/lib.rs - wrong");

    let mut verdicts = verdicts(&world);
    verdicts.sort();
    assert_eq!(
        verdicts,
        [
            "src/lib.rs - refused (line 9) passed",
            "src/lib.rs - right (line 1) passed",
            "src/lib.rs - sketch (line 13) skipped",
            "src/lib.rs - wrong (line 5) failed"
        ]
    );
    harness(&world, &["verify"]).assert_ok();
}

#[test]
fn one_that_hangs_reaches_its_time_limit() {
    let world = library(&documented("", "loop { std::thread::park() }", "hangs"));
    harness(&world, &["--timeout", "2s"]).assert_code(FAILED);
    assert_eq!(verdicts(&world), ["src/lib.rs - hangs (line 1) timed_out"]);
}
