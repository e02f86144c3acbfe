//! Who does the work. Whatever it says is only a claim.

pub mod claim;
pub mod compaction;
pub mod engineer;
mod fruitless;
mod interjections;
mod opening;
pub mod outside;
mod pairing;
