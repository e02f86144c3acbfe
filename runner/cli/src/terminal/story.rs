//! A turn's events as text: what is printed for good, and the line that is still arriving.

use std::fmt::Write;
use std::mem;

use jeden_config::communication::Effective;
use jeden_contracts::chat::Stage;
use jeden_contracts::completion::Summary;
use jeden_contracts::event::Event;
use jeden_contracts::tool::{ToolOutcome, ToolStatus};
use jeden_turns::Outcome;

use super::layout::{Markdown, rows, size, wrapped};
use super::tasks;
use crate::flags::RunFlags;
use crate::output::outcome::{stop_line, unverified_mark};
use crate::output::progress::{purpose, subject};
use crate::output::style::{BAD, BOLD, DIM, NAME, WARN, coloured_diff, hanging, hunks, one_line, printable};
use crate::output::summary::SummaryText;

const DIFF_LINES: usize = 40;
/// A line that goes on for longer is broken, so that redrawing it stays cheap.
const LONGEST_LINE: usize = 4096;

pub struct Story {
    shown: Effective,
    unprinted: String,
    stream: Option<Stream>,
    /// The last text of the executor's that was shown.
    said: String,
    /// A diff that the user has just approved, and need not see again.
    pub approved: String,
    pub activity: String,
    pub latest: Option<Summary>,
    stage: Stage,
}

#[derive(Default)]
struct Stream {
    is_reasoning: bool,
    whole: String,
    line: String,
    markdown: Markdown,
}

impl Stream {
    /// Returns the lines that `text` completes.
    fn push(&mut self, text: &str) -> String {
        let mut complete = String::new();
        for piece in text.split_inclusive('\n') {
            self.line += piece;
            if piece.ends_with('\n') || self.line.len() > LONGEST_LINE {
                complete += &(paint(&mem::take(&mut self.line), &mut self.markdown, self.is_reasoning) + "\n");
            }
        }
        complete
    }

    fn finish(&mut self) -> String {
        if self.line.is_empty() { String::new() } else { self.push("\n") }
    }
}

fn paint(line: &str, markdown: &mut Markdown, is_reasoning: bool) -> String {
    let line = printable(line.trim_end());
    if is_reasoning { format!("  {DIM}{line}{DIM:#}") } else { markdown.paint(&line) }
}

impl Story {
    pub fn new(shown: Effective) -> Self {
        let [unprinted, said, approved] = Default::default();
        let activity = "starting".to_owned();
        Self { shown, unprinted, stream: None, said, approved, activity, latest: None, stage: Stage::Intake }
    }

    pub fn take_unprinted(&mut self) -> String {
        wrapped(&mem::take(&mut self.unprinted))
    }

    /// The rows of the line that is still arriving.
    pub fn arriving(&self) -> Vec<String> {
        let unfinished = self.stream.iter().filter(|stream| !stream.line.is_empty());
        let painted = unfinished.map(|stream| paint(&stream.line, &mut { stream.markdown }, stream.is_reasoning));
        painted.flat_map(|line| rows(&line, size().0 - 1)).collect()
    }

    pub fn tell(&mut self, event: Event) {
        match event {
            Event::TextDelta { text } if self.shown.progress => self.stream(&text, false),
            Event::ReasoningDelta { text } if self.shown.reasoning => self.stream(&text, true),
            Event::TextDelta { .. } | Event::ReasoningDelta { .. } => {}
            event => {
                self.end_stream();
                self.happened(event);
            }
        }
    }

    /// The answer, unless it was just streamed, and what became of it.
    pub fn conclude(&mut self, outcome: &Outcome) {
        self.end_stream();
        match outcome {
            Outcome::Planned(summary) if !self.shown.progress => self.line(&tasks::list(Some(summary))),
            Outcome::Worked { summary, .. } | Outcome::Planned(summary) => self.verdict(summary),
            Outcome::Proved(summary) => {
                let shown = Effective { progress: true, ..self.shown };
                self.line(&SummaryText { summary, shown, flags: &RunFlags::default() }.to_string());
            }
            Outcome::Answered { text, usage, .. } => {
                self.say(text);
                self.line(&unverified_mark(usage));
            }
            Outcome::Notice(message) => self.line(message),
            Outcome::Stopped { stop, .. } => self.line(&stop_line(stop)),
        }
    }

