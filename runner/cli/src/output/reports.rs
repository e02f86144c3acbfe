//! `--junit` and `--summary`: how an invocation ended, for CI and for a pull request.
//!
//! An executor may later read these files, so they hold neither the command nor the output of a hidden check.

use std::fmt::{self, Display, Formatter};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{fs, io};

use clap::Args;
use jeden_attest::junit::{self, Case, Outcome, Suite};
use jeden_contracts::completion::{Criterion, Status, Summary, Task};
use jeden_contracts::proof::Proof;
use jeden_contracts::rules::{Approval, RuleReport};
use jeden_contracts::view::{CheckView, RequestView, SummaryView};
use jeden_secrets::Redactor;

use super::style::{one_line, printable};
use super::{rules, shell_line};
use crate::error::{CliError, Result};

#[derive(Debug, Clone, Default, PartialEq, Args)]
pub struct Reports {
    /// Write JUnit XML, with a case for each criterion and check
    #[arg(long, value_name = "FILE", help_heading = "Reports")]
    junit: Option<PathBuf>,
    /// Write Markdown for a pull request
    #[arg(long, value_name = "FILE", help_heading = "Reports")]
    summary: Option<PathBuf>,
}

/// A criterion or a check, as both reports show it.
struct Row {
    name: String,
    outcome: Outcome,
    detail: String,
    output: String,
    duration: Duration,
}

impl Reports {
    /// Runs a command, and reports an error that leaves it without a summary. A path that cannot be written is found
    /// now rather than in the morning, and no earlier run's report outlives a crash of this one.
    pub fn covering_errors<T>(&self, command: impl FnOnce() -> Result<T>) -> Result<T> {
        self.junit.iter().chain(&self.summary).try_for_each(|path| clear(path))?;
        command().inspect_err(|error| drop(self.write_failure(&error.to_string())))
    }

    pub fn real_paths(&self) -> Vec<PathBuf> {
        self.junit.iter().chain(&self.summary).filter_map(|path| real_path(path)).collect()
    }

    pub fn write(&self, summary: &Summary, redactor: impl FnOnce() -> Redactor) -> Result<()> {
        if self.junit.is_none() && self.summary.is_none() {
            return Ok(());
        }
        let (view, redactor) = (SummaryView::of(summary), redactor());
        let cause = view.status_with_cause();
        let ending = match view.status {
            Status::Complete => Outcome::Passed,
            Status::Failed | Status::Interrupted => Outcome::Error(cause),
            _ => Outcome::Failed(cause),
        };
        let rows = view.current_requests().flat_map(rows);
        let ending = Row { output: grade_and_rules(&view, &summary.completion.rules), ..Row::ending(ending) };
        self.save(rows.chain([ending]).collect(), &Markdown(summary).to_string(), &redactor)
    }

    fn write_failure(&self, message: &str) -> Result<()> {
        let markdown = format!("## Not verified: failed\n\n{}", fenced(message));
        let ending = Row::ending(Outcome::Error(message.to_owned()));
        self.save(vec![ending], &markdown, &Redactor::new([""; 0]))
    }

    fn save(&self, rows: Vec<Row>, markdown: &str, redactor: &Redactor) -> Result<()> {
        if let Some(path) = &self.junit {
            let cases = rows.into_iter().map(|row| row.into_case(redactor)).collect();
            let mut xml = Vec::new();
            junit::write(&[Suite { name: "jeden".into(), started: SystemTime::now(), cases }], &mut xml)?;
            write_file(path, &xml)?;
        }
        self.summary.iter().try_for_each(|path| write_file(path, redactor.redact(markdown).as_bytes()))
    }
}

/// Comes before the work.
pub fn clear(path: &Path) -> Result<()> {
    make_way(path).map_err(|error| CliError::Usage(cannot_write(path, &error)))
}

