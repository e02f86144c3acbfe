//! From Cargo's report to signed copies.

use super::*;
use crate::support::{assert_contains, exit};

const PRODUCT: (&str, &str) = ("src/main.rs", "fn main() { print!(\"first\") }");
const UNTESTED_BINARY: &str = "[[bin]]\nname = \"demo\"\npath = \"src/main.rs\"\ntest = false";

/// Puts a script in Cargo's place, for which `$real` is Cargo itself.
fn wrap_cargo(world: &World, script: &str) {
    let wrapper = world.root.join("cargo");
    world.given_executable(&wrapper, format!("#!/bin/sh\nreal=cargo\nunset CARGO\n{script}\n")).set("CARGO", wrapper);
}

#[test]
fn a_failed_build_is_recorded() {
    let world = library("fn broken() -> u8 { \"<text>\" }");

    harness(&world, &[]).assert_code(BUILD_FAILED).assert_says("mismatched types");

    assert_eq!(trace(&world)["status"], "build_failed");
    assert_eq!(junit(&world), ["build failed error"]);
    assert_contains(kept(&world, "report.html"), "mismatched types");
    harness(&world, &["verify"]).assert_ok();
}

#[test]
fn the_build_is_locked() {
    let world = library(PASSING);
    world.sh("rm Cargo.lock").assert_ok();

    harness(&world, &[]).assert_code(BUILD_FAILED).assert_says("Cargo.lock is missing or out of date");
    assert!(!world.exists("Cargo.lock"));
}

#[test]
fn a_macro_crate_runs_and_its_prints_stay_in_the_log() {
    let noisy = "#[proc_macro] pub fn noise(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
        println!(\"Hello\"); input }
        #[test] fn inside() {}";
    let world = package(
        "[lib]\nproc-macro = true",
        &[("src/lib.rs", noisy), ("tests/uses.rs", "demo::noise!(#[test] fn outside() {});")],
    );

    harness(&world, &[]).assert_ok();

    assert_eq!(verdicts(&world), ["inside passed", "outside passed"]);
    assert!(kept(&world, "logs/build.log").lines().any(|line| line == "Hello"));
}

#[test]
fn exactly_one_artifact_must_match() {
    let world = library(PASSING);
    let rewrite = |edit: &str| wrap_cargo(&world, &format!("$real \"$@\" | sed -E '/\"executable\":\"/{{{edit};}}'"));
    let reported_as = |value: &str| format!("s|\"executable\":\"[^\"]*\"|\"executable\":{value}|");

    rewrite(&format!("p;{};p;{}", reported_as("\"/doc/index.html\""), reported_as("null")));
    harness(&world, &[]).assert_ok();
    rewrite(&format!("p;{}", reported_as("\"/bin/true\"")));
    harness(&world, &[]).assert_code(BUILD_FAILED).assert_says("ambiguous");
    rewrite(&reported_as("null"));
    harness(&world, &[]).assert_code(BUILD_FAILED).assert_says("no executable for `demo`");
}

#[test]
fn two_products_of_one_name_are_refused() {
    let twin = manifest("twin", UNTESTED_BINARY);
    let files = [PRODUCT, ("twin/Cargo.toml", &twin), ("twin/src/main.rs", PRODUCT.1)];
    let world = package(&format!("{UNTESTED_BINARY}\n[workspace]\nmembers = [\"twin\"]"), &files);
    world.set("CARGO_BUILD_JOBS", "1");

    harness(&world, &[]).assert_code(BUILD_FAILED).assert_says("the binary `demo` is ambiguous");
}

#[test]
fn tests_get_the_signed_product_even_after_cargo_relinks() {
    let test = r#"use std::{env, fs, process::Command};
        #[test] fn relinks() {
            fs::write("src/main.rs", "fn main() { print!(\"second\") }").unwrap();
            assert!(Command::new("cargo").arg("build").status().unwrap().success());
            let staged = env::var("CONTRACT_BIN_DIR").unwrap() + "/demo";
            assert_eq!(Command::new(&staged).output().unwrap().stdout, b"first");
            assert_eq!(env::var("CARGO_BIN_EXE_demo").unwrap(), staged);
            assert_eq!(env::current_exe().unwrap().parent().unwrap().with_file_name("demo"), *staged);
        }"#;
    let world = package(UNTESTED_BINARY, &[PRODUCT, ("tests/product.rs", test)]);
    wrap_cargo(&world, "echo \"$1\" $(ls target/contract-runs/latest/bin 2>/dev/null) >> ../calls; exec $real \"$@\"");

    harness(&world, &[]).assert_ok();

    assert_eq!(world.sh("target/debug/demo").stdout, "second");
    assert_eq!(world.sh("sort ../calls | grep -v version").stdout, "build\nmetadata\n");
    harness(&world, &["verify"]).assert_ok();
}

#[test]
fn a_product_that_changes_during_the_run_voids_it() {
    let tests = r#"fn replace(path: &str) { std::fs::remove_file(path).unwrap(); std::fs::write(path, "other").unwrap() }
        #[test] fn staged() { replace(&(std::env::var("CONTRACT_BIN_DIR").unwrap() + "/demo")) }
        #[test] fn compiled_in() { replace(env!("CARGO_BIN_EXE_demo")) }"#;
    let world = package(UNTESTED_BINARY, &[PRODUCT, ("tests/product.rs", tests)]);

    harness(&world, &["staged"]).assert_code(BINARY_CHANGED).assert_says("changed after signing: bin/demo;");
    assert_eq!(trace(&world)["status"], "binary_changed");
    harness(&world, &["compiled_in"]).assert_code(BINARY_CHANGED).assert_says("target/debug/demo;");
}

#[test]
fn wrong_usage_starts_nothing() {
    let world = library(PASSING);
    let refuse = |arguments: &[&str], cause| harness(&world, arguments).assert_code(exit::USAGE).assert_says(cause);
    refuse(&["--package", "other"], "no package `other`; choose from demo");
    refuse(&["--partition", "3/2"], "K from 1 to N");
    refuse(&["--skip-area", "live"], "no area `live`: the settings name none;");
    refuse(&["--release"], "'--profile release'");
    refuse(&["--", "--release"], "words after `--` are filters");
    assert!(!refuse(&["--nocapture"], "unexpected argument").stderr.contains("-- --nocapture"));
    refuse(&["--manifest-path", "missing/Cargo.toml"], "cannot read the Cargo workspace");
    refuse(&["verify"], "is not a run");
    for (setting, cause) in [
        ("timeout = \"soon\"", "`soon` is not a time"),
        ("timout = 1", "unknown field `timout`"),
        ("products = [\"x\"]", "no package has a binary `x`"),
    ] {
        world.given("Cargo.toml", manifest("demo", &format!("[package.metadata.target-contracts]\n{setting}")));
        refuse(&[], cause);
    }
    assert!(!world.exists("target"));
}

#[test]
fn an_example_must_compile_and_its_tests_run_if_cargo_would_run_them() {
    let examples = [("src/lib.rs", ""), ("examples/tested.rs", "fn main() {} #[test] fn inside() {}")];
    let world = package("[[example]]\nname = \"tested\"\ntest = true", &examples);
    harness(&world, &[]).assert_ok();
    assert_eq!(verdicts(&world), ["inside passed"]);

    harness(world.given("examples/broken.rs", "fn main() { missing() }"), &[]).assert_code(BUILD_FAILED);
}
