//! The faults of a list of items that need no run to show.

use std::collections::{BTreeMap, BTreeSet};

use jeden_contracts::CheckId;
use jeden_contracts::terms::{Allowances, FrozenCheck, GivenTerms, PlannedCriterion, Terms};
use jeden_contracts::tool::Grants;
use jeden_home::OperationError;
use jeden_home::validation::validate;
use jeden_proof::vet_terms;

use super::item::Listed;

/// Their names and their order must fit into one payload of a workflow.
const MOST_ITEMS: usize = 2000;
const MOST_NAME_BYTES: usize = 100;
const MOST_ORDERINGS: usize = 10_000;

/// `grants` are those that the work will have.
pub fn vet(items: &[Listed], grants: &Grants) -> Result<(), OperationError> {
    let orderings: usize = items.iter().map(|listed| listed.item.after.len()).sum();
    if items.len() > MOST_ITEMS || orderings > MOST_ORDERINGS {
        return Err(OperationError::Usage(format!(
            "a backlog may have {MOST_ITEMS} items and {MOST_ORDERINGS} names in `after`, and this has {} and {orderings}; split it",
            items.len()
        )));
    }
    let refuse = |listed: &Listed, fault: String| Err(OperationError::Usage(format!("{}: {fault}", listed.source)));
    let mut by_name: BTreeMap<&str, &Listed> = BTreeMap::new();
    for listed in items {
        let name = listed.item.name.as_str();
        if name.len() > MOST_NAME_BYTES || name.contains(char::is_control) {
            return refuse(listed, format!("a name is one line of at most {MOST_NAME_BYTES} bytes; rename the file"));
        }
        if let Some(other) = by_name.insert(name, listed) {
            return refuse(listed, format!("{} has the name `{name}` too; rename one of them", other.source));
        }
        validate(&listed.item.request(), grants).or_else(|fault| refuse(listed, fault.to_string()))?;
        vet_terms(&written_terms(&listed.item.given)).or_else(|fault| refuse(listed, fault.to_string()))?;
    }
    for listed in items {
        if let Some(unknown) = listed.item.after.iter().find(|name| !by_name.contains_key(name.as_str())) {
            return refuse(
                listed,
                format!("`after` names `{unknown}`, which is no item; give a file's name without its ending"),
            );
        }
    }
    match find_cycle(&by_name) {
        Some(cycle) => refuse(
            by_name[cycle[0]],
            format!("`after` goes round in a cycle, {}; take one of these out", cycle.join(" → ")),
        ),
        None => Ok(()),
    }
}

/// As far as they are known without a model.
fn written_terms(given: &GivenTerms) -> Terms {
    let criteria = given.tasks.iter().flatten().flat_map(|task| &task.criteria);
    let checks =
        criteria.filter_map(PlannedCriterion::check).map(|check| FrozenCheck::ordered(CheckId(0), check.clone()));
    let allowed = Allowances { may_edit: given.may_edit.clone(), ..Allowances::default() };
    Terms { checks: checks.collect(), protect: given.protect.clone(), allowed, ..Terms::default() }
}

/// Its first name stands at its end again.
fn find_cycle<'i>(by_name: &BTreeMap<&'i str, &'i Listed>) -> Option<Vec<&'i str>> {
    let mut stuck: BTreeSet<&str> = by_name.keys().copied().collect();
    let awaited = |name: &str, stuck: &BTreeSet<&str>| {
        by_name[name].item.after.iter().map(String::as_str).find(|it| stuck.contains(it))
    };
    loop {
        let free: Vec<&str> = stuck.iter().copied().filter(|name| awaited(name, &stuck).is_none()).collect();
        if free.is_empty() {
            break;
        }
        free.into_iter().for_each(|name| _ = stuck.remove(name));
    }
    let mut path = vec![*stuck.first()?];
    loop {
        let next = awaited(path.last()?, &stuck)?;
        let start = path.iter().position(|name| *name == next);
        path.push(next);
        if let Some(start) = start {
            return Some(path.split_off(start));
        }
    }
}
