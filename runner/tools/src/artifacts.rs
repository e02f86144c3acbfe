//! Files that belong to the session and not to the workspace.

use jeden_contracts::tool::ToolOutcome;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::context::Context;
use crate::error::{Result, failed, refused};
use crate::excerpt;
use crate::files::Selector;
use crate::outcome::said;
use crate::tool::{Effect, Tool};

/// Keeps a text with the session, outside the workspace
#[derive(Deserialize, JsonSchema)]
pub(crate) struct SaveArtifact {
    /// A plain file name.
    name: String,
    content: String,
}

impl Tool for SaveArtifact {
    const NAME: &str = "save_artifact";
    const EFFECT: Effect = Effect::Session;

    fn run(self, cx: &Context<'_>) -> Result<ToolOutcome> {
        let name = cx.host.save_artifact(plain_name(&self.name)?, self.content.as_bytes()).map_err(failed)?;
        Ok(said(format!("Saved the artifact {name} ({} bytes).", self.content.len())))
    }
}

/// Lists this session's artifacts
#[derive(Deserialize, JsonSchema)]
pub(crate) struct ListArtifacts {}

impl Tool for ListArtifacts {
    const NAME: &str = "list_artifacts";
    const EFFECT: Effect = Effect::Session;

    fn run(self, cx: &Context<'_>) -> Result<ToolOutcome> {
        let artifacts = cx.host.list_artifacts().map_err(failed)?;
        let lines: Vec<_> = artifacts.iter().map(|kept| format!("{} ({} bytes)", kept.name, kept.bytes)).collect();
        Ok(said(if lines.is_empty() { "This session has no artifacts.".into() } else { lines.join("\n") }))
    }
}

/// Reads an artifact, a page at a time
#[derive(Deserialize, JsonSchema)]
pub(crate) struct ReadArtifact {
    name: String,
    /// Lines, such as 7-9, as for read_file.
    selector: Option<String>,
    /// The byte at which to go on, as the last page gave it.
    offset: Option<usize>,
}

impl Tool for ReadArtifact {
    const NAME: &str = "read_artifact";
    const EFFECT: Effect = Effect::Session;

    fn run(self, cx: &Context<'_>) -> Result<ToolOutcome> {
        let bytes = cx.host.read_artifact(plain_name(&self.name)?).map_err(failed)?;
        let selector = Selector::parse(self.selector.as_deref().unwrap_or_default())?;
        let text = selector.apply(&String::from_utf8_lossy(&bytes))?;
        Ok(said(excerpt::page(&text, self.offset.unwrap_or(0), cx.secrets())))
    }
}

pub(crate) fn plain_name(name: &str) -> Result<&str> {
    let odd = |letter: char| letter.is_control() || matches!(letter, '/' | '\\');
    if name.is_empty() || name.len() > 200 || name.starts_with('.') || name.contains(odd) {
        return Err(refused(format!("{name:?} cannot name an artifact; give a plain file name such as notes.md")));
    }
    Ok(name)
}
