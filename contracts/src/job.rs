//! What a front end asks of the engine. Every front end builds the same job, and it can be sent elsewhere as JSON.
//!
//! A job holds nothing of the machine that runs it: no credential, no environment, no session.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::chat::Effort;
use crate::completion::Mode;
use crate::terms::GivenTerms;
use crate::tool::Grants;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Job {
    pub operation: Operation,
    #[serde(default)]
    pub options: RunOptions,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "do", rename_all = "camelCase")]
pub enum Operation {
    /// Adds a request, and works on it with all else that is open.
    Request(Box<NewRequest>),
    /// Adds a request, and stops once its contract is frozen.
    Plan(Box<NewRequest>),
    /// Works on what is open. It adds no obligation.
    Continue,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct NewRequest {
    pub prompt: String,
    pub mode: Mode,
    pub given: GivenTerms,
}

/// What holds for one invocation only.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct RunOptions {
    pub grants: Grants,
    pub limits: Limits,
    pub confinement: Confinement,
    pub model: Option<String>,
    pub review_model: Option<String>,
    pub effort: Option<Effort>,
    /// The output budget of an execution step.
    pub max_output_tokens: Option<u32>,
    /// The shell line of another agent, which does the execution stage.
    pub executor: Option<String>,
    /// Where reports will be written afterwards. They are no part of the tree that a receipt names.
    pub reports: Vec<PathBuf>,
    /// How long one model call may wait for a quota or a rate limit to lift.
    pub wait_for_quota: Option<Duration>,
    /// A person waits for the answer, and would rather hear of an outage than sit through it.
    pub attended: bool,
}

/// Each pauses the invocation, never a task.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Limits {
    /// Execution model calls.
    pub max_steps: Option<u64>,
    /// Final answers.
    pub max_rounds: Option<u64>,
    /// US dollars.
    pub max_cost: Option<f64>,
    pub timeout: Option<Duration>,
}

/// The operator's changes to the sandbox.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Confinement {
    pub writable: Vec<PathBuf>,
    pub no_network: bool,
    pub required: bool,
}

impl Operation {
    /// A user's turn.
    pub fn turn(prompt: impl Into<String>, given: GivenTerms) -> Self {
        NewRequest { prompt: prompt.into(), mode: Mode::Turn, given }.into()
    }

    pub fn request(&self) -> Option<&NewRequest> {
        match self {
            Self::Request(request) | Self::Plan(request) => Some(request),
            Self::Continue => None,
        }
    }
}

impl From<NewRequest> for Operation {
    fn from(request: NewRequest) -> Self {
        Self::Request(Box::new(request))
    }
}

impl Limits {
    /// The stricter of each pair.
    #[must_use]
    pub fn within(self, most: Self) -> Self {
        fn lower<T: PartialOrd>(one: Option<T>, other: Option<T>) -> Option<T> {
            one.into_iter().chain(other).reduce(|one, other| if other < one { other } else { one })
        }
        Self {
            max_steps: lower(self.max_steps, most.max_steps),
            max_rounds: lower(self.max_rounds, most.max_rounds),
            max_cost: lower(self.max_cost, most.max_cost),
            timeout: lower(self.timeout, most.timeout),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_job_outlasts_being_sent_as_json() {
        let given = GivenTerms { checks: vec!["make test".into()], exam: Some(true), ..GivenTerms::default() };
        let limits = Limits { max_cost: Some(2.5), timeout: Some(Duration::from_millis(1500)), ..Limits::default() };
        let options = RunOptions { limits, executor: Some("agent -p".into()), ..RunOptions::default() };
        for operation in [Operation::turn("Fix it", given), Operation::Plan(Box::default()), Operation::Continue] {
            let job = Job { operation, options: options.clone() };
            assert_eq!(serde_json::from_str::<Job>(&serde_json::to_string(&job).unwrap()).unwrap(), job);
        }
    }
}
