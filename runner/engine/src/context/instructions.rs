//! The project's instructions: those for all of it, and a folder's own once work enters that folder.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use jeden_config::Sources;
use jeden_config::context::{Context, ContextFile, FOLDER_FILES, Reading};
use jeden_contracts::chat::ToolCall;
use jeden_contracts::tool::ToolOutcome;
use jeden_workspace::{Mode, Snapshot};
use serde_json::Value;

use crate::run::kit::Kit;

/// A command with more words than this is a script, and its first words say where it works.
const WORDS_OF_A_COMMAND: usize = 64;

/// The instructions as one snapshot holds them, so that what the work writes later instructs nobody.
#[derive(Default)]
pub struct Instructions {
    tree: Snapshot,
    max_bytes: usize,
    entered: BTreeSet<PathBuf>,
}

impl Instructions {
    /// `room` is how many bytes the prompt can spare.
    pub fn in_tree(kit: &Kit<'_>, tree: Snapshot, room: usize) -> Self {
        Self { tree, max_bytes: kit.runner.settings().context.max_bytes.min(room), entered: BTreeSet::new() }
    }

    pub fn tree(&self) -> &Snapshot {
        &self.tree
    }

    /// The user's, and the project's down to the workspace.
    pub fn general(&self, kit: &Kit<'_>) -> Context {
        self.reading(kit, |reading| sources(kit).context(reading))
    }

    /// Those of the folders that these paths are the first to lie in. A folder that git ignores has none.
    pub fn enter<'p>(&mut self, kit: &Kit<'_>, paths: impl IntoIterator<Item = &'p Path>) -> Vec<ContextFile> {
        let folders: BTreeSet<_> = paths.into_iter().flat_map(Path::ancestors).collect();
        let mut fresh = Vec::new();
        for folder in folders.into_iter().filter(|folder| folder.file_name().is_some()) {
            let holds = |name: &&str| self.tree.get(folder.join(name)).is_some_and(|entry| !entry.ignored);
            if FOLDER_FILES.iter().any(holds) && self.entered.insert(folder.to_owned()) {
                fresh.push(folder);
            }
        }
        if fresh.is_empty() {
            return Vec::new();
        }
        let context = self.reading(kit, |reading| sources(kit).folder_context(&fresh, reading));
        context.warnings.iter().for_each(|warning| kit.reporter.warn(warning));
        // A folder's file may import the project's, which the conversation has had from its start.
        let general = self.general(kit).files;
        context.files.into_iter().filter(|file| general.iter().all(|known| known.text != file.text)).collect()
    }

    /// Adds to a result those of the folders that its call has entered, unless `is_known` says that the model has them.
    pub fn add_to(
        &mut self,
        kit: &Kit<'_>,
        call: &ToolCall,
        outcome: &mut ToolOutcome,
        is_known: impl Fn(&str) -> bool,
    ) {
        let named = Self::paths_in_command(kit, call);
        let touched = outcome.places.iter().chain(outcome.seen.iter().map(|file| &file.path)).chain(&named);
        let sections = self.enter(kit, touched.map(PathBuf::as_path)).into_iter().map(|file| file.section());
        for section in sections.filter(|section| !is_known(section)) {
            outcome.text = format!("{}\n\n[For work in this folder] {section}", outcome.text.trim_end());
        }
    }

    /// After a compaction the model may have lost them.
    pub fn forget_folders(&mut self) {
        self.entered.clear();
    }

    fn paths_in_command(kit: &Kit<'_>, call: &ToolCall) -> Vec<PathBuf> {
        let input: Value = serde_json::from_str(&call.arguments).unwrap_or_default();
        let line = input["command"].as_str().unwrap_or_default();
        let words = line.split(|letter: char| letter.is_whitespace() || "\"'`;&|<>()=:".contains(letter));
        let words = words.filter(|word| !word.is_empty()).take(WORDS_OF_A_COMMAND);
        words.filter_map(|word| Some(kit.tools.jail().resolve(word).ok()?.as_path().to_owned())).collect()
    }

    fn reading(&self, kit: &Kit<'_>, read: impl FnOnce(Reading<'_>) -> Context) -> Context {
        let stored = |path: &Path| {
            let entry = self.tree.get(path).filter(|entry| entry.mode != Mode::Symlink)?;
            kit.tracker.read(entry).ok()
        };
        read(Reading { max_bytes: self.max_bytes, masked: kit.tools.masked(), stored: Some(&stored) })
    }
}

/// The general instructions as they are now, for whoever does the work. `room` is what the prompt can spare.
pub fn current(kit: &Kit<'_>, room: usize) -> Context {
    let reading = Reading::from_disk(kit.runner.settings().context.max_bytes.min(room), kit.tools.masked());
    let context = sources(kit).context(reading);
    context.warnings.iter().for_each(|warning| kit.reporter.warn(warning));
    context
}

fn sources(kit: &Kit<'_>) -> Sources {
    kit.runner.home().sources(kit.runner.workspace())
}
