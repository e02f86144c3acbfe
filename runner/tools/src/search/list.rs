//! Finding files by name.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use globset::GlobBuilder;
use ignore::{DirEntry, WalkBuilder};
use jeden_contracts::tool::ToolOutcome;
use jeden_workspace::jail::{Kind, Place};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{SKIPPED, WILDCARDS, ensure_readable};
use crate::context::Context;
use crate::error::{Result, failed, refused};
use crate::outcome::{observed, said};
use crate::tool::{Effect, Tool};

const PATH_LIMIT: usize = 2000;

/// List a folder
///
/// Folders end in / and symbolic links in @. Git-ignored folders are shown but not entered.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct ListDir {
    /// By default, the workspace root.
    pub path: Option<String>,
    /// How many levels to list; 1 by default.
    pub depth: Option<usize>,
}

impl Tool for ListDir {
    const NAME: &str = "list_dir";
    const EFFECT: Effect = Effect::Read;

    fn run(self, cx: &Context<'_>) -> Result<ToolOutcome> {
        let folder = cx.jail().resolve(self.path.unwrap_or_default())?;
        match cx.jail().kind(&folder)? {
            Some(Kind::File) => return Err(failed(format!("{folder} is a file; read it with read_file"))),
            _ => ensure_readable(&folder, cx)?,
        }
        let mut found = Listing::default();
        found.add(cx.jail().walk(&folder)?.standard_filters(false).max_depth(Some(1)), cx, |_| true)?;
        if let Some(depth @ 2..) = self.depth {
            found.add(cx.jail().walk(&folder)?.max_depth(Some(depth)), cx, |_| true)?;
        }
        Ok(observed(&folder, found.text().unwrap_or_else(|| format!("The folder {folder} is empty."))))
    }
}

/// Find paths, e.g. **/*.py
#[derive(Deserialize, JsonSchema)]
pub(crate) struct GlobPaths {
    /// Globs from the workspace root. * stays within a folder and ** crosses folders.
    patterns: Vec<String>,
}

impl Tool for GlobPaths {
    const NAME: &str = "glob_paths";
    const EFFECT: Effect = Effect::Read;

    fn run(self, cx: &Context<'_>) -> Result<ToolOutcome> {
        let mut found = Listing::default();
        let mut folders = BTreeSet::new();
        for pattern in &self.patterns {
            folders.extend(glob(pattern, &mut found, cx)?);
        }
        // Who looks for `*.py` or a bare name and finds none at the root means it anywhere.
        if found.paths.is_empty() {
            for pattern in self.patterns.iter().filter(|pattern| !pattern.contains('/')) {
                glob(&format!("**/{pattern}"), &mut found, cx)?;
            }
        }
        let text = found.text().unwrap_or_else(|| format!("No path matches. {SKIPPED}"));
        Ok(ToolOutcome { places: folders.iter().map(|folder| folder.as_path().to_owned()).collect(), ..said(text) })
    }
}

/// Adds the matches of one pattern, and returns the folder that it searched if that exists.
fn glob(pattern: &str, found: &mut Listing, cx: &Context<'_>) -> Result<Option<Place>> {
    let pattern = cx.jail().resolve(pattern)?;
    let matcher = GlobBuilder::new(&pattern.to_string()).literal_separator(true).build().map_err(refused)?;
    let matcher = matcher.compile_matcher();
    let literal = |part: &&std::ffi::OsStr| !part.to_string_lossy().contains(WILDCARDS);
    let fixed: PathBuf = pattern.as_path().parent().into_iter().flatten().take_while(literal).collect();
    let folder = cx.jail().resolve(&fixed)?;
    if cx.jail().kind(&folder)? != Some(Kind::Folder) {
        return Ok(None);
    }
    let levels = pattern.as_path().iter().count() - fixed.iter().count();
    let mut walk = cx.jail().walk(&folder)?;
    walk.max_depth((!pattern.to_string().contains("**")).then_some(levels));
    if pattern.as_path().iter().all(|part| literal(&part)) {
        walk.standard_filters(false);
    }
    found.add(&walk, cx, |path| matcher.is_match(path))?;
    Ok(Some(folder))
}

/// The first paths in alphabetical order, whatever order they are found in.
#[derive(Default)]
struct Listing {
    paths: BTreeSet<String>,
    overflowed: bool,
}

impl Listing {
    fn add(&mut self, walk: &WalkBuilder, cx: &Context<'_>, wanted: impl Fn(&Path) -> bool) -> Result<()> {
        for entry in walk.build().flatten().filter(|entry| entry.depth() > 0) {
            cx.ensure_running()?;
            let Ok(path) = entry.path().strip_prefix(cx.jail().root()) else { continue };
            if wanted(path) {
                self.paths.insert(format!("{}{}", path.display(), mark(&entry)));
            }
            if self.paths.len() > PATH_LIMIT {
                self.paths.pop_last();
                self.overflowed = true;
            }
        }
        Ok(())
    }

    fn text(self) -> Option<String> {
        let note = self.overflowed.then(|| format!("[only the first {PATH_LIMIT} paths; ask for fewer]"));
        (!self.paths.is_empty()).then(|| self.paths.into_iter().chain(note).collect::<Vec<_>>().join("\n"))
    }
}

fn mark(entry: &DirEntry) -> &'static str {
    match entry.file_type() {
        Some(kind) if kind.is_dir() => "/",
        Some(kind) if kind.is_symlink() => "@",
        _ => "",
    }
}
