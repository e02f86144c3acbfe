//! A cold `cargo install` of `jeden`, beside that of another commit.

use std::path::Path;
use std::process::Command;

use jeden_tests::{World, project_root};

use crate::measure::timed;

#[derive(clap::Args)]
pub struct Options {
    /// The commit to compare with, by default the first release
    #[arg(default_value = "c664934")]
    commit: String,
}

pub fn run(options: &Options) {
    let world = World::new();
    let [ours, theirs] = ["HEAD", &options.commit].map(|commit| {
        let folder = world.root.join(commit);
        let source = project_root().display();
        shell(
            &world.root,
            &format!(
                "git clone -q '{source}' {commit} && cd {commit} && git checkout -q {commit} && cargo fetch -q --locked"
            ),
        );
        let time = timed(|| shell(&folder, "cargo install -q --locked --offline --path runner/cli --root installed"));
        let megabytes = folder.join("installed/bin/jeden").metadata().unwrap().len() as f64 / 1e6;
        println!("{commit}: {:.0} s, {megabytes:.1} MB", time.as_secs_f64());
        time
    });
    println!("ratio {:.2}", ours.div_duration_f64(theirs));
}

fn shell(folder: &Path, script: &str) {
    assert!(
        Command::new("sh")
            .args(["-c", script])
            .current_dir(folder)
            .env_remove("CARGO_TARGET_DIR")
            .status()
            .unwrap()
            .success()
    );
}
