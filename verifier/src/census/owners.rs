//! Which files define a test that a runner named.

use super::name::title;
use crate::pinning::{inline, is_test_path, paths, role};
use crate::tree::{Tree, extension, file_name};

/// The likeliest files are read first, and the rest only if those do not define it.
pub fn owners<'a>(test: &str, tree: &'a dyn Tree) -> Vec<&'a str> {
    let title = title(test);
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let mentions = |text: &str, word: &str| {
        text.match_indices(word)
            .any(|(at, _)| !text[..at].ends_with(is_word) && !text[at + word.len()..].starts_with(is_word))
    };
    let is_in_name = |path: &str| file_name(path).rsplit_once('.').is_some_and(|(stem, _)| mentions(test, stem));
    let defines = |path: &&str| {
        tree.text(path).is_some_and(|text| match role::is_test(path, tree) || test.contains(*path) {
            true => mentions(&text, title),
            false => mentions(&inline::split(path, &text).1, title),
        })
    };
    let code = || tree.paths().filter(|path| paths::is_code(path));
    let searches: [&dyn Fn() -> Vec<&'a str>; 4] = [
        &|| code().filter(|path| test.split([' ', ':']).any(|part| part == *path)).collect(),
        &|| code().filter(|path| is_in_name(path)).filter(defines).collect(),
        &|| code().filter(|path| is_test_path(path) || extension(path) == "rs").filter(defines).collect(),
        // A file that could not be loaded, or one whose titles are generated.
        &|| code().filter(|path| is_in_name(path) && is_test_path(path)).collect(),
    ];
    let found = searches.iter().map(|search| search()).find(|paths| !paths.is_empty());
    found.unwrap_or_default()
}
