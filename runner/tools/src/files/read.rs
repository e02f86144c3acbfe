//! `read_file`.

use jeden_contracts::Digest;
use jeden_contracts::tool::ToolOutcome;
use jeden_workspace::jail::{Jail, Place};
use schemars::JsonSchema;
use serde::Deserialize;

use super::knowledge::{digits, tag};
use super::text::Text;
use super::{FILE_LIMIT, Selector};
use crate::context::Context;
use crate::error::Result;
use crate::excerpt;
use crate::outcome::{counted, opened};
use crate::tool::{Effect, Tool};

/// The most that one read returns.
const READ_LIMIT: usize = 512_000;
/// From this size, a reader of a whole file is told about selectors.
const LONG_FILE: usize = 16_000;

/// Read a file; selector 7-9 or 1- numbers lines
///
/// The first line of the result gives the file's snapshot tag (path#TAG) and digest.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct ReadFile {
    /// May end in :SELECTOR.
    pub path: String,
    /// 7, 7-9, 7-, 7+3 (a count), several with commas, raw (no numbers) or conflicts (merge conflicts).
    pub selector: Option<String>,
}

impl Tool for ReadFile {
    const NAME: &str = "read_file";
    const EFFECT: Effect = Effect::Read;

    fn run(self, cx: &Context<'_>) -> Result<ToolOutcome> {
        let (place, selector) = locate(&self.path, self.selector.as_deref(), cx.jail())?;
        let bytes = cx.jail().read(&place, FILE_LIMIT)?;
        let sha256 = Digest::of(&bytes);
        let name = format!("{place}#{}", tag(&sha256));
        let text = match Text::decode(&bytes) {
            None => {
                format!("[{name} is a binary file of {} bytes, sha256 {sha256}; try read_binary_file]", bytes.len())
            }
            Some(text) => {
                let text = text.as_str();
                let long = selector.is_everything() && text.len() > LONG_FILE;
                let advice = if long { "; it is long, so read parts with a selector such as 1-200" } else { "" };
                let shown = excerpt::ends(&selector.apply(&text)?, READ_LIMIT, "use a selector", cx.secrets());
                format!("[{name}, {}, sha256 {sha256}{advice}]\n{shown}", counted(text.lines().count(), "line"))
            }
        };
        Ok(opened(&place, sha256, text))
    }
}

/// The file and the lines that a reader is asked for. A selector of its own wins over one in the path.
pub(crate) fn locate(path: &str, selector: Option<&str>, jail: &Jail) -> Result<(Place, Selector)> {
    let (place, suffix) = split_selector(path, jail)?;
    Ok((place, Selector::parse(selector.filter(|given| !given.trim().is_empty()).unwrap_or(suffix))?))
}

/// Splits `path#TAG:SELECTOR`, unless a file has that very name.
fn split_selector<'a>(path: &'a str, jail: &Jail) -> Result<(Place, &'a str)> {
    let whole = jail.resolve(path)?;
    if !path.contains([':', '#']) || matches!(jail.kind(&whole), Ok(Some(_))) {
        return Ok((whole, ""));
    }
    let mut splits = path.match_indices(':').map(|(at, _)| (&path[..at], &path[at + 1..]));
    let (file, selector) = splits.find(|(_, selector)| Selector::parse(selector).is_ok()).unwrap_or((path, ""));
    Ok((jail.resolve(split_tag(file, jail).0)?, selector))
}

/// Splits `path#TAG`, unless a file has that very name.
pub(crate) fn split_tag<'a>(path: &'a str, jail: &Jail) -> (&'a str, Option<&'a str>) {
    let exists = |path| jail.resolve(path).is_ok_and(|place| matches!(jail.kind(&place), Ok(Some(_))));
    match path.rsplit_once('#') {
        Some((file, tag)) if digits(tag).is_some() && !exists(path) && exists(file) => (file, Some(tag)),
        _ => (path, None),
    }
}
