//! The original tests must pass too: what is pinned at the baseline, and how to put it back in a scratch view.

mod edit_rights;
pub(crate) mod inline;
mod links;
mod makefile;
mod manifest;
pub mod outside;
pub(crate) mod paths;
mod reach;
pub(crate) mod role;
mod settings;
pub(crate) mod shell;
mod statements;
mod suggest;
#[cfg(test)]
mod tests;

pub use edit_rights::{BadGlob, EditRights, globs};
use jeden_contracts::proof::Census;
pub use paths::{is_named_like_a_check, is_test_path};
pub use reach::Reach;
pub use role::Role;
pub use settings::tool_settings;
pub use suggest::test_command;

use crate::tree::{Tree, Work, extension, file_name};

/// A pinned file that the work changed, added or removed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Pin {
    pub path: String,
    pub role: Role,
    pub original: Original,
    /// It did not exist at the baseline, or held nothing pinned.
    pub is_new: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Original {
    /// The file as it was at the baseline, or no file.
    Whole,
    /// The present file, with its pinned items or keys as they were.
    Merged(String),
}

#[derive(Debug, Default)]
pub struct Plan {
    /// What goes back in the scratch view. If there is nothing, no view is needed.
    pub restored: Vec<Pin>,
    /// What `mayEdit` lets stand.
    pub released: Vec<Pin>,
    /// What stands because the baseline had no such tests to go back to.
    pub unprecedented: Vec<Pin>,
}

/// What one check is held to.
pub struct Scope<'a> {
    pub reach: &'a Reach,
    pub rights: &'a EditRights,
    /// What it reported at the baseline.
    pub census: Option<&'a Census>,
    /// It brings its own tests, so none of the executor's are needed.
    pub is_hidden: bool,
}

impl Scope<'_> {
    /// Its runner found nothing to run, as with a filter for a test that is yet to be written.
    fn selected_nothing(&self) -> bool {
        self.census.is_some_and(Census::is_empty)
    }
}

pub fn plan(work: Work<'_>, scope: &Scope<'_>) -> Plan {
    let pins = changed_pins(work, scope);
    let mut plan = Plan::default();
    if pins.is_empty() {
        return plan;
    }
    let holds_tests = |path: &str| work.before.text(path).is_some_and(|text| inline::has_tests(path, &text));
    let had_tests = scope.reach.judges_itself
        || scope.census.is_some_and(|census| !census.is_empty())
        || pins.iter().any(|pin| pin.role == Role::Test && !pin.is_new)
        || work.before.paths().any(|path| is_test_path(path) && paths::is_code(path))
        || work.before.paths().filter(|path| extension(path) == "rs").any(holds_tests);
    for pin in pins {
        let is_unprecedented = match pin.role {
            Role::StandIn | Role::Protected => false,
            Role::Setup => !had_tests,
            Role::Test if scope.is_hidden || !pin.is_new => false,
            Role::Test => !had_tests || scope.selected_nothing() || scope.reach.names(&pin.path),
        };
        let list = match is_unprecedented {
            true => &mut plan.unprecedented,
            false if scope.rights.frees(&pin.path) => &mut plan.released,
            false => &mut plan.restored,
        };
        list.push(pin);
    }
    plan
}

fn changed_pins(work: Work<'_>, scope: &Scope<'_>) -> Vec<Pin> {
    let mut pins = Vec::new();
    let mut sources = Vec::new();
    for path in work.changed {
        let is_new = !work.before.has(path);
        let pin = |role, original| Pin { path: path.clone(), role, original, is_new };
        let texts = || (work.before.text(path).unwrap_or_default(), work.after.text(path).unwrap_or_default());
        let role = match scope.rights.protects(path) {
            true => Some(Role::Protected),
            false if patches_on_discovery(path, work, scope) => Some(Role::Test),
            false => role::role(path, scope.reach, work),
        };
        if let Some(role) = role {
            pins.push(pin(role, Original::Whole));
        } else if manifest::is_manifest(path) && scope.reach.programs.len() + scope.reach.package_scripts.len() > 0 {
            let (old, new) = texts();
            // A package that is gone leaves its tests missing, which the census reports.
            let is_gone = !work.after.has(path) && path.contains('/');
            let merged = manifest::restore(path, &old, &new, scope.reach).filter(|_| !is_gone);
            pins.extend(merged.map(|text| pin(Role::Setup, Original::Merged(text))));
        } else if scope.reach.may_run_tests() && inline::may_hold_tests(path) {
            sources.push((path.as_str(), texts()));
        }
    }
    let rust = sources.iter().filter(|(path, _)| extension(path) == "rs");
    let moves = inline::Moves::among(rust.map(|(path, (old, new))| (*path, old.as_str(), new.as_str())));
    for (path, (old, new)) in &sources {
        let had_tests = inline::has_tests(path, old) || inline::has_examples(path, old) || moves.involve(path);
        // A source file that is gone cannot hold its tests again. If they did not move, the census misses them.
        let original = match work.after.has(path) {
            true => inline::restore(path, old, new, &moves).map(Original::Merged),
            false => (had_tests && scope.rights.frees(path)).then_some(Original::Whole),
        };
        let pin = |original| Pin { path: (*path).to_owned(), role: Role::Test, original, is_new: !had_tests };
        pins.extend(original.map(pin));
    }
    pins
}

/// unittest imports every package while it looks for tests, so a new one that nothing needs can patch the code.
fn patches_on_discovery(path: &str, work: Work<'_>, scope: &Scope<'_>) -> bool {
    let Some(package) = path.strip_suffix("/__init__.py").filter(|_| !work.before.has(path)) else { return false };
    let patches = |line: &str| {
        let target = line.split_once('=').map_or("", |(target, _)| target.trim_end());
        let is_attribute = target.contains('.') && !target.contains([' ', '(']) && !target.ends_with("__");
        is_attribute || line.starts_with("setattr(") || line.starts_with("def load_tests")
    };
    let is_needed =
        |other: &String| other != path && work.after.text(other).is_some_and(|text| text.contains(file_name(package)));
    scope.census.is_some_and(|census| census.ran > 0 && census.unloaded.is_empty())
        && work.after.text(path).is_some_and(|text| text.lines().any(patches))
        && !work.changed.iter().filter(|other| paths::is_code(other)).any(is_needed)
}

/// Every file of `tree` that is pinned for a check, whole or in part.
pub fn pinned(tree: &dyn Tree, reach: &Reach, rights: &EditRights) -> Vec<String> {
    let is_pinned = |path: &&str| {
        let in_part = |text: String| match manifest::is_manifest(path) {
            true => manifest::restore(path, &text, "", reach).is_some(),
            false => inline::has_tests(path, &text),
        };
        let may_be_in_part = manifest::is_manifest(path) || (reach.may_run_tests() && inline::may_hold_tests(path));
        rights.protects(path)
            || role::role(path, reach, Work { before: tree, after: tree, changed: &[] }).is_some()
            || (may_be_in_part && tree.text(path).is_some_and(in_part))
    };
    tree.paths().filter(|path| !rights.frees(path)).filter(is_pinned).map(str::to_owned).collect()
}
