//! One session: its transcript, which is the truth, and `completion.json`, which follows it.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use jeden_contracts::blocker::{Activity, Blocker};
use jeden_contracts::change::Change;
use jeden_contracts::completion::{Completion, Status, Summary};
use jeden_contracts::conditions::Conditions;
use jeden_contracts::transcript::{FORMAT_VERSION, Record, SessionState};
use jeden_verifier::controller::has_runnable_work;
use jeden_verifier::work::WorkState;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::artifacts::Artifacts;
use crate::error::{At, LedgerError};
use crate::files::{self, Lock};
use crate::folder::{
    APPEND_LOCK, ARTIFACTS, COMPLETION, CONDITIONS, EXTENSIONS, PENDING, RUN_LOCK, STATE, STORE, TRANSCRIPT, VIEWS,
    is_resumed, read_glance, read_state,
};
use crate::projection::Projection;
use crate::transcript::{Head, Reader};

#[derive(Debug)]
pub struct Session {
    folder: PathBuf,
    state: SessionState,
    transcript: File,
    head: Head,
    torn: bool,
    projection: Projection,
}

/// The right to run a session. It ends when this is dropped or the process dies.
#[derive(Debug)]
pub struct Lease {
    _lock: Lock,
}

#[derive(Serialize)]
struct CompletionFile {
    version: u32,
    #[serde(flatten)]
    completion: Completion,
}

impl Session {
    /// Validates the whole transcript, and mends `completion.json` if a crash left it behind.
    pub(crate) fn open(folder: PathBuf) -> Result<Self, LedgerError> {
        let mut state = read_state(&folder)?;
        // A copied session goes by its folder's name.
        state.id = folder.file_name().map_or(state.id, |name| name.to_string_lossy().into_owned());
        // Mending must not overwrite what a newer jeden wrote.
        read_glance(&folder)?;
        let path = folder.join(TRANSCRIPT);
        let transcript = File::options().append(true).open(&path).at("open", &path)?;
        let mut session =
            Self { folder, state, transcript, head: Head::default(), torn: false, projection: Projection::default() };

        // The long read takes no lock, so that it holds up no runner.
        session.read_on()?;
        let _lock = session.lock()?;
        let expected = files::json_file(&session.completion_file()).at("write", &session.folder)?;
        if session.work().revision > 0 && fs::read(session.folder.join(COMPLETION)).ok() != Some(expected) {
            // A session on a full disk must still open.
            let _ = session.write_completion();
        }
        Ok(session)
    }

    pub fn id(&self) -> &str {
        &self.state.id
    }

    pub fn state(&self) -> &SessionState {
        &self.state
    }

    pub fn path(&self) -> &Path {
        &self.folder
    }

    /// By the file system's clock, so that it compares with the times of other files.
    pub fn made(&self) -> Result<SystemTime, LedgerError> {
        let path = self.folder.join(STATE);
        path.metadata().and_then(|file| file.modified()).at("read", &path)
    }

    pub fn transcript_path(&self) -> PathBuf {
        self.folder.join(TRANSCRIPT)
    }

    /// Where the workspace's snapshots are kept.
    pub fn store_path(&self) -> PathBuf {
        self.folder.join(STORE)
    }

    /// Where its checks run. That is a cache, and may be deleted between runs.
    pub fn views_path(&self) -> PathBuf {
        self.folder.join(VIEWS)
    }

    /// Where the tools keep which of the workspace's extensions this session may load.
    pub fn extensions_path(&self) -> PathBuf {
        self.folder.join(EXTENSIONS)
    }

    pub fn artifacts(&self) -> Artifacts {
        Artifacts::new(self.folder.join(ARTIFACTS))
    }

    pub fn head(&self) -> Head {
        self.head
    }

    /// Whether the last line was never finished. Such a session is only read, or forked.
    pub fn is_torn(&self) -> bool {
        self.torn
    }

    pub fn projection(&self) -> &Projection {
        &self.projection
    }

    pub fn work(&self) -> &WorkState {
        &self.projection.work
    }

    /// Retained work as recorded.
    pub fn summary(&self) -> Summary {
        let Projection { work, usage, .. } = &self.projection;
        let isolation = self.state.isolation.clone();
        Summary { session: self.id().to_owned(), completion: work.published(), usage: usage.clone(), isolation }
    }

    /// Retained work as it is now. A run whose process is gone shows as interrupted.
    pub fn current_summary(&mut self) -> Result<Summary, LedgerError> {
        let _lock = self.lock()?;
        let mut summary = self.summary();
        if summary.completion.status == Status::Running && self.try_run_lock()?.is_some() {
            summary.completion.status = Status::Interrupted;
            summary.completion.blocker = Some(Blocker::new(Activity::Run, "the process ended before the work did"));
        }
        let work = self.work();
        if is_resumed(work.status, work.blocker.as_ref(), has_runnable_work(work)) && self.try_run_lock()?.is_none() {
            (summary.completion.status, summary.completion.blocker) = (Status::Running, None);
        }
        Ok(summary)
    }

    pub fn lease(&mut self) -> Result<Lease, LedgerError> {
        // Under the append lock, a look by `current_summary` cannot be taken for a runner.
        let _lock = self.lock()?;
        let lock = self.try_run_lock()?.ok_or_else(|| LedgerError::Busy { id: self.id().to_owned() })?;
        Ok(Lease { _lock: lock })
    }

