//! What the prover is running, for a status line.

use std::fmt;

use jeden_contracts::terms::{CheckOrigin, FrozenCheck};
use jeden_verifier::prove::Purpose;

#[derive(Debug, Clone, Copy)]
pub struct Progress<'a> {
    pub check: &'a FrozenCheck,
    pub purpose: Purpose,
}

impl fmt::Display for Progress<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.check.origin {
            CheckOrigin::Exam => write!(f, "Running the exam"),
            CheckOrigin::Hidden => write!(f, "Running hidden check {}", self.check.id),
            _ => write!(f, "Running {}", self.check.check),
        }?;
        f.write_str(self.purpose.in_words())
    }
}
