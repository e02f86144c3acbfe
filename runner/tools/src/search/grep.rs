//! Finding lines, with ripgrep's engine.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use grep_matcher::Matcher;
use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use grep_searcher::{BinaryDetection, Searcher, SearcherBuilder, sinks};
use ignore::WalkState;
use jeden_contracts::tool::ToolOutcome;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{SKIPPED, ensure_readable};
use crate::context::Context;
use crate::error::{Result, refused};
use crate::excerpt;
use crate::files::FILE_LIMIT;
use crate::tool::{Effect, Tool, observed};

const MATCH_LIMIT: usize = 500;
/// A longer line is shown only around its match.
const LINE_LIMIT: usize = 300;

/// Find lines by regex
///
/// Binary and git-ignored files are skipped. The syntax is ripgrep's; (?i) ignores case.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct GrepRegex {
    expr: String,
    /// A file or folder; by default, the whole workspace.
    path: Option<String>,
}

impl Tool for GrepRegex {
    const NAME: &str = "grep_regex";
    const EFFECT: Effect = Effect::Read;

    fn run(self, cx: &Context<'_>) -> Result<ToolOutcome> {
        let unreadable = |error| refused(format!("{error}\nMend `expr`, or look for plain text with search_files"));
        search(&line_matcher().build(&self.expr).map_err(unreadable)?, self.path, cx)
    }
}

/// Find plain text
///
/// Case is ignored unless the query has a capital. Binary and git-ignored files are skipped.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct SearchFiles {
    query: String,
    /// A file or folder; by default, the whole workspace.
    path: Option<String>,
}

impl Tool for SearchFiles {
    const NAME: &str = "search_files";
    const EFFECT: Effect = Effect::Read;

    fn run(self, cx: &Context<'_>) -> Result<ToolOutcome> {
        let query = self.query.trim_matches(['\r', '\n']);
        let matcher = line_matcher().fixed_strings(true).case_smart(true).build(query).ok();
        let matcher = matcher.filter(|_| !query.is_empty());
        search(&matcher.ok_or_else(|| refused("`query` must be text from one line"))?, self.path, cx)
    }
}

/// Another name for search_files
#[derive(Deserialize, JsonSchema)]
pub(crate) struct SearchText(SearchFiles);

impl Tool for SearchText {
    const NAME: &str = "search_text";
    const EFFECT: Effect = Effect::Read;

    fn run(self, cx: &Context<'_>) -> Result<ToolOutcome> {
        self.0.run(cx)
    }
}

fn line_matcher() -> RegexMatcherBuilder {
    let mut builder = RegexMatcherBuilder::new();
    builder.multi_line(true).crlf(true).line_terminator(Some(b'\n'));
    builder
}

fn search(matcher: &RegexMatcher, path: Option<String>, cx: &Context<'_>) -> Result<ToolOutcome> {
    let place = cx.jail().resolve(path.unwrap_or_default())?;
    ensure_readable(&place, cx)?;
    let found = Mutex::new(Matches::default());
    cx.jail().walk(&place)?.build_parallel().run(|| {
        let (found, matcher) = (&found, matcher.clone());
        let mut builder = SearcherBuilder::new();
        builder.binary_detection(BinaryDetection::quit(0)).heap_limit(Some(FILE_LIMIT as usize));
        let mut searcher = builder.build();
        Box::new(move |entry| {
            if let Some(file) = entry.ok().filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file())) {
                let (lines, count) = search_file(&mut searcher, &matcher, file.path(), cx);
                if count > 0 {
                    found.lock().unwrap_or_else(PoisonError::into_inner).add(file.into_path(), lines, count);
                }
            }
            if cx.cancel.is_cancelled() { WalkState::Quit } else { WalkState::Continue }
        })
    });
    cx.ensure_running()?;
    Ok(observed(&place, found.into_inner().unwrap_or_else(PoisonError::into_inner).text(cx.jail().root())))
}

/// The first matching lines of a file, numbered, and how many there are in all. An unreadable file has none.
fn search_file(searcher: &mut Searcher, matcher: &RegexMatcher, path: &Path, cx: &Context<'_>) -> (Vec<String>, usize) {
    let (mut lines, mut count) = (Vec::new(), 0);
    let sink = sinks::Bytes(|number, line| {
        count += 1;
        if count <= MATCH_LIMIT {
            lines.push(format!("{number}:{}", around_match(&String::from_utf8_lossy(line), matcher, cx)));
        }
        Ok(true)
    });
    let _ = searcher.search_path(matcher, path, sink);
    (lines, count)
}

fn around_match(line: &str, matcher: &RegexMatcher, cx: &Context<'_>) -> String {
    let line = line.trim_end_matches(['\r', '\n']);
    if line.len() <= LINE_LIMIT {
        return line.to_owned();
    }
    let at = matcher.find(line.as_bytes()).ok().flatten().map_or(0, |found| found.start());
    let start = at.saturating_sub(LINE_LIMIT / 3);
    excerpt::window(line, start..start + LINE_LIMIT, cx.secrets())
}

/// The first matches in the order of their paths, so that equal searches have equal results.
#[derive(Default)]
struct Matches {
    files: BTreeMap<PathBuf, Vec<String>>,
    kept: usize,
    total: usize,
}

impl Matches {
    fn add(&mut self, path: PathBuf, lines: Vec<String>, count: usize) {
        self.total += count;
        self.kept += lines.len();
        self.files.insert(path, lines);
        while let Some(last) = self.files.last_entry().filter(|last| self.kept - last.get().len() >= MATCH_LIMIT) {
            self.kept -= last.remove().len();
        }
    }

    fn text(&self, root: &Path) -> String {
        if self.total == 0 {
            return format!("No line matches. {SKIPPED}");
        }
        let lines = self.files.iter().flat_map(|(path, lines)| {
            let path = path.strip_prefix(root).unwrap_or(path).display();
            lines.iter().map(move |line| format!("{path}:{line}"))
        });
        let note = (self.total > MATCH_LIMIT)
            .then(|| format!("[the first {MATCH_LIMIT} of {} matching lines; narrow the search]", self.total));
        lines.take(MATCH_LIMIT).chain(note).collect::<Vec<_>>().join("\n")
    }
}
