//! What can be refused of a request before a session exists, and the words for a faulty plan.

use jeden_contracts::job::NewRequest;
use jeden_contracts::terms::GivenTerms;
use jeden_contracts::tool::Grants;
use jeden_verifier::controller::{self, ContractFault, PlanFault, TaskFault};

use crate::error::OperationError;

const MAX_PROMPT_BYTES: usize = 1 << 20;

pub fn validate(request: &NewRequest, grants: &Grants) -> Result<(), OperationError> {
    let GivenTerms { checks, hidden_checks, exam, hidden_dir, .. } = &request.given;
    let fault = match hidden_dir {
        _ if request.prompt.trim().is_empty() => "the request is empty; say what you want done".to_owned(),
        _ if request.prompt.len() > MAX_PROMPT_BYTES => {
            "the request is over 1 MiB; put the details in a file in the workspace and name that".to_owned()
        }
        _ if checks.iter().chain(hidden_checks).any(|command| command.trim().is_empty()) => {
            "a check is empty, so it could never fail; give a command".to_owned()
        }
        _ if *exam == Some(true) && !grants.command => {
            "an exam is a command that a model writes; add --allow-command, or drop --exam".to_owned()
        }
        Some(folder) if !folder.is_dir() => format!("--hidden-dir {} is not a folder", folder.display()),
        _ => return controller::vet_contract(&request.given).map_err(contract_error),
    };
    Err(OperationError::Usage(fault))
}

pub fn plan_fault_in_words(fault: PlanFault) -> String {
    let PlanFault::Task(number, fault) = fault else { return "the plan has no task".to_owned() };
    let fault = match fault {
        TaskFault::NoText => "has no text".to_owned(),
        TaskFault::NoCriterion => "is work but has no criterion; say what will be true once it is done".to_owned(),
        TaskFault::CriterionWithoutText(index) => format!("criterion {index} has no text"),
        TaskFault::EmptyCheck(index) => format!("criterion {index} has an empty check; leave the check out"),
        TaskFault::UngrantedCommand(index, check) => format!(
            "criterion {index} proposes the command {check}, but --allow-command was not given; use a file check or none"
        ),
        TaskFault::NoCheck(index) => {
            format!(
                "criterion {index} has no check, so only a review could settle it; give it one, or drop --no-review"
            )
        }
    };
    format!("task {number} {fault}")
}

fn contract_error(fault: ContractFault) -> OperationError {
    OperationError::Usage(match fault {
        ContractFault::Missing => "--no-review needs a --contract in which every criterion has a check".to_owned(),
        ContractFault::Task(number, fault) => {
            format!("in the contract, {}", plan_fault_in_words(PlanFault::Task(number, fault)))
        }
    })
}
