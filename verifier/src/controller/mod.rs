//! Every way in which retained work may change.
//!
//! The functions here look at a [`WorkState`](crate::work::WorkState) and decide on a
//! [`Change`](jeden_contracts::change::Change), or refuse. [`apply`] then carries the change out, and decides nothing.

mod apply;
mod checks;
mod conclusion;
mod faults;
mod operator;
mod plan;
mod requirement;
mod review;
mod unreviewed;

pub use apply::{apply, has_runnable_work};
pub use checks::{active_terms, failed_checks, send_back};
pub use faults::{ContractFault, CriterionFault, PlanFault, ReviewFault, TaskFault};
pub use operator::{Amendment, OperatorError, amend, answer, control, expect_revision};
pub use plan::{Draft, request_verification, vet_contract};
pub use requirement::{can_be_checked, unable_to_be_checked};
pub use review::{Claim, Round, judge};
pub use unreviewed::judge_by_checks;

#[cfg(test)]
mod tests;
