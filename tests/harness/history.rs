//! `verify`, `compare` and `prune`.

use std::fs;
use std::os::unix::fs::MetadataExt;

use super::*;
use crate::support::Signal;

#[test]
fn verify_names_each_change_to_a_copied_run() {
    let world = library(PASSING);
    harness(&world, &[]).assert_ok();
    let verify_after = |edit: &str, flags: &[&str]| {
        world.sh(&format!("rm -rf ../copy && cp -RL {LATEST} ../copy && cd ../copy && {edit}")).assert_ok();
        harness(&world, &[&["verify", "../copy"], flags].concat())
    };
    let trusted = format!("{LATEST}/allowed_signers");

    verify_after("true", &["--allowed-signers", &trusted]).assert_ok().assert_says("1 passed");
    for (edit, fault) in [
        ("echo >> trace.json", "trace.json: the signature does not match"),
        ("echo >> tests/0001-passes.log", "tests/0001-passes.log: changed"),
        ("chmod u+w bin/deps/* && echo >> $(ls bin/deps/* | head -n 1)", "bin/deps/demo-"),
        ("rm junit.xml", "junit.xml: missing"),
        ("touch extra", "extra: added after the run"),
        ("echo >> SHA256SUMS", "SHA256SUMS: changed"),
    ] {
        verify_after(edit, &[]).assert_code(1).assert_says(fault);
    }
    let sign_again = "ssh-keygen -q -t ed25519 -N '' -f ../other && rm trace.json.sig && ssh-keygen -Y sign -n jeden -f ../other trace.json";
    verify_after(sign_again, &["--allowed-signers", &trusted])
        .assert_code(1)
        .assert_says("not among the allowed signers");
}

#[test]
fn runs_share_identical_binaries_and_each_stands_alone() {
    let tests = r#"#[test] fn passes() {}
        #[test] fn scribbles() { std::fs::write(std::env::var("CONTRACT_BIN_DIR").unwrap() + "/demo", "").unwrap() }"#;
    let world = package("", &[("src/main.rs", &format!("fn main() {{}} {tests}"))]);
    let run = |filter: &str, code| {
        harness(&world, &[filter]).assert_code(code);
        latest(&world)
    };
    let inode = |run: &PathBuf| fs::metadata(run.join("bin/demo")).unwrap().ino();
    let verify = |run: &PathBuf| harness(&world, &["verify", run.to_str().unwrap()]);

    let (first, second) = (run("passes", 0), run("passes", 0));
    assert_eq!(inode(&first), inode(&second));

    verify(&run("scribbles", BINARY_CHANGED)).assert_code(1);
    verify(&first).assert_ok();
    let after_damage = run("passes", 0);
    assert_eq!(inode(&after_damage), inode(&first));

    harness(&world, &["prune", "--keep", "1"]).assert_ok().assert_says("3 removed");
    verify(&after_damage).assert_ok();
}

#[test]
fn compare_fails_on_a_test_that_no_longer_passes() {
    let world =
        library(r#"#[test] fn depends() { assert!(!std::path::Path::new("broken").exists()) } #[test] fn steady() {}"#);
    harness(&world, &[]).assert_ok();
    let green = latest(&world).file_name().unwrap().to_str().unwrap().to_owned();
    harness(&world, &["compare", &green]).assert_ok().assert_says("the runs agree");

    world.given("broken", "");
    harness(&world, &[]).assert_code(FAILED);

    harness(&world, &["compare", &green, "latest"]).assert_code(1).assert_says("demo depends: passed -> failed");
    harness(&world, &["compare", "latest", &green]).assert_ok().assert_says("demo depends: failed -> passed");
}

#[test]
fn prune_spares_the_newest_and_the_running() {
    let world = library(
        r#"#[test] fn passes() {} #[test] fn waits() { std::fs::write("started", "").unwrap(); loop { std::thread::park() } }"#,
    );
    world.set("TMPDIR", &world.root);
    let running = world.start(command(&world, &["waits"]));
    world.wait_for_file("started");
    let mut runs = vec![latest(&world)];
    for _ in 0..2 {
        harness(&world, &["passes"]).assert_ok();
        runs.push(latest(&world));
    }
    fs::create_dir(world.path("target/contract-runs/notes")).unwrap();
    let left = || runs.iter().map(|run| run.exists()).collect::<Vec<_>>();

    harness(&world, &["prune", "--keep", "1", "--older-than", "1d"]).assert_ok().assert_says("0 removed");
    harness(&world, &["prune", "--keep", "1"]).assert_ok();
    assert_eq!(left(), [true, false, true]);

    running.stop(Signal::KILL);
    harness(&world, &["verify", runs[0].to_str().unwrap()]).assert_code(1).assert_says("not sealed");
    harness(&world, &["prune", "--keep", "1"]).assert_ok();
    assert_eq!(left(), [false, false, true]);
    assert!(world.exists("target/contract-runs/notes"));
}
