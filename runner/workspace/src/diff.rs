//! What changed between two snapshots, as a list and as a unified diff.

use std::cmp::Ordering;
use std::fmt;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use jeden_contracts::comparison::unified;

use crate::{Entry, Error, Mode, Snapshot, Tracker};

const LARGEST_COMPARED: u64 = 8 << 20;
const CONTEXT_LINES: usize = 3;
const CUT: &str = "[the rest of this file's diff is left out]\n";
/// A share of the budget below this would show a header and nothing else.
const SMALLEST_SHARE: usize = 400;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ChangeKind {
    Added,
    Modified,
    Deleted,
}

impl fmt::Display for ChangeKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Added => "added",
            Self::Modified => "modified",
            Self::Deleted => "deleted",
        })
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Change {
    pub path: PathBuf,
    pub kind: ChangeKind,
    pub old: Option<Entry>,
    pub new: Option<Entry>,
}

impl Change {
    /// `None` when the two sides of a path do not differ.
    pub fn between(old: Option<&Entry>, new: Option<&Entry>) -> Option<Self> {
        let kind = match (old, new) {
            _ if Entry::alike(old, new) => return None,
            (None, _) => ChangeKind::Added,
            (_, None) => ChangeKind::Deleted,
            _ => ChangeKind::Modified,
        };
        Some(Self { path: old.or(new)?.path.clone(), kind, old: old.cloned(), new: new.cloned() })
    }

    /// Like [`Change::between`], but a difference in permissions alone counts too.
    pub fn exactly_between(old: Option<&Entry>, new: Option<&Entry>) -> Option<Self> {
        Self::between(old, new).or_else(|| {
            let (old, new) = (old?.clone(), new?.clone());
            let path = new.path.clone();
            (old.permissions? != new.permissions?).then_some(Self {
                path,
                kind: ChangeKind::Modified,
                old: Some(old),
                new: Some(new),
            })
        })
    }

    /// Whether it alters a git-ignored file that was there before, such as a database, whatever is ignored now.
    pub fn alters_an_ignored_file(&self) -> bool {
        self.old.as_ref().is_some_and(|old| old.ignored)
    }

    /// Whether the file is git-ignored on every side that has it.
    pub fn is_ignored(&self) -> bool {
        self.old.iter().chain(&self.new).all(|entry| entry.ignored)
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}{}", self.kind, quote("", &self.path), if self.is_ignored() { " (git-ignored)" } else { "" })
    }
}

/// Every file whose content or mode differs, ignored or not, in path order.
pub fn diff(old: &Snapshot, new: &Snapshot) -> Vec<Change> {
    let (mut olds, mut news) = (old.entries().iter().peekable(), new.entries().iter().peekable());
    let mut changes = Vec::new();
    loop {
        let order = match (olds.peek(), news.peek()) {
            (Some(old), Some(new)) => old.key().cmp(new.key()),
            (Some(_), None) => Ordering::Less,
            (None, _) => Ordering::Greater,
        };
        let (old, new) = (olds.next_if(|_| order.is_le()), news.next_if(|_| order.is_ge()));
        if old.or(new).is_none() {
            return changes;
        }
        changes.extend(Change::between(old, new));
    }
}

impl Tracker {
    /// A list of every change, then as much of their diffs as fits in `budget` bytes. Short diffs stay whole, long
    /// ones share what is left, and ignored files come last. Only the list may exceed the budget.
    pub fn render(&self, changes: &[Change], budget: usize) -> Result<String, Error> {
        let mut text: String = changes.iter().map(|change| format!("{change}\n")).collect();
        for ignored in [false, true] {
            let room = budget.saturating_sub(text.len());
            let shown = changes.iter().filter(|change| change.is_ignored() == ignored).take(room / SMALLEST_SHARE);
            let patches = shown.map(|change| self.patch(change)).collect::<Result<Vec<_>, _>>()?;
            let patches: Vec<_> = patches.iter().map(|patch| String::from_utf8_lossy(patch)).collect();
            let share = fair_share(patches.iter().map(|patch| patch.len()).collect(), room);
            for patch in patches {
                if patch.len() <= share {
                    text += &patch;
                } else {
                    let start = &patch[..patch.floor_char_boundary(share - CUT.len())];
                    text.extend([&start[..start.rfind('\n').map_or(0, |end| end + 1)], CUT]);
                }
            }
        }
        Ok(text)
    }

