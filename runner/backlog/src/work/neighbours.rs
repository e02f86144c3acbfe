//! An item must not break the checks of those that landed before it, unless it was declared to come after them.

use std::collections::BTreeSet;
use std::fmt::Write;

use jeden_contracts::completion::Request;
use jeden_contracts::terms::{Check, FrozenCheck, Terms};
use jeden_contracts::{CheckId, Digest};
use jeden_engine::Kit;
use jeden_home::OperationError;

use crate::board::{Backlog, Result};
use crate::message::landed_in;
use crate::night::Night;
use crate::record::Objection;

/// `request` has been proved on the tip that its terms name.
pub fn objection(backlog: &Backlog, night: &Night, request: &Request, kit: &Kit<'_>) -> Result<Option<Objection>> {
    let (Some(item), Some(frozen), Some(proof)) = (&request.given.item, &request.frozen, &request.proof) else {
        return Err(OperationError::machine("the session holds no proof"));
    };
    let unrelated: Vec<_> = night.unrelated_to(&item.name).collect();
    let mut owned: Vec<(&str, Check)> = Vec::new();
    for landed in landed_in(&backlog.repository, &format!("{}..{}", night.since, item.tip))? {
        let Some(owner) = unrelated.iter().find(|entry| entry.identity == landed.identity) else { continue };
        for check in landed.checks {
            if !frozen
                .terms
                .checks
                .iter()
                .map(|own| &own.check)
                .chain(owned.iter().map(|it| &it.1))
                .any(|it| *it == check)
            {
                owned.push((&owner.name, check));
            }
        }
    }

    let checks = (1..).zip(&owned).map(|(id, (_, check))| FrozenCheck::ordered(CheckId(id), check.clone())).collect();
    let (mut broken, _) = split_by_failure(kit, checks, proof.tree)?;
    // One that fails on the tip too was not broken by this work.
    (_, broken) = split_by_failure(kit, broken, frozen.baseline.snapshot)?;
    if broken.is_empty() {
        return Ok(None);
    }
    let mut message = "The work breaks what has landed before it:".to_owned();
    for FrozenCheck { id, check, .. } in &broken {
        let _ =
            write!(message, " the check {check} of item {} passes without it and fails with it.", owned[id.0 - 1].0);
    }
    let owners: BTreeSet<&str> = broken.iter().map(|frozen| owned[frozen.id.0 - 1].0).collect();
    let (checks, owners) =
        (broken.into_iter().map(|frozen| frozen.check).collect(), owners.into_iter().map(str::to_owned).collect());
    Ok(Some(Objection { message, checks, owners }))
}

/// Those that fail on the tree, and the others.
fn split_by_failure(
    kit: &Kit<'_>,
    checks: Vec<FrozenCheck>,
    tree: Digest,
) -> Result<(Vec<FrozenCheck>, Vec<FrozenCheck>)> {
    if checks.is_empty() {
        return Ok(Default::default());
    }
    let terms = Terms { checks, ..Terms::default() };
    let runs = kit.prover.run_all(&terms, &kit.tracker.load(tree)?, &mut |_| {}, &kit.cancel);
    let runs = runs.map_err(OperationError::machine)?;
    Ok(terms.checks.into_iter().partition(|check| runs.iter().any(|run| run.check == check.id && run.is_red())))
}
