//! Instruction files once read, and how they share the room in a prompt.

use std::path::{Path, PathBuf};

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Context {
    /// The most general first.
    pub files: Vec<ContextFile>,
    /// Files that were skipped or cut, and why.
    pub warnings: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ContextFile {
    /// `~/.jeden/…`, or relative to the workspace, so that the prompt is the same on every machine.
    pub name: String,
    pub text: String,
    pub cut: bool,
}

/// Gives a file of the workspace by its relative path.
pub type StoredFiles<'a> = &'a dyn Fn(&Path) -> Option<Vec<u8>>;

#[derive(Clone, Copy)]
pub struct Reading<'a> {
    /// For all files together.
    pub max_bytes: usize,
    /// No link or import may lead into these.
    pub masked: &'a [PathBuf],
    /// Takes the disk's place within the workspace.
    pub stored: Option<StoredFiles<'a>>,
}

impl<'a> Reading<'a> {
    pub fn from_disk(max_bytes: usize, masked: &'a [PathBuf]) -> Self {
        Self { max_bytes, masked, stored: None }
    }
}

impl ContextFile {
    pub fn section(&self) -> String {
        let ending = if self.cut { "\n[cut here]" } else { "" };
        format!("Instructions from {}:\n{}{ending}", self.name, self.text)
    }
}

impl Context {
    /// Shares the budget out from the shortest file up, so that one huge file cannot crowd out the others.
    pub(super) fn fit(&mut self, max_bytes: usize) {
        let mut by_size: Vec<_> = self.files.iter_mut().collect();
        by_size.sort_by_key(|file| file.text.len());
        let (mut left, count) = (max_bytes, by_size.len());
        for (index, file) in by_size.into_iter().enumerate() {
            let share = file.text.floor_char_boundary(left / (count - index));
            file.cut |= share < file.text.len();
            file.text.truncate(share);
            left -= share;
            if file.cut {
                let name = &file.name;
                self.warnings.push(format!("{name} was cut to {share} bytes; shorten it or raise context.maxBytes"));
            }
        }
    }

    /// The files as a section of the system prompt; empty when there are none.
    pub fn prompt(&self) -> String {
        let files = self.files.iter().filter(|file| !file.text.is_empty());
        files.map(ContextFile::section).collect::<Vec<_>>().join("\n\n")
    }
}
