//! The contract suite. Each area is a folder; its tests drive the built binaries and assert on the final state.
#![allow(clippy::unwrap_used, reason = "a test's helpers may fail as the test does")]

use jeden_tests as support;

mod endpoints;
mod endurance;
mod harness;
mod handoff;
mod sandbox;
mod pursuit;
mod retained;
mod suite;
mod tools;
