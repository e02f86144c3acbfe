//! What a run's folder holds, and what it must not.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use super::*;
use crate::support::{assert_contains, assert_lacks, json};

#[test]
fn stock_tools_check_every_signature_and_digest() {
    let world = package("", &[("src/main.rs", "fn main() {} #[test] fn passes() {}")]);

    harness(&world, &[]).assert_ok();

    let trace = trace(&world);
    let binaries = trace["binaries"].as_array().unwrap();
    assert_eq!((binaries.len(), &binaries[0]["path"]), (2, &json!("bin/demo")));
    let in_run = |script: String| world.sh(&format!("cd {LATEST} && {script}")).assert_ok();
    let check = |path: &str| {
        format!("ssh-keygen -Y verify -n jeden -f allowed_signers -I target-contracts -s {path}.sig < {path}")
    };
    for binary in binaries {
        let path = binary["path"].as_str().unwrap();
        in_run(check(path));
        in_run(format!("sha256sum {path}")).assert_says(binary["sha256"].as_str().unwrap());
        in_run(format!("readelf -n {path}")).assert_says(binary["buildId"].as_str().unwrap());
    }
    in_run(check("trace.json"));
    in_run("sha256sum -c SHA256SUMS".to_owned()).assert_says("report.html: OK");

    let last = trace["commands"].as_array().unwrap().last().unwrap();
    assert_eq!((&last["cwd"], &last["exitCode"]), (&json!(world.workspace), &json!(0)));
    assert_contains(last["argv"][0].as_str().unwrap(), binaries[1]["path"].as_str().unwrap());
    assert_eq!(trace["toolchain"]["rustc"], world.sh("rustc -V").stdout.trim());
    assert_eq!(trace["sourceRevision"], Value::Null);
    assert_contains(trace["sourceNote"].as_str().unwrap(), "outside git");
    assert_eq!(fs::metadata(world.home.join(".jeden/signing_key")).unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn revision_and_patch_rebuild_the_tree() {
    let world = library(PASSING);
    world.given("gone", "old").git_init();
    world
        .given("src/lib.rs", "#[test] fn edited() {}")
        .given("new [folder]/ż*.bin", b"\0\xff\r\n")
        .given_executable("tool", "");
    world
        .sh("rm gone && ln -s tool link && echo staged > staged && git add staged && git config diff.noprefix true")
        .assert_ok();
    world.set("JEDEN_SIGNING_KEY", world.path("key"));
    let index = fs::read(world.path(".git/index")).unwrap();

    harness(&world, &[]).assert_ok();

    let trace = trace(&world);
    let revision = trace["sourceRevision"].as_str().unwrap();
    world.sh(&format!("git clone -q . ../copy && cd ../copy && git checkout -q {revision} && git apply '../the project/{LATEST}/source.patch' && test -x tool")).assert_ok();
    assert_eq!(world.sh("diff -r --no-dereference -x .git . ../copy").stdout, "Only in .: key\nOnly in .: target\n");
    assert_eq!(trace["leftOut"], json!([{"path": "source.patch: key", "reason": "a private key"}]));
    assert_eq!(fs::read(world.path(".git/index")).unwrap(), index);
}

#[test]
fn hostile_output_is_kept_raw_and_reported_as_text() {
    let world = library(
        r#"#[test] fn a_pass() {}
        #[test] fn noisy() { std::io::Write::write_all(&mut std::io::stdout(), b"\x1b[31m\0\xff]]><script>").unwrap(); panic!() }"#,
    );

    harness(&world, &[]).assert_code(FAILED);

    assert_eq!(junit(&world), ["a_pass", "noisy failure"]);
    let raw = fs::read(latest(&world).join("tests/0002-noisy.log")).unwrap();
    assert!(raw.windows(10).any(|bytes| bytes == b"\x1b[31m\0\xff]]>"));
    let page = kept(&world, "report.html");
    assert_lacks(&page, "<script");
    assert!(page.find("noisy").unwrap() < page.find("a_pass").unwrap(), "failures come first");
}

#[test]
fn state_is_kept_without_secrets_keys_or_bulk() {
    let test = r#"#[test] fn leaves() {
        let script = "cd $CONTRACT_STATE_DIR && mkdir home && echo done > home/notes && echo $BRAMA_TOKEN | tee token \
            && cp ~/.jeden/.env dotenv && cp ~/.jeden/signing_key key && (echo read; cat key) > transcript \
            && head -c 5000 /dev/zero > large && ln -s key link && touch scratch.tmp";
        assert!(std::process::Command::new("sh").args(["-c", script]).status().unwrap().success());
    }"#;
    let settings = "[package.metadata.target-contracts]\nmax-state-bytes = 4096\nleave-out = [\"*.tmp\"]";
    let world = package(settings, &[("src/lib.rs", test)]);
    world
        .set("BRAMA_TOKEN", "made-up-7c1f09ab")
        .given(world.home.join(".jeden/.env"), "OPENAI_API_KEY=made-up-55e0d2c4\n");

    harness(&world, &[]).assert_ok();

    assert_eq!(kept(&world, "tests/0001-leaves/home/notes"), "done\n");
    assert_eq!(kept(&world, "tests/0001-leaves/token"), "[REDACTED]\n");
    world
        .sh(&format!("grep -rF -e made-up- -e \"$(sed -n 5p ~/.jeden/signing_key)\" {LATEST}/ --exclude-dir=bin"))
        .assert_code(1);
    let listed = |list: &str| -> Vec<String> {
        let name = |note: &Value| note["path"].as_str().unwrap().replace("tests/0001-leaves", "");
        trace(&world)[list].as_array().unwrap().iter().map(name).collect()
    };
    assert_eq!(listed("leftOut"), ["/key", "/large", "/link", "/scratch.tmp"]);
    assert_eq!(listed("redacted"), [".log", "/dotenv", "/token", "/transcript"]);
}
