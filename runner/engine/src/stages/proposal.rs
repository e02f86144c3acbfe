//! Terms on their way to being frozen, with each of their checks run on the workspace as it was before any work.

use jeden_contracts::answer::Plan;
use jeden_contracts::blocker::Activity;
use jeden_contracts::proof::Baseline;
use jeden_home::validation::plan_fault_in_words;
use jeden_prompts::{brief, data};
use jeden_proof::Trees;
use jeden_verifier::controller::Draft;
use jeden_workspace::Snapshot;
use tracing::debug_span;

use crate::run::halt::{During, Flow};
use crate::run::kit::Kit;
use crate::run::state::Run;

pub struct Proposal {
    pub draft: Draft,
    pub snapshot: Snapshot,
    /// The work, if it is there already.
    pub head: Option<Snapshot>,
    pub baseline: Baseline,
    /// The terms were vetted on an earlier tip. That an exam passes on this one, say, is no fault in them.
    pub is_inherited: bool,
}

impl Proposal {
    /// Runs the checks that `draft` adds. The inner error says why it cannot be frozen.
    pub fn extend(&self, kit: &Kit<'_>, draft: Draft) -> Flow<Result<Self, String>> {
        let _span = debug_span!("baseline").entered();
        let (snapshot, mut progress) =
            (&self.snapshot, |progress: jeden_proof::Progress<'_>| kit.reporter.status(progress));
        let baseline = kit.prover.baseline(
            &draft.terms,
            Trees { base: snapshot, head: self.head.as_ref() },
            &self.baseline.runs,
            &mut progress,
            &kit.cancel,
        );
        let baseline = baseline.during(Activity::Baseline)?;
        let vetted = if self.is_inherited { Ok(()) } else { kit.prover.vet(&draft.terms, &baseline) };
        let extended = Self {
            draft,
            snapshot: snapshot.clone(),
            head: self.head.clone(),
            baseline,
            is_inherited: self.is_inherited,
        };
        Ok(vetted.map(|()| extended).map_err(|objection| objection.cause))
    }

    /// `may_run` is whether the plan may bring commands of its own.
    pub fn with_plan(&self, run: &Run<'_>, plan: &Plan, may_run: bool) -> Flow<Result<Self, String>> {
        match self.draft.clone().with_plan(run.state(), plan, may_run) {
            Ok(draft) => self.extend(run.kit, draft),
            Err(fault) => Ok(Err(plan_fault_in_words(fault))),
        }
    }

    /// The files, and how the checks fare today.
    pub fn in_words(&self, kit: &Kit<'_>, material: usize) -> String {
        let files = data::mark(&data::file_list(&self.snapshot, material / 16));
        format!(
            "Files in the workspace:\n{files}\n{}\n",
            brief::checks(&kit.redactor, &self.draft.terms, &self.baseline, material / 8)
        )
    }
}
