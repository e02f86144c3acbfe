//! What a check's command reaches at the baseline, through scripts, build tools and package scripts.

mod builds;
mod facts;
mod sequel;
#[cfg(test)]
mod tests;
mod walk;

use facts::READERS;
pub use facts::Reach;
use walk::is_runner;

use super::is_test_path;
use super::links::Links;
use super::manifest::{self, unparsed};
use super::shell::{self, Simple};
use crate::listed;
use crate::tree::Tree;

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
}

/// Of those at the top. One further down may be a fixture, and is looked at only when a command leads there.
fn unparsed_manifests(tree: &dyn Tree) -> Vec<String> {
    let manifests = tree.paths().filter(|path| !path.contains('/') && manifest::is_manifest(path));
    let is_broken = |path: &&str| tree.text(path).is_some_and(|text| !manifest::parses(path, &text));
    manifests.filter(is_broken).map(unparsed).collect()
}
