//! Getting jeden onto a machine, keeping it current, and running it in CI.

mod release;
mod retries;
mod update;
mod workflow;
