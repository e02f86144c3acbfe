//! Who does the work. Whatever it says is only a claim.

pub mod claim;
mod compaction;
pub mod engineer;
mod opening;
pub mod outside;
mod pairing;
