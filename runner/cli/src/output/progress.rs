//! Live progress on stderr: a line for each thing that happens and, on a terminal, a spinner under them.

use std::io::{self, IsTerminal, Write};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use jeden_config::communication::Effective;
use jeden_contracts::chat::Stage;
use jeden_contracts::completion::Summary;
use jeden_contracts::event::Event;
use jeden_contracts::tool::{ToolOutcome, ToolStatus};
use jeden_engine::{Approval, ApprovalRequest, CancellationToken, Frontend};
use serde_json::Value;

use super::approval;
use super::style::{BAD, DIM, NAME, WARN, coloured_diff, hanging, hunks, one_line};

/// The width of the time and stage columns.
const MARGIN: usize = 19;
const DIFF_LINES: usize = 24;

pub struct Progress {
    shown: Effective,
    started: Instant,
    spinner: Option<ProgressBar>,
    cancel: CancellationToken,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    stage: Option<Stage>,
    session: Option<String>,
    tasks_shown: usize,
    reasoning: String,
    is_unattended: bool,
}

impl Progress {
    pub fn new(shown: Effective, cancel: CancellationToken) -> Self {
        let spinner = (io::stderr().is_terminal() && shown.progress).then(|| {
            let style = ProgressStyle::with_template("{elapsed:>7.dim}  {spinner:.cyan} {wide_msg:.dim}");
            let spinner =
                ProgressBar::new_spinner().with_style(style.unwrap_or_else(|_| ProgressStyle::default_spinner()));
            spinner.enable_steady_tick(Duration::from_millis(100));
            spinner
        });
        let is_unattended = !(io::stdin().is_terminal() && io::stderr().is_terminal());
        Self {
            shown,
            started: Instant::now(),
            spinner,
            cancel,
            state: Mutex::new(State { is_unattended, ..State::default() }),
        }
    }

    fn line(&self, label: &str, text: &str) {
        let seconds = self.started.elapsed().as_secs_f64();
        let time = match seconds as u64 {
            ..60 => format!("{seconds:.1}s"),
            whole @ ..3600 => format!("{}m{:02}s", whole / 60, whole % 60),
            whole => format!("{}h{:02}m", whole / 3600, whole / 60 % 60),
        };
        let line = format!("{DIM}{time:>7}{DIM:#}  {NAME}{label:<9}{NAME:#} {}\n", text.trim_end());
        // Progress that nobody reads any more is no reason to stop the work.
        let _ = self.without_spinner(|| io::stderr().write_all(super::for_stderr(&line).as_bytes()));
    }

    fn without_spinner<T>(&self, act: impl FnOnce() -> T) -> T {
        match &self.spinner {
            Some(spinner) => spinner.suspend(act),
            None => act(),
        }
    }

    fn doing(&self, activity: String) {
        self.spinner.iter().for_each(|spinner| spinner.set_message(activity.clone()));
    }

    /// The session's id as soon as there is one, and the criteria as soon as they are frozen.
    fn completion(&self, state: &mut State, summary: &Summary) {
        if state.session.replace(summary.session.clone()).is_none() {
            self.line("session", &summary.session);
            state.tasks_shown = summary.completion.tasks.len();
        }
        for task in summary.completion.tasks.iter().skip(state.tasks_shown) {
            self.line("plan", &format!("{} {}", task.id, one_line(&task.text, 160)));
            for criterion in &task.criteria {
                self.line("", &format!("  {}. {}", criterion.index, one_line(&criterion.text, 160)));
            }
        }
        state.tasks_shown = summary.completion.tasks.len();
    }

