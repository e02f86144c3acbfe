//! The contract that a change is held to when nobody wrote one.

use jeden_contracts::answer::{PlannedCriterion, PlannedTask, TaskKind};
use jeden_contracts::terms::{Check, GivenTerms};
use jeden_home::OperationError;
use jeden_proof::Prover;
use jeden_workspace::Snapshot;

const NO_TEST_COMMAND: &str = "the base has no test command that jeden knows, and a change may not choose its own; \
                               give the command that must pass with --check";

/// Gives the given terms their one task. The check that they lack is looked for in the base, which the change cannot edit.
pub fn write_contract(given: &mut GivenTerms, prover: &Prover, base: &Snapshot) -> Result<(), OperationError> {
    if given.checks.is_empty() {
        given.checks.push(prover.suggest(base).ok_or_else(|| OperationError::usage(NO_TEST_COMMAND))?);
    }
    let passes = |command: &String| PlannedCriterion::WithCheck {
        text: "the check holds under the rules".to_owned(),
        check: Some(Check::Command { command: command.clone() }),
    };
    let criteria = match given.no_review {
        true => given.checks.iter().map(passes).collect(),
        false => vec![PlannedCriterion::Text("the change does all that the request asks".to_owned())],
    };
    given.tasks = Some(vec![PlannedTask { text: "Prove the change".to_owned(), kind: TaskKind::Work, criteria }]);
    Ok(())
}
