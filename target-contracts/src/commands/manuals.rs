use std::fs;
use std::path::Path;
use std::process::ExitCode;

use clap::CommandFactory;
use clap_complete::Shell;

use crate::arguments::Arguments;
use crate::error::{Context, Result};

pub fn manuals(folder: &Path) -> Result<ExitCode> {
    let (completions, pages) = (folder.join("completions"), folder.join("man"));
    fs::create_dir_all(&completions).and_then(|()| fs::create_dir_all(&pages)).to("create", folder)?;
    for shell in [Shell::Bash, Shell::Fish, Shell::Zsh] {
        clap_complete::generate_to(shell, &mut Arguments::command(), env!("CARGO_BIN_NAME"), &completions)
            .to("write", &completions)?;
    }
    clap_mangen::generate_to(Arguments::command(), &pages).to("write", &pages)?;
    Ok(ExitCode::SUCCESS)
}
