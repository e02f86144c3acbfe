//! The names that are stored, in a reader's words.

use jeden_contracts::blocker::{Activity, Blocker, Cause};
use jeden_contracts::completion::{Status, TaskStatus};
use jeden_contracts::rules::Grade;

/// A verdict of `jeden prove` cannot be continued, so it is neither paused nor blocked.
pub fn verdict(status: Status, cause: Option<Cause>, is_only_proved: bool) -> String {
    match status {
        Status::Complete if is_only_proved => "proved".to_owned(),
        Status::Blocked if is_only_proved => "refused".to_owned(),
        Status::Paused if is_only_proved && cause == Some(Cause::ApprovalsMissing) => "needs approval".to_owned(),
        other => other.to_string(),
    }
}

pub fn grade_meaning(grade: Grade) -> &'static str {
    match grade {
        Grade::Checked => "A check that failed before the work passes now.",
        Grade::Tested => "The work's own tests catch a wrong value planted in the code.",
        Grade::Untested => "Accepted, but no check shows that the change does anything.",
    }
}

pub fn task_status(status: TaskStatus) -> String {
    match status {
        TaskStatus::InProgress => "unfinished".to_owned(),
        TaskStatus::VerificationRequested => "not verified yet".to_owned(),
        other => other.to_string(),
    }
}

pub fn stop_title(blocker: &Blocker) -> String {
    let place = match blocker.cause {
        Cause::During(activity) | Cause::ModelUnavailable(activity) => activity_name(activity),
        Cause::WorkspaceMoved => "a change to the workspace",
        Cause::OnlyPlanned => "the plan",
        Cause::WrongTerms => "a check that cannot work",
        Cause::ApprovalsMissing => "changes that need your approval",
        Cause::Dispute => "a disputed test",
        Cause::LostRace => "another attempt's success",
    };
    format!("Stopped at {place}")
}

fn activity_name(activity: Activity) -> &'static str {
    match activity {
        Activity::Baseline => "the checks before the work",
        Activity::Intake => "the planning",
        Activity::Exam => "the writing of the exam",
        Activity::Execution | Activity::Compaction => "the work",
        Activity::Ask => "the answer to your question",
        Activity::Checks => "the checks",
        Activity::Review => "the review",
        Activity::Hook => "a hook",
        Activity::AskUser => "a question for you",
        Activity::Operator => "your word",
        Activity::Session | Activity::Record => "the session's record",
        Activity::Verdict => "the verdict",
        Activity::Run => "the end of its process",
    }
}
