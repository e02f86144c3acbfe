//! The prompts that are the same under every profile.

use askama::Template;

pub const COMPACTION: &str = include_str!("../templates/compaction.txt").trim_ascii_end();
pub const OUTSIDE_EXECUTOR: &str = include_str!("../templates/outside.txt").trim_ascii_end();
/// These two are parts of the executor's prompt, and are said again in corrections.
pub const REPORT: &str = include_str!("../templates/report.txt").trim_ascii_end();
pub const HOW_TO_BE_BLOCKED: &str = include_str!("../templates/blocked.txt").trim_ascii_end();
/// Opens what the executor is told after an unusable reply.
pub const CORRECTION: &str = "Nothing was done with that:";
/// Opens what it is told after a claim that did not hold.
pub const REFUSAL: &str = "Your answer is not accepted:";

#[derive(Template)]
#[template(path = "exam.txt")]
pub struct ExamPrompt {
    /// Whether the tests will stay in the project.
    pub is_kept: bool,
}

#[derive(Template)]
#[template(path = "ask.txt")]
pub struct AskPrompt {
    pub calls_natively: bool,
}
