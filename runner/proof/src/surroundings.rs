//! What a check depends on that no snapshot holds: dependency folders, and tests outside the workspace.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use ignore::WalkBuilder;
use jeden_contracts::Digest;
use jeden_contracts::proof::Baseline;
use jeden_contracts::terms::{Check, Terms};
use jeden_verifier::pinning::outside::{self, Lead};
use jeden_verifier::prove::Surroundings;
use jeden_workspace::{Change, FolderKind, Snapshot};

use crate::Prover;
use crate::files::Files;

/// A lead may be a whole repository, or a home folder.
const MOST_FILES_SEEN: usize = 20_000;
/// A larger file is known by its size and time.
const LARGEST_READ: u64 = 16 << 20;

impl Prover {
    /// Notes the surroundings as they are before any work.
    pub(crate) fn stamp_surroundings(&self, terms: &Terms, base: &Snapshot, baseline: &mut Baseline) {
        if has_commands(terms) {
            baseline.dependencies = self.tracker.dependency_stamp(base);
            baseline.outside = self.pinned_outside(terms, base);
        }
    }

    pub(crate) fn surroundings(
        &self,
        terms: &Terms,
        baseline: &Baseline,
        (base, head): (&Snapshot, &Snapshot),
        changes: &[Change],
    ) -> Surroundings {
        let is_not_kept = |change: &&Change| change.old.as_ref().is_some_and(|old| !old.stored);
        let name = |path: &Path| path.to_string_lossy().into_owned();
        let not_kept = changes.iter().filter(is_not_kept).map(|change| name(&change.path)).collect();

        let appeared = head.skipped().iter().filter(|folder| !base.skipped().contains(folder));
        let mut dependencies: BTreeSet<String> = appeared
            .filter(|folder| folder.kind == FolderKind::Dependencies)
            .map(|folder| name(&folder.path))
            .collect();
        if !baseline.dependencies.is_empty() {
            dependencies.extend(altered(&baseline.dependencies, &self.tracker.dependency_stamp(head)));
        }

        let mut changed_outside = Vec::new();
        if !baseline.outside.is_empty() {
            let now = self.pinned_outside(terms, base);
            let added = now.keys().filter(|path| !baseline.outside.contains_key(*path) && outside::is_new_test(path));
            changed_outside = altered(&baseline.outside, &now).chain(added.cloned()).collect();
        }
        let strays = has_commands(terms).then(|| self.visible.strays(&self.tracker, &self.sandbox, head));
        Surroundings {
            not_kept,
            changed_dependencies: dependencies.into_iter().collect(),
            changed_outside,
            strays: strays.unwrap_or_default(),
            shares_ignored_files: self.shares_ignored_files,
        }
    }

    /// The digest of each test and fixture outside the workspace that the checks lead to.
    fn pinned_outside(&self, terms: &Terms, base: &Snapshot) -> BTreeMap<String, Digest> {
        let (root, files) = (self.tracker.root(), Files::new(&self.tracker, base));
        let reaches: Vec<_> = terms.checks.iter().map(|check| crate::reach(check, &files)).collect();
        let mut pinned = BTreeMap::new();
        for lead in outside::leads(&files, &reaches) {
            pinned.extend(files_behind(root, &lead));
        }
        pinned
    }
}

fn has_commands(terms: &Terms) -> bool {
    terms.checks.iter().any(|check| matches!(check.check, Check::Command { .. }))
}

/// The keys that are gone, or have another value.
fn altered<'m>(
    before: &'m BTreeMap<String, Digest>,
    now: &'m BTreeMap<String, Digest>,
) -> impl Iterator<Item = String> + 'm {
    before.iter().filter(|(path, digest)| now.get(*path) != Some(digest)).map(|(path, _)| path.clone())
}

fn files_behind(root: &Path, lead: &Lead) -> Vec<(String, Digest)> {
    let Some(start) = root.join(&lead.path).canonicalize().ok().filter(|start| !start.starts_with(root)) else {
        return Vec::new();
    };
    let workspace = root.to_owned();
    let is_outside_source = move |entry: &ignore::DirEntry| {
        let is_generated = ["__pycache__", "node_modules", "target"].iter().any(|name| entry.file_name() == *name);
        entry.path() != workspace && !is_generated
    };
    let mut walk = WalkBuilder::new(&start);
    walk.standard_filters(false).hidden(true).sort_by_file_name(Ord::cmp).filter_entry(is_outside_source);
    let pinned = |entry: ignore::DirEntry| {
        let inside = entry.path().strip_prefix(&start).ok()?;
        let path = Path::new(&lead.path).join(inside).to_string_lossy().trim_end_matches('/').to_owned();
        lead.pins(&path).then(|| Some((path, digest(entry.path())?)))?
    };
    walk.build().take(MOST_FILES_SEEN).flatten().filter_map(pinned).collect()
}

fn digest(path: &Path) -> Option<Digest> {
    let metadata = path.metadata().ok().filter(fs::Metadata::is_file)?;
    match metadata.len() > LARGEST_READ {
        true => Some(Digest::of(format!("{} {:?}", metadata.len(), metadata.modified().ok()?))),
        false => Some(Digest::of(fs::read(path).ok()?)),
    }
}