    fn verdict(&mut self, summary: &Summary) {
        if summary.completion.complete {
            self.say(&summary.completion.text);
        }
        if self.shown.progress || !summary.completion.complete {
            self.line(&tasks::verdict(summary));
        }
    }

    pub fn line(&mut self, text: &str) {
        self.end_stream();
        let _ = writeln!(self.unprinted, "{}", text.trim_end_matches('\n'));
    }

    fn happened(&mut self, event: Event) {
        match event {
            Event::Warning { message } => self.line(&format!("{WARN}warning:{WARN:#} {}", hanging(&message, 2))),
            Event::Stage { stage } => (self.stage, self.activity) = (stage, purpose(stage).to_owned()),
            Event::Status { message } => {
                self.activity = one_line(&message, 60);
                if self.shown.progress {
                    self.line(&format!("{DIM}· {}{DIM:#}", hanging(&message, 2)));
                }
            }
            Event::AssistantMessage { text } if self.shown.progress => self.say(&text),
            Event::ToolCall { tool, input, .. } if self.shown.tool_calls || self.shown.tool_names => {
                let detail = match self.shown.tool_calls {
                    true => hanging(&input.to_string(), 2),
                    false => one_line(subject(&input), 160),
                };
                self.activity = one_line(&tool, 60);
                self.line(&format!("{NAME}•{NAME:#} {BOLD}{}{BOLD:#} {detail}", self.activity));
            }
            Event::ToolResult { result, .. } => {
                self.activity = purpose(self.stage).to_owned();
                self.result(&result);
            }
            Event::Interjection { text } => {
                self.line(&format!("{NAME}›{NAME:#} {BOLD}{}{BOLD:#} {DIM}· passed on{DIM:#}", hanging(&text, 2)));
            }
            Event::Completion { state } => self.planned(*state),
            _ => {}
        }
    }

    /// Criteria are shown once, as soon as they are frozen.
    fn planned(&mut self, summary: Summary) {
        let known = self.latest.as_ref().unwrap_or(&summary).completion.tasks.len();
        for task in summary.completion.tasks.iter().skip(known) {
            if self.shown.progress {
                self.line(&tasks::plan(task));
            }
        }
        self.latest = Some(summary);
    }

    fn result(&mut self, result: &ToolOutcome) {
        let was_approved = result.diff.as_deref().is_some_and(|diff| hunks(diff).eq(hunks(&self.approved)));
        self.approved.clear();
        match &result.diff {
            _ if self.shown.tool_results => self.line(&format!("  {DIM}{}{DIM:#}", hanging(&result.text, 2))),
            _ if !self.shown.tool_names => {}
            _ if result.status != ToolStatus::Ok => {
                self.line(&format!("  {BAD}✗{BAD:#} {}", one_line(&result.text, 240)));
            }
            Some(diff) if self.shown.code && !was_approved => {
                let shown: Vec<&str> = hunks(diff).take(DIFF_LINES).collect();
                coloured_diff(&shown.join("\n")).lines().for_each(|line| self.line(&format!("  {line}")));
                if let left @ 1.. = hunks(diff).count() - shown.len() {
                    self.line(&format!("  {DIM}… {left} more lines{DIM:#}"));
                }
            }
            _ => {}
        }
    }

    fn say(&mut self, text: &str) {
        if text.trim() != self.said.trim() {
            self.stream(text, false);
            self.end_stream();
        }
    }

    fn stream(&mut self, text: &str, is_reasoning: bool) {
        if self.stream.as_ref().is_some_and(|stream| stream.is_reasoning != is_reasoning) {
            self.end_stream();
        }
        let text = if self.stream.is_none() { text.trim_start() } else { text };
        if text.is_empty() {
            return;
        }
        let stream = self.stream.get_or_insert_with(|| {
            self.unprinted.push('\n');
            Stream { is_reasoning, ..Stream::default() }
        });
        stream.whole += text;
        self.unprinted += &stream.push(text);
    }

    fn end_stream(&mut self) {
        let Some(mut stream) = self.stream.take() else { return };
        self.unprinted += &(stream.finish() + "\n");
        if !stream.is_reasoning {
            self.said = stream.whole;
        }
    }
}
