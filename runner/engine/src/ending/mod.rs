//! What follows a verdict.

pub mod handover;
pub mod kept_exam;
pub mod receipt;
