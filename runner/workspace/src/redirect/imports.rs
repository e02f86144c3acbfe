//! Puts the tree under test ahead of what Python's editable installs name.

use std::ffi::OsString;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use jeden_process::Command;

use super::python::{self, Editable, Source};
use super::{Redirection, link_all_but, put_file, put_link};
use crate::listing;

impl Redirection<'_> {
    pub(super) fn import_variables(
        &self,
        command: &Command,
        known: &[PathBuf],
    ) -> io::Result<Vec<(&'static str, OsString)>> {
        let mut variables = Vec::new();
        let mut environments = python::active_environments(command);
        environments.extend(known.iter().cloned().chain(python::other_environments(command)));
        if let Some(managed) = self.managed_environment(command) {
            variables.push(("VIRTUAL_ENV", managed.clone().into()));
            environments.insert(managed);
        }

        let (mut roots, mut shared_sites) = (Vec::new(), Vec::new());
        for environment in &environments {
            for Editable { file, source } in python::editables(environment) {
                let Some(root) = self.import_root(&source)? else { continue };
                if !python::is_virtual(environment) {
                    shared_sites.extend(file.parent().map(PathBuf::from));
                }
                if !roots.contains(&root) {
                    roots.push(root);
                }
            }
        }
        if let Some(user_base) = python::user_base(command).filter(|_| !shared_sites.is_empty()) {
            variables.push(("PYTHONUSERBASE", self.user_base(&user_base, &shared_sites, &roots)?.into()));
        }
        if !roots.is_empty() {
            let given = command.get_env("PYTHONPATH").into_iter().flat_map(std::env::split_paths);
            variables.push(("PYTHONPATH", std::env::join_paths(given.chain(roots)).map_err(io::Error::other)?));
        }
        Ok(variables)
    }

    /// Poetry and Pipenv name an environment after the project's path, so from a copy they would not find theirs.
    fn managed_environment(&self, command: &Command) -> Option<PathBuf> {
        let is_ours = |environment: &PathBuf| {
            let leads_here = |editable: &Editable| match &editable.source {
                Source::Root(path) | Source::Renamed { path, .. } => self.relocation.destination(path).is_some(),
                Source::Opaque(_) => false,
            };
            python::editables(environment).iter().any(leads_here)
        };
        let is_unset = command.get_env("VIRTUAL_ENV").is_none();
        is_unset.then(|| python::managed_environments(command, self.workspace).into_iter().find(is_ours)).flatten()
    }

    /// The folder from which Python imports the tree under test in place of this source.
    fn import_root(&self, source: &Source) -> io::Result<Option<PathBuf>> {
        match source {
            Source::Root(root) => Ok(root.canonicalize().ok().and_then(|root| self.destination(&root))),
            Source::Renamed { name, path } => {
                let file = [path.clone(), path.with_added_extension("py")].into_iter().find(|path| path.exists());
                let Some(target) = file.as_ref().and_then(|file| self.destination(file)) else { return Ok(None) };
                let ending = if file.is_some_and(|file| file.is_file()) { ".py" } else { "" };
                let root = self.signposts.join("python");
                put_link(&target, &root.join(name.replace('.', "/") + ending))?;
                Ok(Some(root))
            }
            Source::Opaque(_) => Ok(None),
        }
    }

    /// A command may set `PYTHONPATH` itself. Outside a virtual environment the user's site comes next, so it gets a
    /// stand-in that names the right roots first, and then all that the real one holds.
    fn user_base(&self, real: &Path, sites: &[PathBuf], roots: &[PathBuf]) -> io::Result<PathBuf> {
        let base = self.signposts.join("python-user");
        let lines: Vec<_> = roots.iter().map(|root| root.as_os_str().as_bytes()).collect();
        link_all_but("lib", real, &base)?;
        let versions = sites.iter().filter_map(|site| site.parent().map(PathBuf::from));
        for version in versions.chain(listing(&real.join("lib"))) {
            let site = Path::new("lib").join(version.file_name().unwrap_or_default()).join("site-packages");
            link_all_but(FIRST_PATH_FILE, &real.join(&site), &base.join(&site))?;
            put_file(&base.join(&site).join(FIRST_PATH_FILE), &lines.join(&b'\n'))?;
        }
        Ok(base)
    }
}

/// Python reads a site's `.pth` files in the order of their names.
const FIRST_PATH_FILE: &str = "!jeden.pth";