    /// One file's diff, for people and models to read. A [`Patcher`](crate::Patcher) writes the one for git.
    pub fn patch(&self, change: &Change) -> Result<Vec<u8>, Error> {
        let body = match (self.text(change.old.as_ref())?, self.text(change.new.as_ref())?) {
            (Some(old), Some(new)) => hunks(change, &old, &new),
            _ => {
                let [from, to] = labels(change);
                format!("Binary files {from} and {to} differ\n").into_bytes()
            }
        };
        Ok([heading(change).into_bytes(), body].concat())
    }

    /// A side of a change, unless it is binary or too large to compare.
    fn text(&self, side: Option<&Entry>) -> Result<Option<Vec<u8>>, Error> {
        match side {
            None => Ok(Some(Vec::new())),
            Some(entry) if !entry.stored || entry.size > LARGEST_COMPARED => Ok(None),
            Some(entry) => Ok(Some(self.read(entry)?).filter(|bytes| !is_binary(bytes))),
        }
    }
}

/// By git's rule.
pub(crate) fn is_binary(bytes: &[u8]) -> bool {
    bytes.iter().take(8000).any(|byte| *byte == 0)
}

/// The lines that open a file's diff.
pub(crate) fn heading(change: &Change) -> String {
    let modes = match [&change.old, &change.new].map(|side| side.as_ref().map(|file| git_mode(file.mode))) {
        [None, Some(mode)] => format!("new file mode {mode}\n"),
        [Some(mode), None] => format!("deleted file mode {mode}\n"),
        [Some(old), Some(new)] if old != new => format!("old mode {old}\nnew mode {new}\n"),
        _ => String::new(),
    };
    format!("diff --git {} {}\n{modes}", quote("a/", &change.path), quote("b/", &change.path))
}

/// What follows the heading, for a text.
pub(crate) fn hunks(change: &Change, old: &[u8], new: &[u8]) -> Vec<u8> {
    if old == new {
        return Vec::new();
    }
    let [from, to] = labels(change);
    [format!("--- {from}\n+++ {to}\n").into_bytes(), unified(old, new, CONTEXT_LINES)].concat()
}

fn labels(change: &Change) -> [String; 2] {
    let label = |prefix, side: &Option<Entry>| match side {
        Some(_) => quote(prefix, &change.path),
        None => "/dev/null".to_owned(),
    };
    [label("a/", &change.old), label("b/", &change.new)]
}

/// The largest length at which cutting every part makes them fit the room together.
fn fair_share(mut lengths: Vec<usize>, mut room: usize) -> usize {
    lengths.sort_unstable();
    for (index, length) in lengths.iter().enumerate() {
        let share = room / (lengths.len() - index);
        if *length > share {
            return share;
        }
        room -= length;
    }
    usize::MAX
}

fn git_mode(mode: Mode) -> &'static str {
    match mode {
        Mode::File => "100644",
        Mode::Executable => "100755",
        Mode::Symlink => "120000",
    }
}

/// Quotes an odd name as git does, so that it cannot pose as another line.
fn quote(prefix: &str, path: &Path) -> String {
    if let Some(plain) = path.to_str().filter(|name| !name.contains(|c: char| c.is_control() || c == '"' || c == '\\'))
    {
        return format!("{prefix}{plain}");
    }
    let escape = |byte: &u8| match byte {
        b' '..=b'~' if !matches!(byte, b'"' | b'\\') => char::from(*byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{prefix}{}\"", path.as_os_str().as_bytes().iter().map(escape).collect::<String>())
}
