//! Makes a command load the tree under test, where its environment or an install names another copy of the project.

mod imports;
pub mod python;
mod relocation;
mod twins;

use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::{self, ErrorKind};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use jeden_contracts::Digest;
use jeden_process::{Command, git};
pub use relocation::{Relocation, may_name_the_project};
pub use twins::Twins;

use crate::listing;

/// Where interpreters and loaders look for code.
const SEARCH_PATHS: [&str; 9] =
    ["CLASSPATH", "GOPATH", "GOWORK", "LD_LIBRARY_PATH", "NODE_PATH", "PATH", "PERL5LIB", "PYTHONPATH", "RUBYLIB"];
/// Only the system's own package manager writes these.
const SYSTEM_PROGRAMS: [&str; 4] = ["/bin", "/sbin", "/usr/bin", "/usr/sbin"];

pub struct Redirection<'a> {
    pub workspace: &'a Path,
    pub relocation: &'a Relocation,
    pub twins: Option<Twins<'a>>,
    /// A folder that the command can read, for the links and settings files that lead it to the right place.
    pub signposts: &'a Path,
}

impl Redirection<'_> {
    /// Rewrites the command's variables. `environments` are Python's, besides those that the command points to.
    pub fn apply(&self, command: Command, environments: &[PathBuf]) -> io::Result<Command> {
        let variables = self.import_variables(&command, environments)?;
        let mut command = command.envs(variables).without_envs(git::PLACES);
        for name in ["PATH", "NODE_PATH"] {
            if let Some(folders) = command.get_env(name).map(|value| self.with_signposts(value)).transpose()? {
                command = command.env(name, folders);
            }
        }
        if let Some(file) = command.get_env("GOWORK").map(|file| self.go_workspace(file.as_ref())).transpose()? {
            command = command.env("GOWORK", file);
        }
        let moved = |(name, value): (&OsStr, &OsStr)| Some((name.to_owned(), self.value(name, value)?));
        let moved: Vec<_> = command.get_envs().filter_map(moved).collect();
        Ok(command.envs(moved))
    }

    /// Where the tree under test has what this path leads to. `None` if the path is right as it is.
    pub fn destination(&self, path: &Path) -> Option<PathBuf> {
        let in_twin = || self.twins.as_ref()?.counterpart(&path.canonicalize().ok()?);
        path.is_absolute().then(|| self.relocation.destination(path).or_else(in_twin)).flatten()
    }

    /// The links in a folder of programs or packages that lead to the wrong copy: their names, and the right targets.
    pub fn misleading_links(&self, folder: &Path) -> Vec<(PathBuf, PathBuf)> {
        let mut found = Vec::new();
        for item in fs::read_dir(folder).into_iter().flatten().flatten() {
            let name = PathBuf::from(item.file_name());
            let is_group = name.as_os_str().as_bytes().starts_with(b"@") || name == Path::new(".bin");
            match item.file_type() {
                Ok(kind) if kind.is_symlink() && leaves(&item.path(), self.workspace) => {
                    let target = item.path().canonicalize().ok().and_then(|real| self.destination(&real));
                    found.extend(target.map(|target| (name, target)));
                }
                Ok(kind) if kind.is_dir() && is_group => {
                    let inner = self.misleading_links(&item.path());
                    found.extend(inner.into_iter().map(|(inner, target)| (name.join(inner), target)));
                }
                _ => {}
            }
        }
        found
    }

    /// A variable's new value, if it needs one.
    fn value(&self, name: &OsStr, value: &OsStr) -> Option<OsString> {
        if name == "HOME" || name == "TMPDIR" {
            return None;
        }
        if SEARCH_PATHS.iter().any(|known| name == *known) {
            let folders = std::env::split_paths(value).map(|folder| self.destination(&folder).unwrap_or(folder));
            return std::env::join_paths(folders).ok();
        }
        let whole = self.relocation.path(value.as_ref()).filter(|_| !value.as_bytes().contains(&b':'));
        whole.map(PathBuf::into_os_string).or_else(|| self.relocation.text(value.as_bytes()).map(OsString::from_vec))
    }

    /// A search path in which each folder that `npm link` has written to comes after one with the right links.
    fn with_signposts(&self, folders: &OsStr) -> io::Result<OsString> {
        let mut all = Vec::new();
        for folder in std::env::split_paths(folders) {
            let is_exempt = !folder.is_absolute()
                || SYSTEM_PROGRAMS.iter().any(|system| folder == Path::new(system))
                || self.destination(&folder).is_some();
            let links = if is_exempt { Vec::new() } else { self.misleading_links(&folder) };
            if !links.is_empty() {
                let signposts = self.signposts_for(&folder);
                links.iter().try_for_each(|(name, target)| put_link(target, &signposts.join(name)))?;
                all.push(signposts);
            }
            all.push(folder);
        }
        std::env::join_paths(all).map_err(io::Error::other)
    }

    /// A `go.work` outside the project lists the project's modules by path, so it gets a corrected copy.
    fn go_workspace(&self, file: &Path) -> io::Result<PathBuf> {
        let is_outside = file.is_file() && self.destination(file).is_none();
        let Some(text) = is_outside.then(|| fs::read_to_string(file).ok()).flatten() else { return Ok(file.into()) };
        let (mut copy, mut is_misleading) = (String::new(), false);
        for line in text.lines() {
            let Some(written) = folder_in_go_line(line) else {
                copy += &format!("{line}\n");
                continue;
            };
            let folder = file.with_file_name(written.trim_matches('"'));
            let folder = folder.canonicalize().unwrap_or(folder);
            let destination = self.destination(&folder);
            is_misleading |= destination.is_some();
            copy += &format!("{}\n", line.replacen(written, &format!("{:?}", destination.unwrap_or(folder)), 1));
        }
        if !is_misleading {
            return Ok(file.into());
        }
        let folder = self.signposts_for(file);
        put_file(&folder.join("go.work"), copy.as_bytes())?;
        if let Ok(sums) = fs::read(file.with_added_extension("sum")) {
            put_file(&folder.join("go.work.sum"), &sums)?;
        }
        Ok(folder.join("go.work"))
    }

    fn signposts_for(&self, place: &Path) -> PathBuf {
        self.signposts.join(Digest::of(place.as_os_str().as_bytes()).short())
    }
}

