//! Confinement by Landlock, which can only grant: a path is closed by granting its siblings and not its parents.

use std::os::fd::{AsRawFd, OwnedFd};
use std::path::{Path, PathBuf};
use std::{fs, io};

use jeden_process::Confinement;
use landlock::{
    ABI, Access as _, AccessFs, AccessNet, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreatedAttr,
    RulesetError, Scope, path_beneath_rules,
};

use super::privileges::drop_privileges;
use crate::Error;
use crate::sandbox::access::Access;

/// The first version that stops truncation. Under an earlier one, the record could be emptied.
const VERSION: ABI = ABI::V3;
const DEVICES: [&str; 7] = ["/dev/null", "/dev/zero", "/dev/full", "/dev/tty", "/dev/ptmx", "/dev/pts", "/dev/shm"];

pub struct Rules(OwnedFd);

impl Rules {
    pub fn new(access: &Access, raw_devices: &[PathBuf]) -> Result<Self, Error> {
        let unavailable = |cause| jeden_process::Error::Confine(io::Error::other(cause)).into();
        match build(access, raw_devices) {
            Ok(Some(ruleset)) => Ok(Self(ruleset)),
            Err(RulesetError::HandleAccesses(_)) if access.offline => Err(Error::NetworkStaysOn),
            Err(error) => Err(unavailable(error.to_string())),
            Ok(None) => Err(unavailable("Landlock is turned off".into())),
        }
    }
}

fn build(access: &Access, raw_devices: &[PathBuf]) -> Result<Option<OwnedFd>, RulesetError> {
    let closed: Vec<_> = access.masked.iter().chain(raw_devices).collect();
    let mut readable = Vec::new();
    around(Path::new("/"), &closed, &mut readable);

    let mut writable = Vec::from(DEVICES.map(PathBuf::from));
    writable
        .extend(access.temporary.clone().into_iter().chain(access.stand_in.as_ref().map(|view| view.files.clone())));
    let everywhere = [PathBuf::from("/"), access.workspace.clone()];
    for root in if access.temporary.is_some() { &access.writable[..] } else { &everywhere } {
        // Carving a path out of the workspace forbids new files beside it, a price paid only for masks.
        let kept = access.read_only.iter().filter(|path| path.starts_with(root) && *root != access.workspace);
        let unchanged = access.stand_in.as_ref().map(|_| &access.workspace);
        around(root, &closed.iter().copied().chain(kept).chain(unchanged).collect::<Vec<_>>(), &mut writable);
    }

    let everything = AccessFs::from_all(VERSION);
    let mut ruleset = Ruleset::default().set_compatibility(CompatLevel::HardRequirement).handle_access(everything)?;
    if access.offline {
        ruleset = ruleset.handle_access(AccessNet::ConnectTcp)?;
    }
    let ruleset = (ruleset.set_compatibility(CompatLevel::BestEffort).scope(Scope::Signal)?.create()?)
        .add_rules(path_beneath_rules(["/"], AccessFs::ReadDir))?
        .add_rules(path_beneath_rules(readable, AccessFs::from_read(VERSION)))?
        .add_rules(path_beneath_rules(writable, everything))?;
    Ok(ruleset.into())
}

/// Collects the largest parts of `path` that hold nothing closed.
fn around(path: &Path, closed: &[&PathBuf], parts: &mut Vec<PathBuf>) {
    if closed.iter().any(|closed| path.starts_with(closed)) {
        return;
    }
    if !closed.iter().any(|closed| closed.starts_with(path)) {
        return parts.push(path.into());
    }
    for item in fs::read_dir(path).into_iter().flatten().flatten() {
        // A rule on a link would open its target.
        if item.file_type().is_ok_and(|kind| !kind.is_symlink()) {
            around(&item.path(), closed, parts);
        }
    }
}

// SAFETY: `restrict` only makes system calls.
unsafe impl Confinement for Rules {
    fn namespaces(&self) -> libc::c_int {
        0
    }

    fn arrange(&self) -> io::Result<()> {
        Ok(())
    }

    fn restrict(&self) -> io::Result<()> {
        drop_privileges()?;
        // SAFETY: the call takes an open ruleset and no pointers.
        let result = unsafe { libc::syscall(libc::SYS_landlock_restrict_self, self.0.as_raw_fd(), 0) };
        if result == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
    }
}
