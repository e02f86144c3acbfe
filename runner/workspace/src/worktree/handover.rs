//! Turns a worktree into the commit that is handed over, and says what of the work no commit can hold.
//!
//! The workspace's snapshot decides which files go in. What `git add` would pass over, because of one machine's
//! excludes, a flag in the index or a repository inside a folder, plays no part.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use super::plumbing::{Plumbing, Tracked};
use crate::{Change, Entry, Error, Mode, Policy, Snapshot, TemporaryFolder, diff, named};

/// Git's own, and so one that a clone is likely to have.
const WELL_KNOWN_FILTER: &str = "lfs";
/// Projects take these out of `.gitignore` on purpose, and they hold nothing private.
const LOCK_FILE_ENDINGS: [&str; 3] = [".lock", "-lock.json", "-lock.yaml"];

/// What was done in a worktree.
#[derive(Clone, Copy)]
pub struct Work<'a> {
    /// The workspace, from the top of the worktree.
    pub prefix: &'a Path,
    /// The commit that the worktree was made from. Unknown for one that jeden 0.1.0 made.
    pub start: Option<&'a str>,
    /// The workspace before the work, and as it is now.
    pub before: &'a Snapshot,
    pub now: &'a Snapshot,
}

/// A worktree's files as a tree of git's. No branch has moved yet.
pub struct Handover {
    git: Plumbing,
    tree: String,
    /// What was never in the worktree, and stays in the tree.
    absent: Vec<PathBuf>,
    /// In words, each way in which the tree is not the workspace.
    pub gaps: Vec<String>,
}

struct Staging<'a> {
    work: Work<'a>,
    /// On an index of its own.
    git: Plumbing,
    start: Tracked,
    /// With paths from the top of the worktree.
    changes: Vec<Change>,
    gaps: Vec<String>,
}

impl Handover {
    /// The work could have put commands into git's settings, so git runs in the sandbox.
    pub fn prepare(mut policy: Policy, work: Work<'_>) -> Result<Self, Error> {
        let scratch = TemporaryFolder::new(policy.temporary_root())?;
        policy.writable.push(scratch.path().to_owned());
        let git = Plumbing::confined(policy).ignoring_sparseness();
        let head = git.head().unwrap_or_else(|| "HEAD".to_owned());
        let mut changes = diff(work.before, work.now);
        changes.iter_mut().for_each(|change| change.path = work.prefix.join(&change.path));
        let mut staging = Staging {
            work,
            git: git.with_index(&scratch.path().join("index")),
            start: git.tracked_in(work.start.unwrap_or(&head))?,
            changes,
            gaps: Vec::new(),
        };
        let absent = staging.never_present(&git.skipped_paths()?);
        let tree = staging.stage(git.head().as_deref(), &absent)?;
        Ok(Self { git, tree, absent, gaps: staging.gaps })
    }

    pub fn tree(&self) -> &str {
        &self.tree
    }

    /// Puts the tree on the branch, unless the branch already ends in just that commit.
    pub fn commit(&self, branch: &str, message: &str) -> Result<(), Error> {
        let Self { git, tree, absent, .. } = self;
        let commit = match git.head() {
            Some(head) if git.tree_of(&head)? == *tree && git.message_of(&head)? == message.trim_end() => head,
            head => git.commit(tree, head.as_deref(), message)?,
        };
        let branch = format!("refs/heads/{branch}");
        git.text(&["update-ref", &branch, &commit])?;
        git.text(&["symbolic-ref", "HEAD", &branch])?;
        git.text(&["read-tree", &commit])?;
        let tracked = git.tracked_in(&commit)?;
        git.update_index(&["--skip-worktree"], absent.iter().filter(|path| tracked.contains_key(*path)))
    }
}

