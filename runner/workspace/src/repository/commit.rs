//! A commit as a snapshot: the workspace as it would be after checking that commit out.
//!
//! Only the files that git finds different are replaced. So ignored files, dependency folders and all that a checkout
//! would leave alone stay as they are in the working tree, and a check that passes by hand passes on the snapshot.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use super::{Repository, joined, path_of, records};
use crate::{Entry, Error, Mode, Policy, Snapshot, Tracker, cannot};

const SUBMODULE_MODE: &str = "160000";

/// What turns the working tree into a commit. Paths start at the workspace.
#[derive(Debug, Default)]
pub struct Difference {
    /// The commit's own form of each file that differs.
    restored: BTreeMap<PathBuf, File>,
    /// The files and submodules that the commit lacks.
    removed: BTreeSet<PathBuf>,
    /// Untracked files and folders that the commit would not ignore. They are new, but no part of a commit.
    newly_ignored: Vec<PathBuf>,
    /// Files that differ outside the workspace, from the top of the checkout.
    pub outside: Vec<PathBuf>,
    /// Submodules that differ and are not checked out, so that their files are unknown.
    pub absent_submodules: Vec<PathBuf>,
}

#[derive(Debug)]
struct File {
    mode: Mode,
    content: Vec<u8>,
}

/// A path that differs, and how the commit has it.
struct Delta {
    path: PathBuf,
    was_submodule: bool,
    wanted: Wanted,
}

#[derive(PartialEq)]
enum Wanted {
    Nothing,
    File(Mode),
    Submodule,
}

impl Repository {
    /// `withheld` paths are no part of the working tree.
    pub fn difference(&self, commit: &str, withheld: &[PathBuf]) -> Result<Difference, Error> {
        let deltas = self.deltas(&self.present_tree(withheld)?, commit)?;
        let checkout = self.scratch.join("checkout");
        crate::remove_all(&checkout).and_then(|()| fs::create_dir(&checkout)).map_err(cannot("empty", &checkout))?;
        let index = self.git.with_index(&self.scratch.join("commit-index"));
        index.text(&["read-tree", commit])?;
        let listing = index.feed(&["ls-files", "-z", "--stage"], Vec::new())?;
        let tracked: Vec<Tracked<'_>> = records(&listing).filter_map(Tracked::read).collect();

        let files = deltas.iter().filter(|delta| matches!(delta.wanted, Wanted::File(_)));
        let mut needed: BTreeSet<&Path> = files.map(|delta| &*delta.path).collect();
        needed.retain(|path| path.starts_with(self.prefix()));
        let ignore_rules_differ = deltas.iter().any(|delta| delta.path.ends_with(".gitignore"));
        needed.extend(
            tracked.iter().map(|file| file.path).filter(|path| ignore_rules_differ && path.ends_with(".gitignore")),
        );
        // This is what runs filters and converts line ends, under the commit's own attributes.
        let target = format!("--prefix={}/", checkout.display());
        let paths = joined(needed.iter().map(|path| path.as_os_str().as_bytes()));
        index.feed(&["checkout-index", &target, "-z", "--stdin"], paths)?;

        let mut difference = Difference::default();
        for delta in &deltas {
            self.note(delta, &checkout, &mut difference)?;
        }
        for submodule in tracked.iter().filter(|file| file.mode == SUBMODULE_MODE) {
            let has_moved = deltas.iter().any(|delta| delta.path == submodule.path);
            self.note_submodule(submodule, has_moved, withheld, &mut difference)?;
        }
        if ignore_rules_differ {
            difference.newly_ignored = self.ignored_only_now(&checkout)?;
        }
        Ok(difference)
    }

    fn deltas(&self, present_tree: &str, commit: &str) -> Result<Vec<Delta>, Error> {
        let arguments = ["diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", present_tree, commit];
        let output = self.git.feed(&arguments, Vec::new())?;
        let parts: Vec<&[u8]> = records(&output).collect();
        Ok(parts.as_chunks().0.iter().filter_map(|[modes, path]| Delta::read(modes, path)).collect())
    }

    fn note(&self, delta: &Delta, checkout: &Path, difference: &mut Difference) -> Result<(), Error> {
        let Ok(path) = delta.path.strip_prefix(self.prefix()) else {
            difference.outside.push(delta.path.clone());
            return Ok(());
        };
        // jeden's own settings are in no snapshot.
        if path.components().any(|name| name.as_os_str() == ".jeden") {
            return Ok(());
        }
        match delta.wanted {
            Wanted::Submodule if delta.was_submodule => {}
            Wanted::Nothing | Wanted::Submodule => drop(difference.removed.insert(path.into())),
            Wanted::File(mode) => {
                let copy = checkout.join(&delta.path);
                let content = match copy.is_symlink() {
                    true => fs::read_link(&copy).map(|target| target.into_os_string().into_vec()),
                    false => fs::read(&copy),
                };
                difference
                    .restored
                    .insert(path.into(), File { mode, content: content.map_err(cannot("read", &copy))? });
            }
        }
        Ok(())
    }

