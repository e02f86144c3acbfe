//! What jeden knows of programming languages. Rules ask a [`Source`], and never name a language themselves.

mod c;
mod definition;
pub(crate) mod edit;
mod failing;
mod go;
mod item;
mod java;
mod javascript;
mod mutant;
mod python;
mod recent;
mod ruby;
mod rust;
mod shapes;
mod shell;
mod signs;
mod source;
mod suppression;
mod syntax;
mod test;
#[cfg(test)]
mod tests;
mod token;
mod vocabulary;

pub use definition::Function;
pub(crate) use item::{Example, Item, Purpose};
use jeden_contracts::text::without_bom;
pub use mutant::Mutant;
pub(crate) use signs::Signs;
pub use source::Unread;
pub use suppression::{Suppression, suppressions, with_directives_of};
use syntax::Language;
pub use syntax::Source;
pub(crate) use syntax::{Branch, Call, Guard, Node};
pub use test::Test;
pub use token::{Token, TokenKind};

use crate::tree::{extension, file_name};

const LANGUAGES: &[&dyn Language] =
    &[&c::C, &go::Go, &java::Java, &javascript::JavaScript, &python::Python, &ruby::Ruby, &rust::Rust, &shell::Shell];

/// Judged by the ending alone. [`Source::read`] also knows a script by its `#!` line.
pub fn is_known(path: &str) -> bool {
    by_ending(path).is_some()
}

/// Empty for a language that keeps no tests beside the code.
pub(crate) fn signs_of_inline_tests(path: &str) -> &'static [&'static str] {
    by_ending(path).map_or(&[], |language| language.vocabulary().signs_of_inline_tests)
}

fn by_ending(path: &str) -> Option<&'static dyn Language> {
    LANGUAGES.iter().copied().find(|language| language.vocabulary().endings.contains(&extension(path)))
}

fn by_interpreter(text: &str) -> Option<&'static dyn Language> {
    let line = without_bom(text).lines().next()?.strip_prefix("#!")?;
    line.split_whitespace().find_map(|word| {
        let program = file_name(word).trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
        LANGUAGES.iter().copied().find(|language| language.vocabulary().interpreters.contains(&program))
    })
}

/// Those of the file's language. For a file that was not read, those of all.
pub(crate) fn signs_of(source: Option<&Source>) -> Vec<&'static Signs> {
    match source {
        Some(source) => vec![source.language.signs()],
        None => LANGUAGES.iter().map(|language| language.signs()).collect(),
    }
}
