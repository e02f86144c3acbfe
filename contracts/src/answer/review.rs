//! The review's answer. Every default here is the one that accepts nothing.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::normalise::{Object, alias, entries, keyword, listify, tidy};
use super::reader::Answer;
use crate::rules::Approved;
use crate::terms::Strike;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Review {
    pub tasks: Vec<TaskVerdict>,
    pub requests: Vec<RequestVerdict>,
    pub struck: Vec<Strike>,
    pub approved: Vec<Approved>,
}

/// Ids stay text here: one that a model made up is for the controller to set aside, not a broken answer.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct TaskVerdict {
    pub task_id: String,
    pub explanation: String,
    pub status: Verdict,
    pub criteria: Vec<CriterionVerdict>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Done,
    #[default]
    Continue,
    Blocked,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct CriterionVerdict {
    /// Counts from 1.
    pub index: usize,
    pub explanation: String,
    pub satisfied: bool,
    /// Observation ids, such as `obs-2`.
    pub evidence: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct RequestVerdict {
    pub request_id: String,
    pub explanation: String,
    pub covered: bool,
}

impl Answer for Review {
    const KEY: &'static str = "tasks";

    fn normalise(review: &mut Object) {
        tidy(review);
        for task in entries(review, "tasks") {
            alias(task, "taskId", &["id", "task"]);
            spell_id(task, "taskId", 't');
            keyword(task, "status");
            for criterion in entries(task, "criteria") {
                listify(criterion, "evidence");
                if let Some(index) = criterion.get_mut("index")
                    && let Some(number) = index.as_str().and_then(|text| text.trim().parse::<usize>().ok())
                {
                    *index = number.into();
                }
            }
        }
        for request in entries(review, "requests") {
            alias(request, "requestId", &["id", "request"]);
            spell_id(request, "requestId", 'r');
        }
        entries(review, "struck");
        entries(review, "approved");
    }
}

/// Reads `1` and `T1` as `t1`.
fn spell_id(object: &mut Object, key: &str, prefix: char) {
    keyword(object, key);
    if let Some(id) = object.get_mut(key)
        && let Some(number) = id.as_u64().or_else(|| id.as_str()?.parse().ok())
    {
        *id = Value::String(format!("{prefix}{number}"));
    }
}
