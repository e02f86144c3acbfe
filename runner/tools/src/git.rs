//! Reading git. It needs no grant, so nothing that a repository configures may run: no hook, filter, monitor, external
//! diff, signature check or fetch.

use std::ffi::OsString;
use std::time::Duration;

use jeden_contracts::tool::ToolOutcome;
use jeden_process::git::{Git, LIST_FILTER_KEYS};
use jeden_process::{Command, Output};
use jeden_workspace::jail::Place;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::context::Context;
use crate::error::{Result, failed, refused};
use crate::outcome::{observed, said};
use crate::processes::{OUTPUT_LIMIT, printed};
use crate::tool::{Effect, Tool};

const SETTINGS: [&str; 4] =
    ["color.ui=false", "core.quotePath=false", "status.relativePaths=true", "status.submoduleSummary=false"];
/// A submodule has settings of its own, so git must not look inside one.
const NO_SUBMODULES: &str = "--ignore-submodules=dirty";
const STATUS: [&str; 4] = ["status", "--short", "--branch", NO_SUBMODULES];
const TIMEOUT: Duration = Duration::from_secs(60);
const QUICK_TIMEOUT: Duration = Duration::from_secs(3);
const PLAIN_DIFF: [&str; 6] =
    ["--no-ext-diff", "--no-textconv", "--no-color", "--relative", "--submodule=short", NO_SUBMODULES];

/// Shows the branch and the changed and untracked files
#[derive(Deserialize, JsonSchema)]
pub(crate) struct GitStatus {}

impl Tool for GitStatus {
    const NAME: &str = "git_status";
    const EFFECT: Effect = Effect::Read;

    fn run(self, cx: &Context<'_>) -> Result<ToolOutcome> {
        Repository::new(cx)?.read(&STATUS, &cx.jail().resolve(".")?).map(said)
    }
}

/// For a prompt, which is better sent without it than kept waiting.
pub(crate) fn quick_status(cx: &Context<'_>) -> Result<String> {
    Repository::serving(Reader::Prompt, cx)?.read_in_repository(&STATUS, &cx.jail().resolve(".")?)
}

/// Shows the uncommitted changes to tracked files, staged or not
#[derive(Deserialize, JsonSchema)]
pub(crate) struct GitDiff {
    path: Option<String>,
}

impl Tool for GitDiff {
    const NAME: &str = "git_diff";
    const EFFECT: Effect = Effect::Read;

    fn run(self, cx: &Context<'_>) -> Result<ToolOutcome> {
        let (git, place) = (Repository::new(cx)?, cx.jail().resolve(self.path.unwrap_or_default())?);
        let base = if git.run(["rev-parse", "--verify", "HEAD"])?.success() { "HEAD" } else { "--cached" };
        match git.read(&[&["diff", base], &PLAIN_DIFF[..]].concat(), &place)? {
            diff if diff.is_empty() => Err(failed(format!("no tracked file in {place} differs from the last commit"))),
            diff => Ok(observed(place, diff)),
        }
    }
}

/// Lists the latest commits, of everything or of one path
#[derive(Deserialize, JsonSchema)]
pub(crate) struct GitLog {
    path: Option<String>,
    /// 30 by default.
    limit: Option<u32>,
}

impl Tool for GitLog {
    const NAME: &str = "git_log";
    const EFFECT: Effect = Effect::Read;

    fn run(self, cx: &Context<'_>) -> Result<ToolOutcome> {
        let place = cx.jail().resolve(self.path.unwrap_or_default())?;
        let limit = format!("--max-count={}", self.limit.filter(|limit| *limit > 0).unwrap_or(30));
        let log = Repository::new(cx)?.read(&["log", &limit, "--format=%h %as %an: %s"], &place)?;
        if log.is_empty() { Err(failed(format!("no commit changes {place}"))) } else { Ok(said(log)) }
    }
}

/// Shows a commit with its diff, or a file as it was (REF:PATH)
#[derive(Deserialize, JsonSchema)]
pub(crate) struct GitShow {
    /// HEAD by default.
    r#ref: Option<String>,
}

