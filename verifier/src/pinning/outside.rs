//! Tests and fixtures that lie outside the workspace. No snapshot holds them, so they must not change at all.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::{Reach, is_named_like_a_check, is_test_path, paths};
use crate::tree::{Tree, file_name, folder, join};

const MOST_TEST_FILES: usize = 2000;
/// How far above the workspace a folder of fixtures is looked for, when a test builds its path from parts.
const LEVELS: [&str; 2] = ["..", "../.."];
const FIXTURE_FOLDERS: [&str; 6] = ["fixtures", "testdata", "test-data", "test_data", "golden", "snapshots"];

static UPWARD_PATH: LazyLock<Regex> = LazyLock::new(|| crate::pattern(r#"(?:\.\./)+[\w.@-][\w./@-]*"#));

/// A file or folder outside the workspace, which may not exist.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Lead {
    /// From the workspace.
    pub path: String,
    source: Source,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Source {
    Command,
    TestCode,
    /// A link that stands where a test or a fixture would.
    Link,
}

impl Lead {
    /// Whether this file, which lies at or below the lead, is a test or a fixture. Other code there is a dependency.
    pub fn pins(&self, path: &str) -> bool {
        match self.source {
            Source::Command => is_test_path(path) || (path == self.path && is_named_like_a_check(file_name(path))),
            Source::TestCode => is_test_path(path) || (path == self.path && !paths::is_code(path)),
            Source::Link => true,
        }
    }
}

/// Whether a file that has appeared out there could change what the tests do. They write other files themselves.
pub fn is_new_test(path: &str) -> bool {
    paths::is_code(path)
}

pub fn leads(base: &dyn Tree, reaches: &[Reach]) -> BTreeSet<Lead> {
    let named = reaches.iter().flat_map(|reach| &reach.outside);
    let mut leads: BTreeSet<Lead> = named.map(|path| Lead { path: path.clone(), source: Source::Command }).collect();
    if !reaches.iter().any(Reach::may_run_tests) {
        return leads;
    }
    let is_test = |path: &&str| is_test_path(path) || is_test_path(&format!("{path}/x"));
    for path in base.paths().filter(is_test).take(MOST_TEST_FILES) {
        if let Some(target) = base.link(path) {
            leads.extend(beyond(folder(path), &target).map(|path| Lead { path, source: Source::Link }));
        } else if paths::is_code(path) {
            let text = base.text(path).unwrap_or_default();
            leads.extend(named_in(path, &text).into_iter().map(|path| Lead { path, source: Source::TestCode }));
        }
    }
    leads
}

/// A path in a test starts at its own folder or at the workspace.
fn named_in(path: &str, text: &str) -> Vec<String> {
    let mut named = Vec::new();
    if text.contains("../") {
        for found in UPWARD_PATH.find_iter(text) {
            named.extend([folder(path), ""].into_iter().filter_map(|from| beyond(from, found.as_str())));
        }
    }
    let is_quoted = |name: &&str| ["'", "\""].iter().any(|quote| text.contains(&format!("{quote}{name}{quote}")));
    for name in FIXTURE_FOLDERS.into_iter().filter(is_quoted) {
        named.extend(LEVELS.iter().map(|level| format!("{level}/{name}")));
    }
    named
}

/// `target` as seen from the workspace, if it leaves that.
fn beyond(from: &str, target: &str) -> Option<String> {
    if target.starts_with('/') {
        return Some(target.to_owned());
    }
    if join(from, target).is_some() {
        return None;
    }
    let mut parts: Vec<&str> = Vec::new();
    for part in from.split('/').chain(target.split('/')).filter(|part| !["", "."].contains(part)) {
        match parts.last() {
            Some(&last) if part == ".." && last != ".." => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    Some(parts.join("/"))
}
