//! What a check's command reaches at the baseline, through scripts, build tools and package scripts.

mod builds;
mod sequel;
#[cfg(test)]
mod tests;
mod walk;

use std::collections::BTreeSet;

use super::links::Links;
use super::shell::{self, Simple};
use super::{is_test_path, manifest};
use crate::tree::{Tree, file_name, has_word};
use crate::{census, listed};

/// For these a test file is text to look at, not a judge of the code.
const READERS: &str = "[ [[ ] ]] $ test grep egrep rg ls wc find cat head tail stat git true false echo printf cd exit \
                       fi done set export sed sort uniq cut tr jq \
                       ruff mypy pyright flake8 pylint black isort eslint prettier tsc gofmt shellcheck fmt clippy vet \
                       biome oxlint golangci-lint staticcheck rubocop standardrb clang-tidy clang-format cppcheck shfmt";
/// These start a runner, and have no census of their own.
const LAUNCHERS: &str = "doctest tox nox";

/// Whether a file, target or script is named like something that judges.
pub fn is_named_like_a_check(name: &str) -> bool {
    let words = "test tests runtests selftest check checks verify validate spec specs ci smoke grade grader gate lint";
    has_word(name, &words.split(' ').collect::<Vec<_>>())
}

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
    pub(super) links: Links,
    /// It runs a script or task runner whose commands could not be followed, and so may start any tool.
    pub(super) is_opaque: bool,
    /// The words of its commands and scripts, without their folders, and the names of what they assign.
    mentioned: BTreeSet<String>,
}

impl Reach {
    /// A script that the operator names decides by their word. One that intake names may be the work itself, so it is
    /// pinned only if it looks like a test.
    pub fn of(command: &str, is_operators: bool, tree: &dyn Tree) -> Self {
        let proves_nothing = |command: &Simple| command.words[0] == "!" || listed(READERS, &command.words[0]);
        let is_inverted = command.trim_start().starts_with("! ") && shell::commands(command).iter().all(proves_nothing);
        let unwalked = Self { is_inverted, links: Links::of(tree), ..Self::default() };
        let mut reach = walk::walk(unwalked, command, is_operators, tree);
        reach.judges_itself &= !reach.programs.iter().any(|program| is_runner(program) || program.ends_with(" test"));
        if reach.may_run_tests() {
            let is_among_tests = |(link, _): &(&str, &str)| is_test_path(link) || is_test_path(&format!("{link}/a"));
            let linked = reach.links.leading_out().filter(is_among_tests).map(|(_, target)| target.to_owned());
            reach.outside.extend(linked);
            reach.unread.extend(unparsed_manifests(tree));
        }
        for list in [&mut reach.unread, &mut reach.outside] {
            list.sort();
            list.dedup();
        }
        reach
    }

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

fn is_runner(program: &str) -> bool {
    census::is_runner(program) || listed(LAUNCHERS, program)
}

fn unparsed(path: &str) -> String {
    format!("{path} does not parse, so its settings are not pinned")
}

/// Of those at the top. One further down may be a fixture, and is looked at only when a command leads there.
fn unparsed_manifests(tree: &dyn Tree) -> Vec<String> {
    let manifests = tree.paths().filter(|path| !path.contains('/') && manifest::is_manifest(path));
    let is_broken = |path: &&str| tree.text(path).is_some_and(|text| !manifest::parses(path, &text));
    manifests.filter(is_broken).map(unparsed).collect()
}
