//! The tests of a file, the names that runners give them, and the negative control.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::edit::{self, Edit};
use super::failing::Unequal;
use super::syntax::TestSyntax;
use super::{Call, Node, Source, is_known};
use crate::pattern;
use crate::tree::file_name;

/// What a runner or a template fills in: `%i`, `$name`, `${a + b}`, `#{a}`, `{0}`.
static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| pattern(r"%[a-zA-Z#$%]|[$#]\{[^}]*\}|\$[\w.#]+|\{\d+\}"));
/// The words that assertion libraries and people's own helpers start their names with.
static ASSERTING_NAME: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i:assert)|(^|[._:])(?i:expect|verify|compare|should|must|wont|refute)([A-Z_.(!]|$)|^_?[cC]heck[A-Z_]")
});
/// What runners put between a file, a suite and a title.
const SEPARATORS: [&str; 7] = ["::", " > ", " › ", ".", "#", "/", ": "];
/// What they put before a test's parameters, its subtests or a remark.
const SUFFIX_OPENERS: [&str; 8] = ["[", "(", "/", "::", " > ", " › ", " (", " ["];

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Test {
    pub title: String,
    /// The classes, modules or `describe` blocks around it, outermost first.
    pub suites: Vec<String>,
    pub line: usize,
    /// The whole item, with its decorators or attributes. Subtests are part of it, so no two spans overlap.
    pub span: Range<usize>,
    pub body: Range<usize>,
    pub is_skipped: bool,
    /// It holds an assertion, or calls a function of its file that does. A helper from elsewhere is known only by its name.
    pub asserts: bool,
    /// It stands for a whole program.
    pub is_script: bool,
    aliases: Vec<String>,
    /// The suites of the file's other tests with this title.
    rival_suites: Vec<String>,
}

impl Source {
    pub fn tests(&self) -> Vec<Test> {
        let found = self.test_syntax();
        if found.is_empty() {
            return Vec::new();
        }
        let helpers = self.asserting_functions();
        let describe = |test: &TestSyntax<'_>| {
            let namesakes = found.iter().filter(|other| other.title == test.title);
            let rivals = namesakes.flat_map(|other| &other.suites).filter(|suite| !test.suites.contains(suite));
            Test { rival_suites: rivals.cloned().collect(), ..self.describe(test, &helpers) }
        };
        found.iter().map(describe).collect()
    }

    /// Much quicker than listing them.
    pub fn has_tests(&self) -> bool {
        self.root().descendants().any(|node| self.language.test(node).is_some())
    }

    /// The one test that a program without tests of any known form is.
    pub fn script_test(&self) -> Option<Test> {
        Some(self.describe(&self.script_syntax()?, &self.asserting_functions()))
    }

    /// The text with these of its tests made to fail after they have called the code, each through an assertion that
    /// it uses itself. So code that exits early or disarms assertions stays green. `None` if none can be made to fail.
    pub fn failing(&self, tests: &[Test], salt: u16) -> Option<String> {
        let mut found = self.test_syntax();
        found.extend(self.script_syntax());
        found.retain(|test| !test.is_skipped && !test.expects_failure);
        found.retain(|test| tests.iter().any(|wanted| wanted.span == test.span));
        let edits: Vec<Edit> = found.iter().flat_map(|test| self.language.fail(test, Unequal(salt.into()))).collect();
        (!edits.is_empty()).then(|| edit::apply(self.text(), edits))
    }

    pub(super) fn test_syntax(&self) -> Vec<TestSyntax<'_>> {
        let mut found: Vec<TestSyntax<'_>> = Vec::new();
        for node in self.root().descendants() {
            if found.last().is_none_or(|last| last.span.end <= node.start()) {
                found.extend(self.language.test(node));
            }
        }
        found
    }

    fn script_syntax(&self) -> Option<TestSyntax<'_>> {
        let body = self.language.program(self.root()).filter(|_| !self.has_tests())?;
        let test = TestSyntax::new(file_name(self.path()), body, Some(body));
        Some(TestSyntax { span: 0..self.text().len(), is_script: true, ..test })
    }

    fn describe(&self, test: &TestSyntax<'_>, helpers: &HashSet<&str>) -> Test {
        let scope = if test.is_script { self.root() } else { test.node };
        let asserts = |node: Node<'_>| self.asserts(node, helpers);
        Test {
            title: test.title.clone(),
            suites: test.suites.clone(),
            line: test.node.line(),
            span: test.span.clone(),
            body: test.body.map_or(test.span.end..test.span.end, Node::span),
            is_skipped: test.is_skipped,
            asserts: test.expects_failure || asserts(scope) || test.body.is_some_and(asserts),
            is_script: test.is_script,
            aliases: test.aliases.clone(),
            rival_suites: Vec::new(),
        }
    }

    fn asserts(&self, scope: Node<'_>, helpers: &HashSet<&str>) -> bool {
        let is_helper = |call: Call<'_>| helpers.contains(call.name());
        scope.descendants().any(|node| node.is_assertion() || node.as_call().is_some_and(is_helper))
    }

    /// The helpers of the file that assert, themselves or through others.
    fn asserting_functions(&self) -> HashSet<&str> {
        let tests: HashSet<usize> = self.test_syntax().iter().map(|test| test.node.start()).collect();
        let functions = self.root().descendants().filter(|node| node.is_function() && !tests.contains(&node.start()));
        let mut waiting: Vec<(&str, Node<'_>)> =
            functions.filter_map(|node| Some((self.language.function_name(node)?, node))).collect();
        let mut found = HashSet::new();
        loop {
            let known = found.len();
            let asserting: Vec<_> = waiting.extract_if(.., |(_, node)| self.asserts(*node, &found)).collect();
            found.extend(asserting.into_iter().map(|(name, _)| name));
            if found.len() == known {
                return found;
            }
        }
    }
}