    /// Whether any process holds the lease, this one included.
    pub fn is_running(&self) -> bool {
        is_leased(&self.folder)
    }

    /// Those of the latest invocation. jeden 0.1.0 kept none.
    pub fn conditions(&self) -> Option<Conditions> {
        serde_json::from_slice(&fs::read(self.folder.join(CONDITIONS)).ok()?).ok()
    }

    /// Comes under the lease.
    pub fn set_conditions(&self, conditions: &Conditions) -> Result<(), LedgerError> {
        let path = self.folder.join(CONDITIONS);
        files::replace_json(&path, conditions).at("write", &path)
    }

    /// Notes, under the lease, an edit of the user's files that must not stay half done.
    pub fn set_pending(&self, edit: &impl Serialize) -> Result<(), LedgerError> {
        let path = self.folder.join(PENDING);
        files::replace_json(&path, edit).and_then(|()| files::sync_folder(&self.folder)).at("write", &path)
    }

    pub fn has_pending(&self) -> bool {
        self.folder.join(PENDING).exists()
    }

    pub fn pending<T: DeserializeOwned>(&self) -> Result<Option<T>, LedgerError> {
        let path = self.folder.join(PENDING);
        let read = || Ok(serde_json::from_slice(&fs::read(&path)?)?);
        self.has_pending().then(read).transpose().at("read", &path)
    }

    pub fn clear_pending(&self) -> Result<(), LedgerError> {
        let path = self.folder.join(PENDING);
        fs::remove_file(&path).and_then(|()| files::sync_folder(&self.folder)).at("remove", &path)
    }

    /// Removes, under the lease, the files that a kill kept from replacing others.
    pub fn remove_drafts(&mut self) -> Result<(), LedgerError> {
        let _lock = self.lock()?;
        for name in [COMPLETION, CONDITIONS, EXTENSIONS, PENDING] {
            let _ = fs::remove_file(files::draft_of(&self.folder.join(name)));
        }
        Ok(())
    }

    /// Takes in what other processes have appended.
    pub fn refresh(&mut self) -> Result<(), LedgerError> {
        self.lock().map(drop)
    }

    /// Returns once the record is on the disk.
    pub fn append(&mut self, record: Record) -> Result<(), LedgerError> {
        let _lock = self.lock()?;
        self.write(record)
    }

    /// Decides on a change and stores it, with no other change between. The inner error is `decide`'s.
    pub fn change<E>(
        &mut self,
        decide: impl FnOnce(&WorkState) -> Result<Change, E>,
    ) -> Result<Result<(), E>, LedgerError> {
        let _lock = self.lock()?;
        match decide(self.work()) {
            Ok(change) => self.write(Record::CompletionChanged(change)).map(Ok),
            Err(refusal) => Ok(Err(refusal)),
        }
    }

    /// Takes the append lock and catches up.
    fn lock(&mut self) -> Result<Lock, LedgerError> {
        let lock = Lock::wait_for(&self.folder.join(APPEND_LOCK)).at("lock", &self.folder)?;
        let path = self.transcript_path();
        match fs::metadata(&path).at("read", &path)?.len() {
            length if length == self.head.offset => self.torn = false,
            length if length > self.head.offset => self.read_on()?,
            offset => return Err(LedgerError::Damaged { path, offset, fault: "it was cut short while in use".into() }),
        }
        Ok(lock)
    }

    fn try_run_lock(&self) -> Result<Option<Lock>, LedgerError> {
        Lock::try_for(&self.folder.join(RUN_LOCK)).at("lock", &self.folder)
    }

    fn read_on(&mut self) -> Result<(), LedgerError> {
        let mut reader = Reader::after(&self.transcript_path(), self.head)?;
        while let Some(entry) = reader.next_entry()? {
            match entry.record()? {
                Record::SessionStarted(SessionState { version, .. }) if version > FORMAT_VERSION => {
                    return Err(LedgerError::Newer { path: self.transcript_path(), found: version });
                }
                record => self.projection.apply(record),
            }
            self.head = reader.head();
        }
        self.torn = reader.is_torn();
        Ok(())
    }

    fn write(&mut self, record: Record) -> Result<(), LedgerError> {
        if self.torn {
            return Err(LedgerError::Torn { id: self.id().to_owned() });
        }
        let written = self.head.seal(&record).map_err(io::Error::from).and_then(|(line, head)| {
            self.transcript.write_all(&line)?;
            self.transcript.sync_data().map(|()| head)
        });
        if written.is_err() {
            // Half a line would cost a child session; nobody was told that this one is stored.
            let _ = self.transcript.set_len(self.head.offset);
        }
        self.head = written.at("append to", &self.transcript_path())?;

        let revision = self.work().revision;
        self.projection.apply(record);
        if self.work().revision == revision { Ok(()) } else { self.write_completion() }
    }

    fn completion_file(&self) -> CompletionFile {
        CompletionFile { version: FORMAT_VERSION, completion: self.work().published() }
    }

    fn write_completion(&self) -> Result<(), LedgerError> {
        let path = self.folder.join(COMPLETION);
        files::replace_json(&path, &self.completion_file()).at("write", &path)
    }
}

pub(crate) fn is_leased(folder: &Path) -> bool {
    // Under the append lock, this look cannot be taken for a runner.
    let _appending = Lock::wait_for(&folder.join(APPEND_LOCK));
    !Lock::try_for(&folder.join(RUN_LOCK)).is_ok_and(|lock| lock.is_some())
}