/// The file does not exist yet, but its folder does.
pub fn real_path(path: &Path) -> Option<PathBuf> {
    Some(Path::new(".").join(path).parent()?.canonicalize().ok()?.join(path.file_name()?))
}

/// Leaves no file behind, so that a report in the workspace is no part of the work.
fn make_way(path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    if is_stream(path) {
        return Ok(());
    }
    if path.symlink_metadata().is_ok_and(|found| found.is_dir()) {
        return Err(io::Error::other("it is a folder; name a file"));
    }
    // The executor may have put a link here.
    let _ = fs::remove_file(path);
    fs::File::create_new(path).and_then(|_| fs::remove_file(path))
}

pub fn write_file(path: &Path, content: &[u8]) -> Result<()> {
    let opened = make_way(path).and_then(|()| fs::File::options().create(true).append(true).open(path));
    opened.and_then(|mut file| file.write_all(content)).map_err(|error| CliError::Failed(cannot_write(path, &error)))
}

/// Such as `/dev/stdout`, behind which there may be a log.
fn is_stream(path: &Path) -> bool {
    path.starts_with("/proc") || path.starts_with("/dev") && !path.starts_with("/dev/shm")
}

fn cannot_write(path: &Path, error: &io::Error) -> String {
    format!("cannot write the report {}: {error}", path.display())
}

fn rows(request: &RequestView<'_>) -> Vec<Row> {
    let of_task = |&task: &&Task| task.criteria.iter().map(|it| Row::criterion(request, task, it)).collect::<Vec<_>>();
    request.tasks.iter().flat_map(of_task).chain(request.checks.iter().map(Row::check)).collect()
}

/// The rules are no cases of their own, which would count one refusal as several failures.
fn grade_and_rules(view: &SummaryView<'_>, rules: &[RuleReport]) -> String {
    let line = |RuleReport { rule, outcome, detail }: &RuleReport| {
        format!("{}: {} ({detail})", rule.title(), rules::outcome_in_words(*outcome))
    };
    let lines: Vec<String> = view.grade_in_words.iter().cloned().chain(rules.iter().map(line)).collect();
    lines.join("\n")
}

impl Row {
    fn new(name: String, outcome: Outcome, detail: String) -> Self {
        Self { name, outcome, detail, output: String::new(), duration: Duration::ZERO }
    }

    fn ending(outcome: Outcome) -> Self {
        Self::new("the work is verified".into(), outcome, String::new())
    }

    fn criterion(request: &RequestView<'_>, task: &Task, criterion: &Criterion) -> Self {
        let Criterion { index, text, finding, .. } = criterion;
        let outcome = match (request.refusal_of(criterion), finding.satisfied) {
            (Some(refusal), _) => Outcome::Failed(refusal.to_owned()),
            (None, Some(false)) => Outcome::Failed(finding.explanation.clone()),
            (None, Some(true)) => Outcome::Passed,
            (None, None) => Outcome::Skipped("not judged".into()),
        };
        let evidence: Vec<_> = finding.evidence.iter().map(|seen| seen.subject.as_str()).collect();
        let row = Self::new(format!("{}.{index} {text}", task.id), outcome, evidence.join("; "));
        Self { output: finding.explanation.clone(), ..row }
    }

    fn check(check: &CheckView<'_>) -> Self {
        let name = format!("{} {}", check.id(), check.public_name());
        let detail = check.before_in_words().unwrap_or_default().to_owned();
        let Some(run) = check.latest else {
            return Self::new(name, Outcome::Skipped("not run on a final answer".into()), detail);
        };
        let outcome = check.refusal.map_or(Outcome::Passed, |refusal| Outcome::Failed(refusal.to_owned()));
        let output = if check.is_hidden() { String::new() } else { run.output.clone() };
        Self { output, duration: Duration::from_millis(run.duration_ms), ..Self::new(name, outcome, detail) }
    }

