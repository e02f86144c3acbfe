//! Says where a path of the project is in a copy of it, and rewrites texts that name such paths.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use memchr::memmem;

/// What may stand before an absolute path in a command or a settings file.
const OPENINGS: &[u8] = b" \t\r\n\"'`=:;,([{<>|&!@";
/// As in `file:///home`, `sqlite:////home` and `-I/home`.
const PREFIXES: [&[u8]; 4] = [b"://", b":///", b"-I", b"-L"];
/// What may stand after the last name of a path, and what may stand after the whole of it.
const CLOSINGS: &[u8] = b" \t\r\n\"'`:;,)]}<>|&\\";

/// Folders that have moved. Of two that hold a path, the inner one decides.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Relocation(Vec<Move>);

#[derive(Debug, Clone, PartialEq, Eq)]
struct Move {
    from: PathBuf,
    to: PathBuf,
    /// A way to write `to` that may be pasted into a text.
    spelling: PathBuf,
}

impl Relocation {
    pub fn add(&mut self, from: &Path, to: &Path) {
        self.add_spelled(from, to, to);
    }

    pub fn add_spelled(&mut self, from: &Path, to: &Path, spelling: &Path) {
        // Every path would name the root.
        if from.parent().is_some() {
            self.0.push(Move { from: from.into(), to: to.into(), spelling: spelling.into() });
            self.0.sort_by_key(|moved| std::cmp::Reverse(moved.from.as_os_str().len()));
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// `None` for a path that stays where it is.
    pub fn path(&self, path: &Path) -> Option<PathBuf> {
        let (moved, inside) = self.0.iter().find_map(|moved| Some((moved, path.strip_prefix(&moved.from).ok()?)))?;
        (moved.from != moved.to).then(|| moved.to.components().chain(inside.components()).collect())
    }

    /// The same for a path that may lead there through links.
    pub fn destination(&self, path: &Path) -> Option<PathBuf> {
        self.path(path).or_else(|| self.path(&path.canonicalize().ok()?))
    }

    /// `None` for a text that names no moved path.
    pub fn text(&self, text: &[u8]) -> Option<Vec<u8>> {
        let mut mentions = Vec::new();
        for moved in &self.0 {
            for written in spellings(&moved.from) {
                let places = memmem::find_iter(text, &written).map(|start| (start, start + written.len()));
                let places = places.filter(|(start, end)| is_mention(text, *start, *end, &moved.from));
                mentions.extend(places.map(|(start, end)| (start, end, moved)));
            }
        }
        // The sort is stable, so the inner folder stays ahead.
        mentions.sort_by_key(|(start, ..)| *start);
        let (mut rewritten, mut done) = (Vec::new(), 0);
        for (start, end, moved) in mentions {
            if start >= done {
                rewritten.extend(&text[done..start]);
                rewritten.extend(moved.spelling.as_os_str().as_bytes());
                done = end;
            }
        }
        (done > 0).then(|| [&rewritten, &text[done..]].concat())
    }
}

/// A path as it is, and as a shell or a makefile has it without quotes.
fn spellings(path: &Path) -> Vec<Vec<u8>> {
    let plain = path.as_os_str().as_bytes();
    let words: Vec<_> = plain.split(|byte| *byte == b' ').collect();
    let mut spellings = vec![plain.to_vec(), words.join(&b"\\ "[..])];
    spellings.dedup();
    spellings
}

fn is_mention(text: &[u8], start: usize, end: usize, folder: &Path) -> bool {
    let (before, after) = (&text[..start], &text[end..]);
    let opens = before.last().is_none_or(|byte| OPENINGS.contains(byte))
        || PREFIXES.iter().any(|prefix| before.ends_with(prefix));
    let closes = after.first().is_none_or(|byte| *byte == b'/' || CLOSINGS.contains(byte));
    // In a container the project is often at `/app`, and `/app/login` is more likely a page than a file.
    let is_on_disk = || {
        let length = after.iter().position(|byte| CLOSINGS.contains(byte)).unwrap_or(after.len());
        Path::new(OsStr::from_bytes(&text[start..end + length])).exists()
    };
    opens && closes && (folder.iter().count() > 2 || is_on_disk())
}

/// Whether a file is of a kind in which installers and build systems write down where the project is.
pub fn may_name_the_project(path: &Path) -> bool {
    const NAMES: [&str; 11] = [
        ".env",
        "CMakeCache.txt",
        "GNUmakefile",
        "Gemfile",
        "Makefile",
        "compile_commands.json",
        "config.status",
        "go.mod",
        "go.work",
        "package.json",
        "tsconfig.json",
    ];
    const EXTENSIONS: [&str; 12] =
        ["cfg", "cmake", "d", "egg-link", "ini", "make", "mk", "ninja", "properties", "pth", "sh", "toml"];
    let is_one_of = |name: Option<&OsStr>, known: &[&str]| name.is_some_and(|name| known.iter().any(|it| name == *it));
    is_one_of(path.file_name(), &NAMES)
        || is_one_of(path.extension(), &EXTENSIONS)
        || is_one_of(path.parent().and_then(Path::file_name), &["bin", ".bin", ".bundle"])
        || is_editable_loader(path)
}

/// Python's build backends call them `__editable___NAME_finder.py`, `_NAME_editable.py` and the like.
pub fn is_editable_loader(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with('_') && name.contains("editable") && name.ends_with(".py")
}
