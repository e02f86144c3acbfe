//! Records how an invocation found the workspace, what each of its steps touched and how it left it, for `jeden diff`
//! and `jeden undo`.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::{Mutex, OnceLock};

use jeden_contracts::tool::ToolOutcome;
use jeden_contracts::transcript::{Hand, Record, Step, Touch};
use jeden_ledger::{Pulse, Session};
use jeden_workspace::Outline;
use jiff::Timestamp;

use super::{During, Flow, Halt, Run, locked};
use crate::EngineError;
use crate::changes::closing::{Ending, close};

pub struct Trail {
    /// Shared with the sessions that this one delegates to, whose steps lie inside its own.
    pub invocation: String,
    /// Set when the stint begins.
    pulse: OnceLock<Pulse>,
    outline: Mutex<Outline>,
    /// When that was taken, if a background process was running then.
    shadowed_since: Mutex<Option<Timestamp>>,
    /// The paths that are already on record as touched by others.
    disturbed: Mutex<HashSet<PathBuf>>,
}

impl Trail {
    pub fn new(invocation: Option<String>) -> Self {
        Self {
            invocation: invocation.unwrap_or_else(|| format!("{:016x}", fastrand::u64(..))),
            pulse: OnceLock::new(),
            outline: Mutex::default(),
            shadowed_since: Mutex::default(),
            disturbed: Mutex::default(),
        }
    }
}

impl Run<'_> {
    /// The first stint needs no mark, because it begins at the baseline.
    pub(super) fn begin_stint(&self) -> Flow<()> {
        *locked(&self.trail.outline) = self.tracker.outline().during(self, "baseline")?;
        let has_worked = !self.session().projection().stints.is_empty();
        if has_worked {
            let tree = self.tracker.snapshot().during(self, "baseline")?;
            close(&mut self.session(), &self.tracker, &tree, Ending::Killed).map_err(Halt::Error)?;
            self.record(Record::WorkspaceFound { snapshot: tree.id() })?;
        }
        let pulse = self.session().start_pulse()?;
        self.trail.pulse.get_or_init(|| pulse);
        Ok(())
    }

    /// A stint that stays open is read as one whose process died, so a failure here loses nothing.
    pub(super) fn end_stint(&self) {
        let is_at_work = self.session().projection().is_at_work();
        if is_at_work {
            let _ = self.try_to_end_stint();
        }
    }

    fn try_to_end_stint(&self) -> Result<(), EngineError> {
        let tree = self.tracker.snapshot()?;
        let ending = if self.trail.pulse.get().is_some() { Ending::Watched } else { Ending::Killed };
        if ending == Ending::Watched {
            self.note_touches_between_steps()?;
        }
        close(&mut self.session(), &self.tracker, &tree, ending)
    }

    /// Does something that may write the workspace. Only what changes meanwhile counts as the session's work.
    pub fn step<T>(&self, work: impl FnOnce() -> T) -> Flow<T> {
        self.step_writing(work, |_| Vec::new())
    }

    /// The same for tools, which may say which files they wrote.
    pub fn tool_step(&self, work: impl FnOnce() -> Vec<ToolOutcome>) -> Flow<Vec<ToolOutcome>> {
        self.step_writing(work, |outcomes| {
            let files = outcomes.iter().filter(|outcome| outcome.diff.is_some()).flat_map(|outcome| &outcome.seen);
            files.map(|file| file.path.to_string_lossy().into_owned()).collect()
        })
    }

    /// Inside a step, waits for somebody who may well edit files before they answer.
    pub(super) fn wait_for_operator<T>(&self, wait: impl FnOnce() -> T) -> T {
        let answer = wait();
        // The step's own look at the workspace meets the same failure, and reports it.
        let _ = self.note_touches_between_steps();
        answer
    }

    /// A delegate's whole run is one step of this session, and only the delegate saw what others did meanwhile.
    pub(super) fn note_what_disturbed(&self, delegate: &Session) -> Result<(), EngineError> {
        let touches = delegate.projection().stints.iter().flat_map(|stint| &stint.touches);
        touches.filter(|touch| touch.by == Hand::Others).try_for_each(|touch| self.note(touch.clone()))
    }

    /// Gives the ids of those that were running. What changes from then on is no longer theirs.
    pub fn stop_background_processes(&self) -> Flow<Vec<String>> {
        let is_shadowed = locked(&self.trail.shadowed_since).is_some();
        if is_shadowed { self.step(|| self.tools.stop_background_processes()) } else { Ok(Vec::new()) }
    }

    fn step_writing<T>(&self, work: impl FnOnce() -> T, written: impl FnOnce(&T) -> Vec<String>) -> Flow<T> {
        let is_at_work = self.session().projection().is_at_work();
        let Some(pulse) = self.trail.pulse.get().filter(|_| is_at_work) else {
            // What happens before the baseline is part of it.
            let value = work();
            return self.touched().during(self, "baseline").map(|_| value);
        };
        let step = self.new_step();
        self.note_touches_between_steps().during(self, "execution")?;
        let (value, touched) = pulse.during(&step, || (work(), self.touched()));
        let step = Step { until: Timestamp::now(), written: written(&value), ..step };
        self.note(Touch::new(Hand::Step(step), touched.during(self, "execution")?)).map_err(Halt::Error)?;
        pulse.rest();
        Ok(value)
    }

    fn new_step(&self) -> Step {
        let now = Timestamp::now();
        Step { invocation: self.trail.invocation.clone(), from: now, until: now, written: Vec::new() }
    }

    fn note_touches_between_steps(&self) -> Result<(), EngineError> {
        let shadowed_since = *locked(&self.trail.shadowed_since);
        let mut paths = self.touched()?;
        if let Some(from) = shadowed_since {
            return self.note(Touch::new(Hand::Step(Step { from, ..self.new_step() }), paths));
        }
        paths.retain(|path| locked(&self.trail.disturbed).insert(path.clone()));
        self.note(Touch::new(Hand::Others, paths))
    }

    fn note(&self, touch: Touch) -> Result<(), EngineError> {
        if !touch.paths.is_empty() {
            self.record(Record::WorkspaceTouched(touch))?;
        }
        Ok(())
    }

    /// The paths that have changed since the last look.
    fn touched(&self) -> Result<Vec<PathBuf>, jeden_workspace::Error> {
        *locked(&self.trail.shadowed_since) = self.tools.has_background_processes().then(Timestamp::now);
        let now = self.tracker.outline()?;
        let mut last = locked(&self.trail.outline);
        let paths = now.touched_since(&last);
        *last = now;
        Ok(paths)
    }
}
