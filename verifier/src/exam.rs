//! What a failed exam is worth once the review has struck the tests that the request does not support.

use std::collections::BTreeSet;

use jeden_contracts::proof::{Census, CheckResult, CheckRun};
use jeden_contracts::terms::Strike;

use crate::census::{self, name};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ExamVerdict {
    Passed,
    Failed,
    /// No test is left, so the exam neither blocks the work nor proves it.
    StruckWhole,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ExamOutcome {
    pub verdict: ExamVerdict,
    /// The strikes that named exactly one test, under that test's full name.
    pub struck: Vec<Strike>,
    /// An unstruck test failed at the baseline and passes now.
    pub turned_green: bool,
}

pub fn settle(result: &CheckResult, baseline: &CheckRun, strikes: &[Strike]) -> ExamOutcome {
    let outcome = |verdict, struck, turned_green| ExamOutcome { verdict, struck, turned_green };
    if result.refusal.is_none() {
        return outcome(ExamVerdict::Passed, Vec::new(), result.turned_green);
    }
    let Some(now) = &result.run.census else {
        // A runner that names nothing leaves only the whole exam to strike, by a name that its failure shows.
        let is_shown = |strike: &&Strike| !strike.test.trim().is_empty() && result.run.output.contains(&strike.test);
        let can_be_struck = baseline.census.is_none() && !result.run.succeeded;
        let struck: Vec<Strike> = strikes.iter().filter(is_shown).filter(|_| can_be_struck).cloned().collect();
        return outcome(if struck.is_empty() { ExamVerdict::Failed } else { ExamVerdict::StruckWhole }, struck, false);
    };
    let struck = resolve(strikes, now);
    let is_struck = |test: &str| struck.iter().any(|strike| [test, name::family(test)].contains(&strike.test.as_str()));
    let all_faults_struck = !now.is_clean() && now.failed.len() >= now.failures && now.faults().all(is_struck);
    if !all_faults_struck || (now.ran > 0 && census::shortfall(baseline.census.as_ref(), Some(now)).is_some()) {
        return outcome(ExamVerdict::Failed, struck, false);
    }
    if now.names().filter(|test| is_struck(test)).count() >= now.ran {
        return outcome(ExamVerdict::StruckWhole, struck, false);
    }
    let turned_green = baseline.census.as_ref().is_none_or(|before| before.faults().any(|test| !is_struck(test)));
    outcome(ExamVerdict::Passed, struck, turned_green && result.turned_green)
}

fn resolve(strikes: &[Strike], census: &Census) -> Vec<Strike> {
    let mut resolved: Vec<Strike> = Vec::new();
    for strike in strikes {
        let names = census.passed.iter().map(String::as_str).chain(census.faults());
        let matching = names.filter(|test| name::ends_with(test, &strike.test));
        let whole = |test| if name::ends_with(name::family(test), &strike.test) { name::family(test) } else { test };
        let tests: Vec<&str> = matching.map(whole).collect::<BTreeSet<_>>().into_iter().collect();
        if let [test] = tests[..]
            && resolved.iter().all(|earlier| earlier.test != test)
        {
            resolved.push(Strike { test: test.to_owned(), explanation: strike.explanation.clone() });
        }
    }
    resolved
}

#[cfg(test)]
mod tests {
    use jeden_contracts::CheckId;
    use jeden_contracts::proof::Refusal;

    use super::ExamVerdict::{Failed, Passed, StruckWhole};
    use super::*;

    fn run(failed: &[&str]) -> CheckRun {
        let all = ["exam.A.test_large", "exam.A.test_odd", "exam.B.test_odd"];
        let (failed, passed): (Vec<_>, Vec<_>) =
            all.map(String::from).into_iter().partition(|t| failed.contains(&&t[5..]));
        let census = Census { ran: 3, failures: failed.len(), passed, failed, ..Census::default() };
        let (exit_code, output) = (Some(1), String::new());
        CheckRun { check: CheckId(1), exit_code, output, census: Some(census), ..CheckRun::default() }
    }

    fn settled(before: &[&str], now: &[&str], strikes: &[&str]) -> (ExamVerdict, usize, bool) {
        let refusal = Some(Refusal::new(""));
        let result = CheckResult { run: run(now), refusal, turned_green: true };
        let strikes: Vec<_> =
            strikes.iter().map(|t| Strike { test: t.to_string(), explanation: String::new() }).collect();
        let outcome = settle(&result, &run(before), &strikes);
        (outcome.verdict, outcome.struck.len(), outcome.turned_green)
    }

    #[test]
    fn the_unstruck_tests_decide() {
        let all = ["A.test_large", "A.test_odd", "B.test_odd"];
        assert_eq!(settled(&all, &["A.test_odd"], &[]), (Failed, 0, false));
        assert_eq!(settled(&all, &["A.test_odd"], &["test_odd"]), (Failed, 0, false));
        assert_eq!(settled(&all, &["A.test_odd"], &["A.test_odd"]), (Passed, 1, true));
        assert_eq!(settled(&all, &all[..2], &["A.test_odd"]), (Failed, 1, false));
        assert_eq!(settled(&["A.test_odd"], &["A.test_odd"], &["A.test_odd"]), (Passed, 1, false));
        assert_eq!(settled(&all, &all, &all), (StruckWhole, 3, false));
    }
}
