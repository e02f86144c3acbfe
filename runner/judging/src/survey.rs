//! What a pursuit would find at its baseline, before anything is spent on a model.

use std::collections::BTreeSet;
use std::path::Path;

use jeden_contracts::CheckId;
use jeden_contracts::proof::{Baseline, Census, CheckRun, Runner};
use jeden_contracts::terms::{Check, CheckOrigin, FrozenCheck, Terms};
use jeden_home::{Home, OperationError, secrets};
use jeden_verifier::prove;
use serde::Serialize;

use crate::scratch::{Scratch, Watcher};

#[derive(Debug, Clone, Default)]
pub struct SurveyOptions {
    pub checks: Vec<String>,
    /// The protected and released globs; its checks are ignored.
    pub terms: Terms,
    /// How often each check runs in a scratch view.
    pub runs: usize,
}

#[derive(Debug, Serialize)]
pub struct Survey {
    pub sandbox: &'static str,
    /// No check was given, so the project's own test command was tried.
    pub suggested: bool,
    pub checks: Vec<CheckSurvey>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct CheckSurvey {
    pub command: String,
    /// In every run.
    pub passes: bool,
    /// Of the quickest run, which had its build cache.
    pub duration_ms: u64,
    pub runners: Vec<Runner>,
    pub tests: Option<usize>,
    pub failing: Vec<String>,
    pub flaky: BTreeSet<String>,
    /// Some runs passed and others failed.
    pub unsteady: bool,
    pub pinned: Vec<String>,
    /// Whether a run in the workspace itself ended like one in a scratch view.
    pub view_agrees: bool,
    /// Of the first run.
    pub output: String,
}

pub fn survey(
    home: &Home,
    workspace: &Path,
    options: SurveyOptions,
    watcher: Watcher<'_>,
) -> Result<Survey, OperationError> {
    let scratch = Scratch::new(home, workspace, Vec::new(), watcher)?;
    let tree = scratch.tracker.snapshot().map_err(OperationError::machine)?;
    let suggested = options.checks.is_empty();
    let commands = if suggested { Vec::from_iter(scratch.prover.suggest(&tree)) } else { options.checks };
    if commands.is_empty() {
        return Err(OperationError::Usage(
            "this project has no test command that jeden knows; give one with --check".into(),
        ));
    }
    let freeze = |(command, id): (&String, usize)| FrozenCheck {
        id: CheckId(id),
        origin: CheckOrigin::Operator,
        check: Check::Command { command: command.clone() },
        pipefail: false,
    };
    let terms = Terms { checks: commands.iter().zip(1..).map(freeze).collect(), ..options.terms };
    let objection = |objection: jeden_proof::Objection| OperationError::Usage(objection.cause);
    jeden_proof::vet_terms(&terms).map_err(objection)?;

    let first = scratch.run(&terms, &tree, watcher)?;
    scratch.prover.vet(&terms, &Baseline::new(tree.id(), first.clone())).map_err(objection)?;
    let mut rounds = vec![first];
    for _ in 1..options.runs {
        rounds.push(scratch.run(&terms, &tree, watcher)?);
    }
    let mut checks = Vec::new();
    for (at, (check, command)) in terms.checks.iter().zip(commands).enumerate() {
        (watcher.status)(format!("running {} in the workspace itself", check.check));
        let in_place =
            scratch.prover.run_in_place(check, &command, &tree, watcher.cancel).map_err(OperationError::machine)?;
        let pinned = scratch.prover.pinned(&terms, check, &tree).map_err(OperationError::machine)?;
        let runs: Vec<&CheckRun> = rounds.iter().map(|round| &round[at]).collect();
        checks.push(compare(command, &runs, &in_place, pinned));
    }
    let redactor = secrets::current(&home.sources(workspace).load()?.settings.secrets, home, workspace);
    secrets::redact_all(
        &redactor,
        checks.iter_mut().flat_map(|check| check.failing.iter_mut().chain([&mut check.output])),
    );
    Ok(Survey { sandbox: scratch.sandbox.level().name(), suggested, checks })
}

fn compare(command: String, runs: &[&CheckRun], in_place: &CheckRun, pinned: Vec<String>) -> CheckSurvey {
    let flaky = prove::flaky(runs.iter().copied());
    let steady_faults = |run: &CheckRun| -> Vec<String> {
        run.census.iter().flat_map(Census::faults).filter(|test| !flaky.contains(*test)).map(str::to_owned).collect()
    };
    let ending = |run: &CheckRun| {
        (run.census.as_ref().map(|census| census.ran), steady_faults(run), run.succeeded || !flaky.is_empty())
    };
    let first = runs[0];
    CheckSurvey {
        command,
        passes: runs.iter().all(|run| !run.is_red()),
        duration_ms: runs.iter().map(|run| run.duration_ms).min().unwrap_or_default(),
        runners: first.census.iter().flat_map(|census| census.runners.clone()).collect(),
        tests: first.census.as_ref().map(|census| census.ran),
        failing: steady_faults(first),
        unsteady: runs.iter().any(|run| run.is_red() != first.is_red()),
        view_agrees: runs.iter().any(|run| ending(run) == ending(in_place)),
        output: first.output.clone(),
        pinned,
        flaky,
    }
}
