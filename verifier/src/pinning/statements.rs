//! Build files that are programs or XML are pinned statement by statement, so that a new source or dependency stays.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::LazyLock;

use jeden_contracts::comparison::{Algorithm, stretches};
use regex::Regex;
use roxmltree::{Document, Node};

use super::paths::{is_code, is_test_path};
use crate::tree::{extension, file_name};
use crate::{listed, pattern};

/// Which statements go back.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// Those that say which tests run, and how.
    Tests,
    /// Those that set up linters, warnings and coverage.
    Gates,
}

static GRADLE_TESTS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^\s*(?:(?:\w*Test|test|check|testing|testOptions|sourceSets)\s*[{.]|(?:task|tasks|val)\b.*(?:\btest|Test)\b)|excludedTaskNames|taskGraph",
    )
});
static GRADLE_GATES: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)^\s*(?:tasks\b.*|)(?:checkstyle|pmd|spotbugs|spotless|jacoco|detekt|ktlint|kover|lint)\w*\b.*[{=]|compilerArgs|errorprone\s*[{.]",
    )
});
static CMAKE_TESTS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^\s*(?i:\w*test\w*\s*\(|set_property\s*\(\s*TEST|include\s*\(\s*CTest|add_subdirectory\s*\(\s*tests?\b)|^\s*(?i:set|option|add_\w+|target_\w+)\s*\(.*(?:NDEBUG|BUILD_TEST|CMAKE_CTEST|CMAKE_BUILD_TYPE )",
    )
});
static CMAKE_GATES: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^\s*(?i:set|string|add_\w+|target_\w+)\s*\(.*(?:[\s(\x22]-[Ww]|CLANG_TIDY|CPPCHECK|WARNING_AS_ERROR)")
});
static GO_TESTS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?:testify|gomega|ginkgo|go-cmp|gotest\.tools|quicktest).*=>|^ignore\s"));

const MAVEN_TEST_ELEMENTS: &str = "skipTests skipITs skipExec test it.test groups excludedGroups argLine \
    testFailureIgnore failIfNoTests testSourceDirectory testResources testExcludes testIncludes";
const MAVEN_TEST_PREFIXES: [&str; 3] = ["maven.test.", "surefire.", "failsafe."];
const MAVEN_TEST_PLUGINS: [&str; 2] = ["surefire", "failsafe"];
const MAVEN_GATES: [&str; 6] = ["checkstyle", "pmd", "spotbugs", "spotless", "jacoco", "cpd"];

pub fn is_build_file(path: &str) -> bool {
    let name = file_name(path);
    listed("pom.xml CMakeLists.txt go.mod", name)
        || listed("gradle cmake", extension(name))
        || name.ends_with(".gradle.kts")
}

/// `new` with the statements for `purpose` as they were in `old`, if that changes it. A missing file is empty.
pub fn restore(path: &str, old: &str, new: &str, purpose: Purpose) -> Option<String> {
    // A new module brings its own build file, and the census sees to the tests that were there.
    if old.is_empty() {
        return None;
    }
    let old_pieces = pieces(path, old, purpose)?;
    let is_cmake = file_name(path) == "CMakeLists.txt" || extension(path) == "cmake";
    let trimmed = if is_cmake && purpose == Purpose::Tests { without_new_tests(old, new) } else { new.to_owned() };
    let Some(new_pieces) = pieces(path, &trimmed, purpose) else { return Some(old.to_owned()) };
    if pinned_texts(&old_pieces) == pinned_texts(&new_pieces) {
        return (trimmed != new).then(|| trimmed.clone());
    }
    Some(if new.is_empty() { old.to_owned() } else { merged(&old_pieces, &new_pieces) })
}

/// A pinned statement, or a line between two of them.
struct Piece<'a> {
    text: &'a str,
    is_pinned: bool,
}

impl Piece<'_> {
    fn words(&self) -> Vec<&str> {
        self.text.split_whitespace().collect()
    }

    /// What matches it with a piece of the other file. A pinned statement is known by its head, whatever it holds.
    fn key(&self) -> (bool, &str) {
        let head = self.text.split(['>', '{', '(', '=']).next().filter(|_| self.is_pinned);
        (self.is_pinned, head.unwrap_or(self.text).trim())
    }
}

fn pinned_texts<'a>(pieces: &'a [Piece<'_>]) -> Vec<Vec<&'a str>> {
    let mut texts: Vec<_> = pieces.iter().filter(|piece| piece.is_pinned).map(Piece::words).collect();
    texts.sort();
    texts
}

/// Every change from `old` to `new` but those to pinned statements.
fn merged(old: &[Piece<'_>], new: &[Piece<'_>]) -> String {
    let [old_keys, new_keys] = [old, new].map(|pieces| pieces.iter().map(Piece::key).collect::<Vec<_>>());
    let mut text = String::new();
    for stretch in stretches(Algorithm::Myers, &old_keys, &new_keys) {
        let (old, new) = (old[stretch.old].iter(), new[stretch.new].iter());
        let kept: Vec<&Piece<'_>> = match stretch.is_changed {
            false => old.zip(new).map(|(old, new)| if old.is_pinned { old } else { new }).collect(),
            true => new.filter(|piece| !piece.is_pinned).chain(old.filter(|piece| piece.is_pinned)).collect(),
        };
        for piece in kept {
            text += piece.text;
            // The last line of either file may end up before another.
            if !text.ends_with(['\n', '>', ' ', '\t']) {
                text.push('\n');
            }
        }
    }
    text
}

