//! Finding lines, with ripgrep's engine.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use globset::{GlobBuilder, GlobMatcher};
use grep_matcher::Matcher;
use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use grep_searcher::{BinaryDetection, Searcher, SearcherBuilder, Sink, SinkContext, SinkMatch};
use ignore::{DirEntry, WalkState};
use jeden_contracts::tool::ToolOutcome;
use jeden_workspace::jail::Place;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{SKIPPED, WILDCARDS, ensure_readable};
use crate::context::Context;
use crate::error::{Result, refused};
use crate::excerpt;
use crate::files::FILE_LIMIT;
use crate::outcome::observed;
use crate::tool::{Effect, Tool};

/// How many lines are shown, those of context included.
const SHOWN_LINES: usize = 500;
const MOST_CONTEXT: usize = 20;
/// A longer line is shown only around its match.
const LINE_LIMIT: usize = 300;

/// Find lines by regex; context adds lines
///
/// Binary and git-ignored files are skipped. The syntax is ripgrep's; (?i) ignores case.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct GrepRegex {
    expr: String,
    /// A file, folder or glob; by default, the whole workspace.
    path: Option<String>,
    /// How many lines to show before and after each match, up to 20.
    context: Option<usize>,
}

impl Tool for GrepRegex {
    const NAME: &str = "grep_regex";
    const EFFECT: Effect = Effect::Read;

    fn run(self, cx: &Context<'_>) -> Result<ToolOutcome> {
        let unreadable = |error| refused(format!("{error}\nMend `expr`, or look for plain text with search_files"));
        search(&line_matcher().build(&self.expr).map_err(unreadable)?, self.path, self.context, cx)
    }
}

/// Find plain text
///
/// Case is ignored unless the query has a capital. Binary and git-ignored files are skipped.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct SearchFiles {
    query: String,
    /// A file, folder or glob; by default, the whole workspace.
    path: Option<String>,
    /// How many lines to show before and after each match, up to 20.
    context: Option<usize>,
}

impl Tool for SearchFiles {
    const NAME: &str = "search_files";
    const EFFECT: Effect = Effect::Read;

