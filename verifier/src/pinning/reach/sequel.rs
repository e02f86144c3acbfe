//! What a script does once its tests have failed, and so whose status it may exit with.

use super::facts::READERS;
use crate::listed;
use crate::pinning::shell::{Simple, Then};

/// These only report or tidy up.
const HARMLESS: &str = "echo printf cat tee tail head true : rm rmdir cd popd kill wait sleep set export unset local \
                        trap } fi done esac";

/// Whether a command other than the tests could give the script a failing status in a run whose tests fail.
///
/// `runs_tests` says which of the commands start them. If none is known to, in the check's own line the first program
/// that could is taken for it.
pub fn outlives_runner(commands: &[Simple], runs_tests: &[bool], stops_at_failure: bool, is_own_line: bool) -> bool {
    let could_run_tests = |command: &Simple| !is_harmless(command) && !listed(READERS, command.program());
    let guessed = || commands.iter().position(could_run_tests).filter(|_| is_own_line);
    let Some(runner) = runs_tests.iter().position(|runs| *runs).or_else(guessed) else { return false };
    let stops_at_failure = commands[..runner].iter().rev().find_map(sets_errexit).unwrap_or(stops_at_failure);
    if collects_another_failure(commands, runs_tests) {
        return true;
    }
    if exits_with_saved_status(&commands[runner + 1..]) {
        return false;
    }
    let mut has_failed = true;
    // A branch on the tests' failure speaks for them, as in `tests || exit 1`.
    let mut is_handled = !commands[runner].keywords().is_empty();
    for at in runner + 1..commands.len() {
        let (before, command) = (&commands[at - 1], &commands[at]);
        match before.then {
            Then::OnSuccess if has_failed => continue,
            Then::Always if has_failed && stops_at_failure && !is_handled && at == runner + 1 => return false,
            Then::OnFailure => is_handled = true,
            _ => {}
        }
        let passes_it_on = listed("exit return false", command.program()) && (is_handled || !names_a_status(command));
        if !runs_tests[at] && !is_harmless(command) && !passes_it_on && !compares_a_status(command) {
            return true;
        }
        if passes_it_on && is_handled {
            return false;
        }
        has_failed = runs_tests[at];
    }
    false
}

fn is_harmless(command: &Simple) -> bool {
    command.program().is_empty() || listed(HARMLESS, command.program())
}

/// `exit 7` and `false`, but not `exit` or `exit $?`.
fn names_a_status(command: &Simple) -> bool {
    command.program() == "false" || command.words.last().is_some_and(|word| word.parse::<u8>().is_ok())
}

/// `[ $? -eq 0 ]`
fn compares_a_status(command: &Simple) -> bool {
    listed("[ [[ test", command.program()) && command.words.iter().any(|word| word == "$?")
}

/// `set -e` and `set +e`
fn sets_errexit(command: &Simple) -> Option<bool> {
    let is_it = |word: &&String| word.starts_with(['-', '+']) && word.contains('e');
    let option = command.words.iter().find(is_it).filter(|_| command.program() == "set")?;
    Some(option.starts_with('-'))
}

/// `lint || status=1`
fn collects_another_failure(commands: &[Simple], runs_tests: &[bool]) -> bool {
    commands.windows(2).zip(runs_tests).any(|(pair, runs_tests)| {
        let is_assignment = pair[1].program().is_empty() && pair[1].words.iter().any(|word| word.contains('='));
        !runs_tests && !is_harmless(&pair[0]) && pair[0].then == Then::OnFailure && is_assignment
    })
}

/// `status=$?; clean-up; exit $status`
fn exits_with_saved_status(rest: &[Simple]) -> bool {
    let [first, between @ .., last] = rest else { return false };
    let Some(variable) = first.words[0].strip_suffix("=$?") else { return false };
    let assigns_it = |command: &Simple| command.words.iter().any(|word| word.starts_with(&format!("{variable}=")));
    let is_it = |word: &String| word.trim_matches(['$', '{', '}']) == variable;
    last.program() == "exit"
        && last.words.last().is_some_and(is_it)
        && !between.iter().any(|command| assigns_it(command) || command.program() == "exit")
}
