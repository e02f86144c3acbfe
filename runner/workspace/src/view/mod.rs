//! Runs a command against a snapshot, leaving the workspace as it is.
//!
//! A run goes through three steps: [`needs`] lists what the snapshot lacks, [`plan`] decides how to get each thing,
//! and [`setting`] puts it all in place.

mod calendar;
mod faults;
mod links;
mod mirror;
mod needs;
mod plan;
mod screen;
mod seeding;
mod setting;
mod variables;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::{self, File};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use jeden_process::{Cancelled, Captured, Command, Ending, Output};
use needs::Needs;
use plan::{Plan, Room, Site};
use setting::Setting;

use crate::sandbox::StandIn;
use crate::{Error, Level, Sandbox, Snapshot, Tracker, cannot, remove_all};

/// Gives each view short names of its own in the sandbox's temporary folder.
static VIEWS_MADE: AtomicUsize = AtomicUsize::new(0);

/// A folder in which snapshots take turns. It keeps build output between runs, and may be deleted at any time.
///
/// It belongs under a masked path, so that no other command can plant anything in it.
pub struct View {
    folder: PathBuf,
    number: usize,
    secret: bool,
    offline: bool,
    setting: Mutex<Setting>,
    room: Mutex<Room>,
    /// What its commands have named above the workspace. Nothing leaves, so that copies last from check to check.
    named: Mutex<BTreeSet<PathBuf>>,
    has_screen: OnceLock<bool>,
}

