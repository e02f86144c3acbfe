use std::path::PathBuf;
use std::{fmt, fs};

use serde_json::Value;

use crate::json_lines;

/// jeden's exit statuses.
pub mod exit {
    pub const COMPLETE: i32 = 0;
    pub const FAILED: i32 = 1;
    pub const USAGE: i32 = 2;
    pub const BLOCKED: i32 = 3;
    pub const PAUSED: i32 = 4;
    pub const CANCELLED: i32 = 5;
    pub const INTERRUPTED: i32 = 130;
}

/// How a process ended. Every assertion on it prints all of it when it fails.
pub struct Outcome {
    /// The exit status, or minus the signal that killed it.
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
    pub(crate) session_root: PathBuf,
}

impl Outcome {
    /// Standard output, which must be one JSON value.
    #[track_caller]
    pub fn json(&self) -> Value {
        match serde_json::from_str(&self.stdout) {
            Ok(value) => value,
            Err(error) => panic!("stdout is not one JSON value: {error}\n{self:?}"),
        }
    }

    #[track_caller]
    pub fn session_id(&self) -> String {
        self.text_at("/session")
    }

    /// The session's folder.
    #[track_caller]
    pub fn session(&self) -> PathBuf {
        self.session_root.join(self.session_id())
    }

    /// The message that says why work stayed open.
    #[track_caller]
    pub fn blocker(&self) -> String {
        self.text_at("/blocker/message")
    }

    #[track_caller]
    pub fn transcript(&self) -> String {
        fs::read_to_string(self.session().join("transcript.jsonl")).unwrap()
    }

    /// The transcript's lines, parsed.
    #[track_caller]
    pub fn ledger(&self) -> Vec<Value> {
        json_lines(&self.transcript())
    }

    #[track_caller]
    pub fn assert_code(self, code: i32) -> Self {
        assert_eq!(self.code, code, "\n{self:?}");
        self
    }

    #[track_caller]
    pub fn assert_ok(self) -> Self {
        self.assert_code(0)
    }

    /// For a `--json` run: the exit status, and a result that agrees with it.
    #[track_caller]
    pub fn assert_ends(self, code: i32) -> Self {
        let outcome = self.assert_code(code);
        assert_eq!(outcome.json()["complete"], code == exit::COMPLETE, "\n{outcome:?}");
        outcome
    }

    #[track_caller]
    pub fn assert_complete(self) -> Self {
        self.assert_ends(exit::COMPLETE)
    }

    /// The work was refused: the run is blocked, or paused at its limit of rounds.
    #[track_caller]
    pub fn assert_open(self) -> Self {
        let code = if self.code == exit::PAUSED { exit::PAUSED } else { exit::BLOCKED };
        self.assert_ends(code)
    }

    /// The text is on standard output or standard error.
    #[track_caller]
    pub fn assert_says(self, text: &str) -> Self {
        assert!(self.stdout.contains(text) || self.stderr.contains(text), "expected {text:?} in\n{self:?}");
        self
    }

    #[track_caller]
    fn text_at(&self, pointer: &str) -> String {
        match self.json().pointer(pointer).and_then(Value::as_str) {
            Some(text) => text.to_owned(),
            None => panic!("no text at {pointer} in\n{self:?}"),
        }
    }
}

impl fmt::Debug for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "exit {}\n--- stdout\n{}\n--- stderr\n{}", self.code, self.stdout, self.stderr)
    }
}