    fn run(self, cx: &Context<'_>) -> Result<ToolOutcome> {
        let query = self.query.trim_matches(['\r', '\n']);
        let matcher = line_matcher().fixed_strings(true).case_smart(true).build(query).ok();
        let matcher = matcher.filter(|_| !query.is_empty());
        search(&matcher.ok_or_else(|| refused("`query` must be text from one line"))?, self.path, self.context, cx)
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

fn search(
    matcher: &RegexMatcher,
    path: Option<String>,
    context: Option<usize>,
    cx: &Context<'_>,
) -> Result<ToolOutcome> {
    let context = context.unwrap_or(0).min(MOST_CONTEXT);
    let (place, glob) = scope(cx.jail().resolve(path.unwrap_or_default())?, cx)?;
    let is_wanted = |entry: &DirEntry| {
        let path = entry.path().strip_prefix(cx.jail().root()).unwrap_or(entry.path());
        entry.file_type().is_some_and(|kind| kind.is_file()) && glob.as_ref().is_none_or(|glob| glob.is_match(path))
    };
    ensure_readable(&place, cx)?;
    let found = Mutex::new(Matches::default());
    cx.jail().walk(&place)?.build_parallel().run(|| {
        let (found, matcher) = (&found, matcher.clone());
        let mut builder = SearcherBuilder::new();
        builder.binary_detection(BinaryDetection::quit(0)).heap_limit(Some(FILE_LIMIT as usize));
        let mut searcher = builder.before_context(context).after_context(context).build();
        Box::new(move |entry| {
            if let Some(file) = entry.ok().filter(is_wanted) {
                let mut sink = FileMatches { matcher: &matcher, cx, lines: Vec::new(), count: 0 };
                // An unreadable file has no matches.
                let _ = searcher.search_path(&matcher, file.path(), &mut sink);
                let FileMatches { lines, count, .. } = sink;
                if count > 0 {
                    found.lock().unwrap_or_else(PoisonError::into_inner).add(file.into_path(), lines, count);
                }
            }
            if cx.cancel.is_cancelled() { WalkState::Quit } else { WalkState::Continue }
        })
    });
    cx.ensure_running()?;
    Ok(observed(&place, found.into_inner().unwrap_or_else(PoisonError::into_inner).text(cx.jail().root(), context > 0)))
}

/// The place to search and, if `named` is a glob, the files in it. As in ripgrep, `*.py` matches at any depth.
fn scope(named: Place, cx: &Context<'_>) -> Result<(Place, Option<GlobMatcher>)> {
    let pattern = named.to_string();
    if !pattern.contains(WILDCARDS) || cx.jail().kind(&named)?.is_some() {
        return Ok((named, None));
    }
    let glob = GlobBuilder::new(&pattern).literal_separator(pattern.contains('/')).build().map_err(refused)?;
    let fixed: PathBuf = pattern.split('/').take_while(|part| !part.contains(WILDCARDS)).collect();
    Ok((cx.jail().resolve(fixed)?, Some(glob.compile_matcher())))
}

struct Line {
    number: u64,
    text: String,
    is_match: bool,
}

/// The first lines to show of one file, and how many match in all.
struct FileMatches<'a> {
    matcher: &'a RegexMatcher,
    cx: &'a Context<'a>,
    lines: Vec<Line>,
    count: usize,
}

impl FileMatches<'_> {
    fn keep(&mut self, number: Option<u64>, bytes: &[u8], is_match: bool) {
        if self.lines.len() < SHOWN_LINES {
            let text = around_match(&String::from_utf8_lossy(bytes), self.matcher, self.cx);
            self.lines.push(Line { number: number.unwrap_or_default(), text, is_match });
        }
    }
}

impl Sink for FileMatches<'_> {
    type Error = io::Error;

    fn matched(&mut self, _: &Searcher, found: &SinkMatch<'_>) -> io::Result<bool> {
        self.count += 1;
        self.keep(found.line_number(), found.bytes(), true);
        Ok(true)
    }

    fn context(&mut self, _: &Searcher, near: &SinkContext<'_>) -> io::Result<bool> {
        self.keep(near.line_number(), near.bytes(), false);
        Ok(true)
    }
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
    files: BTreeMap<PathBuf, Vec<Line>>,
    kept: usize,
    total: usize,
}

impl Matches {
    fn add(&mut self, path: PathBuf, lines: Vec<Line>, count: usize) {
        self.total += count;
        self.kept += lines.len();
        self.files.insert(path, lines);
        while let Some(last) = self.files.last_entry().filter(|last| self.kept - last.get().len() >= SHOWN_LINES) {
            self.kept -= last.remove().len();
        }
    }

    /// In grep's form: `path:7:` before a match, `path-8-` before a line of context, and `--` between groups.
    fn text(&self, root: &Path, has_context: bool) -> String {
        if self.total == 0 {
            return format!("No line matches. {SKIPPED}");
        }
        let lines = self.files.iter().flat_map(|(path, lines)| lines.iter().map(move |line| (path, line)));
        let (mut rows, mut shown_matches, mut following) = (Vec::new(), 0, None);
        for (path, Line { number, text, is_match }) in lines.take(SHOWN_LINES) {
            if has_context && following.is_some_and(|following| following != (path, *number)) {
                rows.push("--".to_owned());
            }
            following = Some((path, number + 1));
            shown_matches += usize::from(*is_match);
            let mark = if *is_match { ':' } else { '-' };
            rows.push(format!("{}{mark}{number}{mark}{text}", path.strip_prefix(root).unwrap_or(path).display()));
        }
        if shown_matches < self.total {
            rows.push(format!("[the first {shown_matches} of {} matching lines; narrow the search]", self.total));
        }
        rows.join("\n")
    }
}
