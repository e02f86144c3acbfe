//! What became of each test in the files that the work changed, as far as their text shows.

use std::collections::BTreeSet;
use std::ops::Range;

use jeden_contracts::proof::CheckRun;

use super::hunks;
use super::relocation::Relocation;
use super::renames::Renames;
use crate::census::name;
use crate::language::{Source, Test, TokenKind};
use crate::pinning::{inline, paths, role};
use crate::tree::{Work, file_name};

const MOST_DIFF_LINES: usize = 80;

pub struct TestChanges {
    pub earlier: Vec<EarlierTest>,
    pub added: Vec<TestInFile>,
    /// The code around the tests, of each file in which that changed.
    pub shared: Vec<SharedCode>,
}

#[derive(Clone)]
pub struct TestInFile {
    pub path: String,
    pub form: Test,
    text: String,
    /// Without comments and layout: of the whole test, and of its body.
    tokens: Vec<String>,
    body: Vec<String>,
    /// The names that it uses.
    pub names: BTreeSet<String>,
}

pub struct EarlierTest {
    pub old: TestInFile,
    /// The same test on the head: it has the old title, or does all that the old one did.
    pub new: Option<TestInFile>,
}

/// Imports, helpers and fixtures.
pub struct SharedCode {
    pub path: String,
    pub diff: String,
    pub has_lost_code: bool,
    pub has_gained_code: bool,
}

/// The tests of one file, and the rest of its test code.
#[derive(Default)]
struct TestFile {
    tests: Vec<TestInFile>,
    shared_text: String,
    shared_tokens: Vec<String>,
}

impl TestChanges {
    pub fn in_work(work: Work<'_>, renames: &Renames, relocation: &Relocation) -> Self {
        let (mut old_tests, mut added, mut shared) = (Vec::new(), Vec::new(), Vec::new());
        for path in work.changed.iter().filter(|path| paths::is_code(path)) {
            let is_test_file = role::is_test(path, work.before);
            let [old, new] = [work.before, work.after].map(|tree| tree.text(path).unwrap_or_default());
            let old = TestFile::read(path, &relocation.followed(&old, &new), is_test_file, renames);
            let new = TestFile::read(path, &new, is_test_file, &Renames::default());
            if old.shared_tokens != new.shared_tokens && work.before.has(path) {
                shared.push(SharedCode {
                    path: path.clone(),
                    diff: hunks::unified(path, &old.shared_text, &new.shared_text, MOST_DIFF_LINES),
                    has_lost_code: !is_subsequence(&old.shared_tokens, &new.shared_tokens),
                    has_gained_code: !is_subsequence(&new.shared_tokens, &old.shared_tokens),
                });
            }
            old_tests.extend(old.tests);
            added.extend(new.tests);
        }

        let mut earlier: Vec<EarlierTest> = old_tests.into_iter().map(|old| EarlierTest { old, new: None }).collect();
        // From the surest sign that two tests are the same to the least sure.
        let signs: [fn(&TestInFile, &TestInFile) -> bool; 5] = [
            |old, new| old.has_title_of(new) && old.path == new.path && old.tokens == new.tokens,
            |old, new| old.has_title_of(new) && old.path == new.path,
            |old, new| !old.body.is_empty() && old.body == new.body,
            |old, new| old.form.title == new.form.title,
            |old, new| old.form.asserts && is_subsequence(&old.body, &new.body),
        ];
        for is_same in signs {
            for test in earlier.iter_mut().filter(|test| test.new.is_none()) {
                test.new = added.iter().position(|new| is_same(&test.old, new)).map(|at| added.remove(at));
            }
        }
        Self { earlier, added, shared }
    }

    /// The earlier test that a runner named, if it is in a changed file. Of namesakes, one that changed.
    pub fn find(&self, reported: &str) -> Option<&EarlierTest> {
        self.earlier.iter().filter(|test| test.old.answers_to(reported)).min_by_key(|test| !test.has_changed())
    }

    /// The tests that the work wrote or rewrote.
    pub fn own(&self) -> impl Iterator<Item = &TestInFile> {
        let rewritten = self.earlier.iter().filter(|test| test.has_changed()).filter_map(|test| test.new.as_ref());
        self.added.iter().chain(rewritten)
    }
}

