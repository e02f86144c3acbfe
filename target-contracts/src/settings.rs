//! `[workspace.metadata.target-contracts]`, or the same table under `[package.metadata]` in a lone package.

use std::collections::BTreeMap;
use std::time::Duration;

use cargo_metadata::Metadata;
use globset::{Glob, GlobSet};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};

use crate::error::{Error, Result};

const TABLE: &str = "target-contracts";

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Settings {
    /// The binaries that must be built and staged. Without it, those of the tested packages.
    pub products: Option<Vec<String>>,
    pub features: Vec<String>,
    pub profile: String,
    pub timeout: TimeLimit,
    pub max_state_bytes: u64,
    #[serde(deserialize_with = "globs")]
    pub leave_out: GlobSet,
    pub areas: BTreeMap<String, Area>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            products: None,
            features: Vec::new(),
            profile: "test".to_owned(),
            timeout: TimeLimit(Duration::from_secs(300)),
            max_state_bytes: 2 << 20,
            leave_out: GlobSet::empty(),
            areas: BTreeMap::new(),
        }
    }
}

/// Tests that run differently from the rest.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Area {
    pub filter: String,
    /// Each runs with no other test beside it.
    #[serde(default)]
    pub alone: bool,
    /// Its `#[ignore]` tests run too. So `cargo test` can pass over those that need the wrapper.
    #[serde(default)]
    pub include_ignored: bool,
    pub timeout: Option<TimeLimit>,
    /// A command that is given each test's command line to run.
    #[serde(default)]
    pub wrapper: Vec<String>,
}

#[derive(Clone, Copy)]
pub struct TimeLimit(pub Duration);

impl<'de> Deserialize<'de> for TimeLimit {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        let refuse = |_| D::Error::custom(format!("`{text}` is not a time such as \"90s\" or \"5m\""));
        humantime::parse_duration(&text).map(Self).map_err(refuse)
    }
}

fn globs<'de, D: Deserializer<'de>>(deserializer: D) -> Result<GlobSet, D::Error> {
    let patterns = Vec::<String>::deserialize(deserializer)?;
    let globs: Result<Vec<_>, _> = patterns.iter().map(|pattern| Glob::new(pattern)).collect();
    globs.and_then(GlobSet::new).map_err(D::Error::custom)
}

impl Settings {
    pub fn of(metadata: &Metadata) -> Result<Self> {
        let table = metadata.workspace_metadata.get(TABLE).or_else(|| metadata.root_package()?.metadata.get(TABLE));
        table.map_or_else(|| Ok(Self::default()), Self::deserialize).map_err(|cause| {
            Error::Usage(format!("fix the `metadata.{TABLE}` table in {}/Cargo.toml: {cause}", metadata.workspace_root))
        })
    }
}
