//! The criteria and checks of a run, one to a row.

use std::time::Duration;

use jeden_attest::junit::{Case, Outcome};
use jeden_contracts::completion::{Criterion, Status, Summary, Task};
use jeden_contracts::rules::RuleReport;
use jeden_contracts::view::{CheckView, RequestView, SummaryView};
use jeden_secrets::Redactor;

use crate::text::one_line;

/// A criterion or a check, as both reports show it.
pub(crate) struct Row {
    pub name: String,
    pub outcome: Outcome,
    pub detail: String,
    output: String,
    duration: Duration,
}

/// A case for each criterion and check, and one for the ending.
pub fn cases(summary: &Summary, redactor: &Redactor) -> Vec<Case> {
    let view = SummaryView::of(summary);
    let cause = view.status_with_cause();
    let ending = match view.status {
        Status::Complete => Outcome::Passed,
        Status::Failed | Status::Interrupted => Outcome::Error(cause),
        _ => Outcome::Failed(cause),
    };
    let ending = Row { output: grade_and_rules(&view, &summary.completion.rules), ..Row::ending(ending) };
    view.current_requests().flat_map(rows).chain([ending]).map(|row| row.into_case(redactor)).collect()
}

/// For a run that ended without a summary.
pub fn failure(message: &str) -> Case {
    Row::ending(Outcome::Error(message.to_owned())).into_case(&Redactor::default())
}

pub(crate) fn rows(request: &RequestView<'_>) -> Vec<Row> {
    let of_task = |&task: &&Task| task.criteria.iter().map(|it| Row::criterion(request, task, it)).collect::<Vec<_>>();
    request.tasks.iter().flat_map(of_task).chain(request.checks.iter().map(Row::check)).collect()
}

/// The rules are no cases of their own, which would count one refusal as several failures.
fn grade_and_rules(view: &SummaryView<'_>, rules: &[RuleReport]) -> String {
    let line = |RuleReport { rule, outcome, detail }: &RuleReport| {
        format!("{}: {} ({detail})", rule.title(), outcome.in_words())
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
