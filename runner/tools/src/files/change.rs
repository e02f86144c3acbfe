//! Changes to files. A tool only plans them, so that a person can approve the diff and a refusal changes nothing.

use std::fmt::Write;
use std::fs::Permissions;

use jeden_contracts::Digest;
use jeden_contracts::tool::{SeenFile, ToolOutcome};
use jeden_workspace::jail::Place;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use super::knowledge::tag;
use super::plan::Change;
use super::read::split_tag;
use super::text::Text;
use super::{FILE_LIMIT, redaction};
use crate::context::Context;
use crate::error::{Result, ToolError, failed};
use crate::excerpt;
use crate::tool::{Effect, Tool};

/// The longest diff that the model is shown, and that people are.
const MODEL_DIFF: usize = 1500;
const HUMAN_DIFF: usize = 64 * 1024;

/// A tool that changes files.
pub(crate) trait Mutation: DeserializeOwned + JsonSchema {
    const NAME: &str;

    fn plan(self, cx: &Context<'_>) -> Result<Vec<Change>>;
}

impl<M: Mutation> Tool for M {
    const NAME: &str = <M as Mutation>::NAME;
    const EFFECT: Effect = Effect::Write;

    fn run(self, cx: &Context<'_>) -> Result<ToolOutcome> {
        apply(&self.plan(cx)?, cx)
    }

    fn preview(self, cx: &Context<'_>) -> Option<String> {
        Some(self.plan(cx).ok()?.iter().map(Change::diff).collect())
    }
}

/// A file that a tool means to change, with the digest or tag that the caller expects it to have.
pub(crate) struct Target {
    pub place: Place,
    pub expected: Option<String>,
}

impl Target {
    pub fn new(path: &str, expected: Option<String>, cx: &Context<'_>) -> Result<Self> {
        let (path, tag) = split_tag(path, cx.jail());
        Ok(Self { place: cx.jail().resolve_writable(path)?, expected: tag.map(str::to_owned).or(expected) })
    }

    /// The file's content, which must be what the caller last saw.
    pub fn current(&self, cx: &Context<'_>) -> Result<Vec<u8>> {
        let bytes = cx.jail().read(&self.place, FILE_LIMIT)?;
        cx.knowledge.ensure_current(&self.place, Digest::of(&bytes), self.expected.as_deref())?;
        Ok(bytes)
    }

    /// Like [`Self::current`], for a file that need not exist.
    pub fn current_if_any(&self, cx: &Context<'_>) -> Result<Option<Vec<u8>>> {
        cx.jail().kind(&self.place)?.map(|_| self.current(cx)).transpose()
    }

