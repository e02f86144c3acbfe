//! `trace.json`. This is a stored format: later releases must read what this one writes.
//!
//! Paths are relative to the run's folder, but for `cwd`, `argv`, `sysroot` and a binary's `original`.

use std::fs;
use std::path::Path;

use jeden_contracts::Digest;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::error::{Context, Result};

pub const TRACE: &str = "trace.json";
pub const VERSION: u32 = 1;

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Trace {
    pub version: u32,
    pub status: Status,
    /// Why the run stopped early or cannot be trusted.
    pub problem: Option<String>,
    pub harness: String,
    pub arguments: Vec<String>,
    pub started_at: Timestamp,
    pub seconds: f64,
    pub source_revision: Option<String>,
    /// Why there is no revision.
    pub source_note: Option<String>,
    pub source_patch: Option<Digest>,
    pub toolchain: Toolchain,
    pub models: Vec<String>,
    pub signer: String,
    pub binaries: Vec<Binary>,
    pub commands: Vec<Command>,
    pub tests: Vec<Test>,
    pub left_out: Vec<Note>,
    pub redacted: Vec<Note>,
    /// The digest of `SHA256SUMS`, which covers every file that has no signature of its own.
    pub checksums: Option<Digest>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// Also what a run that was killed outright is left as.
    #[default]
    Running,
    Passed,
    Failed,
    BuildFailed,
    NoTests,
    BinaryChanged,
    Interrupted,
    Error,
}

#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Toolchain {
    pub rustc: String,
    pub cargo: String,
    pub host: String,
    pub sysroot: String,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Binary {
    pub path: String,
    pub sha256: Digest,
    pub role: Role,
    pub package: String,
    pub target: String,
    pub format: String,
    pub architecture: String,
    pub build_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub original: Option<Original>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Product,
    Test,
}

/// Cargo's copy of a product, where a test has its path compiled in.
#[derive(Serialize, Deserialize)]
pub struct Original {
    pub path: String,
    pub sha256: Digest,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Command {
    pub argv: Vec<String>,
    pub cwd: String,
    pub exit_code: Option<i32>,
    /// What happened instead of an exit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ending: Option<String>,
    pub seconds: f64,
    pub output: String,
}

#[derive(Serialize, Deserialize)]
pub struct Test {
    pub suite: String,
    pub name: String,
    pub status: Verdict,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    pub seconds: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
}

/// In the order that a reader wants them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Failed,
    TimedOut,
    Interrupted,
    Skipped,
    Passed,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Note {
    pub path: String,
    pub reason: String,
}

impl Trace {
    pub fn load(run: &Path) -> Result<Self> {
        let path = run.join(TRACE);
        serde_json::from_slice(&fs::read(&path).to("read", &path)?).to("understand", &path)
    }

    pub fn counts(&self) -> String {
        let passed = self.tests.iter().filter(|test| test.status == Verdict::Passed).count();
        let failed = self.tests.iter().filter(|test| test.status.is_failure()).count();
        format!("{passed} passed, {failed} failed, {} skipped", self.tests.len() - passed - failed)
    }

    pub fn source(&self) -> String {
        match (&self.source_revision, self.source_patch) {
            (Some(revision), Some(patch)) if patch != Digest::of("") => {
                format!("{revision} with patch {}", patch.short())
            }
            (Some(revision), _) => revision.clone(),
            (None, _) => self.source_note.clone().unwrap_or_else(|| "not recorded".to_owned()),
        }
    }
}

impl Status {
    pub fn exit_code(self) -> u8 {
        match self {
            Self::Passed => 0,
            Self::Running | Self::Error => 1,
            Self::NoTests => 4,
            Self::Failed => 100,
            Self::BuildFailed => 101,
            Self::BinaryChanged => 102,
            Self::Interrupted => 130,
        }
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Running => "unfinished",
            Self::Passed => "passed",
            Self::Failed => "failed",
            Self::BuildFailed => "build failed",
            Self::NoTests => "no test ran",
            Self::BinaryChanged => "a signed binary changed",
            Self::Interrupted => "interrupted",
            Self::Error => "the harness failed",
        }
    }
}

impl Test {
    pub fn id(&self) -> String {
        format!("{} {}", self.suite, self.name)
    }
}

impl Verdict {
    pub fn is_failure(self) -> bool {
        matches!(self, Self::Failed | Self::TimedOut)
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Failed => "failed",
            Self::TimedOut => "timed out",
            Self::Interrupted => "interrupted",
            Self::Skipped => "skipped",
            Self::Passed => "passed",
        }
    }
}