    fn into_case(mut self, redactor: &Redactor) -> Case {
        let clean = |text: &str| redactor.redact(text).into_owned();
        if let Outcome::Skipped(reason) = &mut self.outcome {
            *reason = one_line(&clean(reason), 300);
        }
        if let Outcome::Failed(reason) | Outcome::Error(reason) = &mut self.outcome {
            self.output = format!("{reason}\n{}", self.output);
            *reason = one_line(&clean(reason), 300);
        }
        Case {
            name: one_line(&clean(&self.name), 200),
            duration: self.duration,
            outcome: self.outcome,
            output: clean(&self.output),
        }
    }
}

struct Markdown<'s>(&'s Summary);

impl Display for Markdown<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (Summary { session, completion: state, isolation, .. }, view) = (self.0, SummaryView::of(self.0));
        match state.grade {
            Some(grade) => writeln!(f, "## Verified: {grade}\n\nThat is: {}.\n", grade.meaning())?,
            None => writeln!(f, "## Not verified: {}\n", state.status)?,
        }
        if let Some(blocker) = &state.blocker {
            writeln!(f, "{}", fenced(&blocker.message))?;
        }
        view.current_requests().try_for_each(|request| write_request(f, request))?;
        if !state.text.trim().is_empty() {
            writeln!(f, "The executor's own account:\n\n{}", fenced(&state.text))?;
        }
        let branch = isolation.as_ref().map(|isolation| format!(", branch `{}`", isolation.branch)).unwrap_or_default();
        writeln!(f, "Session `{session}`{branch}; {} model calls, {}.", view.calls, view.spent)
    }
}

fn write_request(f: &mut Formatter<'_>, request: &RequestView<'_>) -> fmt::Result {
    writeln!(f, "**Objective:** {}\n", inline(request.prompt))?;
    let rows = rows(request);
    if !rows.is_empty() {
        writeln!(f, "| Result | Criterion or check | Detail |\n|---|---|---|")?;
    }
    for Row { name, outcome, detail, .. } in &rows {
        let (word, detail) = match outcome {
            Outcome::Passed => ("✓ holds", detail),
            Outcome::Failed(reason) | Outcome::Error(reason) => ("✗ fails", reason),
            Outcome::Skipped(reason) => ("· open", reason),
        };
        writeln!(f, "| {word} | {} | {} |", inline(name), inline(detail))?;
    }
    writeln!(f)?;
    request.proof.iter().try_for_each(|proof| write_rules(f, proof))?;
    request.notes_beside_rules().try_for_each(|note| writeln!(f, "**Note:** {}\n", inline(note)))
}

fn write_rules(f: &mut Formatter<'_>, proof: &Proof) -> fmt::Result {
    if !proof.rules.is_empty() {
        writeln!(f, "| Outcome | Rule | Detail |\n|---|---|---|")?;
        for RuleReport { rule, outcome, detail } in &proof.rules {
            writeln!(f, "| {} | {} | {} |", rules::outcome_in_words(*outcome), rule.title(), inline(detail))?;
        }
        writeln!(f)?;
    }
    for Approval { test, diff } in &proof.approvals {
        let flag = shell_line(["--may-change", test]);
        writeln!(f, "**Needs approval:** {}\n\n{}", inline(&flag), fenced(diff))?;
    }
    if proof.unnoticed.is_empty() {
        return Ok(());
    }
    writeln!(f, "**No check notices the changes at:** {}\n", inline(&rules::places(&proof.unnoticed)))
}

/// Text that stays text on one line: no markup, link or mention can come of it.
fn inline(text: &str) -> String {
    let escape = |c: char| match c {
        '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' => format!("\\{c}"),
        '<' => "&lt;".to_owned(),
        '&' => "&amp;".to_owned(),
        '@' => "@&#8203;".to_owned(),
        _ => c.to_string(),
    };
    one_line(text, 500).chars().map(escape).collect()
}

fn fenced(text: &str) -> String {
    jeden_ledger::browse::fenced("text", &printable(text.trim())) + "\n"
}
