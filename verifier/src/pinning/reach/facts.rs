//! What is known of a check's command once it has been followed.

use std::collections::BTreeSet;

use crate::listed;
use crate::pinning::links::Links;
use crate::tree::file_name;

/// For these a test file is text to look at, not a judge of the code.
pub(super) const READERS: &str = "[ [[ ] ]] $ test grep egrep rg ls wc find cat head tail stat git true false echo \
    printf cd exit fi done set export sed sort uniq cut tr jq \
    ruff mypy pyright flake8 pylint black isort eslint prettier tsc gofmt shellcheck fmt clippy vet \
    biome oxlint golangci-lint staticcheck rubocop standardrb clang-tidy clang-format cppcheck shfmt";

#[derive(Debug, Default)]
pub struct Reach {
    /// Tools by their name, and the workspace's own programs as `./name`.
    pub programs: BTreeSet<String>,
    /// The scripts and makefiles that it executes, and files that would take their place.
    pub scripts: BTreeSet<String>,
    /// Those of the scripts that it is sure to execute.
    pub executed: BTreeSet<String>,
    pub package_scripts: BTreeSet<String>,
    /// Every argument, read as a path, whether or not it exists.
    pub named: BTreeSet<String>,
    /// It is a test in itself, without any runner or test file.
    pub judges_itself: bool,
    /// It is sure to run test functions and to fail with them, whatever it prints.
    pub runs_tests: bool,
    /// All that it runs stands after a `!`, so failing tests are what it wants.
    pub is_inverted: bool,
    /// Something runs after a test runner that failed, so a failing status need not be the runner's.
    pub outlives_runner: bool,
    /// Words for each script that it executes but that was not found, and each manifest that did not parse.
    pub unread: Vec<String>,
    /// The paths above the workspace that it, its scripts or a link among its tests name, such as `../tests`.
    pub outside: Vec<String>,
    pub(in crate::pinning) links: Links,
    /// It runs a script or task runner whose commands could not be followed, and so may start any tool.
    pub(in crate::pinning) is_opaque: bool,
    /// The words of its commands and scripts, without their folders, and the names of what they assign.
    pub(super) mentioned: BTreeSet<String>,
}

impl Reach {
    pub fn may_run_tests(&self) -> bool {
        self.programs.iter().any(|program| !listed(READERS, program))
    }

    /// Whether an argument names this file, as a path or as a module.
    pub fn names(&self, path: &str) -> bool {
        let stem = path.rsplit_once('.').map_or(path, |(stem, _)| stem);
        let module = stem.replace('/', ".");
        let names =
            |word: &String| word.strip_prefix(&module).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'));
        self.named.contains(path) || self.named.iter().any(names) || self.named.contains(file_name(stem))
    }

    /// Whether this program, option or variable stands anywhere in what it runs.
    pub fn mentions(&self, word: &str) -> bool {
        self.mentioned.contains(word)
    }
}
