//! Faults in a request's terms, found before they are frozen.

use std::path::Path;

use jeden_contracts::proof::{Baseline, Census, CheckRun};
use jeden_contracts::terms::{Base, Check, CheckOrigin, Exam, Terms};
use jeden_verifier::census::name;
use jeden_verifier::{pinning, tree};

use crate::Prover;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{cause}")]
pub struct Objection {
    /// Whose fault it is; `None` for intake's `mayEdit` and `knownFailing`.
    pub origin: Option<CheckOrigin>,
    pub cause: String,
}

fn object(origin: impl Into<Option<CheckOrigin>>, cause: String) -> Result<(), Objection> {
    Err(Objection { origin: origin.into(), cause })
}

pub(crate) fn is_inside(path: &str) -> bool {
    tree::join("", path).is_some_and(|inside| !inside.is_empty()) && !path.split('/').any(|part| part == "..")
}

/// What can be told without running anything.
pub fn vet_terms(terms: &Terms) -> Result<(), Objection> {
    let operator = Some(CheckOrigin::Operator);
    for (origin, globs) in
        [(operator, &terms.protect), (operator, &terms.allowed.may_edit), (None, &terms.proposed.may_edit)]
    {
        pinning::globs(globs).map_err(|error| Objection { origin, cause: error.to_string() })?;
    }
    for check in &terms.checks {
        match &check.check {
            Check::Command { command } if command.trim().is_empty() => {
                object(check.origin, "a check's command is empty; give the command that must exit 0".to_owned())?;
            }
            Check::File { file: path, .. } | Check::Absent { absent: path } if !is_inside(path) => {
                object(
                    check.origin,
                    format!("`{path}` is not inside the workspace; give a relative path without `..`"),
                )?;
            }
            _ => {}
        }
    }
    match terms.exam.iter().flat_map(|exam| &exam.files).find(|file| !is_inside(&file.path)) {
        Some(file) => {
            object(CheckOrigin::Exam, format!("`{}` is not inside the workspace; give a relative path", file.path))
        }
        None => Ok(()),
    }
}

impl Prover {
    pub fn vet(&self, terms: &Terms, baseline: &Baseline) -> Result<(), Objection> {
        vet_terms(terms)?;
        let mut faults = Vec::new();
        for check in &terms.checks {
            let run = baseline.runs.iter().find(|run| run.check == check.id);
            let (Check::Command { command }, Some(run)) = (&check.check, run) else { continue };
            if let Some(reason) = cannot_start(command, run) {
                let cause = match check.origin {
                    // This ends up in reports, which hold nothing of a hidden check.
                    CheckOrigin::Hidden => format!(
                        "hidden check {} cannot start; `jeden baseline --check` with its command shows why",
                        check.id
                    ),
                    _ => format!("`{command}` cannot start ({reason}); give a command that runs here"),
                };
                return object(check.origin, cause);
            }
            match (check.origin, &terms.exam) {
                (CheckOrigin::Exam, Some(exam)) => self.vet_exam(exam, run, baseline)?,
                (origin, _) if origin.is_hidden() => {}
                _ => faults.extend(run.census.iter().flat_map(Census::faults)),
            }
        }
        vet_known_failing(&terms.proposed.known_failing, &faults)
    }

    fn vet_exam(&self, exam: &Exam, run: &CheckRun, baseline: &Baseline) -> Result<(), Objection> {
        let snapshot = self.tracker.load(baseline.snapshot).unwrap_or_default();
        let exists = |path: &String| snapshot.get(path).is_some() || !snapshot.under(path).is_empty();
        let mut paths = exam.files.iter().filter_map(|file| tree::join("", &file.path));
        let is_malformed = |path: &str| {
            let lines: Vec<&str> = run.output.lines().collect();
            let is_error = |line: &&str| line.contains("SyntaxError") || line.contains("IndentationError");
            path.ends_with(".py") && lines.windows(4).any(|near| near[0].contains(path) && near.iter().any(is_error))
        };
        let cause = if let Some(path) = paths.find(exists) {
            format!("the exam would overwrite {path}; give it new files only")
        } else if run.census.as_ref().is_some_and(Census::is_empty) {
            format!("the exam's command runs no test; make it run the exam's files. It printed:\n{}", run.output)
        } else if !run.is_red() {
            "the exam passes before any work, so it proves nothing; test the behaviour that the request asks for"
                .to_owned()
        } else if exam.files.iter().any(|file| is_malformed(&file.path)) {
            format!("the exam has a syntax error:\n{}", run.output)
        } else {
            return Ok(());
        };
        object(CheckOrigin::Exam, cause)
    }
}

/// A program or script that the work is yet to create does not count: that check merely fails.
fn cannot_start<'a>(command: &str, run: &'a CheckRun) -> Option<&'a str> {
    let is_word =
        |name: &str| command.split(|c: char| c.is_whitespace() || ";&|()".contains(c)).any(|word| word == name);
    let is_fatal = |line: &&str| {
        let from_shell = ["sh: ", "/bin/sh: ", "/usr/bin/sh: "].iter().any(|shell| line.starts_with(shell));
        let missing = line.strip_suffix(": not found").or_else(|| line.strip_suffix(": command not found"));
        let program = missing.and_then(|rest| rest.rsplit(": ").next());
        let module = line.split_once(": No module named ").map(|(_, module)| module);
        (from_shell && run.exit_code == Some(2) && line.to_lowercase().contains("syntax error"))
            || (from_shell
                && program.is_some_and(|name| is_word(name) && (!name.contains('/') || name.starts_with('/'))))
            || module.is_some_and(|name| {
                is_word(name) && ["pytest", "tox", "nox", "mypy", "ruff", "coverage"].contains(&name)
            })
    };
    run.output.lines().find(is_fatal).filter(|_| !run.succeeded)
}

fn vet_known_failing(patterns: &[String], faults: &[&str]) -> Result<(), Objection> {
    if let Some(idle) = patterns.iter().find(|pattern| !faults.iter().any(|test| name::covers(pattern, test))) {
        let failing = if faults.is_empty() { "none".to_owned() } else { name::list(faults) };
        return object(
            None,
            format!("knownFailing names `{idle}`, which did not fail at the baseline (failing: {failing})"),
        );
    }
    let is_covered = |test: &&str| patterns.iter().any(|pattern| name::covers(pattern, test));
    if !patterns.is_empty() && faults.iter().all(is_covered) {
        let cause = "knownFailing covers every failure at the baseline; leave out those that the request is to fix";
        return object(None, cause.to_owned());
    }
    Ok(())
}

/// Tests outside the workspace cannot be put back as the base had them, so a change among them cannot be judged.
pub fn vet_outside(base: &Base, baseline: &Baseline, workspace: &Path) -> Result<(), String> {
    for test in baseline.outside.keys().filter_map(|path| workspace.join(path).canonicalize().ok()) {
        let folder = test.parent().unwrap_or(&test);
        if base.touched_outside.iter().any(|touched| touched.starts_with(folder)) {
            return Err(format!(
                "the change touches {}, where the checks have tests outside the workspace; run jeden prove from a \
                 folder that holds both",
                folder.display()
            ));
        }
    }
    Ok(())
}
