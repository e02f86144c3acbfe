//! The contract suite. Each area is a folder; its tests drive the built binaries and assert on the final state.
#![allow(clippy::unwrap_used, reason = "a test's helpers may fail as the test does")]

use jeden_tests as support;

mod backlog;
mod config;
mod endpoints;
mod endurance;
mod handoff;
mod harness;
mod install;
mod interfaces;
mod live;
mod page;
mod proof;
mod prove;
mod pursuit;
mod retained;
mod rules;
mod safekeeping;
mod sandbox;
mod services;
mod sessions;
mod sharing;
mod suite;
mod terminal;
mod tools;
