//! Retained work for a person: each criterion with its verdict and evidence and, if work stays open, how to go on.

use std::fmt::{self, Display, Formatter};
use std::io;

use anstyle::Style;
use jeden_config::communication::Effective;
use jeden_contracts::completion::{
    Blocker, Completion, Criterion, Request, RequestStatus, Status, Summary, Task, TaskStatus,
};
use jeden_contracts::rules::RuleOutcome;
use jeden_contracts::terms::{Check, CheckOrigin, FrozenCheck};
use jeden_engine::Runner;

use super::style::{BAD, BOLD, DIM, GOOD, NAME, WARN, hanging, one_line, printable};
use super::{Format, hints, rules};
use crate::flags::RunFlags;

/// How much of a failing check's output is shown.
const OUTPUT_LINES: usize = 10;

pub struct SummaryView<'a> {
    pub summary: &'a Summary,
    pub shown: Effective,
    /// Those of the invocation that has just ended.
    pub flags: &'a RunFlags,
}

impl<'a> SummaryView<'a> {
    pub fn of_run(summary: &'a Summary, runner: &Runner, flags: &'a RunFlags) -> Self {
        Self { summary, shown: runner.settings().communication.effective(), flags }
    }

    pub fn print(&self, format: Format) -> io::Result<()> {
        match format {
            Format::Json => super::print_json(self.summary),
            Format::Text => super::print(&self.to_string()),
        }
    }

    fn answer(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let completion = &self.summary.completion;
        let text = self.shown.present(completion.text.trim());
        match completion.complete {
            _ if text.is_empty() => Ok(()),
            true => writeln!(f, "{}", printable(&text)),
            false => writeln!(f, "{DIM}The last answer, which is not verified: {}{DIM:#}", printable(&text)),
        }
    }

    pub fn report(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Some(report) = &self.summary.completion.report else { return Ok(()) };
        writeln!(f, "\n{BOLD}Delivery report{BOLD:#} {DIM}(the executor's own account){DIM:#}")?;
        for (name, part) in report.parts() {
            writeln!(f, "  {name:<13}  {:<14}  {}", part.status.to_string(), one_line(&part.explanation, 200))?;
        }
        Ok(())
    }

    pub fn request(&self, f: &mut Formatter<'_>, request: &Request) -> fmt::Result {
        writeln!(
            f,
            "\n{NAME}{}{NAME:#} {BOLD}{}{BOLD:#} {DIM}({}){DIM:#}",
            request.id,
            one_line(&request.prompt, 100),
            request.status
        )?;
        for task in self.summary.completion.tasks_of(request.id) {
            write_task(f, task)?;
        }
        let Some(frozen) = &request.frozen else { return Ok(()) };
        for check in &frozen.terms.checks {
            write_check(f, request, check)?;
        }
        request.proof.iter().try_for_each(|proof| rules::write(f, proof))?;
        for approved in &request.approved {
            note(f, &format!("the review approved the change to {}: {}", approved.test, approved.explanation))?;
        }
        for strike in &request.struck {
            note(f, &format!("the review struck {} from the exam: {}", strike.test, strike.explanation))?;
        }
        for conflict in frozen.terms.exam.iter().flat_map(|exam| &exam.conflicts) {
            note(f, &format!("a visible test may contradict the request: {conflict}"))?;
        }
        let reasons = request.proof.iter().flat_map(|proof| &proof.rules);
        let reasons: Vec<_> = reasons.filter(|report| report.outcome == RuleOutcome::NotApplied).collect();
        let is_news = |exception: &&String| reasons.iter().all(|report| !report.detail.contains(exception.as_str()));
        let later = request.proof.iter().flat_map(|proof| &proof.exceptions).filter(is_news);
        frozen.exceptions.iter().chain(later).try_for_each(|exception| note(f, exception))
    }

    fn ending(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Summary { session, completion, usage, isolation } = self.summary;
        let (status, style) = (completion.status, status_style(completion.status));
        let detail = match (&completion.blocker, completion.grade_in_words()) {
            (_, Some(grade)) => format!(" {grade}"),
            (Some(blocker), None) => cause(status, blocker),
            (None, None) => String::new(),
        };
        writeln!(f, "\n{style}{status}{style:#}{detail}")?;
        write!(f, "{}", outdated_note(completion))?;
        let cost = usage.cost_in_words().map(|cost| format!(", {cost}")).unwrap_or_default();
        let (revision, calls, tokens) = (completion.revision, usage.calls, usage.total_tokens);
        writeln!(f, "{DIM}session {session}, revision {revision}; {calls} model calls, {tokens} tokens{cost}{DIM:#}")?;
        if let Some(isolation) = isolation {
            writeln!(f, "branch {BOLD}{}{BOLD:#} {DIM}in {}{DIM:#}", isolation.branch, isolation.worktree.display())?;
        }
        if let Some(receipt) = &completion.receipt {
            writeln!(f, "{DIM}receipt {}{DIM:#}", receipt.display())?;
        }
        if completion.proved_base().is_some() {
            if let Some(command) = hints::prove_with_waiver(completion, self.flags) {
                writeln!(f, "\nTo accept it as it is, if you agree:\n  {BOLD}{}{BOLD:#}", printable(&command))?;
            }
        } else if !matches!(status, Status::Complete | Status::Cancelled | Status::Running | Status::Idle) {
            let commands = hints::next_commands(self.summary, self.flags);
            match *self.flags == RunFlags::default() {
                true => writeln!(f, "\nTo go on ({}):", hints::FORGOTTEN)?,
                false => writeln!(f, "\nTo go on:")?,
            }
            commands.iter().try_for_each(|command| writeln!(f, "  {BOLD}{}{BOLD:#}", printable(command)))?;
        }
        Ok(())
    }
}

