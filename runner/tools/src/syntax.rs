//! `ast_search` and `ast_rewrite`.

use std::fmt::Write;

use jeden_contracts::Digest;
use jeden_contracts::tool::ToolOutcome;
use jeden_workspace::jail::Place;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::context::Context;
use crate::error::{Result, failed, refused};
use crate::files::{Change, FILE_LIMIT, Text, apply_changes, newline_at, restore_secrets, with_newline};
use crate::outcome::{counted, observed, said};
use crate::parser::syntax::{Hit, LANGUAGES, Query, language};
use crate::tool::{Effect, Tool};
use crate::{excerpt, parser};

const MATCH_LIMIT: usize = 200;
/// A larger source file is generated.
const SOURCE_LIMIT: u64 = 4 * 1024 * 1024;

/// Finds code by its syntax, in Rust, Python, Go, JavaScript and TypeScript
#[derive(Deserialize, JsonSchema)]
pub(crate) struct AstSearch {
    /// An ast-grep pattern: code with $NAME for one node and $$$NAME for several, such as add($A, $B).
    query: String,
    /// A file or folder; by default, the whole workspace.
    path: Option<String>,
}

impl Tool for AstSearch {
    const NAME: &str = "ast_search";
    const EFFECT: Effect = Effect::Read;

    fn run(self, cx: &Context<'_>) -> Result<ToolOutcome> {
        let place = cx.jail().resolve(self.path.unwrap_or_default())?;
        let sources = sources(&place, cx)?;
        let hits = find(self.query, None, &sources, cx)?;
        let mut text = String::new();
        for hit in hits.iter().take(MATCH_LIMIT) {
            let Source { place, text: code, .. } = &sources[hit.file];
            let shown = excerpt::window(code, hit.bytes.start..hit.bytes.end.min(hit.bytes.start + 400), cx.secrets());
            let _ = writeln!(text, "{place}:{}:{}", hit.line, shown.trim_start_matches('…').trim_end_matches('…'));
        }
        let _ = write!(text, "[{} shown of {} matching]", hits.len().min(MATCH_LIMIT), hits.len());
        Ok(observed(place, text))
    }
}

