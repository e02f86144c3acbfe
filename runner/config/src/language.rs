//! The languages in which jeden words its contracts.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Language {
    #[default]
    #[serde(rename = "en", alias = "auto")]
    English,
    #[serde(rename = "pl")]
    Polish,
}
