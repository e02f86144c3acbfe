//! What every executor is to a pursuit: something that works, and then makes a claim.

use jeden_contracts::answer::DeliveryReport;
use jeden_verifier::controller;

use crate::run::halt::{Flow, Stop};
use crate::run::kit::Kit;
use crate::run::state::Run;

pub trait Executor {
    /// Comes before the planning, if there is to be any work.
    fn prepare(&mut self, _kit: &Kit<'_>) {}

    /// Works until it has something to claim. `feedback` says why its last claim was refused.
    fn work(&mut self, run: &mut Run<'_>, feedback: Option<&str>) -> Flow<Claim>;

    /// May add what it knows of why the work stays open.
    fn explain(&self, stop: Stop) -> Stop {
        stop
    }
}

/// The executor's word, which proves nothing.
pub struct Claim {
    pub kind: controller::Claim,
    pub text: String,
    pub report: Option<DeliveryReport>,
    /// Whether the transcript holds the commands that it ran.
    pub commands_are_recorded: bool,
}

impl Claim {
    /// That work is done which the session did not see being done.
    pub fn done_unseen(text: String) -> Self {
        Self { kind: controller::Claim::Final, text, report: None, commands_are_recorded: false }
    }
}
