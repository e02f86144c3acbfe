//! What the prover is running, for a status line.

use std::fmt;

use jeden_contracts::terms::{CheckOrigin, FrozenCheck};

/// Why a check is being run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pass {
    Baseline,
    Present,
    Originals,
    Canary,
    Flakiness,
}

#[derive(Debug, Clone, Copy)]
pub struct Progress<'a> {
    pub check: &'a FrozenCheck,
    pub pass: Pass,
}

impl fmt::Display for Progress<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.check.origin {
            CheckOrigin::Exam => write!(f, "Running the exam"),
            CheckOrigin::Hidden => write!(f, "Running hidden check {}", self.check.id),
            _ => write!(f, "Running {}", self.check.check),
        }?;
        f.write_str(match self.pass {
            Pass::Baseline => " on the baseline",
            Pass::Present => "",
            Pass::Originals => " with the original tests",
            Pass::Canary => " with a test made to fail",
            Pass::Flakiness => " on the baseline again, to find flaky tests",
        })
    }
}
