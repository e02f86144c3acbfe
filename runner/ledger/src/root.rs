//! The folder that holds every session.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Read};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use jeden_contracts::blocker::{Blocker, Cause};
use jeden_contracts::completion::Completion;
use jeden_contracts::transcript::{FORMAT_VERSION, Isolation, Record, SessionState};
use jeden_verifier::work::WorkState;
use jiff::Timestamp;

use crate::error::{At, LedgerError};
use crate::files::{self, Lock};
use crate::folder::{ARTIFACTS, COMPLETION, CONDITIONS, EXTENSIONS, PULSE, STATE, TRANSCRIPT, read_state};
use crate::pulse;
use crate::session::{Session, is_leased};
use crate::transcript::Head;

/// A session that is being made. Whoever makes one holds a lock on the root.
const DRAFT: &str = ".new";

#[derive(Debug, Clone)]
pub struct SessionRoot(PathBuf);

impl SessionRoot {
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self(path.into())
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn create(&self, cwd: &Path) -> Result<Session, LedgerError> {
        self.publish(cwd, None, None, None)
    }

    /// A session in a worktree. With a parent, it starts from all that the parent has.
    pub fn create_isolated(
        &self,
        cwd: &Path,
        isolation: Isolation,
        parent: Option<&Session>,
    ) -> Result<Session, LedgerError> {
        self.publish(cwd, parent, Some(isolation), None)
    }

    /// An empty session for a part of another's work.
    pub fn delegate(&self, by: &str, cwd: &Path) -> Result<Session, LedgerError> {
        self.publish(cwd, None, None, Some(by.to_owned()))
    }

    /// A child with all that `parent` has up to its last valid record. The parent is left as it is.
    pub fn fork(&self, parent: &Session, cwd: &Path) -> Result<Session, LedgerError> {
        let isolation = parent.state().isolation.clone().filter(|_| parent.state().cwd == cwd);
        self.publish(cwd, Some(parent), isolation, None)
    }

    /// Opens the session with this id, or with the only id that starts so.
    pub fn open(&self, id: &str) -> Result<Session, LedgerError> {
        Session::open(self.0.join(self.resolve(id)?))
    }

    /// Opens the session with this whole id, and lists no others.
    pub fn open_exactly(&self, id: &str) -> Result<Session, LedgerError> {
        Session::open(self.0.join(id))
    }

    /// When its transcript last grew.
    pub fn last_used(&self, id: &str) -> Result<Timestamp, LedgerError> {
        let path = self.0.join(id).join(TRANSCRIPT);
        let modified = path.metadata().and_then(|file| file.modified());
        modified.and_then(|time| Timestamp::try_from(time).map_err(io::Error::other)).at("read", &path)
    }

    pub fn is_running(&self, id: &str) -> bool {
        is_leased(&self.0.join(id))
    }

    /// Whether it has a step that is under way, or that a kill cut short.
    pub fn is_in_step(&self, id: &str) -> bool {
        self.0.join(id).join(PULSE).metadata().is_ok_and(|pulse| pulse.len() > 0)
    }

    /// Removes a session that a kill kept from being made.
    pub fn remove_draft(&self) {
        let draft = self.0.join(DRAFT);
        if draft.exists()
            && let Ok(_lock) = Lock::wait_for_folder(&self.0)
        {
            let _ = fs::remove_dir_all(draft);
        }
    }

    /// The session that the operator most recently started in `workspace`, even if its worktree is gone. A verdict of
    /// `jeden prove` holds no work, so it hides none.
    pub fn latest(&self, workspace: &Path) -> Result<Session, LedgerError> {
        self.latest_but(workspace, |completion| is_passed_over(completion) || completion.proved_base().is_some())
    }

    /// The same, the verdicts of `jeden prove` included.
    pub fn latest_judged(&self, workspace: &Path) -> Result<Session, LedgerError> {
        self.latest_but(workspace, is_passed_over)
    }

    fn latest_but(&self, workspace: &Path, is_left_out: fn(&WorkState) -> bool) -> Result<Session, LedgerError> {
        let is_own = |state: SessionState| {
            (state.cwd == workspace || is_isolated_from(&state, workspace)) && state.delegated_by.is_none()
        };
        let ids = self.ids()?.into_iter().filter(|id| self.state(id).is_ok_and(is_own));
        let mut sessions = ids.map(|id| Session::open(self.0.join(id)));
        // A question must not come between the operator and the work that they mean to continue or undo.
        let only_asked = |it: &Session| it.work().requests.is_empty() && it.projection().latest_question.is_some();
        let latest =
            sessions.find(|session| !session.as_ref().is_ok_and(|it| only_asked(it) || is_left_out(it.work())));
        latest.unwrap_or_else(|| Err(LedgerError::NoSession { workspace: workspace.to_owned() }))
    }

