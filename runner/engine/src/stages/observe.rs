//! The controller's own observations, made before the review: each check, each named place and the diff.
//! The commands that the executor ran follow them.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::io::Read;
use std::path::{Path, PathBuf};

use jeden_contracts::answer::TaskKind;
use jeden_contracts::blocker::Activity;
use jeden_contracts::terms::{Check, CheckOrigin};
use jeden_prompts::data;
use jeden_verifier::evidence::{Observation, Observations};
use jeden_verifier::place::Places;
use jeden_verifier::work::{Request, WorkState};
use jeden_workspace::jail::{Jail, Kind};
use jeden_workspace::{Change, Snapshot};

use super::commands_run;
use crate::executor::claim::Claim;
use crate::run::halt::{During, Flow};
use crate::run::kit::Kit;
use crate::run::state::Run;

const MAX_PLACES: usize = 64;
const MAX_FILE_BYTES: u64 = 256 << 10;
const MAX_FOLDER_ENTRIES: usize = 200;
/// A passing check has little to say.
const PASSING_OUTPUT_BYTES: usize = 600;
const LONG_EDITED_FILE: &str = "(a long file; the diff shows what changed in it, and you can read the rest)";

/// The observations of one review, and the text that shows them.
#[derive(Default)]
pub struct Observed {
    pub observations: Observations,
    pub text: String,
}

impl Observed {
    /// Shows about `material` bytes in all, however large the work is.
    pub fn of(run: &Run<'_>, claim: &Claim, tree: &Snapshot, material: usize) -> Flow<Self> {
        let (kit, state, mut observed) = (run.kit, run.state(), Self::default());
        state.open_requests().for_each(|request| observed.checks(kit, request, material / 4));
        let earliest = state.open_requests().find_map(|request| request.frozen.as_ref());
        let baseline = earliest.map(|frozen| kit.tracker.load(frozen.baseline.snapshot)).transpose();
        let changes = baseline.during(Activity::Review)?.map(|baseline| jeden_workspace::diff(&baseline, tree));
        observed.places(kit, state, changes.as_deref().unwrap_or_default(), material / 4);
        if let Some(changes) = &changes {
            observed.diff(kit, changes, material * 2 / 5)?;
        }
        observed.text += &commands_run::account(run, claim, material / 6)?;
        Ok(observed)
    }

    /// Numbers an observation and gives its heading.
    pub fn heading(&mut self, observation: Observation) -> String {
        let note = if observation.succeeded { "" } else { " (it failed, so it is no evidence)" };
        let subject = observation.subject.clone();
        format!("{}: {subject}{note}", self.observations.add(observation))
    }

    fn show(&mut self, observation: Observation, content: &str) {
        let heading = self.heading(observation);
        let _ = match content.trim() {
            "" => writeln!(self.text, "{heading}"),
            _ => writeln!(self.text, "{heading}\n{}", data::mark(content)),
        };
    }

    fn checks(&mut self, kit: &Kit<'_>, request: &Request, budget: usize) {
        for (check, result) in request.results() {
            let succeeded = result.refusal.is_none();
            let outcome = if succeeded { "passes" } else { "fails" };
            let passing_output =
                || kit.clip(&result.run.output, PASSING_OUTPUT_BYTES.min(budget / request.results().count()));
            // The review's words go on to the executor, so it sees nothing hidden that it does not need.
            let (subject, content) = match check.origin {
                CheckOrigin::Exam if !succeeded => ("the exam fails".to_owned(), kit.clip(&result.run.output, budget)),
                CheckOrigin::Exam => ("the exam passes".to_owned(), String::new()),
                CheckOrigin::Hidden => (format!("hidden check {} {outcome}", check.id), String::new()),
                _ => (format!("the check {} {outcome}", check.check), passing_output()),
            };
            let places = match &check.check {
                Check::File { file: path, .. } | Check::Absent { absent: path } => vec![PathBuf::from(path)],
                Check::Command { .. } => Vec::new(),
            };
            self.show(Observation { subject, places, succeeded }, &content);
        }
    }

    fn places(&mut self, kit: &Kit<'_>, state: &WorkState, changes: &[Change], budget: usize) {
        let mut named = BTreeSet::new();
        for task in state.open_tasks().filter(|task| task.kind == TaskKind::Work) {
            let Some(request) = state.request(task.request_id) else { continue };
            for criterion in &task.criteria {
                named.extend(Places::named_in(&criterion.text, &request.workspace).paths().iter().cloned());
            }
        }
        let share = budget / named.len().clamp(1, MAX_PLACES);
        for path in named.into_iter().take(MAX_PLACES) {
            let path = if path == Path::new("") { PathBuf::from(".") } else { path };
            let is_edit = |change: &Change| change.path == path && change.old.is_some();
            let (succeeded, content) = match look(kit.tools.jail(), &path) {
                // Its two ends would say less than the diff does.
                Ok(content) if content.len() > share && changes.iter().any(is_edit) => (true, LONG_EDITED_FILE.into()),
                Ok(content) => (true, content),
                Err(error) => (false, error.to_string()),
            };
            let subject = path.display().to_string();
            self.show(Observation { subject, places: vec![path], succeeded }, &kit.clip(&content, share));
        }
    }

    fn diff(&mut self, kit: &Kit<'_>, changes: &[Change], budget: usize) -> Flow<()> {
        let (subject, content) = match changes.is_empty() {
            true => ("the diff is empty".to_owned(), String::new()),
            false => ("the diff".to_owned(), kit.tracker.render(changes, budget).during(Activity::Review)?),
        };
        let places = changes.iter().map(|change| change.path.clone()).collect();
        self.show(Observation { subject, places, succeeded: !changes.is_empty() }, &content);
        Ok(())
    }
}

/// What lies at `path` now.
fn look(jail: &Jail, path: &Path) -> Result<String, Box<dyn std::error::Error>> {
    let place = jail.resolve(path)?;
    match jail.kind(&place)?.ok_or("it does not exist")? {
        Kind::Folder => {
            let entries = jail.walk(&place)?.max_depth(Some(2)).build().flatten().skip(1).take(MAX_FOLDER_ENTRIES);
            let names = entries
                .filter_map(|entry| Some(format!("{}\n", entry.path().strip_prefix(jail.root()).ok()?.display())));
            Ok(format!("a folder that holds:\n{}", names.collect::<String>()))
        }
        Kind::File => {
            let (file, mut bytes) = (jail.open(&place)?, Vec::new());
            let size = file.metadata()?.len();
            file.take(MAX_FILE_BYTES).read_to_end(&mut bytes)?;
            Ok(match size {
                0 => "(an empty file)".to_owned(),
                _ if bytes.contains(&0) => format!("(a binary file of {size} bytes)"),
                _ if size > MAX_FILE_BYTES => {
                    format!("(the start of {size} bytes)\n{}", String::from_utf8_lossy(&bytes))
                }
                _ => String::from_utf8_lossy(&bytes).into_owned(),
            })
        }
    }
}
