//! Finds Python's editable installs: the environments that a command may use, and the folders that those import from.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use jeden_contracts::text::without_bom;
use jeden_process::Command;
use regex::Regex;

use super::relocation::is_editable_loader;
use crate::listing;

/// `'calc': '/project/src/calc'` in setuptools' finders, and `map_module('calc', '/project/…')` in others'.
static MAPPING: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"['"]([\w.]+)['"]\s*[:,]\s*\[?['"](/[^'"]+)['"]"#).expect("the pattern is valid"));

/// One thing that an environment imports from outside itself.
pub struct Editable {
    /// The `.pth` file or loader that says so.
    pub file: PathBuf,
    pub source: Source,
}

pub enum Source {
    /// A folder on the import path.
    Root(PathBuf),
    /// A package or module whose place does not follow from its dotted name.
    Renamed { name: String, path: PathBuf },
    /// A loader that finds its modules in a way of its own. This is its text.
    Opaque(String),
}

/// The environments that a command has been pointed to, each by the folder that holds its `lib`.
pub fn active_environments(command: &Command) -> BTreeSet<PathBuf> {
    let named = ["VIRTUAL_ENV", "CONDA_PREFIX", "UV_PROJECT_ENVIRONMENT"].map(|name| command.get_env(name));
    let mut found: BTreeSet<_> = named.into_iter().flatten().map(PathBuf::from).collect();
    found.extend(user_base(command));
    for folder in command.get_env("PATH").into_iter().flat_map(std::env::split_paths) {
        found.extend(folder.parent().map(PathBuf::from));
        if folder.ends_with("shims") {
            // Pyenv, asdf and mise choose among these when the command runs.
            found.extend(["versions", "installs/python"].iter().flat_map(|all| listing(&folder.with_file_name(all))));
        }
    }
    found.retain(|folder| folder.is_absolute());
    found
}

/// The environments that a command names by a program's path, or may enter through a manager such as `conda run`.
pub fn other_environments(command: &Command) -> Vec<PathBuf> {
    let line = Vec::from_iter(command.get_args().map(OsStr::to_string_lossy)).join(" ");
    let words = line.split(|c: char| c.is_whitespace() || "\"'=;&|()".contains(c));
    let mut found = Vec::new();
    for (prefix, _) in words.filter_map(|word| word.rsplit_once("/bin/")) {
        match prefix.strip_prefix("~/").or(prefix.strip_prefix("$HOME/")) {
            Some(inside) => found.extend(in_home(command, inside)),
            None => found.extend(command.get_cwd().map(|cwd| cwd.join(prefix))),
        }
    }
    if line.contains("conda") || line.contains("mamba") {
        let installed = command.get_env("CONDA_EXE").and_then(|program| Path::new(program).ancestors().nth(2));
        let roots = [installed, command.get_env("MAMBA_ROOT_PREFIX").map(Path::new)].map(|it| it.map(PathBuf::from));
        let roots = roots.into_iter().chain([in_home(command, ".conda")]).flatten();
        found.extend(roots.flat_map(|root| listing(&root.join("envs"))));
    }
    found
}

/// The environments that Poetry and Pipenv keep for all projects, if this project uses one of the two.
pub fn managed_environments(command: &Command, workspace: &Path) -> Vec<PathBuf> {
    let place = |variable, usual| command.get_env(variable).map(PathBuf::from).or_else(|| in_home(command, usual));
    let poetry = place("POETRY_VIRTUALENVS_PATH", ".cache/pypoetry/virtualenvs");
    let pipenv = place("WORKON_HOME", ".local/share/virtualenvs");
    let used = [("poetry.lock", poetry), ("Pipfile", pipenv)].into_iter();
    let used = used.filter_map(|(mark, folder)| folder.filter(|_| workspace.join(mark).exists()));
    used.flat_map(|folder| listing(&folder)).collect()
}

/// Where `pip install --user` puts things.
pub fn user_base(command: &Command) -> Option<PathBuf> {
    command.get_env("PYTHONUSERBASE").map(PathBuf::from).or_else(|| in_home(command, ".local"))
}

pub fn is_virtual(environment: &Path) -> bool {
    environment.join("pyvenv.cfg").exists()
}

pub fn editables(environment: &Path) -> Vec<Editable> {
    let mut found = Vec::new();
    for file in site_folders(environment).iter().flat_map(|folder| listing(folder)) {
        let is_path_file = file.extension().is_some_and(|extension| extension == "pth");
        if !(is_path_file || is_editable_loader(&file)) || !file.is_file() {
            continue;
        }
        let Ok(text) = fs::read_to_string(&file) else { continue };
        let sources = if is_path_file { roots(&file, &text) } else { mappings(text) };
        found.extend(sources.into_iter().map(|source| Editable { file: file.clone(), source }));
    }
    found
}

/// Each `lib/python3.N/site-packages`, and Debian's like of it.
fn site_folders(environment: &Path) -> Vec<PathBuf> {
    let is_python =
        |folder: &PathBuf| folder.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"py"));
    let versions = listing(&environment.join("lib")).into_iter().filter(is_python);
    versions.flat_map(|version| ["site-packages", "dist-packages"].map(|name| version.join(name))).collect()
}

fn roots(file: &Path, text: &str) -> Vec<Source> {
    let lines = without_bom(text).lines().map(str::trim_end);
    let paths = lines.filter(|line| !line.is_empty() && !line.starts_with('#') && !line.starts_with("import "));
    // A relative one leads to the same place in any copy of the environment, unless it leaves the environment.
    let outward = paths.filter(|path| path.starts_with('/') || path.starts_with(".."));
    outward.map(|path| Source::Root(file.with_file_name(path))).collect()
}

fn mappings(text: String) -> Vec<Source> {
    let found: Vec<_> = MAPPING.captures_iter(&text).map(|found| mapping(&found[1], Path::new(&found[2]))).collect();
    if found.is_empty() { vec![Source::Opaque(text)] } else { found }
}

fn mapping(name: &str, path: &Path) -> Source {
    let path = if path.ends_with("__init__.py") { path.parent().unwrap_or(path) } else { path };
    let is_named_alike = path.with_extension("").ends_with(name.replace('.', "/"));
    match path.ancestors().nth(name.split('.').count()).filter(|_| is_named_alike) {
        Some(root) => Source::Root(root.into()),
        None => Source::Renamed { name: name.to_owned(), path: path.into() },
    }
}

fn in_home(command: &Command, place: &str) -> Option<PathBuf> {
    command.get_env("HOME").map(|home| Path::new(home).join(place))
}