/// Rewrites code by its syntax: preview the diff, then apply it by its pendingId
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct AstRewrite {
    /// A pattern, as for ast_search.
    query: Option<String>,
    /// The new code, which may use the pattern's $NAMES.
    replacement: Option<String>,
    /// A file or folder; by default, the whole workspace.
    path: Option<String>,
    /// preview by default. Without pendingId, apply rewrites at once, but only files that you have read.
    action: Option<Action>,
    /// What the preview gave.
    pending_id: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Action {
    Preview,
    Apply,
    Discard,
}

impl Tool for AstRewrite {
    const NAME: &str = "ast_rewrite";
    const EFFECT: Effect = Effect::Write;

    fn run(self, cx: &Context<'_>) -> Result<ToolOutcome> {
        match self.action() {
            Action::Discard => {
                cx.knowledge.propose(None);
                Ok(said("Discarded the preview; no file changed."))
            }
            Action::Apply => apply_changes(&self.approved(cx)?, cx),
            Action::Preview => {
                let changes = self.plan(cx)?;
                let diff: String = changes.iter().map(Change::diff).collect();
                let id = Digest::of(&diff).short();
                let files = counted(changes.len(), "file");
                let text = format!("Preview of {files}; nothing changed yet. To apply it, give pendingId {id}\n{diff}");
                cx.knowledge.propose(Some((id, changes)));
                Ok(said(text))
            }
        }
    }

    fn preview(self, cx: &Context<'_>) -> Option<String> {
        if self.action() != Action::Apply {
            return None;
        }
        Some(self.approved(cx).ok()?.iter().map(Change::diff).collect())
    }
}

/// The files that a call of `ast_rewrite` would change.
pub(crate) fn files_to_rewrite(input: &serde_json::Value, cx: &Context<'_>) -> Vec<String> {
    let rewrite = AstRewrite::deserialize(input).ok().filter(|rewrite| rewrite.action() == Action::Apply);
    let changes = rewrite.and_then(|rewrite| rewrite.approved(cx).ok()).unwrap_or_default();
    let file = |change| match change {
        Change::Write { place, .. } => Some(place.to_string()),
        Change::Delete { .. } | Change::Move { .. } => None,
    };
    changes.into_iter().filter_map(file).collect()
}

impl AstRewrite {
    fn action(&self) -> Action {
        self.action.unwrap_or(if self.pending_id().is_some() { Action::Apply } else { Action::Preview })
    }

    fn pending_id(&self) -> Option<&str> {
        self.pending_id.as_deref().map(str::trim).filter(|id| !id.is_empty())
    }

    /// The changes to make, to files that are still as the preview or a read showed them.
    fn approved(&self, cx: &Context<'_>) -> Result<Vec<Change>> {
        let unknown = || refused("that pendingId is not the latest preview's; preview again");
        let previewed = self.pending_id().map(|id| cx.knowledge.proposed(id).ok_or_else(unknown)).transpose()?;
        let changes = previewed.map_or_else(|| self.plan(cx), Ok)?;
        for change in &changes {
            let Change::Write { place, old: Some(old), .. } = change else { continue };
            let expected = self.pending_id().map(|_| Digest::of(old).to_string());
            cx.knowledge.ensure_current(place, Digest::of(cx.jail().read(place, FILE_LIMIT)?), expected.as_deref())?;
        }
        Ok(changes)
    }

    fn plan(&self, cx: &Context<'_>) -> Result<Vec<Change>> {
        let (Some(query), Some(replacement)) = (self.query.clone(), self.replacement.clone()) else {
            return Err(refused("give `query` and `replacement` for a preview, or the pendingId of one to apply it"));
        };
        let sources = sources(&cx.jail().resolve_writable(self.path.as_deref().unwrap_or_default())?, cx)?;
        let hits = find(query, Some(replacement), &sources, cx)?;
        if hits.is_empty() {
            return Err(failed("nothing matches the query, so there is nothing to rewrite"));
        }
        hits.chunk_by(|a, b| a.file == b.file).map(|hits| sources[hits[0].file].rewritten(hits, cx)).collect()
    }
}

struct Source {
    place: Place,
    bytes: Vec<u8>,
    text: String,
}

impl Source {
    fn rewritten(&self, hits: &[Hit], cx: &Context<'_>) -> Result<Change> {
        let (mut new, mut copied) = (String::new(), 0);
        for Hit { bytes, replacement, .. } in hits {
            new.push_str(&self.text[copied..bytes.start]);
            let newline = newline_at(self.text.as_bytes(), bytes.start);
            new.push_str(&with_newline(replacement.as_deref().unwrap_or_default(), newline));
            copied = bytes.end;
        }
        new.push_str(&self.text[copied..]);
        let new = restore_secrets(&self.place, self.text.as_bytes(), new.into_bytes(), cx)?;
        let new = Text::for_editing(&self.place, &self.bytes)?.encode(&new);
        Ok(Change::Write { place: self.place.clone(), old: Some(self.bytes.clone()), new, remark: "" })
    }
}

/// The source files at a place that are in a known language and in Unicode.
fn sources(place: &Place, cx: &Context<'_>) -> Result<Vec<Source>> {
    let (mut sources, mut total) = (Vec::new(), 0);
    for entry in cx.jail().walk(place)?.sort_by_file_name(Ord::cmp).build().flatten() {
        cx.ensure_running()?;
        let source = language(entry.path()).and_then(|_| {
            let place = cx.jail().resolve(entry.path()).ok()?;
            let bytes = cx.jail().read(&place, SOURCE_LIMIT).ok()?;
            Some(Source { text: String::from_utf8(Text::decode(&bytes)?.body).ok()?, place, bytes })
        });
        total += source.as_ref().map_or(0, |source| source.bytes.len() as u64);
        if total > FILE_LIMIT {
            return Err(refused(format!(
                "{place} holds more than {} MiB of code; name a smaller part",
                FILE_LIMIT >> 20
            )));
        }
        sources.extend(source);
    }
    if sources.is_empty() {
        return Err(failed(format!("{place} holds no UTF-8 source of at most 4 MiB in {LANGUAGES}; use grep_regex")));
    }
    Ok(sources)
}

fn find(pattern: String, replacement: Option<String>, sources: &[Source], cx: &Context<'_>) -> Result<Vec<Hit>> {
    let files = sources.iter().map(|source| (source.place.to_string(), source.text.clone())).collect();
    let query = serde_json::to_vec(&Query { pattern, replacement, files }).map_err(failed)?;
    let hits = parser::parse("syntax", query, "the code", cx)?;
    serde_json::from_str(&hits).map_err(|_| failed("there are too many matches; narrow the query or the path"))
}
