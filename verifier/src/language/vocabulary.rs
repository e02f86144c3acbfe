//! The names that a language's grammar uses.

/// A language's file names, and the names that its grammar gives to the kinds of node that all languages have.
pub(crate) struct Vocabulary {
    pub endings: &'static [&'static str],
    /// As a `#!` line names them, without a version.
    pub interpreters: &'static [&'static str],
    /// A source file without any of these holds no tests or examples, and need not be parsed to know it.
    pub signs_of_inline_tests: &'static [&'static str],
    /// Closures too.
    pub functions: &'static [&'static str],
    pub strings: &'static [&'static str],
    /// Code inside a string.
    pub interpolations: &'static [&'static str],
    pub numbers: &'static [&'static str],
    /// Text that needs no quotes.
    pub bare_words: &'static [&'static str],
    /// Truth values, nulls, characters and the like.
    pub other_literals: &'static [&'static str],
    /// Two operands with an operator between them.
    pub operations: &'static [&'static str],
    /// They choose by their field `condition`.
    pub conditionals: &'static [&'static str],
    /// The arms of a switch.
    pub cases: &'static [&'static str],
    /// Around the label of an arm, or several of them.
    pub label_lists: &'static [&'static str],
    /// Lists, tuples, maps and the like, written out.
    pub collections: &'static [&'static str],
    /// A key and its value in a collection.
    pub pairs: &'static [&'static str],
    pub loops: &'static [&'static str],
    /// Where another value would not compile or would crash: types, patterns, indexes, imports.
    pub rigid: &'static [&'static str],
    /// The words with which code reads a file.
    pub file_readers: &'static str,
    /// A pattern for the comments that quiet this language's tools.
    pub suppressing_comments: &'static str,
}