    fn result(&self, result: &ToolOutcome) {
        match &result.diff {
            _ if self.shown.tool_results => self.line("", &hanging(&result.text, MARGIN)),
            _ if !self.shown.tool_names => {}
            _ if result.status != ToolStatus::Ok => {
                self.line("", &format!("{BAD}✗{BAD:#} {}", one_line(&result.text, 200)))
            }
            Some(diff) if self.shown.code => {
                let mut lines: Vec<&str> = hunks(diff).take(DIFF_LINES + 1).collect();
                lines.iter_mut().skip(DIFF_LINES).for_each(|line| *line = "…");
                if !lines.is_empty() {
                    self.line(
                        "",
                        &coloured_diff(&lines.join("\n")).trim_end().replace('\n', &format!("\n{:MARGIN$}", "")),
                    );
                }
            }
            _ => {}
        }
    }
}

impl Frontend for Progress {
    fn event(&self, event: Event) {
        let state = &mut *self.state.lock().unwrap_or_else(PoisonError::into_inner);
        let stage = state.stage.map_or("", Stage::as_str);
        if !state.reasoning.is_empty() && !matches!(event, Event::ReasoningDelta { .. }) {
            self.line("thinking", &format!("{DIM}{}{DIM:#}", hanging(&std::mem::take(&mut state.reasoning), MARGIN)));
        }
        match event {
            Event::Warning { message } => {
                self.line("", &format!("{WARN}warning:{WARN:#} {}", hanging(&message, MARGIN)))
            }
            Event::ReasoningDelta { text } if self.shown.reasoning => state.reasoning += &text,
            Event::ToolCall { tool, input, .. } if self.shown.tool_calls => {
                self.line(stage, &hanging(&format!("{tool} {input}"), MARGIN));
            }
            Event::ToolCall { tool, input, .. } if self.shown.tool_names => {
                let call = one_line(&format!("{tool} {}", subject(&input)), 100);
                self.line(stage, &call);
                self.doing(call);
            }
            Event::ToolResult { result, .. } => {
                self.result(&result);
                self.doing(format!("{stage}: waiting for the model"));
            }
            Event::Stage { stage } => {
                if state.stage.replace(stage) != Some(stage) && self.shown.progress {
                    self.line(stage.as_str(), purpose(stage));
                }
                self.doing(format!("{stage}: waiting for the model"));
            }
            _ if !self.shown.progress => {}
            Event::Status { message } => {
                self.line("jeden", &hanging(&message, MARGIN));
                self.doing(one_line(&message, 100));
            }
            Event::AssistantMessage { text } => self.line(stage, &hanging(&text, MARGIN)),
            Event::Interjection { text } => self.line("operator", &hanging(&text, MARGIN)),
            Event::Completion { state: summary } => self.completion(state, &summary),
            Event::TextDelta { .. } | Event::ReasoningDelta { .. } | Event::ToolCall { .. } => {}
        }
    }

    fn approve(&self, request: &ApprovalRequest<'_>) -> Approval {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        if state.is_unattended {
            return Approval::NobodyToAsk;
        }
        let approval = self.without_spinner(|| approval::ask(request, &self.cancel));
        state.is_unattended = approval == Approval::NobodyToAsk;
        approval
    }

    fn ask(&self, question: &str, options: &[String]) -> Option<String> {
        let is_unattended = self.state.lock().unwrap_or_else(PoisonError::into_inner).is_unattended;
        (!is_unattended).then(|| self.without_spinner(|| approval::question(question, options, &self.cancel)))?
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.spinner.iter().for_each(ProgressBar::finish_and_clear);
    }
}

pub fn purpose(stage: Stage) -> &'static str {
    match stage {
        Stage::Intake => "turning the request into criteria",
        Stage::Exam => "writing hidden tests",
        Stage::Execution => "working",
        Stage::Review => "judging the evidence",
        Stage::Compaction => "summarising the work so far",
        Stage::Ask => "looking for the answer",
    }
}

/// The input that says most about a call.
pub fn subject(input: &Value) -> &str {
    let keys = ["command", "expr", "query", "path", "from", "url", "name", "op"];
    keys.iter().find_map(|key| input[key].as_str()).or_else(|| input["patterns"][0].as_str()).unwrap_or_default()
}