impl Node<'_> {
    pub fn is_assertion(self) -> bool {
        self.source.language.is_assertion(self)
            || self.as_call().is_some_and(|call| ASSERTING_NAME.is_match(call.name()) || call.receiver() == "assert")
    }
}

impl Test {
    /// Whether the name that a runner `reported` is this test of the file at `path`, or one of its cases.
    pub fn answers_to(&self, path: &str, reported: &str) -> bool {
        let file = file_name(path);
        if self.is_script {
            let stem = file.rsplit_once('.').map_or(file, |(stem, _)| stem);
            return mentions(reported, file) || file_name(reported) == stem;
        }
        let first = reported.split("::").next().and_then(|first| first.split(" > ").next()).unwrap_or_default();
        let is_elsewhere = first != reported && !first.contains(' ') && is_known(first) && file_name(first) != file;
        // A doctest bears the name of what it documents, which a test function may bear too.
        let is_doctest = reported.contains(".rs - ");
        let is_rival = self.rival_suites.iter().any(|suite| mentions(reported, suite))
            && (self.suites.is_empty() || !self.suites.iter().all(|suite| mentions(reported, suite)));
        let mut titles = self.aliases.iter().chain([&self.title]);
        !is_elsewhere && !is_doctest && !is_rival && titles.any(|title| self.bears(title, file, reported))
    }

    fn bears(&self, title: &str, file: &str, reported: &str) -> bool {
        let fits = |found: Range<usize>| {
            let (before, after) = (&reported[..found.start], &reported[found.end..]);
            (after.is_empty() || SUFFIX_OPENERS.iter().any(|opener| after.starts_with(opener)))
                && self.may_follow(before)
        };
        if !title.is_empty() && reported.match_indices(title).any(|(at, _)| fits(at..at + title.len())) {
            return true;
        }
        let parts: Vec<String> = PLACEHOLDER.split(title).map(regex::escape).collect();
        // A title of placeholders alone would fit the tests of any file.
        let is_telling = parts.iter().any(|part| part.contains(char::is_alphabetic))
            || reported.contains(file)
            || self.suites.last().is_some_and(|suite| mentions(reported, suite));
        if parts.len() == 1 || !is_telling {
            return false;
        }
        let Ok(generated) = Regex::new(&format!("(?s)^{}$", parts.join(".*"))) else { return false };
        let mut starts = reported.char_indices().map(|(at, _)| at).filter(|at| self.may_follow(&reported[..*at]));
        starts.any(|at| generated.is_match(&reported[at..]))
    }

    /// Whether a title can start after this much of a reported name.
    fn may_follow(&self, before: &str) -> bool {
        let follows_suite = |suite: &String| before.strip_suffix(' ').is_some_and(|before| before.ends_with(suite));
        before.is_empty()
            || SEPARATORS.iter().any(|separator| before.ends_with(separator))
            || self.suites.last().is_some_and(follows_suite)
    }
}

fn mentions(text: &str, word: &str) -> bool {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    text.match_indices(word)
        .any(|(at, _)| !text[..at].ends_with(is_word) && !text[at + word.len()..].starts_with(is_word))
}
