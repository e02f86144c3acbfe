//! The altered trees that more than one rule runs a check on.

use super::{Edit, Trial, Variant};
use crate::pinning::{self, Original, Pin, Role, inline, is_test_path, role};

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

    /// The head with `pins` as they were, but for the names that the source has changed since.
    pub fn restoring<'p>(&self, pins: impl IntoIterator<Item = &'p Pin>) -> Variant {
        pins.into_iter().map(|pin| (pin.path.as_str(), self.original_of(pin))).collect()
    }

    fn original_of(&self, pin: &Pin) -> Edit {
        // What cannot be put back must not be needed.
        if self.case.surroundings.not_kept.contains(&pin.path) {
            return Edit::Removed;
        }
        let text = || match &pin.original {
            Original::Whole => self.case.work.before.text(&pin.path),
            Original::Merged(text) => Some(text.clone()),
        };
        let may_follow_renames = pin.is_test() && role::is_code(&pin.path) && !self.case.renames().is_empty();
        match may_follow_renames.then(text).flatten() {
            Some(text) => Edit::Text(self.case.renames().followed(&text)),
            None => pin.original.clone().into(),
        }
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
