//! Has the linker shrink a release binary, as far as this machine's linker and C library allow.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

/// Unpacked, the relocations are 3 MB that every start reads. Identical functions are another megabyte.
const FLAGS: [&str; 2] = ["-Wl,-z,pack-relative-relocs", "-Wl,--icf=all"];

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if env::var_os("TARGET") == env::var_os("HOST") && env::var("PROFILE").is_ok_and(|profile| profile == "release") {
        for flag in FLAGS.into_iter().filter(|flag| links_a_program_that_runs(flag).is_some()) {
            println!("cargo::rustc-link-arg-bins={flag}");
        }
    }
}

/// A linker may take a flag although the C library is too old for it, so only a run can tell.
fn links_a_program_that_runs(flag: &str) -> Option<()> {
    let folder = PathBuf::from(env::var_os("OUT_DIR")?);
    let (source, program) = (folder.join("empty.rs"), folder.join("empty"));
    fs::write(&source, "fn main() {}").ok()?;

    let mut compile = Command::new(env::var_os("RUSTC")?);
    compile.arg(source).arg("-o").arg(&program).arg(format!("-Clink-arg={flag}"));
    compile.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    compile.args(env::var("CARGO_ENCODED_RUSTFLAGS").ok()?.split_terminator('\x1f'));
    let succeeds = |command: &mut Command| command.output().is_ok_and(|output| output.status.success());
    (succeeds(&mut compile) && succeeds(&mut Command::new(program))).then_some(())
}
