//! Remembers slow runs on a base, so that the next proof on it needs only the head's.
//!
//! A remembered run can make no work pass: whatever turned green must fail again in the undo control, which is always
//! run afresh.

use std::ffi::OsStr;
use std::fs::{self, DirBuilder};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use jeden_contracts::Digest;
use jeden_contracts::proof::{Baseline, CheckRun};
use jeden_contracts::terms::FrozenCheck;
use jeden_workspace::Policy;

/// The key cannot hold all that is installed on the machine.
const LIFETIME: Duration = Duration::from_hours(12);
const QUICKEST_WORTH_KEEPING: Duration = Duration::from_secs(1);
/// They differ from one shell to the next, and tell a test nothing.
const INCIDENTAL: [&str; 5] = ["_", "OLDPWD", "PWD", "SHLVL", "JEDEN_LOG"];

/// The runs on one base, in one environment.
pub struct Memory<'a> {
    folder: &'a Path,
    circumstances: Digest,
}

impl<'a> Memory<'a> {
    /// `baseline` names the tree, and has the stamps of its surroundings.
    pub fn new(folder: &'a Path, baseline: &Baseline, policy: &Policy, level: &str) -> Self {
        let variables: Vec<_> =
            policy.environment.iter().filter(|(name, _)| INCIDENTAL.iter().all(|it| name != it)).collect();
        // Installing or upgrading a program changes the date of its folder.
        let path = policy.environment.get(OsStr::new("PATH")).into_iter().flat_map(std::env::split_paths);
        let programs: Vec<_> = path.map(|folder| folder.metadata().and_then(|found| found.modified()).ok()).collect();
        let Baseline { snapshot, dependencies, outside, .. } = baseline;
        let Policy { workspace, network, limits, .. } = policy;
        let all = (
            env!("CARGO_PKG_VERSION"),
            snapshot,
            dependencies,
            outside,
            workspace,
            network,
            limits,
            level,
            variables,
            programs,
        );
        Self { folder, circumstances: Digest::of(format!("{all:?}")) }
    }

    pub fn recall(&self, check: &FrozenCheck) -> Option<CheckRun> {
        let path = Some(self.path(check)).filter(|path| is_recent(path))?;
        let run: CheckRun = serde_json::from_slice(&fs::read(path).ok()?).ok()?;
        Some(CheckRun { check: check.id, remembered: true, ..run })
    }

    /// A run that is not kept only costs the next proof its time.
    pub fn keep(&self, check: &FrozenCheck, run: &CheckRun) {
        // Without a census, a failure may well be that of a missing tool, which the user is about to install.
        let has_result =
            run.succeeded || run.exit_code.is_some() && run.census.as_ref().is_some_and(|it| it.unloaded.is_empty());
        if has_result && !check.origin.is_hidden() && Duration::from_millis(run.duration_ms) >= QUICKEST_WORTH_KEEPING {
            let _ = self.store(check, run);
        }
    }

    fn store(&self, check: &FrozenCheck, run: &CheckRun) -> io::Result<()> {
        DirBuilder::new().recursive(true).mode(0o700).create(self.folder)?;
        let files = fs::read_dir(self.folder)?.flatten().map(|entry| entry.path());
        files.filter(|path| !is_recent(path)).for_each(|path| drop(fs::remove_file(path)));
        // A reader takes half of a file for none.
        fs::write(self.path(check), serde_json::to_vec(run)?)
    }

    fn path(&self, FrozenCheck { check, pipefail, origin, .. }: &FrozenCheck) -> PathBuf {
        self.folder
            .join(format!("{}.json", Digest::of(format!("{} {origin:?} {pipefail} {check:?}", self.circumstances))))
    }
}

fn is_recent(path: &Path) -> bool {
    path.metadata().and_then(|found| found.modified()).is_ok_and(|date| date.elapsed().is_ok_and(|age| age < LIFETIME))
}
