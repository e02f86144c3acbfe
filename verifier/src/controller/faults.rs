//! Why the controller refuses a plan, a contract or a review. Whoever asked puts it into words.

use jeden_contracts::terms::Check;
use jeden_contracts::{RequestId, TaskId};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum PlanFault {
    NoTask,
    /// The number counts from 1.
    Task(usize, TaskFault),
}

/// Each index is a criterion's, and counts from 1.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum TaskFault {
    NoText,
    NoCriterion,
    CriterionWithoutText(usize),
    EmptyCheck(usize),
    /// The plan may bring no command of its own.
    UngrantedCommand(usize, Check),
    /// There will be no review, so nothing else could settle the criterion.
    NoCheck(usize),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ContractFault {
    /// Work without a review needs a contract.
    Missing,
    Task(usize, TaskFault),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ReviewFault {
    NoVerdict(TaskId),
    Criterion(TaskId, usize, CriterionFault),
    BlockedWithoutReason(TaskId),
    CoverageUnsaid(RequestId),
}

/// Its words are stored, as the criterion's finding.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum CriterionFault {
    #[error("was not reviewed")]
    NotReviewed,
    #[error("cites no successful observation from this review")]
    NoEvidence,
    /// Holds the places that the criterion names.
    #[error("names {0}, and no accepted observation happened there")]
    NoEvidenceAt(String),
}