impl Tool for GitShow {
    const NAME: &str = "git_show";
    const EFFECT: Effect = Effect::Read;

    fn run(self, cx: &Context<'_>) -> Result<ToolOutcome> {
        let name = self.r#ref.filter(|name| !name.is_empty()).unwrap_or("HEAD".into());
        let (revision, path) = name.split_once(':').map_or((&*name, None), |(revision, path)| (revision, Some(path)));
        let (git, place) = (Repository::new(cx)?, cx.jail().resolve(path.unwrap_or("."))?);
        git.checked(["rev-parse", "--git-dir"])?;
        // Only through a commit can a path be checked against the jail.
        let commit = git.checked(["rev-parse", "--verify", "--end-of-options", &format!("{revision}^{{commit}}")]);
        let commit = commit.map_err(|_| refused(format!("{revision:?} names no commit; git_log lists them")))?;
        let commit = commit.trim();
        if path.is_some() {
            return git.checked(["cat-file", "blob", &format!("{commit}:./{place}")]).map(said);
        }
        let header = git.checked(["show", "--no-patch", "--format=medium", commit])?;
        let show = ["show", commit, "--format=", "--stat", "--patch", "--first-parent"];
        Ok(said(format!("{header}\n{}", git.read(&[&show[..], &PLAIN_DIFF].concat(), &place)?)))
    }
}

#[derive(Clone, Copy)]
enum Reader {
    Tool,
    Prompt,
}

struct Repository<'a> {
    cx: &'a Context<'a>,
    git: Git,
    reader: Reader,
}

impl<'a> Repository<'a> {
    fn new(cx: &'a Context<'a>) -> Result<Self> {
        Self::serving(Reader::Tool, cx)
    }

    fn serving(reader: Reader, cx: &'a Context<'a>) -> Result<Self> {
        let filters = Self { cx, reader, git: Git::inert([]) }.run(LIST_FILTER_KEYS)?;
        let names = str::from_utf8(&filters.stdout.head).ok().filter(|_| filters.stdout.omitted == 0);
        let names = names.filter(|_| matches!(filters.code(), Some(0 | 1)));
        let keys = names.ok_or_else(|| failure(&filters))?.split_terminator('\0');
        Ok(Self { cx, reader, git: Git::inert(keys).settings(&SETTINGS) })
    }

    /// Runs a command on one place, less the masked paths.
    fn read(&self, arguments: &[&str], place: &Place) -> Result<String> {
        self.checked(["rev-parse", "--git-dir"])?;
        self.read_in_repository(arguments, place)
    }

    fn read_in_repository(&self, arguments: &[&str], place: &Place) -> Result<String> {
        let pathspec = |magic: &str, path: &std::path::Path| OsString::from_iter([magic.as_ref(), path.as_os_str()]);
        let masks = self.cx.jail().masked().iter().map(|mask| pathspec(":(exclude,literal,icase)", mask));
        let paths = [pathspec(":(literal)", place.as_path())].into_iter().chain(masks);
        self.checked(arguments.iter().chain(&["--"]).map(OsString::from).chain(paths))
    }

    fn checked(&self, arguments: impl IntoIterator<Item = impl Into<OsString>>) -> Result<String> {
        let output = self.run(arguments)?;
        if output.success() { Ok(printed(&output.stdout)) } else { Err(failure(&output)) }
    }

    fn run(&self, arguments: impl IntoIterator<Item = impl Into<OsString>>) -> Result<Output> {
        let arguments: Vec<OsString> = arguments.into_iter().map(Into::into).collect();
        let run = |git: Command| match self.reader {
            Reader::Tool => self.cx.run(git.timeout(TIMEOUT)),
            // Every run asks this. A command's sandbox would cost it a temporary folder and the package caches.
            Reader::Prompt => self.cx.run_as_user(git.timeout(QUICK_TIMEOUT)),
        };
        let output = self.git.clone().run_by(&arguments, |git| run(git.keep(OUTPUT_LIMIT)))?;
        self.cx.ensure_running().map(|()| output)
    }
}

fn failure(output: &Output) -> crate::error::ToolError {
    failed(format!("git {}: {}", output.ending, printed(&output.stderr).trim()))
}
