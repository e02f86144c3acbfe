//! Retained work for a person: each criterion with its verdict and evidence and, if work stays open, how to go on.

use std::fmt::{self, Display, Formatter};
use std::io;

use anstyle::Style;
use jeden_config::communication::Effective;
use jeden_contracts::blocker::Blocker;
use jeden_contracts::completion::{Criterion, Status, Summary, Task};
use jeden_contracts::terms::{Check, CheckOrigin};
use jeden_contracts::text::counted;
use jeden_contracts::view::{CheckView, RequestView, SummaryView};
use jeden_engine::Runner;

use super::style::{BAD, BOLD, DIM, GOOD, NAME, WARN, hanging, one_line, printable};
use super::{Format, hints, rules};
use crate::flags::RunFlags;

/// How much of a failing check's output is shown.
const OUTPUT_LINES: usize = 10;

pub struct SummaryText<'a> {
    pub summary: &'a Summary,
    pub shown: Effective,
    /// Those of the invocation that has just ended.
    pub flags: &'a RunFlags,
}

impl<'a> SummaryText<'a> {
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

    fn ending(&self, f: &mut Formatter<'_>, view: &SummaryView<'_>) -> fmt::Result {
        let Summary { session, completion, isolation, .. } = self.summary;
        let (status, style) = (completion.status, status_style(completion.status));
        let detail = match (view.blocker, &view.grade_in_words) {
            (_, Some(grade)) => format!(" {grade}"),
            (Some(blocker), None) => cause(status, blocker),
            (None, None) => String::new(),
        };
        writeln!(f, "\n{style}{status}{style:#}{detail}")?;
        write!(f, "{}", outdated_note(view))?;
        let (revision, calls, spent) = (completion.revision, counted(view.calls, "model call"), &view.spent);
        writeln!(f, "{DIM}session {session}, revision {revision}; {calls}, {spent}{DIM:#}")?;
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
        } else if !view.next_steps.is_empty() {
            let commands = hints::next_commands(view, self.flags);
            match *self.flags == RunFlags::default() {
                true => writeln!(f, "\nTo go on ({}):", hints::FORGOTTEN)?,
                false => writeln!(f, "\nTo go on:")?,
            }
            commands.iter().try_for_each(|command| writeln!(f, "  {BOLD}{}{BOLD:#}", printable(command)))?;
        }
        Ok(())
    }
}

impl Display for SummaryText<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (completion, view) = (&self.summary.completion, SummaryView::of(self.summary));
        self.answer(f)?;
        if self.shown.progress {
            write_report(f, self.summary)?;
            view.requests.iter().try_for_each(|request| write_request(f, request))?;
        }
        if self.shown.progress || !completion.complete { self.ending(f, &view) } else { Ok(()) }
    }
}

/// What follows the status on its line, without saying either it or the operation twice.
fn cause(status: Status, Blocker { cause: operation, message, .. }: &Blocker) -> String {
    let message = hanging(message, 2);
    match message.strip_prefix(&format!("{status} ")) {
        Some(rest) => format!(" {rest}"),
        None if message.starts_with(&format!("the {operation} ")) => format!(": {message}"),
        None => format!(" {operation}: {message}"),
    }
}

pub fn write_report(f: &mut Formatter<'_>, summary: &Summary) -> fmt::Result {
    let Some(report) = &summary.completion.report else { return Ok(()) };
    writeln!(f, "\n{BOLD}Delivery report{BOLD:#} {DIM}(the executor's own account){DIM:#}")?;
    for (name, part) in report.parts() {
        writeln!(f, "  {name:<13}  {:<14}  {}", part.status.to_string(), one_line(&part.explanation, 200))?;
    }
    Ok(())
}

pub fn write_request(f: &mut Formatter<'_>, request: &RequestView<'_>) -> fmt::Result {
    let (id, prompt, status) = (request.id, one_line(request.prompt, 100), request.status);
    writeln!(f, "\n{NAME}{id}{NAME:#} {BOLD}{prompt}{BOLD:#} {DIM}({status}){DIM:#}")?;
    request.tasks.iter().try_for_each(|task| write_task(f, task))?;
    request.checks.iter().try_for_each(|check| write_check(f, check))?;
    request.proof.iter().try_for_each(|proof| rules::write(f, proof))?;
    request.notes_beside_rules().try_for_each(|note| writeln!(f, "  {WARN}note:{WARN:#} {}", hanging(note, 8)))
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

fn write_check(f: &mut Formatter<'_>, view: &CheckView<'_>) -> fmt::Result {
    let (check, before) = (view.frozen, view.before_in_words().unwrap_or("not run before the work"));
    let origin = match check.origin {
        CheckOrigin::Operator => String::new(),
        CheckOrigin::Criterion { task, index } => format!("{task} criterion {index}; "),
        CheckOrigin::Hidden => "hidden; ".to_owned(),
        CheckOrigin::Exam => "the exam; ".to_owned(),
    };
    let subject = one_line(&check.check.to_string(), 120);
    writeln!(f, "  {NAME}{}{NAME:#} {} {subject} {DIM}({origin}{before}){DIM:#}", check.id, mark(view.holds))?;

    let may_show = matches!(check.check, Check::Command { .. }) && !view.is_hidden();
    // Until there is a result, a baseline run that reached no test runner may say why the check cannot work.
    let latest = view.latest.or(view.before.filter(|run| run.census.is_none()));
    match latest.filter(|run| may_show && run.is_red() && view.holds != Some(true)) {
        Some(run) => write_output_end(f, &run.output),
        None => Ok(()),
    }
}

fn write_output_end(f: &mut Formatter<'_>, output: &str) -> fmt::Result {
    let lines: Vec<&str> = output.lines().filter(|line| !line.trim().is_empty()).collect();
    let end = &lines[lines.len().saturating_sub(OUTPUT_LINES)..];
    end.iter().try_for_each(|line| writeln!(f, "       {DIM}| {}{DIM:#}", one_line(line, 200)))
}

/// A line for complete work whose files have changed since; otherwise nothing.
pub fn outdated_note(view: &SummaryView<'_>) -> String {
    if view.outdated.is_empty() {
        return String::new();
    }
    let paths = one_line(&view.outdated.join(", "), 200);
    format!("{WARN}That verdict is about earlier files.{WARN:#} Changed since, and not verified: {paths}\n")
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
