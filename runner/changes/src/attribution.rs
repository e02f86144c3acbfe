//! Sums a session's work periods up into one edit, and says which parts of it are surely the session's.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use jeden_contracts::transcript::{Hand, Touch};
use jeden_home::{Home, OperationError};
use jeden_ledger::Session;
use jeden_workspace::{Change, Edit, Entry, FolderChange, Tracker};

use crate::closing::{Ending, missing_touches};
use crate::rivals::{Rival, rivals};

/// Why a change may be somebody else's.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Doubt {
    #[error("somebody else changed it too")]
    Shared,
    #[error("it was last changed after the session's process was last seen alive")]
    AfterKill,
    #[error("it changed while a command of session {0} was running too")]
    Concurrent(String),
}

/// Which of the changes that others made during a work period to count in.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    Own,
    /// All that happens in a worktree ends on its branch, and is proved with the rest.
    Everything,
}

#[derive(Default)]
pub struct Attribution {
    pub edit: Edit,
    pub doubts: BTreeMap<PathBuf, Doubt>,
    /// Those of the doubtful paths that no step is known to have touched.
    pub unclaimed: BTreeSet<PathBuf>,
    /// Files that only others changed while the session ran.
    pub foreign: BTreeSet<PathBuf>,
}

enum Owner {
    Session,
    Unsure { doubt: Doubt, is_claimed: bool },
    Others,
}

/// The first and the last state of each path.
type Sides<T> = BTreeMap<PathBuf, (Option<T>, Option<T>)>;

/// Edits made before, between or after the session's invocations are never its own.
pub fn attribute(
    home: &Home,
    session: &Session,
    tracker: &Tracker,
    scope: Scope,
) -> Result<Attribution, OperationError> {
    let rivals = if scope == Scope::Own { rivals(home, session)? } else { Vec::new() };
    let mut sum = Sum::default();
    for period in &session.projection().periods {
        let left = period.left.map_or_else(|| tracker.peek(), |id| tracker.load(id))?;
        let edit = Edit::between(&tracker.load(period.found)?, &left);
        let mut unrecorded = Vec::new();
        if period.left.is_none() {
            let ending = if session.is_running() { Ending::Pending } else { Ending::Killed };
            unrecorded = missing_touches(session, period, tracker.root(), &edit, ending)?;
        }
        let touches = period.touches.iter().chain(&unrecorded).filter(|_| scope == Scope::Own);
        sum.add(edit, &Hands::of(touches, &rivals, &session.state().cwd));
    }
    Ok(sum.total())
}

/// Who touched each path during one work period.
struct Hands<'a> {
    by_path: HashMap<&'a str, Vec<&'a Hand>>,
    rivals: &'a [Rival],
    workspace: &'a Path,
}

impl<'a> Hands<'a> {
    fn of(touches: impl Iterator<Item = &'a Touch>, rivals: &'a [Rival], workspace: &'a Path) -> Self {
        let mut by_path: HashMap<_, Vec<_>> = HashMap::new();
        for Touch { by, paths } in touches {
            paths.iter().for_each(|path| by_path.entry(path.as_str()).or_default().push(by));
        }
        Self { by_path, rivals, workspace }
    }

    fn owner(&self, path: &Path) -> Owner {
        let name = path.to_string_lossy();
        // jeden 0.1.0 recorded no touches.
        let Some(hands) = self.by_path.get(&*name) else { return Owner::Session };
        let steps = || hands.iter().filter_map(|hand| hand.step());
        let is_claimed = steps().next().is_some();
        let absolute = self.workspace.join(&*name);
        let mut commands = steps().filter(|step| !step.written.iter().any(|written| *written == name));
        let doubt = if hands.contains(&&Hand::Unknown) {
            Doubt::AfterKill
        } else if !is_claimed {
            return Owner::Others;
        } else if hands.contains(&&Hand::Others) {
            Doubt::Shared
        } else if let Some(rival) = commands.find_map(|step| self.rivals.iter().find(|it| it.contests(step, &absolute)))
        {
            Doubt::Concurrent(rival.session.clone())
        } else {
            return Owner::Session;
        };
        Owner::Unsure { doubt, is_claimed }
    }
}

#[derive(Default)]
struct Sum {
    files: Sides<Entry>,
    folders: Sides<u32>,
    claimed: BTreeSet<PathBuf>,
    doubts: BTreeMap<PathBuf, Doubt>,
    foreign: BTreeSet<PathBuf>,
}

impl Sum {
    fn add(&mut self, edit: Edit, hands: &Hands<'_>) {
        for Change { path, old, new, .. } in edit.files {
            if !self.admit(&path, hands) {
                self.foreign.insert(path);
                continue;
            }
            let (first, last) = self.files.entry(path.clone()).or_insert_with(|| (old.clone(), old.clone()));
            let was_changed_between = [&*first, &*last].iter().all(|known| !Entry::alike(old.as_ref(), known.as_ref()));
            *last = new;
            if was_changed_between {
                self.doubts.insert(path, Doubt::Shared);
            }
        }
        for FolderChange { path, old, new } in edit.folders {
            if self.admit(&path, hands) {
                self.folders.entry(path).or_insert((old, old)).1 = new;
            }
        }
    }

    /// Returns whether the change may be the session's.
    fn admit(&mut self, path: &Path, hands: &Hands<'_>) -> bool {
        let is_claimed = match hands.owner(path) {
            Owner::Others => return false,
            Owner::Session => true,
            Owner::Unsure { doubt, is_claimed } => {
                self.doubts.insert(path.to_owned(), doubt);
                is_claimed
            }
        };
        self.claimed.extend(is_claimed.then(|| path.to_owned()));
        true
    }

    fn total(self) -> Attribution {
        let Self { files, folders, claimed, doubts, mut foreign } = self;
        foreign.retain(|path| !files.contains_key(path));
        let files = files.values().filter_map(|(old, new)| Change::exactly_between(old.as_ref(), new.as_ref()));
        let folders = folders.into_iter().map(|(path, (old, new))| FolderChange { path, old, new });
        let edit =
            Edit { files: files.collect(), folders: folders.filter(|folder| folder.old != folder.new).collect() };
        let unclaimed = doubts.keys().filter(|path| !claimed.contains(*path)).cloned().collect();
        Attribution { edit, doubts, unclaimed, foreign }
    }
}

impl Scope {
    /// For work that is handed over.
    pub fn of(session: &Session) -> Self {
        if session.state().isolation.is_some() { Self::Everything } else { Self::Own }
    }
}
