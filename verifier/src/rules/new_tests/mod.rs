//! Do the work's own tests fail without it, and catch a wrong value planted in the code that they run?

mod faults;
mod own;

use std::time::Duration;

use jeden_contracts::proof::{CheckRun, Refusal};
use jeden_contracts::remedy::Allowance;

use self::faults::Fault;
use self::own::OwnTests;
use super::reasons::NO_TESTS;
use crate::census::name;
use crate::prove::fate::{self, Fate};
use crate::prove::{Case, Edit, Judged, LabError, Purpose, Ruling, Trial, Variant, each_check};

/// How many wrong values are tried at most, and where a miss would refuse the work.
const MOST_FAULTS: usize = 6;
const MOST_FAULTS_BEFORE_REFUSING: usize = 16;
const FEWEST_FAULTS: usize = 3;
const TIME_FOR_FAULTS: Duration = Duration::from_secs(60);

/// What became of the planted values.
enum Catch {
    Caught(String),
    /// The tests ran to the end with this many, and noticed none.
    Missed(usize),
    /// None could be planted, or each kept the tests from running.
    Untried,
}

pub fn judge<'a>(_: &'a Case<'a>, trials: &mut [Trial<'a>]) -> Judged {
    let is_checked = trials.iter().any(|trial| trial.turned_green && trial.refusal.is_none());
    each_check(trials, Trial::may_run_tests, NO_TESTS, |trial| {
        if !trial.pins().any(|pin| pin.is_test()) {
            Ok(Ruling::not_applied("the work brings no test"))
        } else if is_checked && !alone_turned_it_green(trial) {
            Ok(Ruling::not_applied("earlier tests already show that the work does something"))
        } else {
            judge_check(trial)
        }
    })
}

fn alone_turned_it_green(trial: &Trial<'_>) -> bool {
    trial.needs_own_tests && trial.base.is_red() && !trial.turned_green
}

fn judge_check(trial: &mut Trial<'_>) -> Judged {
    let (case, head) = (trial.case, trial.head()?);
    let all = OwnTests::in_run(trial, &head);
    if let Some(words) = caught_in_the_first_file(trial, &all, &head)? {
        return Ok(Ruling::held(words));
    }
    let telling = all.telling(trial, || all.selection_for_the_base(trial))?;
    let is_decisive = alone_turned_it_green(trial);
    if telling.is_empty() && !is_decisive {
        return Ok(Ruling::not_applied(match all.is_empty() {
            true => format!("{} runs no test that the work wrote", trial.subject()),
            false => "the work's own tests pass without it too".to_owned(),
        }));
    }

    let judged = if telling.is_empty() { &all } else { &telling };
    let most = if is_decisive { MOST_FAULTS_BEFORE_REFUSING } else { MOST_FAULTS };
    let assert_nothing = !judged.written.is_empty() && judged.written.iter().all(|test| !test.form.asserts);
    let shortcoming = match plant_faults(trial, judged, &head, most)? {
        Catch::Caught(_) if telling.is_empty() => {
            return Ok(Ruling::not_applied("the work's own tests pass without it too"));
        }
        Catch::Caught(words) => return Ok(Ruling::held(words)),
        Catch::Missed(count) => format!("notice none of {count} wrong values planted in the code"),
        Catch::Untried if assert_nothing => "assert nothing".to_owned(),
        Catch::Untried => {
            return Ok(Ruling::not_applied(
                "no wrong value could be planted in the code that the work's own tests run",
            ));
        }
    };
    let files: Vec<&str> = judged.files();
    if !is_decisive || files.iter().all(|path| case.rights.frees(path)) {
        let why = format!("the work's own tests {shortcoming}");
        return Ok(Ruling::not_applied(&why).for_review([format!("In {}, {why}.", name::list(files))]));
    }
    let cause = format!("passes only through the new tests in {}, and those {shortcoming}", name::list(&files));
    let refusal = Refusal::new(cause).lifted_by(Allowance::MayEdit.of(&files));
    let refusal =
        judged.written.first().into_iter().fold(refusal, |refusal, test| refusal.at(&test.path, test.form.line));
    Ok(trial.refuse(refusal))
}

/// One test that catches a wrong value is enough, so a change to many test files need not run them all.
fn caught_in_the_first_file(
    trial: &Trial<'_>,
    all: &OwnTests<'_>,
    head: &CheckRun,
) -> Result<Option<String>, LabError> {
    if all.files().len() < 2 {
        return Ok(None);
    }
    let written = all.written.iter().copied().filter(|test| test.path == all.written[0].path).collect();
    let few = OwnTests { written, reported: Vec::new() };
    let selection = few.selection(trial)?;
    if selection.is_whole() {
        return Ok(None);
    }
    let telling = few.telling(trial, || Ok(selection))?;
    if telling.written.is_empty() {
        return Ok(None);
    }
    Ok(match plant_faults(trial, &telling, head, FEWEST_FAULTS)? {
        Catch::Caught(words) => Some(words),
        Catch::Missed(_) | Catch::Untried => None,
    })
}

fn plant_faults(trial: &Trial<'_>, tests: &OwnTests<'_>, head: &CheckRun, most: usize) -> Result<Catch, LabError> {
    let faults = faults::likeliest(trial.case, &tests.written, most);
    if faults.is_empty() {
        return Ok(Catch::Untried);
    }
    let tree = tests.selection(trial)?.of(Variant::head());
    let (mut missed, mut spent) = (0, Duration::ZERO);
    for (tried, Fault { path, mutant, is_a_guess }) in faults.into_iter().enumerate() {
        if tried >= FEWEST_FAULTS && spent > TIME_FOR_FAULTS {
            break;
        }
        let planted = |tree: &Variant| tree.clone().with(&path, Edit::Text(mutant.text.clone()));
        let run = trial.run(&planted(&tree), Purpose::WrongValue)?;
        spent += Duration::from_millis(run.duration_ms);
        let readers: Vec<_> = tests.written.iter().filter(|own| own.reads_the_text_of(&path)).collect();
        let only_reads = |test: &str| readers.iter().any(|own| own.answers_to(test));
        let catcher = match (&head.census, &run.census) {
            (Some(_), Some(census)) => {
                let mut asserted =
                    census.failed.iter().filter(|test| !census.crashed.contains(test) && !only_reads(test));
                asserted.find(|test| tests.include(test) && fate::of_name(head, test) == Fate::Passed).cloned()
            }
            (None, _) if fate::failed_an_assertion(&run) && readers.is_empty() => {
                // Without names, the earlier tests must be seen to miss it. A fixture is compared as the others are.
                let earlier_tests_miss = tests.written.is_empty()
                    || trial.passes_on == Variant::head()
                    || !trial.run(&planted(&trial.passes_on), Purpose::WrongValue)?.is_red();
                earlier_tests_miss
                    .then(|| name::list(tests.files().into_iter().chain(tests.reported.iter().map(String::as_str))))
            }
            _ => None,
        };
        if let Some(test) = catcher {
            return Ok(Catch::Caught(format!("{test} catches a wrong value planted at {path}:{}", mutant.line)));
        }
        missed += usize::from(tests.pass_in(&run) && !is_a_guess);
    }
    Ok(if missed > 0 { Catch::Missed(missed) } else { Catch::Untried })
}
