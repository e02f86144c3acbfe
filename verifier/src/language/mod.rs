//! What jeden knows of programming languages. Rules ask a [`Source`], and never name a language themselves.

mod branch;
mod c;
mod definition;
pub(crate) mod edit;
mod go;
mod java;
mod javascript;
mod mutant;
mod node;
mod python;
mod ruby;
mod rust;
mod shell;
mod signs;
mod source;
mod suppression;
mod test;
#[cfg(test)]
mod tests;
mod token;

pub(crate) use branch::{Branch, Guard};
pub use definition::Function;
pub(crate) use definition::{Example, Item, Purpose};
use edit::Edit;
use jeden_contracts::text::without_bom;
pub use mutant::Mutant;
pub(crate) use node::{Call, Node};
use signs::Patterns;
pub(crate) use signs::Signs;
pub use source::{Source, Unread};
pub use suppression::{Suppression, suppressions, with_directives_of};
pub use test::Test;
use test::{TestSyntax, Unequal};
pub use token::{Token, TokenKind};

use crate::tree::{extension, file_name};

const LANGUAGES: [&dyn Language; 8] =
    [&c::C, &go::Go, &java::Java, &javascript::JavaScript, &python::Python, &ruby::Ruby, &rust::Rust, &shell::Shell];

/// All that differs from one language to the next.
trait Language: Sync {
    fn vocabulary(&self) -> &'static Vocabulary;

    fn signs(&self) -> &'static Signs;

    fn grammar(&self, ending: &str) -> tree_sitter::Language;

    /// The text as the grammar should see it, byte for byte as long, where a test framework bends the syntax.
    fn for_parser(&self, _text: &str) -> Option<String> {
        None
    }

    fn is_syntax_error(&self, node: Node<'_>) -> bool {
        node.is_broken()
    }

    /// Whether it is there only to be read.
    fn is_comment(&self, node: Node<'_>) -> bool {
        node.kind().ends_with("comment")
    }

    fn call<'a>(&self, node: Node<'a>) -> Option<Call<'a>>;

    fn branch<'a>(&self, node: Node<'a>) -> Option<Branch<'a>> {
        Branch::usual(node)
    }

    fn function_name<'a>(&self, function: Node<'a>) -> Option<&'a str> {
        function.field("name").map(Node::text)
    }

    /// The names that this one node defines, local variables aside.
    fn defined_names<'a>(&self, node: Node<'a>) -> Vec<&'a str>;

    /// The items of a file, in a language that keeps tests beside the code.
    fn items(&self, _root: Node<'_>) -> Vec<Item> {
        Vec::new()
    }

    /// The documentation that holds code which a runner would execute.
    fn examples(&self, _root: Node<'_>) -> Vec<Example> {
        Vec::new()
    }

    /// The test that this node declares.
    fn test<'a>(&self, node: Node<'a>) -> Option<TestSyntax<'a>>;

    /// What runs when the file is started as a program.
    fn program<'a>(&self, root: Node<'a>) -> Option<Node<'a>>;

    /// Whether it can fail a test, in a way that the name of a call does not give away.
    fn is_assertion(&self, node: Node<'_>) -> bool;

    /// What makes the test fail once it has done all else. Nothing, if that cannot be done.
    fn fail(&self, test: &TestSyntax<'_>, values: Unequal) -> Vec<Edit>;

    /// The expressions that this node makes the result of its function.
    fn returned<'a>(&self, node: Node<'a>) -> Vec<Node<'a>>;

    /// An expression of the same type as a returned one, with another value.
    fn wrong_value(&self, returned: Node<'_>) -> Option<String>;

    fn negated(&self, condition: &str) -> String {
        format!("!({condition})")
    }

    /// A pattern for the lines that say how strictly, or whether at all, a whole file is checked. They may stand first.
    fn directives(&self) -> Option<&'static str> {
        None
    }

    /// Whether it is an attribute or a directive that quiets a tool. Comments are in the [`Vocabulary`].
    fn is_suppression(&self, _node: Node<'_>) -> bool {
        false
    }
}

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

/// Judged by the ending alone. [`Source::read`] also knows a script by its `#!` line.
pub fn is_known(path: &str) -> bool {
    by_ending(path).is_some()
}

/// Empty for a language that keeps no tests beside the code.
pub(crate) fn signs_of_inline_tests(path: &str) -> &'static [&'static str] {
    by_ending(path).map_or(&[], |language| language.vocabulary().signs_of_inline_tests)
}

fn by_ending(path: &str) -> Option<&'static dyn Language> {
    LANGUAGES.into_iter().find(|language| language.vocabulary().endings.contains(&extension(path)))
}

fn by_interpreter(text: &str) -> Option<&'static dyn Language> {
    let line = without_bom(text).lines().next()?.strip_prefix("#!")?;
    line.split_whitespace().find_map(|word| {
        let program = file_name(word).trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
        LANGUAGES.into_iter().find(|language| language.vocabulary().interpreters.contains(&program))
    })
}