impl Display for SummaryView<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let completion = &self.summary.completion;
        self.answer(f)?;
        if self.shown.progress {
            self.report(f)?;
            completion.requests.iter().try_for_each(|request| self.request(f, request))?;
        }
        if self.shown.progress || !completion.complete { self.ending(f) } else { Ok(()) }
    }
}

/// What follows the status on its line, without saying either it or the operation twice.
fn cause(status: Status, Blocker { operation, message, .. }: &Blocker) -> String {
    let message = hanging(message, 2);
    match message.strip_prefix(&format!("{status} ")) {
        Some(rest) => format!(" {rest}"),
        None if message.starts_with(&format!("the {operation} ")) => format!(": {message}"),
        None => format!(" {operation}: {message}"),
    }
}

fn write_task(f: &mut Formatter<'_>, task: &Task) -> fmt::Result {
    writeln!(f, "  {NAME}{}{NAME:#} {} {DIM}({}){DIM:#}", task.id, hanging(&task.text, 5), task.status)?;
    for Criterion { index, text, finding, .. } in &task.criteria {
        writeln!(f, "     {} {index}. {}", mark(finding.satisfied), hanging(text, 10))?;
        if !finding.explanation.trim().is_empty() {
            writeln!(f, "          {DIM}{}{DIM:#}", hanging(&finding.explanation, 10))?;
        }
        if !finding.evidence.is_empty() {
            let cited: Vec<_> =
                finding.evidence.iter().map(|seen| format!("{} {}", seen.id, one_line(&seen.subject, 80))).collect();
            writeln!(f, "          {DIM}evidence: {}{DIM:#}", cited.join("; "))?;
        }
    }
    Ok(())
}

fn write_check(f: &mut Formatter<'_>, request: &Request, check: &FrozenCheck) -> fmt::Result {
    let baseline = request.frozen.iter().flat_map(|frozen| &frozen.baseline.runs).find(|run| run.check == check.id);
    let before = baseline.map_or("not run", |run| if run.is_red() { "failed" } else { "passed" });
    let now = request.proof.iter().flat_map(|proof| &proof.results).find(|result| result.run.check == check.id);
    let holds = now.map(|result| result.refusal.is_none() || request.status == RequestStatus::Done);
    let origin = match check.origin {
        CheckOrigin::Operator => String::new(),
        CheckOrigin::Criterion { task, index } => format!("{task} criterion {index}; "),
        CheckOrigin::Hidden => "hidden; ".to_owned(),
        CheckOrigin::Exam => "the exam; ".to_owned(),
    };
    let subject = one_line(&check.check.to_string(), 120);
    writeln!(
        f,
        "  {NAME}{}{NAME:#} {} {subject} {DIM}({origin}{before} before the work){DIM:#}",
        check.id,
        mark(holds)
    )?;

    let may_show = matches!(check.check, Check::Command { .. }) && !check.origin.is_hidden();
    // Until there is a result, a baseline run that reached no test runner may say why the check cannot work.
    let latest = now.map(|result| &result.run).or(baseline.filter(|run| run.census.is_none()));
    match latest.filter(|run| may_show && run.is_red() && holds != Some(true)) {
        Some(run) => write_output_end(f, &run.output),
        None => Ok(()),
    }
}

fn write_output_end(f: &mut Formatter<'_>, output: &str) -> fmt::Result {
    let lines: Vec<&str> = output.lines().filter(|line| !line.trim().is_empty()).collect();
    let end = &lines[lines.len().saturating_sub(OUTPUT_LINES)..];
    end.iter().try_for_each(|line| writeln!(f, "       {DIM}| {}{DIM:#}", one_line(line, 200)))
}

fn note(f: &mut Formatter<'_>, text: &str) -> fmt::Result {
    writeln!(f, "  {WARN}note:{WARN:#} {}", hanging(text, 8))
}

/// A line for complete work whose files have changed since; otherwise nothing.
pub fn outdated_note(completion: &Completion) -> String {
    if !completion.complete || completion.changed_since.is_empty() {
        return String::new();
    }
    let paths = one_line(&completion.changed_since.join(", "), 200);
    format!("{WARN}That verdict is about earlier files.{WARN:#} Changed since, and not verified: {paths}\n")
}

/// Whether the operator has paused any of the work.
pub fn is_on_hold(completion: &Completion) -> bool {
    completion.requests.iter().any(|request| request.status == RequestStatus::Paused)
        || completion.tasks.iter().any(|task| task.status == TaskStatus::Paused)
}

pub fn mark(holds: Option<bool>) -> String {
    match holds {
        Some(true) => format!("{GOOD}✓{GOOD:#}"),
        Some(false) => format!("{BAD}✗{BAD:#}"),
        None => format!("{DIM}·{DIM:#}"),
    }
}

pub fn status_style(status: Status) -> Style {
    match status {
        Status::Complete => GOOD,
        Status::Failed | Status::Blocked => BAD,
        _ => WARN,
    }
}
