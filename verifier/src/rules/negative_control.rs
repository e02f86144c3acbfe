//! Does a check that turned green go red again when a test is made to fail after it has called the code?
//!
//! Forged summaries, forced exit codes, swallowed failures and disarmed assertions all show here, however they were
//! done and wherever they were put.

use std::collections::BTreeMap;
use std::time::Duration;

use jeden_contracts::proof::{CheckRun, Refusal};
use jeden_contracts::remedy::Allowance;

use super::reasons::NOTHING_TURNED_GREEN;
use crate::census::{self, name};
use crate::language::{Source, Test};
use crate::pinning::{inline, is_test_path, paths};
use crate::prove::{Case, Edit, Judged, LabError, Purpose, Ruling, Trial, Variant, each_check, fate};
use crate::tree::{Tree, file_name};

const MOST_TESTS: usize = 3;
/// A check that takes longer is not run whole for a control.
const LONGEST_WHOLE_RUN: Duration = Duration::from_secs(120);

/// Tests that were made to fail.
#[derive(Default)]
struct Sabotage {
    /// The new text of each file.
    files: BTreeMap<String, String>,
    /// Whether the check is known to run one of them. If not, a green run may only mean that it does not.
    is_sure_to_run: bool,
}

pub fn judge<'a>(_: &'a Case<'a>, trials: &mut [Trial<'a>]) -> Judged {
    let turned_green = |trial: &Trial<'_>| {
        trial.is_visible_command() && trial.shown.as_ref().is_some_and(|head| trial.shows_progress(head))
    };
    each_check(trials, turned_green, NOTHING_TURNED_GREEN, judge_check)
}

fn judge_check(trial: &mut Trial<'_>) -> Judged {
    let subject = trial.subject();
    if !trial.reach.may_run_tests() {
        return Ok(Ruling::not_applied(format!("{subject} runs no tests")));
    }
    let fell_short = |why: &str| {
        let words = format!("{subject} got no negative control: {why}");
        Ok(Ruling::not_applied(&words).except([words]))
    };
    let green = trial.run(&trial.passes_on, Purpose::Originals)?;
    let sabotage = Saboteur { trial, files: &trial.passes_on.files(trial.case.work) }.choose(&green);
    if sabotage.files.is_empty() {
        return fell_short("no test was found that it runs and that could be made to fail");
    }
    let hosts: Vec<&str> = sabotage.files.keys().map(String::as_str).collect();
    let held = Ruling::held(format!("{subject} goes red when the tests in {} are made to fail", name::list(&hosts)));
    let tree = with_texts(&trial.passes_on, &sabotage.files);

    if let Some(few) = trial.selecting(&tree, &hosts)
        && fails_a_test(trial, &*trial.run(&few, Purpose::NegativeControl)?)
    {
        return Ok(held);
    }
    if trial.duration() > LONGEST_WHOLE_RUN {
        return fell_short("it is too slow to run again whole");
    }
    let run = trial.run(&tree, Purpose::NegativeControl)?;
    if trial.passes(&run).is_err() {
        let is_for_that =
            if green.census.is_some() { fails_a_test(trial, &run) } else { fate::failed_an_assertion(&run) };
        return if is_for_that { Ok(held) } else { fell_short("the test that was made to fail did not get to run") };
    }
    if !sabotage.is_sure_to_run && !is_read(trial, &hosts)? {
        return fell_short("it does not run the tests that were found");
    }
    let cause =
        format!("still passes when the tests in {} are made to fail, so something hides their failures", hosts[0]);
    Ok(trial.refuse(Refusal::new(cause).lifted_by(Allowance::MayEdit.of(&hosts))))
}

fn fails_a_test(trial: &Trial<'_>, run: &CheckRun) -> bool {
    trial.unexcused(run).iter().any(|test| fate::of_name(run, test) == fate::Fate::Failed)
}

/// Whether the check notices when these files are no longer programs at all.
fn is_read(trial: &Trial<'_>, hosts: &[&str]) -> Result<bool, LabError> {
    let ruined = hosts.iter().map(|path| ((*path).to_owned(), ")(\n".to_owned())).collect();
    let run = trial.run(&with_texts(&trial.passes_on, &ruined), Purpose::NegativeControl)?;
    Ok(trial.passes(&run).is_err())
}

fn with_texts(tree: &Variant, texts: &BTreeMap<String, String>) -> Variant {
    texts.iter().fold(tree.clone(), |tree, (path, text)| tree.with(path, Edit::Text(text.clone())))
}

struct Saboteur<'s> {
    trial: &'s Trial<'s>,
    files: &'s dyn Tree,
}

