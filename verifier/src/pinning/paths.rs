//! What a path alone says of a file.

use crate::listed;
use crate::tree::{extension, file_name, folder, has_word};

const TEST_FOLDERS: &str = "test tests __test__ __tests__ testdata test_data test-data __fixtures__ __snapshots__ \
    __mocks__ e2e cypress unittests unit_tests unit-tests testfixtures integration_tests integration-tests testsuite";
/// Languages whose tests are named `CalcTest`.
const CAMEL_CASE: &str = "java kt scala groovy cs php swift cc cpp cxx";
/// Source modules bear these names too, so they make a test only of data.
pub(super) const FIXTURE_WORDS: [&str; 9] =
    ["fixture", "fixtures", "snap", "snapshot", "snapshots", "golden", "goldens", "expected", "approved"];
const CODE: &str = "py rs go js cjs mjs jsx ts cts mts tsx rb java kt scala groovy c h cc cpp cs php swift sh lua pl ex \
    exs dart zig vue svelte cxx hh hpp bash bats";

pub(crate) fn is_code(path: &str) -> bool {
    listed(CODE, extension(path))
}

/// Where compilers, bundlers and packagers put their copies of the source.
pub(crate) fn is_build_output(path: &str) -> bool {
    folder(path).split('/').any(|part| listed("dist build out lib", part))
}

/// Judged by the path alone.
pub fn is_test_path(path: &str) -> bool {
    let name = file_name(path);
    if folder(path).split('/').any(is_test_folder) || listed("t bats feature", extension(path)) {
        return true;
    }
    if is_in_a_test_source_set(path) {
        return true;
    }
    if !is_code(path) {
        return extension(path) != "md" && has_word(path, &FIXTURE_WORDS);
    }
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    let ends_so = |word: &&str| stem.strip_suffix(word).is_some_and(|rest| rest.ends_with(['.', '_', '-']));
    ["test", "tests", "conftest", "testutil", "testutils", "setupTests"].contains(&stem)
        || stem.starts_with("test_")
        || stem.starts_with("test-")
        || ["test", "tests", "test-d", "unittest", "e2e", "e2e-spec"].iter().any(ends_so)
        || stem.ends_with(".cy")
        || is_camel_case_test(path)
        || (listed("c cc cpp cxx", extension(path)) && stem.starts_with("tst_"))
        || [".spec", "_spec"].iter().any(|end| stem.ends_with(end) && !["py", "rs", "go"].contains(&extension(path)))
        || path.starts_with("spec/")
        || (extension(path) == "rb" && path.contains("/spec/"))
}

/// `tests` and `Calc.Tests`
pub(super) fn is_test_folder(name: &str) -> bool {
    listed(TEST_FOLDERS, &name.to_ascii_lowercase()) || name.ends_with(".Tests")
}

/// Maven's `src/it/java` and Gradle's `src/integrationTest`, with their resources.
fn is_in_a_test_source_set(path: &str) -> bool {
    let parts: Vec<&str> = path.split('/').collect();
    parts.windows(3).any(|parts| {
        let is_test_set = parts[1] == "it" || parts[1].ends_with("Test");
        parts[0] == "src" && is_test_set && listed("java kotlin groovy resources", parts[2])
    })
}

/// `CalcTest.java`, `CalcTests/` and Gradle's `commonTest/`. Among the sources, a `SpeedTest` is a feature.
fn is_camel_case_test(path: &str) -> bool {
    let is_cpp_source = listed("cc cpp cxx", extension(path)) && path.starts_with("src/");
    listed(CAMEL_CASE, extension(path))
        && !is_cpp_source
        && !path.split('/').any(|part| part == "main" || part == "Sources")
        && path.split(['/', '.']).any(|name| name.ends_with("Test") || name.ends_with("Tests"))
}

/// Whether a file, target or script is named like something that judges.
pub fn is_named_like_a_check(name: &str) -> bool {
    let words = "test tests runtests selftest check checks verify validate spec specs ci smoke grade grader gate lint";
    has_word(name, &words.split(' ').collect::<Vec<_>>())
}