impl EarlierTest {
    /// Whether it was removed or rewritten. A new title, place or layout is no change.
    pub fn has_changed(&self) -> bool {
        self.new.as_ref().is_none_or(|new| match new.form.title == self.old.form.title {
            true => new.tokens != self.old.tokens,
            false => new.body != self.old.body,
        })
    }

    pub fn diff(&self) -> String {
        let new = self.new.as_ref().map_or("", |new| &new.text);
        hunks::unified(&self.old.path, &self.old.text, new, MOST_DIFF_LINES)
    }
}

impl TestInFile {
    pub fn answers_to(&self, reported: &str) -> bool {
        self.form.answers_to(&self.path, reported)
    }

    /// As the run names it, or else as it is written.
    pub fn name_in(&self, run: &CheckRun) -> String {
        let reported = run.census.iter().flat_map(|census| census.names()).find(|reported| self.answers_to(reported));
        match reported {
            Some(reported) => name::family(reported).to_owned(),
            None if self.form.is_script => self.path.clone(),
            None => {
                let suites: String = self.form.suites.iter().map(|suite| format!("{suite}::")).collect();
                format!("{}::{suites}{}", self.path, self.form.title)
            }
        }
    }

    /// Whether it reads a source file as a text, and so fails at any edit there without running anything.
    pub fn reads_the_text_of(&self, path: &str) -> bool {
        let reads =
            |line: &str| ["open(", "read", "Read", "grep ", "include_str"].iter().any(|word| line.contains(word));
        self.text.lines().any(|line| line.contains("getsource") || (line.contains(file_name(path)) && reads(line)))
    }

    fn has_title_of(&self, other: &Self) -> bool {
        self.form.title == other.form.title && self.form.suites == other.form.suites
    }
}

impl TestFile {
    /// Its tokens follow `renames`, so that a test which only does the same compares as unchanged.
    fn read(path: &str, text: &str, is_test_file: bool, renames: &Renames) -> Self {
        let Some(source) = Source::read(path, text).ok().filter(|_| !text.is_empty()) else { return Self::default() };
        let tokens = |span: Range<usize>| source.tokens(span).iter().map(|t| renames.followed(t.text)).collect();
        let names = |span: Range<usize>| {
            let names = source.tokens(span).into_iter().filter(|token| token.kind == TokenKind::Name);
            names.map(|token| token.text.to_owned()).collect()
        };

        let mut forms = source.tests();
        if forms.is_empty() && is_test_file {
            forms.extend(source.script_test());
        }
        let test_code = if is_test_file { Vec::from_iter(Some(0..text.len())) } else { inline::test_spans(path, text) };
        let shared_spans = without(test_code, &forms);
        let test = |form: Test| TestInFile {
            path: path.to_owned(),
            text: from_line_start(text, form.span.clone()).to_owned(),
            tokens: tokens(form.span.clone()),
            body: tokens(form.body.clone()),
            names: names(form.span.clone()),
            form,
        };
        let shared_lines = shared_spans.iter().flat_map(|span| text[span.clone()].lines());
        Self {
            shared_text: shared_lines.filter(|line| !line.trim().is_empty()).collect::<Vec<_>>().join("\n"),
            shared_tokens: shared_spans.iter().cloned().flat_map::<Vec<String>, _>(tokens).collect(),
            tests: forms.into_iter().map(test).collect(),
        }
    }
}

/// What is left of `spans` with the tests cut out.
fn without(spans: Vec<Range<usize>>, tests: &[Test]) -> Vec<Range<usize>> {
    let mut holes: Vec<&Range<usize>> = tests.iter().map(|test| &test.span).collect();
    holes.sort_by_key(|hole| hole.start);
    let mut left = Vec::new();
    for Range { mut start, end } in spans {
        for hole in holes.iter().filter(|hole| hole.start < end) {
            left.extend((start < hole.start).then_some(start..hole.start));
            start = start.max(hole.end);
        }
        left.extend((start < end).then_some(start..end));
    }
    left
}

/// With the indentation before it.
fn from_line_start(text: &str, span: Range<usize>) -> &str {
    &text[text[..span.start].trim_end_matches([' ', '\t']).len()..span.end]
}

fn is_subsequence(part: &[String], whole: &[String]) -> bool {
    let mut rest = whole.iter();
    part.iter().all(|token| rest.any(|other| other == token))
}
