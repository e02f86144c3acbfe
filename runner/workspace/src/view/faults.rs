//! Says, in words, where a view falls short of the workspace.

use std::path::Path;

use super::plan::{Plan, Way};
use crate::redirect::python::{self, Editable, Source};
use crate::{Level, Snapshot, named};

impl Plan<'_> {
    pub fn shortcomings(&self) -> Vec<String> {
        let shown = |real| Path::strip_prefix(real, self.site.workspace).unwrap_or(real);
        let too_large: Vec<_> = self.loans(Way::Shared).map(shown).collect();
        if too_large.is_empty() {
            return Vec::new();
        }
        let consequence = match self.site.sandbox.level() {
            Level::None => "A check that writes there changes your own files, because there is no sandbox",
            _ => "A check can read there, and fails if it writes there",
        };
        vec![format!("scratch views have no room for a copy of {}. {consequence}", named(&too_large))]
    }

    pub fn strays(&self, snapshot: &Snapshot) -> Vec<String> {
        let (redirection, mut found) = (self.redirection(snapshot), Vec::new());
        let mut environments = python::active_environments(&self.inherited());
        environments.extend(self.needs.borrowed.iter().cloned());
        let is_copied = |path: &Path| self.loans(Way::Copied).any(|copied| path.starts_with(copied));
        // What lies in the user's checkout is found in the worktree, under another name.
        let is_replaced = |path: &Path| self.relocation.path(path).is_some() && !path.starts_with(&self.needs.project);
        for environment in environments.iter().filter(|folder| !is_copied(folder) && !is_replaced(folder)) {
            for Editable { file, source } in python::editables(environment) {
                if matches!(&source, Source::Opaque(text) if self.relocation.text(text.as_bytes()).is_some()) {
                    found.push(format!(
                        "the editable install {} loads the project from its usual place",
                        file.display()
                    ));
                }
            }
        }

        // Node looks in every folder above the one that it runs in.
        let origin = self.site.sandbox.policy().origin.as_ref().map_or(&self.needs.project, |origin| &origin.checkout);
        let above = origin.ancestors().skip(1).map(|folder| folder.join("node_modules"));
        let mounted = self.loans(Way::Shared).filter(|real| self.stage.is_none() && real.ends_with("node_modules"));
        for packages in above.chain(mounted.map(Path::to_owned)) {
            for (name, _) in redirection.misleading_links(&packages) {
                let link = packages.join(name);
                let target = link.canonicalize().unwrap_or_default();
                found.push(format!(
                    "{} links to {}, which is not the tree under test",
                    link.display(),
                    target.display()
                ));
            }
        }
        found
    }
}