impl View {
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        let number = VIEWS_MADE.fetch_add(1, Ordering::Relaxed);
        let (setting, room, named, has_screen) = Default::default();
        Self { folder: folder.into(), number, secret: false, offline: false, setting, room, named, has_screen }
    }

    /// For hidden files: nothing that a command writes here lasts outside the view, not even in a package cache.
    #[must_use]
    pub fn secret(self) -> Self {
        Self { secret: true, ..self }
    }

    /// Its commands get a network of their own, with only loopback. That needs mounts.
    #[must_use]
    pub fn offline(self) -> Self {
        Self { offline: true, ..self }
    }

    /// Where the last command's files are, until the next one runs.
    pub fn files(&self) -> PathBuf {
        let files = self.folder.join("files");
        files.canonicalize().unwrap_or(files)
    }

    /// Runs a command among exactly the snapshot's files and the workspace's dependency folders.
    ///
    /// With mounts they appear at the workspace's own path; otherwise the command runs in [`View::files`].
    /// A command that passes a limit of the sandbox is an error, because its result says nothing of the files.
    pub fn run(
        &self,
        tracker: &Tracker,
        sandbox: &Sandbox,
        snapshot: &Snapshot,
        command: Command,
        cancelled: Cancelled<'_>,
    ) -> Result<Output, Error> {
        let mut setting = locked(&self.setting);
        let lock = self.open()?.join("lock");
        let _turn = File::create(&lock).and_then(|file| file.lock().map(|()| file)).map_err(cannot("lock", &lock))?;
        for word in command.get_args() {
            locked(&self.named).extend(needs::neighbours_named(word.as_bytes(), tracker.root()));
        }
        let output = self.with_plan(tracker, sandbox, snapshot, |plan| {
            let arrange = || {
                seeding::seed_build_folders(plan, snapshot, tracker, &command, cancelled)?;
                setting.arrange(plan, snapshot, tracker, cancelled)
            };
            let arranged = tracing::debug_span!("prepare_view", files = snapshot.entries().len()).in_scope(arrange);
            match arranged {
                Err(_) if cancelled() => Ok(never_started()),
                stand_in => self.run_in(plan, snapshot, stand_in?, command, cancelled),
            }
        })??;
        match output.ending {
            Ending::OverLimit(limit) => Err(Error::OverLimit(limit)),
            _ => Ok(output),
        }
    }

    /// In words, each install that leads to another copy of this project and that [`View::run`] cannot redirect.
    pub fn strays(&self, tracker: &Tracker, sandbox: &Sandbox, snapshot: &Snapshot) -> Vec<String> {
        let strays = self.with_plan(tracker, sandbox, snapshot, |plan| plan.strays(snapshot));
        strays.unwrap_or_else(|error| vec![format!("the installs could not be examined: {error}")])
    }

    /// In words, each way in which a check would fare otherwise here than by hand.
    pub fn shortcomings(
        &self,
        tracker: &Tracker,
        sandbox: &Sandbox,
        snapshot: &Snapshot,
    ) -> Result<Vec<String>, Error> {
        // A plan waits for the sandbox to be probed, which the first model call need not do.
        if !self.needs(tracker, sandbox, snapshot)?.may_take_room(tracker.root()) {
            return Ok(Vec::new());
        }
        self.with_plan(tracker, sandbox, snapshot, |plan| plan.shortcomings())
    }

    /// Whether the snapshot names nothing outside the workspace, and is no part of a larger project.
    pub fn is_self_contained(&self, tracker: &Tracker, sandbox: &Sandbox, snapshot: &Snapshot) -> bool {
        self.needs(tracker, sandbox, snapshot)
            .is_ok_and(|needs| needs.project == tracker.root() && needs.outside.is_empty())
    }

    fn needs(&self, tracker: &Tracker, sandbox: &Sandbox, snapshot: &Snapshot) -> Result<Needs, Error> {
        Needs::of(snapshot, tracker, sandbox.policy(), locked(&self.named).clone())
    }

    fn with_plan<T>(
        &self,
        tracker: &Tracker,
        sandbox: &Sandbox,
        snapshot: &Snapshot,
        then: impl FnOnce(&Plan<'_>) -> T,
    ) -> Result<T, Error> {
        let planning = tracing::debug_span!("plan_view").entered();
        let signposts = sandbox.temporary()?.join(format!("view-{}", self.number));
        let site = Site { folder: &self.open()?, workspace: tracker.root(), sandbox, signposts: &signposts };
        let needs = self.needs(tracker, sandbox, snapshot)?;
        let has_screen = sandbox.level() == Level::Mounts
            && !needs.borrowed.is_empty()
            && *self.has_screen.get_or_init(|| can_screen(site).unwrap_or(false));
        let plan = Plan::new(site, needs, has_screen, &mut locked(&self.room));
        drop(planning);
        Ok(then(&plan))
    }

    fn run_in(
        &self,
        plan: &Plan<'_>,
        snapshot: &Snapshot,
        stand_in: StandIn,
        command: Command,
        cancelled: Cancelled<'_>,
    ) -> Result<Output, Error> {
        let Site { workspace, sandbox, signposts, .. } = plan.site;
        // Without mounts its path shows, and that of a Unix socket in it may have about a hundred bytes.
        let temporary = sandbox.temporary()?.join(self.number.to_string());
        let temporary = if plan.stage.is_some() { temporary } else { plan.site.folder.join("tmp") };
        remove_all(&temporary).and_then(|()| fs::create_dir(&temporary)).map_err(cannot("empty", &temporary))?;

        let cwd = command.get_cwd().map_or(Path::new(""), |cwd| cwd.strip_prefix(workspace).unwrap_or(cwd)).to_owned();
        let command = sandbox.inherit(command.cwd(workspace.join(&cwd)), Some(&temporary));
        let command = variables::with_repository_in_reach(command, workspace);
        let command = plan.redirection(snapshot).apply(command, &plan.needs.borrowed);
        let mut command =
            variables::with_own_output(command.map_err(cannot("write", signposts))?, workspace, plan.root())
                .map_args(|word| plan.relocation.text(word.as_bytes()).map_or(word, OsString::from_vec))
                .cwd(plan.root().join(cwd));
        if self.secret && plan.stage.is_some() {
            command = variables::with_own_caches(command, &temporary);
        }
        let mut access = sandbox.for_check(stand_in, temporary.clone(), self.secret)?;
        access.offline |= self.offline;
        let output = sandbox.confine(command, &access)?.run(cancelled);
        // The model's commands can read the sandbox's temporary folder.
        remove_all(&temporary).map_err(cannot("empty", &temporary))?;
        Ok(output?)
    }

    /// The folder's real path.
    fn open(&self) -> Result<PathBuf, Error> {
        let folder = self.folder.as_path();
        fs::create_dir_all(folder).and_then(|()| folder.canonicalize()).map_err(cannot("create", folder))
    }
}

/// Whether the kernel lays this view over this workspace. That depends on both file systems, so it is found by trying.
fn can_screen(Site { folder, workspace, sandbox, .. }: Site<'_>) -> Result<bool, Error> {
    // As long as the real ones' paths at least, because the kernel limits that too.
    let trial = tempfile::tempdir_in(folder).map_err(cannot("write to", folder))?;
    let [files, screen, layers, temporary] = ["files", "screen", "layers", "tmp"].map(|name| trial.path().join(name));
    [&files, &screen, &layers, &temporary]
        .into_iter()
        .try_for_each(fs::create_dir)
        .map_err(cannot("write to", folder))?;
    let is_possible = screen::can_be_top_layer(&files);
    let stand_in = StandIn { files, screen: Some(screen), layers, ..StandIn::default() };
    let command =
        sandbox.confine(Command::shell(":").cwd(workspace), &sandbox.for_check(stand_in, temporary, false)?)?;
    let works = is_possible && command.run(&|| false).is_ok_and(|output| output.success());
    remove_all(trial.path()).map_err(cannot("remove", trial.path()))?;
    Ok(works)
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn never_started() -> Output {
    let nothing = Captured::default;
    Output { ending: Ending::Cancelled, stdout: nothing(), stderr: nothing(), duration: Duration::ZERO }
}
