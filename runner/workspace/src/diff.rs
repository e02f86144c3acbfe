//! What changed between two snapshots, as a list and as a unified diff.

use std::cmp::Ordering;
use std::fmt;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use similar::TextDiff;

use crate::{Entry, Error, Mode, Snapshot, Tracker};

const LARGEST_COMPARED: u64 = 8 << 20;
/// After this long on one file, a coarser diff will do.
const PATIENCE: Duration = Duration::from_millis(500);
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

    /// One file's diff, in the form that `git apply` reads.
    pub fn patch(&self, change: &Change) -> Result<Vec<u8>, Error> {
        let (old_name, new_name) = (quote("a/", &change.path), quote("b/", &change.path));
        let mut header = format!("diff --git {old_name} {new_name}\n");
        let [old_mode, new_mode] = [&change.old, &change.new].map(|side| side.as_ref().map(|file| git_mode(file.mode)));
        let (from, to) = (old_mode.map_or("/dev/null", |_| &old_name), new_mode.map_or("/dev/null", |_| &new_name));
        header += &match (old_mode, new_mode) {
            (None, Some(mode)) => format!("new file mode {mode}\n"),
            (Some(mode), None) => format!("deleted file mode {mode}\n"),
            (Some(old), Some(new)) if old != new => format!("old mode {old}\nnew mode {new}\n"),
            _ => String::new(),
        };
        let (Some(old), Some(new)) = (self.text(change.old.as_ref())?, self.text(change.new.as_ref())?) else {
            return Ok(format!("{header}Binary files {from} and {to} differ\n").into());
        };
        if old != new {
            header += &format!("--- {from}\n+++ {to}\n");
        }
        let mut patch = header.into_bytes();
        let [old, new] = [&old, &new].map(|text| text.split_inclusive(|byte| *byte == b'\n').collect::<Vec<_>>());
        let lines = TextDiff::configure().timeout(PATIENCE).newline_terminated(true).diff_slices(&old, &new);
        // Only a hunk's own writer keeps bytes that are not UTF-8. Writing to a vector cannot fail.
        let _ = lines.unified_diff().iter_hunks().try_for_each(|hunk| hunk.to_writer(&mut patch));
        Ok(patch)
    }

    /// A side of a change, unless it is binary or too large to compare.
    fn text(&self, side: Option<&Entry>) -> Result<Option<Vec<u8>>, Error> {
        match side {
            None => Ok(Some(Vec::new())),
            Some(entry) if !entry.stored || entry.size > LARGEST_COMPARED => Ok(None),
            Some(entry) => Ok(Some(self.read(entry)?).filter(|bytes| !bytes.iter().take(8000).any(|byte| *byte == 0))),
        }
    }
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
