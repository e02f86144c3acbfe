//! The test runners, as a census names them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Runner {
    Pytest,
    Unittest,
    Cargo,
    Nextest,
    Node,
    Jest,
    Vitest,
    Mocha,
    Go,
    /// JUnit XML, whichever runner wrote it.
    Junit,
    Ava,
    Tap,
    Maven,
    Minitest,
    Rspec,
    Ctest,
    Gtest,
    Bats,
}