/// The folder in `use ./app`, in a line of a `use (…)` block, or after the arrow of a `replace`, as it is written.
fn folder_in_go_line(line: &str) -> Option<&str> {
    let code = line.split("//").next()?.trim();
    let written = code.rsplit("=>").next()?.trim_start_matches("use").trim();
    written.trim_start_matches('"').starts_with(['.', '/']).then_some(written)
}

/// Whether a link's target, read as it is written, lies outside a folder that holds the link, or is absolute.
/// Any other link means the same in a copy of that folder.
pub fn leaves(link: &Path, folder: &Path) -> bool {
    let (Ok(target), Ok(inside)) = (fs::read_link(link), link.strip_prefix(folder)) else { return true };
    let climbs = target.iter().take_while(|name| *name == "..").count();
    target.is_absolute() || climbs >= inside.iter().count()
}

/// Commands that run side by side make the same links, so one that is there already is no error.
fn put_link(target: &Path, place: &Path) -> io::Result<()> {
    place.parent().map_or(Ok(()), fs::create_dir_all)?;
    symlink(target, place).or_else(|error| if error.kind() == ErrorKind::AlreadyExists { Ok(()) } else { Err(error) })
}

fn put_file(place: &Path, content: &[u8]) -> io::Result<()> {
    let folder = place.parent().unwrap_or(place);
    fs::create_dir_all(folder)?;
    let draft = tempfile::NamedTempFile::new_in(folder)?;
    fs::write(&draft, content)?;
    Ok(draft.persist(place).map(drop)?)
}

/// Links to all that a folder holds, but for one name.
fn link_all_but(name: &str, real: &Path, place: &Path) -> io::Result<()> {
    let others = listing(real).into_iter().filter(|item| !item.ends_with(name));
    others.into_iter().try_for_each(|item| put_link(&item, &place.join(item.file_name().unwrap_or_default())))
}
