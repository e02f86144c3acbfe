//! The instruction files that go into the system prompt.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::Sources;

const USER_FILES: [&str; 2] = ["instructions.md", "context.md"];
const PROJECT_FILES: [&str; 6] =
    ["JEDEN.md", "AGENTS.md", "CLAUDE.md", "RULES.md", ".jeden/instructions.md", ".jeden/context.md"];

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

struct Candidate {
    name: String,
    path: PathBuf,
    /// The folder that a link may not lead out of. The user's own files may link anywhere.
    bound: Option<PathBuf>,
}

impl Sources {
    /// Reads the user's files, then the project's from its top down to the workspace, within `max_bytes` in all.
    /// No link may lead into a `masked` path.
    pub fn context(&self, max_bytes: usize, masked: &[PathBuf]) -> Context {
        let mut context = Context::default();
        let mut seen = HashSet::new();
        for Candidate { name, path, bound } in self.candidates() {
            let Ok(real) = path.canonicalize() else { continue };
            if seen.contains(&real) || !real.is_file() {
                continue;
            }
            if bound.is_some_and(|bound| !real.starts_with(bound)) {
                context.warnings.push(format!("{name} was skipped: it links to a file outside its folder"));
                continue;
            }
            if real != path
                && masked.iter().filter_map(|path| path.canonicalize().ok()).any(|path| real.starts_with(path))
            {
                context.warnings.push(format!("{name} was skipped: it links to a file that the model may not see"));
                continue;
            }
            match read(&real, max_bytes) {
                Ok((text, _)) if text.is_empty() || context.files.iter().any(|file| file.text == text) => {}
                Ok((text, cut)) => context.files.push(ContextFile { name, text, cut }),
                Err(error) => context.warnings.push(format!("{name} was skipped: {error}")),
            }
            seen.insert(real);
        }
        context.fit(max_bytes);
        context
    }

    fn candidates(&self) -> Vec<Candidate> {
        let user = |name| Candidate { name: format!("~/.jeden/{name}"), path: self.home.join(name), bound: None };
        let mut candidates = Vec::from(USER_FILES.map(user));
        let workspace = self.workspace.canonicalize().unwrap_or_else(|_| self.workspace.clone());
        for (depth, folder) in self.project_folders(&workspace).into_iter().enumerate().rev() {
            candidates.extend(PROJECT_FILES.map(|name| Candidate {
                name: "../".repeat(depth) + name,
                path: folder.join(name),
                bound: Some(folder.to_owned()),
            }));
        }
        candidates
    }

    /// The workspace and its ancestors up to the top of the repository. Outside a repository the project ends below
    /// the user's home, and below any folder where someone else could have left a file.
    fn project_folders<'a>(&self, workspace: &'a Path) -> Vec<&'a Path> {
        if let Some(top) = workspace.ancestors().position(|folder| folder.join(".git").exists()) {
            return workspace.ancestors().take(top + 1).collect();
        }
        let home = self.user_home().and_then(|home| home.canonicalize().ok());
        let owner = workspace.metadata().ok().map(|found| found.uid());
        let belongs = |folder: &&Path| {
            home.as_ref().is_none_or(|home| home != folder)
                && folder.parent().is_some()
                && folder.metadata().is_ok_and(|found| Some(found.uid()) == owner && found.mode() & 0o002 == 0)
        };
        [workspace].into_iter().chain(workspace.ancestors().skip(1).take_while(belongs)).collect()
    }
}

fn read(path: &Path, max_bytes: usize) -> io::Result<(String, bool)> {
    let mut bytes = Vec::new();
    File::open(path)?.take((max_bytes as u64).saturating_add(1)).read_to_end(&mut bytes)?;
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    Ok((text.trim().replace("\r\n", "\n").replace('\r', "\n"), bytes.len() > max_bytes))
}

impl Context {
    /// Shares the budget out from the shortest file up, so that one huge file cannot crowd out the others.
    fn fit(&mut self, max_bytes: usize) {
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
        let section = |file: &ContextFile| {
            let ending = if file.cut { "\n[cut here]" } else { "" };
            format!("Instructions from {}:\n{}{ending}", file.name, file.text)
        };
        self.files.iter().filter(|file| !file.text.is_empty()).map(section).collect::<Vec<_>>().join("\n\n")
    }
}
