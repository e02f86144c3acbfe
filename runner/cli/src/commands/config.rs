//! `jeden config`

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anstream::eprintln;
use clap::{Args, Subcommand};
use jeden_commands::slash::View;
use jeden_config::{Layer, Origin, Sources};
use jeden_home::Home;

use crate::error::{CliError, Result};
use crate::output::style::DIM;
use crate::output::{self, Format, view};
use crate::surroundings;

#[derive(Debug, Args)]
pub struct Config {
    #[command(subcommand)]
    action: Option<Action>,
    /// The workspace whose settings apply [default: the current folder]
    // clap gives a global flag's value to every flag with its id, the top level's too.
    #[arg(id = "config_cwd", long = "cwd", value_name = "DIR", global = true)]
    cwd: Option<PathBuf>,
}

#[derive(Debug, Subcommand)]
enum Action {
    /// Show every setting with its origin
    List,
    /// Print one value, and its origin on stderr
    Get { key: String },
    /// Store a value; comments and other keys stay
    Set {
        #[command(flatten)]
        edit: Edit,
        #[arg(allow_hyphen_values = true)]
        value: String,
    },
    /// Remove a value, so that the layer below holds again
    Reset(Edit),
}

#[derive(Debug, Args)]
struct Edit {
    key: String,
    /// Edit the workspace's .jeden/config.json instead of ~/.jeden/config.yml
    #[arg(long)]
    project: bool,
}

impl Config {
    pub fn run(self, format: Format) -> Result<ExitCode> {
        let sources = surroundings::home()?.sources(&Home::workspace(self.cwd.as_deref().unwrap_or(Path::new(".")))?);
        match self.action.unwrap_or(Action::List) {
            Action::List => {
                let config = sources.load()?;
                view::print(&View::Settings { settings: config.list(), warnings: config.warnings }, format)
            }
            Action::Get { key } => get(&sources, &key, format),
            Action::Set { edit, value } => {
                let file = sources.set(edit.layer(), &[(&edit.key, &value)]).map_err(pointing_to_variables)?;
                let entry = sources.load()?.get(&edit.key)?;
                if !matches!(&entry.origin, Origin::User(from) | Origin::Project(from) if *from == file) {
                    view::warn(&[format!("stored in {}, but the {} wins here", file.display(), entry.origin)]);
                }
                view::print(&View::Setting(entry), format)
            }
            Action::Reset(edit) => {
                sources.reset(edit.layer(), &edit.key)?;
                let entry = sources.load()?.get(&edit.key);
                view::warn(entry.as_ref().ok().and_then(|entry| edit.other_layer(&entry.origin)).as_slice());
                let removed = |_| View::Notice { message: format!("Removed the unknown key {}.", edit.key) };
                view::print(&entry.map_or_else(removed, View::Setting), format)
            }
        }
    }
}

impl Edit {
    fn layer(&self) -> Layer {
        if self.project { Layer::Project } else { Layer::User }
    }

    /// What to say when a value outlasts its reset.
    fn other_layer(&self, origin: &Origin) -> Option<String> {
        let remedy = match origin {
            Origin::Default => return None,
            Origin::User(_) => "reset it without --project",
            Origin::Project(_) => "reset it with --project",
            Origin::Environment(_) => "unset the variable",
        };
        Some(format!("the {origin} still sets {}; to remove that too, {remedy}", self.key))
    }
}

fn pointing_to_variables(error: jeden_config::Error) -> CliError {
    let is_variable = |key: &str| key.contains('_') && !key.contains(char::is_lowercase);
    match error {
        jeden_config::Error::UnknownKey { key, .. } if is_variable(&key) => CliError::Usage(format!(
            "`{key}` is an environment variable, not a setting; export it, or put {key}=VALUE in ~/.jeden/.env"
        )),
        other => other.into(),
    }
}

/// The value stands alone on stdout, for `$(jeden config get KEY)`.
fn get(sources: &Sources, key: &str, format: Format) -> Result<ExitCode> {
    let config = sources.load()?;
    view::warn(&config.warnings);
    let entry = config.get(key)?;
    if format == Format::Json {
        return view::print(&View::Setting(entry), format);
    }
    output::print(&format!("{}\n", output::style::printable(&entry.text())))?;
    eprintln!("{DIM}origin: {}{DIM:#}", entry.origin);
    Ok(ExitCode::SUCCESS)
}
