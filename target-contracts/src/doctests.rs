//! Doctests. Only Cargo can build them, and no executable stays to be signed, so they run through `cargo test --doc`.

use std::collections::BTreeSet;
use std::time::Duration;

use cargo_metadata::{Package, Target};
use jeden_process::{Ending, Output};

use crate::arguments::BuildOptions;
use crate::cargo::{Scope, Workspace};
use crate::error::{Error, Result};
use crate::evidence::trace::Verdict;
use crate::journal::{Invocation, Journal};
use crate::plan::{Case, Origin};

pub const LOG: &str = "tests/doctests.log";

pub struct Doctests {
    /// One command for all packages, because another choice of packages would be built with other features.
    command: Invocation,
    listed: Vec<Doctest>,
}

struct Doctest {
    /// `None` in a package that is built only for its product.
    suite: Option<String>,
    /// Such as `src/lib.rs - add (line 3)`.
    name: String,
}

impl Doctests {
    pub fn list(workspace: &Workspace, journal: &Journal, scope: &Scope, options: &BuildOptions) -> Result<Self> {
        let mut command = workspace.command(&["test", "--doc", "--no-fail-fast", "--color=never"], scope, options);
        command.argv.push("--".to_owned());
        // Each of these would change the lines that are read here.
        command.environment.insert("CARGO_TERM_QUIET".into(), "false".into());
        command.environment.insert("CARGO_TERM_VERBOSE".into(), "false".into());
        command.environment.insert("RUST_TEST_NOCAPTURE".into(), "0".into());
        let mut doctests = Self { command, listed: Vec::new() };
        if libraries(scope).next().is_none() {
            return Ok(doctests);
        }
        let output = journal.test("logs/list-doctests.log", &doctests.with_arguments(["--list"], None))?;
        let printed = output.stdout.text();
        match output.ending {
            Ending::Exited(0) => doctests.listed = listed(&printed, scope),
            Ending::Cancelled => return Err(Error::Interrupted),
            ending => {
                return Err(Error::Build(format!("cargo {ending} when asked for the doctests: {}", printed.trim())));
            }
        }
        Ok(doctests)
    }

    pub fn cases(&self) -> impl Iterator<Item = Case<'_>> {
        self.listed.iter().filter_map(|Doctest { suite, name }| {
            Some(Case { origin: Origin::Documentation(suite.as_deref()?), name: name.clone(), ignored: false })
        })
    }

    /// Runs the named ones. Rustdoc splits its arguments at spaces, so another is kept out only if one word of its name
    /// is in none of these.
    pub fn run(&self, journal: &Journal, names: &[&str], timeout: Duration) -> Result<Output> {
        let is_telling = |word: &&str| !word.starts_with('-') && names.iter().all(|name| !name.contains(word));
        let unwanted = self.listed.iter().filter(|test| !names.contains(&test.name.as_str()));
        let words: BTreeSet<_> = unwanted.filter_map(|test| test.name.split_whitespace().find(is_telling)).collect();
        journal.test(LOG, &self.with_arguments(words.into_iter().flat_map(|word| ["--skip", word]), Some(timeout)))
    }

    fn with_arguments<'a>(
        &self,
        arguments: impl IntoIterator<Item = &'a str>,
        timeout: Option<Duration>,
    ) -> Invocation {
        let mut invocation = Invocation { timeout, ..self.command.clone() };
        invocation.argv.extend(arguments.into_iter().map(str::to_owned));
        invocation
    }
}

fn libraries<'a>(scope: &Scope<'a>) -> impl Iterator<Item = (&'a Package, &'a Target)> {
    let targets = scope.tested.iter().flat_map(|&package| package.targets.iter().map(move |target| (package, target)));
    targets.filter(|(_, target)| target.doctest)
}

fn listed(printed: &str, scope: &Scope) -> Vec<Doctest> {
    let (mut suite, mut tests) = (None, Vec::new());
    for line in printed.lines() {
        if let Some(name) = line.trim_start().strip_prefix("Doc-tests ") {
            let library = libraries(scope).find(|(_, target)| target.name.replace('-', "_") == name.replace('-', "_"));
            suite = library.map(|(package, target)| format!("{}::doc/{}", package.name, target.name));
        } else if let Some(name) = line.strip_suffix(": test") {
            tests.push(Doctest { suite: suite.clone(), name: name.to_owned() });
        }
    }
    tests
}

/// What became of one doctest in the run of all.
pub fn judge(name: &str, printed: &str, ending: Ending) -> (Verdict, Option<String>) {
    let opening = format!("test {name} ");
    let results = printed.lines().filter_map(|line| line.strip_prefix(&opening)?.split_once("... "));
    let results: Vec<&str> = results.map(|(_, result)| result).collect();
    let is_unexplained = ending != Ending::Exited(0) && !printed.lines().any(|line| line.ends_with("... FAILED"));
    let (verdict, reason) = match ending {
        _ if results.contains(&"FAILED") => (Verdict::Failed, "it failed, or did not compile"),
        _ if results.iter().any(|result| result.starts_with("ignored")) => (Verdict::Skipped, "ignored"),
        Ending::Exited(_) | Ending::Signalled(_) if is_unexplained => (Verdict::Failed, "cargo test --doc failed"),
        _ if results.contains(&"ok") => return (Verdict::Passed, None),
        Ending::TimedOut => (Verdict::TimedOut, "reached its time limit; --timeout raises it"),
        Ending::Cancelled => (Verdict::Interrupted, "interrupted"),
        _ => (Verdict::Failed, "rustdoc did not report on it"),
    };
    (verdict, Some(reason.to_owned()))
}