impl Staging<'_> {
    /// The tracked files that are missing although nobody deleted them: outside a sparse checkout, or withheld.
    fn never_present(&self, flagged: &HashSet<PathBuf>) -> Vec<PathBuf> {
        let Work { prefix, before, .. } = self.work;
        let is_in_sight = |inside: &Path| !before.skipped().iter().any(|folder| inside.starts_with(&folder.path));
        let was_never_there = |path: &Path| match path.strip_prefix(prefix) {
            Ok(inside) if before.get(inside).is_some() => false,
            // The work has rewritten the index, and only the snapshot still knows.
            Ok(inside) if flagged.is_empty() => is_in_sight(inside) && !self.start[path].is_submodule(),
            _ => flagged.contains(path),
        };
        let is_missing = |path: &Path| self.git.root().join(path).symlink_metadata().is_err();
        self.start.keys().filter(|path| was_never_there(path) && is_missing(path)).cloned().collect()
    }

    fn stage(&mut self, head: Option<&str>, absent: &[PathBuf]) -> Result<String, Error> {
        self.git.text(&["read-tree", head.unwrap_or("--empty")])?;
        let committed = head.map(|head| self.git.tracked_in(head)).transpose()?.unwrap_or_default();
        let (submodules, nested) = self.repositories_in(&committed);
        let is_in_submodule = |path: &Path| submodules.iter().any(|submodule| path.starts_with(submodule));
        let private = self.private_files(&committed)?;
        let uncovered = self.uncovered_files(&committed);

        let inside = self.work.now.entries().iter().filter(|entry| !entry.ignored);
        let mut wanted: BTreeSet<_> = inside.map(|entry| self.work.prefix.join(&entry.path)).collect();
        wanted.retain(|path| !is_in_submodule(path) && !private.contains(path) && !uncovered.contains(path));
        let outside = self.git.new_sources()?.into_iter().filter(|path| !path.starts_with(self.work.prefix));
        let absent: HashSet<_> = absent.iter().collect();
        let known = committed.keys().filter(|path| !absent.contains(path) && !nested.contains(path));
        self.git.update_index(&["--force-remove"], &nested)?;
        self.git
            .update_index(&["--add", "--remove", "--replace"], known.chain(&wanted).chain(&Vec::from_iter(outside)))?;
        self.keep_modes(&wanted)?;

        let tree = self.git.text(&["write-tree"])?;
        let staged = self.git.tracked_in(&tree)?;
        let refused: Vec<_> = wanted.iter().filter(|path| !staged.contains_key(*path)).collect();
        self.note(&refused, "git refuses to store these names; rename them");
        let edited: Vec<_> = self.changed().filter(|path| private.contains(*path)).cloned().collect();
        self.note(&edited, "this machine's git settings keep these out of commits; do the work in other files");
        let advice = "git ignored these before the work, so they may be private; ignore them again, or commit them";
        self.note(&Vec::from_iter(uncovered), advice);
        if staged == self.start {
            let altered = self.changes.iter().filter(|change| change.alters_an_ignored_file() && change.new.is_some());
            let altered: Vec<_> = altered.map(|change| change.path.clone()).collect();
            self.note(&altered, "git ignores these, and nothing else changed; do the work in other files");
        }
        self.note_filtered(&staged)?;
        submodules.iter().try_for_each(|submodule| self.note_submodule(submodule, &staged))?;
        Ok(tree)
    }

    /// The submodules, and the other repositories that `git add` has entered as if they were submodules.
    fn repositories_in(&self, committed: &Tracked) -> (Vec<PathBuf>, Vec<PathBuf>) {
        let declared =
            self.git.text(&["config", "--file", ".gitmodules", "--get-regexp", r"\.path$"]).unwrap_or_default();
        let is_submodule = |path: &PathBuf| {
            self.start.get(path).is_some_and(|file| file.is_submodule())
                || declared.lines().any(|line| line.ends_with(&format!(".path {}", path.display())))
        };
        let mut found: BTreeSet<_> =
            committed.iter().filter(|(_, file)| file.is_submodule()).map(|it| it.0.clone()).collect();
        found.retain(|path| is_submodule(path) || path.starts_with(self.work.prefix));
        found.into_iter().partition(is_submodule)
    }

    /// Files that the user keeps out of git by `.git/info/exclude` or a global list. They may hold secrets, so like
    /// git-ignored files they came along for the checks and go no further.
    fn private_files(&self, committed: &Tracked) -> Result<HashSet<PathBuf>, Error> {
        let before = self.work.before.entries().iter().filter(|entry| !entry.ignored);
        let mut private: HashSet<_> = before.map(|entry| self.work.prefix.join(&entry.path)).collect();
        private.retain(|path| !self.start.contains_key(path) && !committed.contains_key(path));
        if !private.is_empty() {
            let excluded =
                self.git.paths(&["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"])?;
            let excluded: HashSet<_> = excluded.iter().map(|path| path.components().as_path()).collect();
            private.retain(|path| path.ancestors().any(|above| excluded.contains(above)));
        }
        Ok(private)
    }

    /// The user's own files that a change to `.gitignore` would let into the commit.
    fn uncovered_files(&self, committed: &Tracked) -> BTreeSet<PathBuf> {
        let Work { prefix, before, now, .. } = self.work;
        let is_lock_file = |path: &Path| LOCK_FILE_ENDINGS.iter().any(|end| path.to_string_lossy().ends_with(end));
        let is_uncovered = |old: &&Entry| old.ignored && now.get(&old.path).is_some_and(|new| !new.ignored);
        let paths = before.entries().iter().filter(is_uncovered).map(|entry| prefix.join(&entry.path));
        paths.filter(|path| !committed.contains_key(path) && !is_lock_file(path)).collect()
    }

    /// Under `core.fileMode=false` git would not see that the work made a file executable.
    fn keep_modes(&self, wanted: &BTreeSet<PathBuf>) -> Result<(), Error> {
        let mode = |entry: &Option<Entry>| entry.as_ref().map(|entry| entry.mode);
        for (flag, new) in [("--chmod=+x", Mode::Executable), ("--chmod=-x", Mode::File)] {
            let turned =
                self.changes.iter().filter(|change| mode(&change.new) == Some(new) && mode(&change.old) != Some(new));
            self.git.update_index(&[flag], turned.map(|change| &change.path).filter(|path| wanted.contains(*path)))?;
        }
        Ok(())
    }

    /// A filter decides what is stored for a file. Only one that the project had before can be trusted to give it back.
    fn note_filtered(&mut self, staged: &Tracked) -> Result<(), Error> {
        let changed: Vec<_> = self.changed().filter(|path| staged.contains_key(*path)).cloned().collect();
        let mut declared = format!("filter={WELL_KNOWN_FILTER} ");
        for (_, file) in self.start.iter().filter(|(path, _)| path.ends_with(".gitattributes")) {
            declared += &(self.git.text(&["cat-file", "blob", &file.id])? + " ");
        }
        let mut altered = Vec::new();
        for (path, filter) in self.git.filters_of(&changed)? {
            let is_declared = declared.split_whitespace().any(|word| word.strip_prefix("filter=") == Some(&filter));
            let raw = || self.git.text(&["hash-object", "--no-filters", "--", &path.to_string_lossy()]);
            if !is_declared && raw()? != staged[&path].id {
                altered.push(path);
            }
        }
        self.note(&altered, "a git filter that the project does not declare would store other content; remove it");
        Ok(())
    }

    /// A commit holds only a submodule's own commit, which a clone must be able to fetch.
    fn note_submodule(&mut self, path: &Path, staged: &Tracked) -> Result<(), Error> {
        let Some(commit) = staged.get(path).filter(|file| file.is_submodule()).map(|file| &file.id) else {
            return Ok(());
        };
        let is_whole = if self.start.get(path).is_some_and(|file| file.id == *commit) {
            !self.changed().any(|changed| changed.starts_with(path))
        } else {
            let submodule = self.git.inside(path);
            let is_published = !submodule.text(&["for-each-ref", "--contains", commit, "refs/remotes"])?.is_empty();
            is_published && submodule.text(&["status", "--porcelain", "--untracked-files=all"])?.is_empty()
        };
        if !is_whole {
            self.note(&[path], "changes inside a submodule are no part of a commit; do the work outside it");
        }
        Ok(())
    }

    /// The files that the work has written, but for git-ignored ones.
    fn changed(&self) -> impl Iterator<Item = &PathBuf> {
        self.changes.iter().filter(|change| !change.is_ignored()).map(|change| &change.path)
    }

    fn note(&mut self, paths: &[impl AsRef<Path>], why: &str) {
        if !paths.is_empty() {
            self.gaps.push(format!("{}: {why}", named(paths)));
        }
    }
}