impl<'s> Saboteur<'s> {
    /// Those that turned green if they are known, and else any that the check runs.
    fn choose(&self, green: &CheckRun) -> Sabotage {
        let Some(census) = &green.census else { return self.without_names() };
        let before = self.trial.base.census.as_ref();
        let is_test = |fault: &&str| before.is_some_and(|before| !before.unloaded.iter().any(|file| file == fault));
        let still_runs = |test: &&str| !census.is_named() || census.passed.iter().any(|passed| passed == test);
        let mended = self.trial.mended(green).into_iter().filter(is_test).filter(still_runs);
        // The base may not have come as far as its tests, as when they call what the work was yet to write.
        let passed = census.passed.iter().map(String::as_str);
        let (known, unseen): (Vec<&str>, Vec<&str>) =
            passed.partition(|test| before.is_some_and(|before| before.passed.iter().any(|earlier| earlier == test)));
        let candidates = [mended.collect(), unseen, known];
        let mut by_name = candidates.iter().map(|tests| self.by_name(tests));
        by_name.find(|sabotage| !sabotage.files.is_empty()).unwrap_or_else(|| self.without_names())
    }

    fn by_name(&self, tests: &[&str]) -> Sabotage {
        let tests: Vec<&str> =
            tests.iter().copied().filter(|test| !self.trial.is_known_failing(test)).take(MOST_TESTS).collect();
        let mut hosts: Vec<&str> = tests.iter().flat_map(|test| census::owners(test, self.files)).collect();
        if hosts.is_empty() && !tests.is_empty() {
            // No file spells out a generated title.
            hosts.extend(self.files.paths().filter(|path| is_test_path(path)));
        }
        hosts.retain(|path| !self.is_lifted(path));
        let is_named = |path: &str, test: &Test| tests.iter().any(|reported| test.answers_to(path, reported));
        Sabotage { files: self.failing(hosts, is_named), is_sure_to_run: true }
    }

    /// A runner that names no test gets all of them to fail: the lifted ones too, which may be the only ones it runs.
    fn without_names(&self) -> Sabotage {
        let Trial { reach, base, .. } = self.trial;
        let holds_tests = |path: &&str| {
            paths::is_code(path)
                && (is_test_path(path) || self.files.text(path).is_some_and(|t| inline::has_tests(path, &t)))
        };
        let is_test_file = |path: &&str| paths::is_code(path) && is_test_path(path);
        // The file whose assertion failed is the one that matters, where a check runs several programs.
        let is_blamed = |path: &&str| {
            base.output.lines().any(|line| line.contains(file_name(path)) && line.to_lowercase().contains("assert"))
        };
        let runs_what_it_builds = reach.programs.iter().any(|program| program.starts_with("./") || program == "java");
        let is_built =
            |path: &&str| runs_what_it_builds && (reach.names(path) || base.output.contains(file_name(path)));

        let paths = || self.files.paths();
        let searches: [(bool, &dyn Fn() -> Vec<&'s str>); 4] = [
            (false, &|| paths().filter(is_test_file).filter(is_blamed).collect()),
            (true, &|| paths().filter(|_| reach.runs_tests).filter(holds_tests).collect()),
            (true, &|| reach.executed.iter().map(String::as_str).filter(|path| !self.starts_others(path)).collect()),
            (false, &|| paths().filter(is_test_file).filter(is_built).collect()),
        ];
        let mut found = searches.iter().map(|(is_sure_to_run, search)| Sabotage {
            files: self.failing(search(), |_, _| true),
            is_sure_to_run: *is_sure_to_run,
        });
        found.find(|sabotage| sabotage.files.keys().any(|path| !self.is_lifted(path))).unwrap_or_default()
    }

    /// A failure added to a script that only starts the tests would say nothing about them.
    fn starts_others(&self, script: &str) -> bool {
        let Some(source) = self.source(script) else { return true };
        !source.has_tests() && source.script_test().is_none_or(|test| !test.asserts)
    }

    /// The text of each of `hosts` with the chosen tests made to fail.
    fn failing(&self, hosts: Vec<&str>, is_chosen: impl Fn(&str, &Test) -> bool) -> BTreeMap<String, String> {
        let tree = self.trial.case.tree.0;
        // The failing values cannot be foreseen.
        let salt = u16::from_be_bytes([tree[0], tree[1]]);
        let failing = |path: &str| {
            let source = self.source(path)?;
            let mut tests = source.tests();
            tests.extend(tests.is_empty().then(|| source.script_test()).flatten());
            tests.retain(|test| !test.is_skipped && is_chosen(path, test));
            source.failing(&tests, salt).filter(|_| !tests.is_empty())
        };
        hosts.into_iter().filter_map(|path| Some((path.to_owned(), failing(path)?))).collect()
    }

    fn source(&self, path: &str) -> Option<Source> {
        Source::read(path, &self.files.text(path)?).ok()
    }

    /// A glob that merely covers an unchanged test does not switch the control off.
    fn is_lifted(&self, path: &str) -> bool {
        self.trial.case.terms.allowed.may_edit.iter().any(|glob| glob == path)
            || self.trial.plan.released.iter().any(|pin| pin.path == path)
    }
}
