//! What a language needs to write an assertion that fails.

/// Two numbers for an assertion to compare, which the code under test cannot foresee.
#[derive(Clone, Copy)]
pub(super) struct Unequal(pub u32);

impl Unequal {
    /// The template with its `ONE` and `TWO` filled in.
    pub fn fill(self, template: &str) -> String {
        template.replace("ONE", &(self.0 + 1).to_string()).replace("TWO", &(self.0 + 2).to_string())
    }
}

/// The value that a table of `(names, value)` has for `name`.
pub(super) fn look_up(table: &[(&str, &'static str)], name: &str) -> Option<&'static str> {
    table.iter().find(|(names, _)| crate::listed(names, name)).map(|(_, value)| *value)
}
