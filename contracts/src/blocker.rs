//! Why work stays open. Code decides by the cause and the remedy, never by the message.

use std::borrow::Cow;
use std::fmt;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Serialize};

use crate::chat::Stage;
use crate::remedy::{self, Allowance, Remedy};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Published", into = "Published")]
pub struct Blocker {
    pub cause: Cause,
    /// The last real cause, for people.
    pub message: String,
    /// Flags such as `--allow-write` whose absence refused a tool.
    pub missing_grants: Vec<String>,
    pub remedy: Option<Remedy>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    /// Something went wrong there, or was refused, and only the message says what.
    During(Activity),
    /// Somebody wrote to the workspace between the checks and the verdict.
    WorkspaceMoved,
    /// This stage's model cannot serve, though another might.
    ModelUnavailable(Activity),
    /// The run was asked to go no further than its contract.
    OnlyPlanned,
    /// The request was withdrawn before any work, because its own checks were wrong.
    WrongTerms,
    /// The work lacks nothing but approvals.
    ApprovalsMissing,
    /// The work passes a test which, by the exam, contradicts the request.
    Dispute,
    /// Another attempt was verified first.
    LostRace,
}

/// What was going on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Activity {
    Baseline,
    Intake,
    Exam,
    Execution,
    Compaction,
    Ask,
    Checks,
    Review,
    Hook,
    AskUser,
    Operator,
    /// Keeping the session's files.
    Session,
    /// Making sure that nobody tampered with them.
    Record,
    /// Comparing the workspace with the tree that was verified.
    Verdict,
    /// The process as a whole, and whatever a later release may name.
    Run,
}

impl Blocker {
    pub fn new(cause: impl Into<Cause>, message: impl ToString) -> Self {
        Self { cause: cause.into(), message: message.to_string(), missing_grants: Vec::new(), remedy: None }
    }

    #[must_use]
    pub fn lifted_by(self, remedy: impl Into<Option<Remedy>>) -> Self {
        Self { remedy: remedy.into(), ..self }
    }

    /// `listed` names the tests, as many as a sentence can hold.
    pub fn dispute(tests: &[&str], listed: &str) -> Self {
        let message = format!(
            "the exam says that {listed} contradicts the request, and the work makes it pass. If the test is wrong, \
             mark it as known to fail. If it is right, say so by its name with `jeden todo answer`"
        );
        Self::new(Cause::Dispute, message).lifted_by(Allowance::KnownFailing.of(tests))
    }

    pub fn approvals_missing(tests: &[&String], listed: &str) -> Self {
        let message = format!(
            "the work changes or removes what was there before: {listed}. Plain code cannot tell that from a \
             regression, so each needs your approval"
        );
        Self::new(Cause::ApprovalsMissing, message).lifted_by(Allowance::MayChange.of(tests))
    }
}

impl Cause {
    /// Those that have an `operation` of their own.
    const NAMED: [Self; 5] =
        [Self::OnlyPlanned, Self::WrongTerms, Self::ApprovalsMissing, Self::Dispute, Self::LostRace];
}

/// The word that is published as `operation`.
impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::During(activity) | Self::ModelUnavailable(activity) => activity.fmt(f),
            Self::WorkspaceMoved => Activity::Review.fmt(f),
            Self::OnlyPlanned => f.pad("plan"),
            Self::WrongTerms => f.pad("usage"),
            Self::ApprovalsMissing => f.pad("approval"),
            Self::Dispute => f.pad("dispute"),
            Self::LostRace => f.pad("attempts"),
        }
    }
}

impl fmt::Display for Activity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl From<Stage> for Activity {
    fn from(stage: Stage) -> Self {
        match stage {
            Stage::Intake => Self::Intake,
            Stage::Exam => Self::Exam,
            Stage::Execution => Self::Execution,
            Stage::Review => Self::Review,
            Stage::Compaction => Self::Compaction,
            Stage::Ask => Self::Ask,
        }
    }
}

impl<A: Into<Activity>> From<A> for Cause {
    fn from(activity: A) -> Self {
        Self::During(activity.into())
    }
}

/// Why work stays open.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Published {
    /// What was going on: a stage, `checks`, `operator`, and so on.
    operation: String,
    /// The last real cause.
    message: String,
    /// Flags such as `--allow-write` whose absence refused a tool.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    missing_grants: Vec<String>,
    /// The arguments of `jeden todo` that would lift it.
    #[serde(default, skip_serializing_if = "Option::is_none", with = "remedy::as_arguments")]
    #[schemars(with = "Vec<String>")]
    lifted_by: Option<Remedy>,
    /// What kind of fault it is, where `operation` does not tell.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    kind: Option<Kind>,
}

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "BlockerKind")]
enum Kind {
    WorkspaceMoved,
    ModelUnavailable,
}

impl From<Blocker> for Published {
    fn from(Blocker { cause, message, missing_grants, remedy }: Blocker) -> Self {
        let kind = match cause {
            Cause::WorkspaceMoved => Some(Kind::WorkspaceMoved),
            Cause::ModelUnavailable(_) => Some(Kind::ModelUnavailable),
            _ => None,
        };
        Self { operation: cause.to_string(), message, missing_grants, lifted_by: remedy, kind }
    }
}

impl From<Published> for Blocker {
    fn from(Published { operation, message, missing_grants, lifted_by, kind }: Published) -> Self {
        let named = Cause::NAMED.into_iter().find(|cause| cause.to_string() == operation);
        let activity = serde_json::from_value(operation.into()).unwrap_or(Activity::Run);
        let cause = match kind {
            Some(Kind::WorkspaceMoved) => Cause::WorkspaceMoved,
            Some(Kind::ModelUnavailable) => Cause::ModelUnavailable(activity),
            None => named.unwrap_or(Cause::During(activity)),
        };
        Self { cause, message, missing_grants, remedy: lifted_by }
    }
}

impl JsonSchema for Blocker {
    fn schema_name() -> Cow<'static, str> {
        "Blocker".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        Published::json_schema(generator)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn every_released_operation_is_published_as_it_was_read() {
        let released = "baseline intake exam execution compaction checks review hook ask_user operator session record \
                        run plan usage attempts";
        for operation in released.split(' ') {
            let stored = json!({"operation": operation, "message": "m", "liftedBy": ["amend", "--may-edit", "a"]});
            assert_eq!(json!(serde_json::from_value::<Blocker>(stored.clone()).unwrap()), stored);
        }
    }

    #[test]
    fn a_cause_outlasts_being_stored() {
        let others = [Cause::WorkspaceMoved, Cause::ModelUnavailable(Activity::Review), Activity::Review.into()];
        for cause in Cause::NAMED.into_iter().chain(others) {
            let blocker = Blocker::new(cause, "m");
            assert_eq!(serde_json::from_value::<Blocker>(json!(blocker)).unwrap(), blocker);
        }
    }
}
