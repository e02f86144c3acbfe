//! The order in which a final answer is tried: cheap and likely refusals first.

use std::collections::BTreeSet;

use jeden_contracts::CheckId;
use jeden_contracts::proof::{Baseline, Proof};
use jeden_contracts::rules::{Rule, RuleOutcome, RuleReport};
use jeden_contracts::terms::{Check, CheckOrigin, FrozenCheck, Terms};
use jeden_verifier::census::name;
use jeden_verifier::findings;
use jeden_verifier::pinning::Release;
use jeden_verifier::tree::Work;
use jeden_workspace::{Change, FolderKind, Snapshot, diff};
use tokio_util::sync::CancellationToken;

use crate::execute::Bench;
use crate::files::Files;
use crate::trial::{Case, Trial};
use crate::{Error, Progress, Prover};

const EXPECTATIONS_SHOWN: usize = 12_000;

impl Prover {
    pub fn prove(
        &self,
        terms: &Terms,
        baseline: &Baseline,
        now: &Snapshot,
        last_failed: Option<CheckId>,
        progress: &mut dyn FnMut(Progress<'_>),
        cancel: &CancellationToken,
    ) -> Result<Proof, Error> {
        let before = if baseline.snapshot == now.id() { now.clone() } else { self.tracker.load(baseline.snapshot)? };
        let changes = diff(&before, now);
        let changed: Vec<String> = changes.iter().map(|change| change.path.to_string_lossy().into_owned()).collect();
        let (old, new) = (Files::new(&self.tracker, &before), Files::new(&self.tracker, now));
        let (work, release) = (Work { before: &old, after: &new, changed: &changed }, Release::of(terms)?);
        let case = Case { terms, release: &release, work, changes: &changes, before: &before, now };

        let mut checks: Vec<&FrozenCheck> = terms.checks.iter().collect();
        checks.sort_by_key(|check| {
            let is_command = matches!(check.check, Check::Command { .. });
            (check.origin == CheckOrigin::Exam, Some(check.id) != last_failed, is_command, check.origin.is_hidden())
        });
        let (exams, checks): (Vec<_>, Vec<_>) = checks.into_iter().partition(|check| check.origin == CheckOrigin::Exam);
        let mut bench = Bench::new(self, terms, progress, cancel);
        let found = findings::inspect(work, &release);
        let mut trials: Vec<Trial<'_>> = Vec::new();
        let all_hold = |trials: &[Trial<'_>]| trials.iter().all(Trial::holds);
        for check in checks {
            if all_hold(&trials) {
                trials.push(Trial::begin(&mut bench, case, check, baseline)?);
            }
        }
        for at in 0..trials.len() {
            if all_hold(&trials) && found.refusals.is_empty() {
                trials[at].confirm(&mut bench)?;
            }
        }
        for exam in exams {
            if all_hold(&trials) && found.refusals.is_empty() {
                trials.push(Trial::begin(&mut bench, case, exam, baseline)?);
            }
        }

        let released: BTreeSet<&str> =
            trials.iter().flat_map(|trial| &trial.plan.released).map(|pin| &*pin.path).collect();
        let pins = trials.iter().flat_map(|trial| trial.plan.restored.iter().chain(&trial.plan.released));
        let changed_pins: BTreeSet<String> = pins.map(|pin| pin.path.clone()).collect();
        let mut findings = found.notes;
        findings.extend(self.changed_expectations(&changes, &released)?);
        findings.extend(out_of_sight(&before, now, &changes));
        let mut exceptions = found.exceptions;
        if !changes.is_empty() && changes.iter().all(Change::is_ignored) {
            exceptions.push("only git-ignored files changed, so no other checkout will have this work".to_owned());
        }
        exceptions.extend((!released.is_empty()).then(|| {
            format!("may-edit let these pinned files change: {}", Vec::from_iter(released.iter().copied()).join(", "))
        }));
        exceptions.extend(trials.iter().flat_map(|trial| &trial.exceptions).cloned().collect::<BTreeSet<_>>());
        let turned_green = trials.iter().any(|trial| trial.result.turned_green);
        let outcomes = [
            (
                Rule::Checks,
                if all_hold(&trials[..trials.len() - usize::from(trials.last().is_some_and(Trial::is_exam))]) {
                    RuleOutcome::Held
                } else {
                    RuleOutcome::Refused
                },
            ),
            (Rule::UndoControl, if turned_green { RuleOutcome::Held } else { RuleOutcome::NotApplied }),
        ];
        let rules = outcomes.map(|(rule, outcome)| RuleReport { rule, outcome, detail: String::new() }).into();
        Ok(Proof {
            rules,
            results: trials.into_iter().map(|trial| trial.result).collect(),
            refusals: found.refusals,
            findings,
            exceptions,
            changed_pins: changed_pins.into_iter().collect(),
            ..Proof::of(now.id())
        })
    }

    fn changed_expectations(&self, changes: &[Change], released: &BTreeSet<&str>) -> Result<Option<String>, Error> {
        let is_released = |change: &&Change| change.old.is_some() && released.contains(&*change.path.to_string_lossy());
        let edited: Vec<Change> = changes.iter().filter(is_released).cloned().collect();
        if edited.is_empty() {
            return Ok(None);
        }
        let patch = self.tracker.render(&edited, EXPECTATIONS_SHOWN)?;
        Ok(Some(format!("These expectations changed under may-edit. Check that the request calls for each:\n{patch}")))
    }
}

/// Changes that the diff, and so the review and the receipt, would not show.
fn out_of_sight(before: &Snapshot, now: &Snapshot, changes: &[Change]) -> Vec<String> {
    let shown = |path: &std::path::Path| path.display().to_string();
    let appeared = now
        .skipped()
        .iter()
        .filter(|folder| folder.kind == FolderKind::Dependencies && !before.skipped().contains(folder));
    let folders: Vec<String> = appeared.map(|folder| shown(&folder.path)).collect();
    let newly_ignored =
        |entry: &&jeden_workspace::Entry| entry.ignored && before.get(&entry.path).is_some_and(|old| !old.ignored);
    let rules_changed = changes.iter().any(|change| change.path.ends_with(".gitignore"));
    let entries = if rules_changed { now.entries() } else { &[] };
    let ignored: Vec<String> = entries.iter().filter(newly_ignored).map(|entry| shown(&entry.path)).collect();
    [("New dependency folders, whose files are not in the diff", folders), ("Newly git-ignored", ignored)]
        .into_iter()
        .filter(|(_, paths)| !paths.is_empty())
        .map(|(what, paths)| format!("{what}: {}", name::list(paths)))
        .collect()
}