    /// Plans an edit of the file's text, in the encoding that it has.
    pub fn edit(self, cx: &Context<'_>, edit: impl FnOnce(&[u8]) -> Result<Vec<u8>>) -> Result<Change> {
        let old = self.current(cx)?;
        let new = edited(&self.place, &old, cx, edit)?;
        Ok(Change::Write { place: self.place, old: Some(old), new, remark: "" })
    }
}

/// A file's bytes after an edit of its text, in the encoding that it has.
pub(super) fn edited(
    place: &Place,
    old: &[u8],
    cx: &Context<'_>,
    edit: impl FnOnce(&[u8]) -> Result<Vec<u8>>,
) -> Result<Vec<u8>> {
    let text = Text::for_editing(place, old)?;
    Ok(text.encode(&redaction::restore(place, &text.body, edit(&text.body)?, cx)?))
}

/// Makes all of the changes or none.
pub(crate) fn apply(changes: &[Change], cx: &Context<'_>) -> Result<ToolOutcome> {
    let mut outcome = ToolOutcome::default();
    let mut diffs = String::new();
    let mut made = Vec::new();
    for change in changes {
        let permissions = change.permissions_at_stake(cx);
        let report = change.make(cx, &mut outcome.seen).map_err(|error| take_back(&made, error, cx))?;
        made.push((change, permissions));
        let diff = change.diff();
        let edited = matches!(change, Change::Write { old: Some(_), .. }) && diff.len() <= MODEL_DIFF;
        let hunks = diff.find("\n@@").filter(|_| edited).map_or("", |at| &diff[at + 1..]);
        let _ = write!(outcome.text, "{report}\n{hunks}");
        diffs.push_str(&diff);
    }
    outcome.text.truncate(outcome.text.trim_end().len());
    outcome.diff = (!diffs.is_empty()).then(|| excerpt::ends(&diffs, HUMAN_DIFF, "the diff is long", cx.secrets()));
    Ok(outcome)
}

/// A hook may have formatted the files that a call wrote. That is no reason to call the next edit stale.
pub(crate) fn follow_reformatting(outcome: &mut ToolOutcome, cx: &Context<'_>) {
    let has_written = outcome.diff.is_some();
    for file in outcome.seen.iter_mut().filter(|_| has_written) {
        let Ok(place) = cx.jail().resolve(&file.path) else { continue };
        let Ok(content) = cx.jail().read(&place, FILE_LIMIT) else { continue };
        let now = Digest::of(content);
        if std::mem::replace(&mut file.sha256, now) != now {
            let _ = write!(outcome.text, "\n[A hook then changed {place}, whose tag is now {}.]", tag(&now));
        }
    }
}

/// Undoes the changes that were made before one failed, and gives the error to report.
fn take_back(made: &[(&Change, Option<Permissions>)], error: ToolError, cx: &Context<'_>) -> ToolError {
    if made.is_empty() {
        return error;
    }
    let cause = error.to_string();
    let cause = cause.split_once(": ").map_or(&*cause, |(_, cause)| cause);
    match made.iter().rev().try_for_each(|(change, permissions)| change.undo(permissions.clone(), cx)) {
        Ok(()) => failed(format!("{cause}. No file is changed")),
        Err(second) => failed(format!("{cause}. Some earlier changes are still there, because: {second}")),
    }
}

impl Change {
    /// Those of a file that is about to be deleted.
    fn permissions_at_stake(&self, cx: &Context<'_>) -> Option<Permissions> {
        let Self::Delete { place, .. } = self else { return None };
        Some(cx.jail().open(place).ok()?.metadata().ok()?.permissions())
    }

    fn undo(&self, permissions: Option<Permissions>, cx: &Context<'_>) -> Result<()> {
        let jail = cx.jail();
        match self {
            Self::Write { place, old: Some(old), .. } => jail.write(place, old)?,
            Self::Write { place, old: None, .. } => jail.remove(place)?,
            Self::Move { from, to } => jail.rename(to, from)?,
            Self::Delete { place, old } => {
                jail.write(place, old)?;
                if let Some(permissions) = permissions {
                    jail.open(place)?.set_permissions(permissions).map_err(failed)?;
                }
            }
        }
        Ok(())
    }

    /// Makes the change and says what it did.
    fn make(&self, cx: &Context<'_>, seen: &mut Vec<SeenFile>) -> Result<String> {
        match self {
            Self::Write { place, old, new, .. } if old.as_ref() == Some(new) => {
                Ok(format!("{place} already had this content; nothing changed."))
            }
            Self::Write { place, old, new, remark } => {
                cx.jail().write(place, new)?;
                let sha256 = Digest::of(new);
                seen.push(SeenFile { path: place.as_path().into(), sha256 });
                let verb = if old.is_some() { "Changed" } else { "Created" };
                Ok(format!("{verb} {place} ({} bytes, tag {}).{remark}", new.len(), tag(&sha256)))
            }
            Self::Delete { place, .. } => {
                cx.jail().remove(place)?;
                Ok(format!("Deleted {place}."))
            }
            Self::Move { from, to } => {
                cx.jail().rename(from, to)?;
                seen.extend(cx.knowledge.digest(from).map(|sha256| SeenFile { path: to.as_path().into(), sha256 }));
                Ok(format!("Moved {from} to {to}."))
            }
        }
    }
}
