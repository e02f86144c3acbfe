//! `cargo test` builds a binary only if its package has an integration test, and the contract suite needs this one.

use std::process::Command;

#[test]
fn it_says_its_version() {
    let output = Command::new(env!("CARGO_BIN_EXE_target-contracts")).arg("--version").output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stdout).trim(), concat!("target-contracts ", env!("CARGO_PKG_VERSION")));
}
