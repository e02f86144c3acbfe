//! The altered trees that more than one rule runs a check on.

use super::{Edit, Trial, Variant};
use crate::pinning::{self, Original, Pin, Role, inline, is_test_path, paths};
use crate::tree::file_name;

impl Trial<'_> {
    /// The base's files. Dependency folders are as they are now.
    pub fn undone(&self) -> Variant {
        self.case.work.changed.iter().map(|path| (path.as_str(), Edit::AsOnBase)).collect()
    }

    /// The pins that go back for the Originals rule. The settings of linters are left to Suppressions.
    pub fn pins_to_restore(&self) -> Vec<&Pin> {
        let is_only_tool_settings =
            |pin: &Pin| pin.role == Role::Setup && self.tool_settings(&pin.path).as_ref() == Some(&pin.original);
        self.plan.restored.iter().filter(|pin| !self.is_visible() || !is_only_tool_settings(pin)).collect()
    }

    /// What would put back the settings of a linter or a coverage tool in a changed file.
    pub fn tool_settings(&self, path: &str) -> Option<Original> {
        let [old, new] = [self.case.work.before, self.case.work.after].map(|tree| tree.text(path).unwrap_or_default());
        pinning::tool_settings(path, &old, &new, &self.reach)
    }

    /// The head with `pins` as they were, but for the names and places that the source has changed since.
    pub fn restoring<'p>(&self, pins: impl IntoIterator<Item = &'p Pin>) -> Variant {
        pins.into_iter().map(|pin| (pin.path.as_str(), self.original_of(pin))).collect()
    }

    fn original_of(&self, pin: &Pin) -> Edit {
        // What cannot be put back must not be needed.
        if self.case.surroundings.not_kept.contains(&pin.path) {
            return Edit::Removed;
        }
        let (case, work) = (self.case, self.case.work);
        let origin = match self.moved_with_its_code(pin) {
            Some(origin) if pin.is_new => origin,
            Some(_) => return Edit::Removed,
            None => &pin.path,
        };
        let old = match &pin.original {
            Original::Whole => work.before.text(origin),
            Original::Merged(text) => Some(text.clone()),
        };
        let new = || work.after.text(&pin.path).unwrap_or_default();
        let followed = old.as_ref().and_then(|old| match pin.role {
            _ if pin.is_test() && paths::is_code(&pin.path) => {
                let old = case.relocation().followed(&case.renames().followed(old), &new());
                Some(if pin.role == Role::Setup { case.relocation().with_new_sources(&old, &new()) } else { old })
            }
            Role::Setup => Some(case.relocation().with_new_sources(old, &new())),
            _ => None,
        });
        match followed {
            Some(text) if Some(&text) != old.as_ref() || origin != pin.path => Edit::Text(text),
            _ => pin.original.clone().into(),
        }
    }

    /// The other path of a test file that went to another folder, where code has moved too.
    fn moved_with_its_code(&self, pin: &Pin) -> Option<&str> {
        let work = self.case.work;
        let is_one_end = |pin: &Pin| pin.is_test() && work.before.has(&pin.path) != work.after.has(&pin.path);
        let is_other_end = |other: &&Pin| {
            is_one_end(other) && other.is_new != pin.is_new && file_name(&other.path) == file_name(&pin.path)
        };
        let has_moved = is_one_end(pin) && paths::is_code(&pin.path) && !self.case.relocation().is_empty();
        let others: Vec<&Pin> = self.plan.restored.iter().filter(|_| has_moved).filter(is_other_end).collect();
        let [other] = others[..] else { return None };
        Some(&other.path)
    }

    /// The base's source under the head's tests.
    pub fn tests_on_base(&self) -> Variant {
        let work = self.case.work;
        let edit = |path: &str| match self.pins().find(|pin| pin.path == path) {
            Some(Pin { role: Role::Test | Role::Setup, original: Original::Whole, .. }) => None,
            _ if is_test_path(path) => None,
            Some(Pin { role: Role::Test, .. }) if work.before.has(path) => {
                let [old, new] = [work.before, work.after].map(|tree| tree.text(path).unwrap_or_default());
                Some(inline::restore(path, &new, &old, &inline::Moves::default()).map_or(Edit::AsOnBase, Edit::Text))
            }
            _ => Some(Edit::AsOnBase),
        };
        work.changed.iter().filter_map(|path| Some((path.as_str(), edit(path)?))).collect()
    }
}

impl From<Original> for Edit {
    fn from(original: Original) -> Self {
        match original {
            Original::Whole => Self::AsOnBase,
            Original::Merged(text) => Self::Text(text),
        }
    }
}
