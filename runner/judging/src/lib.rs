//! Verdicts on work that jeden did not do: `prove`, `prove --history`, `verify` and `baseline`.

mod change;
mod checked_out;
mod contract;
mod exam_room;
mod history;
mod rerun;
mod scratch;
mod survey;
mod verify;

pub use change::{Answer, Judged, Question, prove};
pub use history::{CommitVerdict, Verdict, prove_history};
pub use rerun::{Rerun, RerunMethod};
pub use scratch::Watcher;
pub use survey::{CheckSurvey, Survey, SurveyOptions, survey};
pub use verify::{Verification, VerifyOptions, verify};