    /// A submodule may hold edits though it is at the right commit, so each is asked.
    fn note_submodule(
        &self,
        submodule: &Tracked<'_>,
        has_moved: bool,
        withheld: &[PathBuf],
        difference: &mut Difference,
    ) -> Result<(), Error> {
        let Ok(path) = submodule.path.strip_prefix(self.prefix()) else { return Ok(()) };
        let folder = self.root().join(submodule.path);
        if !folder.join(".git").exists() {
            difference.absent_submodules.extend(has_moved.then(|| path.into()));
            return Ok(());
        }
        let inner = Self::open(&Policy { workspace: folder, ..self.policy.clone() })?;
        if inner.resolve(submodule.id).is_none() {
            return Err(Error::ShallowSubmodule { path: path.into(), commit: submodule.id.to_owned() });
        }
        let within = inner.difference(submodule.id, withheld)?;
        difference.restored.extend(within.restored.into_iter().map(|(name, file)| (path.join(name), file)));
        difference.removed.extend(within.removed.iter().map(|name| path.join(name)));
        difference.newly_ignored.extend(within.newly_ignored.iter().map(|name| path.join(name)));
        difference.absent_submodules.extend(within.absent_submodules.iter().map(|name| path.join(name)));
        Ok(())
    }

    /// A change may not slip a file into its own base by ignoring it. `checkout` holds the commit's ignore rules.
    fn ignored_only_now(&self, checkout: &Path) -> Result<Vec<PathBuf>, Error> {
        let arguments = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"];
        let ignored_now = self.git.feed(&arguments, Vec::new())?;
        let elsewhere = self.git.with_variable("GIT_WORK_TREE", checkout);
        let elsewhere = elsewhere.with_variable("GIT_DIR", self.git.text(&["rev-parse", "--absolute-git-dir"])?);
        let ignored_then = match elsewhere.feed(&["check-ignore", "--no-index", "-z", "--stdin"], ignored_now.clone()) {
            // It fails without a word when it ignores none.
            Err(Error::Git { message, .. }) if message.is_empty() => Vec::new(),
            answer => answer?,
        };
        let ignored_then: BTreeSet<&[u8]> = records(&ignored_then).collect();
        let fresh = records(&ignored_now).filter(|path| !ignored_then.contains(path));
        Ok(fresh.filter_map(|path| path_of(path).strip_prefix(self.prefix()).ok()).map(PathBuf::from).collect())
    }
}

impl Difference {
    /// The paths in the workspace that differ, in order.
    pub fn paths(&self) -> BTreeSet<&Path> {
        self.restored.keys().chain(&self.removed).map(PathBuf::as_path).collect()
    }

    /// The commit's snapshot, made from that of the working tree. It is stored.
    pub fn applied_to(&self, present: &Snapshot, tracker: &Tracker) -> Result<Snapshot, Error> {
        // A dependency folder is borrowed whole, even where git tracks it.
        let is_borrowed = |path: &Path| present.skipped().iter().any(|folder| path.starts_with(&folder.path));
        let mut restored = Vec::new();
        for (path, File { mode, content }) in self.restored.iter().filter(|(path, _)| !is_borrowed(path)) {
            let ignored = present.get(path).is_some_and(|now| now.ignored);
            restored.push(Entry { ignored, ..tracker.entry(path, content, *mode)? });
        }
        let gone = self.removed.iter().chain(&self.newly_ignored);
        let gone = gone.flat_map(|path| present.get(path).into_iter().chain(present.under(path)));
        let snapshot = present.without(gone.map(|entry| &entry.path)).with(restored);
        tracker.save(&snapshot)?;
        Ok(snapshot)
    }
}

/// One line of `git ls-files --stage`.
struct Tracked<'a> {
    mode: &'a str,
    id: &'a str,
    path: &'a Path,
}

impl<'a> Tracked<'a> {
    /// From `MODE ID STAGE\tPATH`.
    fn read(record: &'a [u8]) -> Option<Self> {
        let tab = record.iter().position(|byte| *byte == b'\t')?;
        let mut words = str::from_utf8(&record[..tab]).ok()?.split(' ');
        Some(Self { mode: words.next()?, id: words.next()?, path: path_of(&record[tab + 1..]) })
    }
}

impl Delta {
    /// From `:OLD_MODE NEW_MODE …` and the path.
    fn read(modes: &[u8], path: &[u8]) -> Option<Self> {
        let mut modes = str::from_utf8(modes).ok()?.strip_prefix(':')?.split(' ');
        let was_submodule = modes.next()? == SUBMODULE_MODE;
        let wanted = match modes.next()? {
            "000000" => Wanted::Nothing,
            "100755" => Wanted::File(Mode::Executable),
            "120000" => Wanted::File(Mode::Symlink),
            SUBMODULE_MODE => Wanted::Submodule,
            _ => Wanted::File(Mode::File),
        };
        Some(Self { path: path_of(path).into(), was_submodule, wanted })
    }
}
