//! Records how an invocation found the workspace, what each of its steps touched and how it left it, for `jeden diff`
//! and `jeden undo`.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use jeden_contracts::transcript::{Hand, Record, Step, Touch};
use jeden_home::OperationError;
use jeden_ledger::{Beating, Pulse, Session};
use jeden_workspace::{Outline, Tracker};
use jiff::Timestamp;

use crate::closing::{Ending, close};

type Result<T> = std::result::Result<T, OperationError>;

pub struct Recorder {
    /// Shared with the sessions that this one delegates to, whose steps lie inside its own.
    pub invocation: String,
    tracker: Arc<Tracker>,
    has_background_processes: Box<dyn Fn() -> bool + Send>,
    /// Set when the work period begins.
    pulse: Option<Pulse>,
    outline: Outline,
    /// When that was taken, if a background process was running then.
    shadowed_since: Option<Timestamp>,
    /// The paths that are already on record as touched by others.
    disturbed: HashSet<PathBuf>,
}

/// A step that is under way. Before the baseline it holds nothing, since what happens then is part of the baseline.
pub struct OpenStep(Option<(Step, Beating)>);

impl Recorder {
    pub fn new(tracker: Arc<Tracker>, has_background_processes: impl Fn() -> bool + Send + 'static) -> Self {
        Self {
            invocation: format!("{:016x}", fastrand::u64(..)),
            tracker,
            has_background_processes: Box::new(has_background_processes),
            pulse: None,
            outline: Outline::default(),
            shadowed_since: None,
            disturbed: HashSet::new(),
        }
    }

    /// The first work period needs no mark, because it begins at the baseline.
    pub fn begin_period(&mut self, session: &mut Session) -> Result<()> {
        self.outline = self.tracker.outline()?;
        if !session.projection().periods.is_empty() {
            let tree = self.tracker.snapshot()?;
            close(session, &self.tracker, &tree, Ending::Killed)?;
            session.append(Record::WorkspaceFound { snapshot: tree.id() })?;
        }
        self.pulse = Some(session.start_pulse()?);
        Ok(())
    }

    /// A period that stays open is read as one whose process died, so a failure here loses nothing.
    pub fn end_period(&mut self, session: &mut Session) -> Result<()> {
        if !session.projection().is_at_work() {
            return Ok(());
        }
        let tree = self.tracker.snapshot()?;
        if self.pulse.is_none() {
            return close(session, &self.tracker, &tree, Ending::Killed);
        }
        self.note_touches_between_steps(session)?;
        close(session, &self.tracker, &tree, Ending::Watched)
    }

    /// Only what changes between this and [`Self::end_step`] counts as the session's work.
    pub fn begin_step(&mut self, session: &mut Session) -> Result<OpenStep> {
        if self.pulse.is_none() || !session.projection().is_at_work() {
            return Ok(OpenStep(None));
        }
        let step = self.new_step();
        self.note_touches_between_steps(session)?;
        let beating = self.pulse.as_ref().map(|pulse| pulse.beat(&step));
        Ok(OpenStep(beating.map(|beating| (step, beating))))
    }

    /// `written` are the files that tools are known to have written.
    pub fn end_step(&mut self, session: &mut Session, step: OpenStep, written: Vec<String>) -> Result<()> {
        let touched = self.touched()?;
        let OpenStep(Some((step, beating))) = step else { return Ok(()) };
        drop(beating);
        note(session, Touch::new(Hand::Step(Step { until: Timestamp::now(), written, ..step }), touched))?;
        self.pulse.iter().for_each(Pulse::rest);
        Ok(())
    }

    /// Whether a background process may have written since the last look.
    pub fn is_shadowed(&self) -> bool {
        self.shadowed_since.is_some()
    }

    /// Also for the middle of a step, after a wait for somebody who may well have edited files meanwhile.
    pub fn note_touches_between_steps(&mut self, session: &mut Session) -> Result<()> {
        let shadowed_since = self.shadowed_since;
        let mut paths = self.touched()?;
        if let Some(from) = shadowed_since {
            return note(session, Touch::new(Hand::Step(Step { from, ..self.new_step() }), paths));
        }
        paths.retain(|path| self.disturbed.insert(path.clone()));
        note(session, Touch::new(Hand::Others, paths))
    }

    /// A delegate's whole run is one step of this session, and only the delegate saw what others did meanwhile.
    pub fn note_what_disturbed(session: &mut Session, delegate: &Session) -> Result<()> {
        let touches = delegate.projection().periods.iter().flat_map(|period| &period.touches);
        touches.filter(|touch| touch.by == Hand::Others).try_for_each(|touch| note(session, touch.clone()))
    }

    fn new_step(&self) -> Step {
        let now = Timestamp::now();
        Step { invocation: self.invocation.clone(), from: now, until: now, written: Vec::new() }
    }

    /// The paths that have changed since the last look.
    fn touched(&mut self) -> Result<Vec<PathBuf>> {
        self.shadowed_since = (self.has_background_processes)().then(Timestamp::now);
        let now = self.tracker.outline()?;
        let paths = now.touched_since(&self.outline);
        self.outline = now;
        Ok(paths)
    }
}

fn note(session: &mut Session, touch: Touch) -> Result<()> {
    if !touch.paths.is_empty() {
        session.append(Record::WorkspaceTouched(touch))?;
    }
    Ok(())
}