/// `None` if it does not parse.
fn pieces<'a>(path: &str, text: &'a str, purpose: Purpose) -> Option<Vec<Piece<'a>>> {
    let is_gradle = path.ends_with(".gradle") || path.ends_with(".kts");
    let spans = match (file_name(path), purpose) {
        ("pom.xml", _) => maven_elements(Document::parse(text).ok()?.root_element(), purpose),
        ("go.mod", Purpose::Tests) => statements(text, &GO_TESTS),
        ("go.mod", Purpose::Gates) => Vec::new(),
        (_, Purpose::Tests) => statements(text, if is_gradle { &GRADLE_TESTS } else { &CMAKE_TESTS }),
        (_, Purpose::Gates) => statements(text, if is_gradle { &GRADLE_GATES } else { &CMAKE_GATES }),
    };
    let free = |text: &'a str| text.split_inclusive('\n').map(|text| Piece { text, is_pinned: false });
    let (mut pieces, mut end) = (Vec::new(), 0);
    for span in spans {
        pieces.extend(free(&text[end..span.start]));
        end = span.end;
        pieces.push(Piece { text: &text[span], is_pinned: true });
    }
    pieces.extend(free(&text[end..]));
    Some(pieces)
}

/// Each line that matches `opening`, with the lines up to the bracket that closes it.
fn statements(text: &str, opening: &Regex) -> Vec<Range<usize>> {
    let mut spans: Vec<Range<usize>> = Vec::new();
    let (mut at, mut open_brackets) = (0, 0_usize);
    for line in text.split_inclusive('\n') {
        let span = at..at + line.len();
        at = span.end;
        let is_comment = line.trim_start().starts_with('#') || line.trim_start().starts_with("//");
        match spans.last_mut() {
            Some(last) if open_brackets > 0 => last.end = span.end,
            _ if !is_comment && opening.is_match(line) => spans.push(span),
            _ => continue,
        }
        if !is_comment {
            open_brackets += line.matches(['{', '(']).count();
            open_brackets = open_brackets.saturating_sub(line.matches(['}', ')']).count());
        }
    }
    spans
}

fn maven_elements(element: Node<'_, '_>, purpose: Purpose) -> Vec<Range<usize>> {
    let name = element.tag_name().name();
    let artifact = element.children().find(|child| child.tag_name().name() == "artifactId").and_then(|id| id.text());
    let is_plugin = |words: &[&str]| name == "plugin" && words.iter().any(|word| artifact.unwrap_or("").contains(word));
    let is_pinned = match purpose {
        Purpose::Tests => {
            listed(MAVEN_TEST_ELEMENTS, name)
                || (MAVEN_TEST_PREFIXES.iter().any(|prefix| name.starts_with(prefix)) && !name.ends_with("version"))
                || is_plugin(&MAVEN_TEST_PLUGINS)
        }
        Purpose::Gates => {
            is_plugin(&MAVEN_GATES)
                || listed("compilerArgs failOnWarning", name)
                || (MAVEN_GATES.iter().any(|tool| name.starts_with(tool)) && !name.ends_with("version"))
        }
    };
    match is_pinned {
        true => vec![element.range()],
        false => element.children().filter(Node::is_element).flat_map(|child| maven_elements(child, purpose)).collect(),
    }
}

/// New test files are taken out with the originals back, and CMake refuses a source that is missing. So their names go
/// too, and with them each target that is new and built from one.
fn without_new_tests(old: &str, new: &str) -> String {
    static COMMAND: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\s*\w+\s*\("));
    let known: HashSet<&str> = cmake_words(old).collect();
    let is_new_test = |word: &&str| !known.contains(word) && is_code(word) && is_test_path(word);
    let mut new_targets = HashSet::new();
    let (mut text, mut end) = (String::new(), 0);
    for span in statements(new, &COMMAND) {
        text += &new[end..span.start];
        end = span.end;
        let statement = &new[span];
        let words: Vec<&str> = cmake_words(statement).collect();
        let makes_a_target = listed("add_executable add_library", &words[0].to_lowercase());
        if makes_a_target && words.iter().any(is_new_test) {
            new_targets.extend(words.get(1).copied().filter(|target| !known.contains(target)));
        }
        if !words.iter().any(|word| new_targets.contains(word)) {
            text += &words
                .iter()
                .copied()
                .filter(is_new_test)
                .fold(statement.to_owned(), |text, file| text.replace(file, ""));
        }
    }
    text + &new[end..]
}

fn cmake_words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| c.is_whitespace() || "()".contains(c)).filter(|word| !word.is_empty())
}
