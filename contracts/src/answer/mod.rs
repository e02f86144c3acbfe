//! Each stage's answer, and the reader that gets it out of a model's text.
//!
//! An answer is found among reasoning, fences and prose, normalised, and validated against its schema. What is left
//! out is read the strict way, so tolerance never turns into approval.

mod exam;
mod execution;
mod inspection;
mod intake;
mod normalise;
mod plain;
mod reader;
mod review;
mod scan;
mod text_stream;
mod unusable;

pub use execution::{Action, DeliveryReport, PartStatus, ReportPart};
pub use inspection::{Inspection, read_inspection};
pub use intake::Plan;
pub use plain::plain_words;
pub use reader::{Answer, from_object, read};
pub use review::{CriterionVerdict, RequestVerdict, Review, TaskVerdict, Verdict};
pub use text_stream::TextStream;
pub use unusable::Unusable;

pub use crate::terms::{PlannedCriterion, PlannedTask, TaskKind};

#[cfg(test)]
mod tests;