    /// Newest first.
    pub fn ids(&self) -> Result<Vec<String>, LedgerError> {
        let entries = match fs::read_dir(&self.0) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries.at("list", &self.0)?,
        };
        let folders = entries.flatten().filter(|entry| entry.file_type().is_ok_and(|kind| !kind.is_file()));
        let mut ids: Vec<String> = folders
            .filter_map(|entry| entry.file_name().into_string().ok())
            .filter(|id| !id.starts_with('.'))
            .collect();
        ids.sort_unstable_by(|a, b| b.cmp(a));
        Ok(ids)
    }

    pub fn state(&self, id: &str) -> Result<SessionState, LedgerError> {
        read_state(&self.0.join(id))
    }

    /// What `completion.json` says, which a crash may have left behind. The transcript is not read.
    pub fn recorded(&self, id: &str) -> Option<Completion> {
        serde_json::from_slice(&fs::read(self.0.join(id).join(COMPLETION)).ok()?).ok()
    }

    pub fn resolve(&self, prefix: &str) -> Result<String, LedgerError> {
        let mut ids = self.ids()?;
        ids.retain(|id| !prefix.is_empty() && id.starts_with(prefix));
        match &ids[..] {
            [] => Err(LedgerError::UnknownSession { id: prefix.to_owned(), root: self.0.clone() }),
            [.., shortest] if ids.len() == 1 || shortest == prefix => Ok(shortest.clone()),
            _ => Err(LedgerError::AmbiguousSession { prefix: prefix.to_owned(), count: ids.len() }),
        }
    }

    /// Builds the folder under a hidden name, so that a session is either whole or not there.
    fn publish(
        &self,
        cwd: &Path,
        parent: Option<&Session>,
        isolation: Option<Isolation>,
        delegated_by: Option<String>,
    ) -> Result<Session, LedgerError> {
        let root = DirBuilder::new().recursive(true).mode(0o700).create(&self.0);
        let lock = root.and_then(|()| Lock::wait_for_folder(&self.0)).at("create a session in", &self.0)?;
        let created_at = Timestamp::now();
        // Ids sort by time, down to the microsecond.
        let id = format!(
            "{}-{:05x}{:03x}",
            created_at.strftime("%Y%m%d-%H%M%S"),
            created_at.subsec_microsecond(),
            fastrand::u16(..0x1000)
        );
        let parent_id = parent.map(|parent| parent.id().to_owned());
        let state = SessionState {
            version: FORMAT_VERSION,
            id: id.clone(),
            cwd: cwd.to_owned(),
            created_at,
            parent: parent_id,
            isolation,
            delegated_by,
        };

        let (draft, folder) = (self.0.join(DRAFT), self.0.join(&id));
        let _ = fs::remove_dir_all(&draft);
        let made = DirBuilder::new()
            .mode(0o700)
            .create(&draft)
            .and_then(|()| self.make_store(&draft, &state, parent))
            .and_then(|()| fill(&draft, state, parent))
            .and_then(|()| fs::rename(&draft, &folder))
            .and_then(|()| files::sync_folder(&self.0));
        if made.is_err() {
            let _ = fs::remove_dir_all(&draft);
        }
        drop(lock);
        made.at("create a session in", &self.0)?;
        Session::open(folder)
    }
}

/// An isolated session belongs to the checkout too, for as long as its worktree stands.
pub fn belongs_to(state: &SessionState, workspace: &Path) -> bool {
    state.cwd == workspace || (is_isolated_from(state, workspace) && state.cwd.exists())
}

pub(crate) fn is_isolated_from(state: &SessionState, checkout: &Path) -> bool {
    state.isolation.as_ref().is_some_and(|isolation| isolation.origin == checkout)
}

fn fill(folder: &Path, state: SessionState, parent: Option<&Session>) -> io::Result<()> {
    let mut transcript = File::create_new(folder.join(TRANSCRIPT))?;
    let mut head = Head::default();
    if let Some(parent) = parent {
        head = parent.head();
        io::copy(&mut File::open(parent.transcript_path())?.take(head.offset), &mut transcript)?;
        if parent.path().join(ARTIFACTS).is_dir() {
            files::copy_folder(&parent.path().join(ARTIFACTS), &folder.join(ARTIFACTS))?;
        }
        pulse::copy(parent.path(), folder)?;
        for name in [CONDITIONS, EXTENSIONS].into_iter().filter(|name| parent.path().join(name).is_file()) {
            fs::copy(parent.path().join(name), folder.join(name))?;
        }
    }
    files::replace_json(&folder.join(STATE), &state)?;
    let (line, _) = head.seal(&Record::SessionStarted(state))?;
    io::Write::write_all(&mut transcript, &line)?;
    transcript.sync_data()?;
    files::sync_folder(folder)
}

/// Neither a mistyped command nor a beaten attempt may hide the work that came before it.
fn is_passed_over(work: &WorkState) -> bool {
    let is_beside_the_point = |why: &Blocker| matches!(why.cause, Cause::WrongTerms | Cause::LostRace);
    work.requests.len() == 1 && work.blocker.as_ref().is_some_and(is_beside_the_point)
}
