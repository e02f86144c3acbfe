//! The parts of a file that keeps tests beside its code.

use std::ops::Range;

/// A part of a file or of a module that can be swapped for its namesake.
pub(crate) struct Item {
    /// Such as `fn name` or `class Name`. For an item without a name, its words.
    pub key: String,
    pub span: Range<usize>,
    pub purpose: Purpose,
    pub module: Option<Module>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Product,
    Test,
    /// It holds tests, or is compiled only for them.
    TestSupport,
}

pub(crate) struct Module {
    pub items: Vec<Item>,
    /// Where a further item would go.
    pub end: usize,
}

/// A doc comment or a docstring with a doctest in it.
pub(crate) struct Example {
    /// The name of what it documents. Empty for the file itself.
    pub subject: String,
    pub span: Range<usize>,
}

impl Item {
    pub fn is_test_code(&self) -> bool {
        self.purpose != Purpose::Product
    }

    pub fn children(&self) -> &[Self] {
        self.module.as_ref().map_or(&[], |module| &module.items)
    }

    /// The outermost of `items` that are test code.
    pub fn test_code(items: &[Self]) -> Vec<&Self> {
        let mut found = Vec::new();
        for item in items {
            if item.is_test_code() {
                found.push(item);
            } else {
                found.extend(Self::test_code(item.children()));
            }
        }
        found
    }
}
