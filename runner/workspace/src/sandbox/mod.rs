//! Runs commands with as much confinement as the kernel offers.

mod access;
#[cfg(target_os = "linux")]
mod linux;
mod origin;
mod policy;

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

pub(crate) use access::{Access, StandIn};
use jeden_process::{Cancelled, Child, Command, Output};
#[cfg(target_os = "linux")]
use linux::Means;
pub use origin::Origin;
use policy::existing;
pub use policy::{Level, Policy};

use crate::redirect::Redirection;
use crate::{Error, TemporaryFolder, cannot};

/// Nothing is probed or created until the first command.
pub struct Sandbox {
    policy: Policy,
    means: OnceLock<Option<Means>>,
    surroundings: OnceLock<Surroundings>,
    temporary: OnceLock<TemporaryFolder>,
}

struct Surroundings {
    caches: Vec<PathBuf>,
    repository: Option<PathBuf>,
}

impl Sandbox {
    pub fn new(policy: Policy) -> Self {
        Self { policy, means: OnceLock::new(), surroundings: OnceLock::new(), temporary: OnceLock::new() }
    }

    pub fn policy(&self) -> &Policy {
        &self.policy
    }

    /// What is enforced on this machine, found by trying.
    pub fn level(&self) -> Level {
        self.means().map_or(Level::None, Means::level)
    }

    /// Runs a command in the workspace with the policy's environment, unless it sets a folder or variables itself.
    pub fn run(&self, command: Command, cancelled: Cancelled<'_>) -> Result<Output, Error> {
        Ok(self.prepare(command, &self.for_work()?)?.run(cancelled)?)
    }

    pub fn spawn(&self, command: Command) -> Result<Child, Error> {
        Ok(self.prepare(command, &self.for_work()?)?.spawn()?)
    }

    /// Runs a program that the operator trusts with the machine, though not with the record.
    pub fn run_masked(&self, command: Command, cancelled: Cancelled<'_>) -> Result<Output, Error> {
        Ok(self.prepare(command, &self.masks_only()?)?.run(cancelled)?)
    }

    pub fn spawn_masked(&self, command: Command) -> Result<Child, Error> {
        Ok(self.prepare(command, &self.masks_only()?)?.spawn()?)
    }

    fn prepare(&self, command: Command, access: &Access) -> Result<Command, Error> {
        let cwd = access.workspace.join(command.get_cwd().unwrap_or(Path::new("")));
        let mut command = self.inherit(command.cwd(cwd), access.temporary.as_deref());
        if let Some(origin) = &self.policy.origin {
            let (relocation, signposts) = (&origin.relocation(), &origin.signposts);
            let redirection = Redirection { workspace: &access.workspace, relocation, twins: None, signposts };
            command = redirection.apply(command, &[]).map_err(cannot("write to", signposts))?;
        }
        self.confine(command, access)
    }

    /// Gives a command the policy's variables, but for those that it sets itself.
    pub(crate) fn inherit(&self, command: Command, temporary: Option<&Path>) -> Command {
        command.default_envs(temporary.map(|folder| ("TMPDIR", folder))).default_envs(&self.policy.environment)
    }

    pub(crate) fn confine(&self, mut command: Command, access: &Access) -> Result<Command, Error> {
        if access.temporary.is_some() {
            command = command.limits(self.policy.limits);
        }
        match self.means() {
            Some(means) => means.confine(command, access),
            None if access.offline => Err(Error::NetworkStaysOn),
            None => Ok(command),
        }
    }

    fn means(&self) -> Option<&Means> {
        self.means.get_or_init(|| Means::probe(self.policy.ceiling)).as_ref()
    }

    pub(crate) fn masked(&self) -> Vec<PathBuf> {
        existing(&self.policy.masked)
    }

    /// Whether a real path outside the workspace is one that checks may read, and must not change.
    pub(crate) fn is_private(&self, path: &Path) -> bool {
        let shared = self.shared_folders(&self.policy.workspace);
        !self.masked().iter().chain(&shared).any(|folder| path.starts_with(folder))
    }

    /// What commands and checks write as the user's own programs do.
    fn shared_folders(&self, workspace: &Path) -> Vec<PathBuf> {
        existing(self.policy.writable.iter().chain(&self.surroundings(workspace).caches))
    }

    pub(crate) fn masks_only(&self) -> Result<Access, Error> {
        let workspace = &self.policy.workspace;
        let workspace = workspace.canonicalize().map_err(cannot("open the workspace", workspace))?;
        let masked = self.masked();
        if let Some(mask) = masked.iter().find(|mask| workspace.starts_with(mask)) {
            return Err(Error::MaskedWorkspace(mask.clone()));
        }
        let read_only = existing(&self.policy.read_only);
        // An isolated session's worktree lies inside jeden's own folder.
        let is_enclosed =
            read_only.iter().any(|folder| workspace.starts_with(folder)) && !read_only.contains(&workspace);
        let writable = Vec::from_iter(is_enclosed.then(|| workspace.clone()));
        Ok(Access { workspace, masked, read_only, writable, ..Access::default() })
    }

    fn for_work(&self) -> Result<Access, Error> {
        let mut access = self.masks_only()?;
        let surroundings = self.surroundings(&access.workspace);
        access.writable = self.shared_folders(&access.workspace);
        if !access.read_only.contains(&access.workspace) {
            access.writable.extend([access.workspace.clone()].into_iter().chain(surroundings.repository.clone()));
            access.writable.extend(policy::linked_build_folder(&access.workspace));
        }
        access.read_only.extend(self.protected_checkout());
        if self.level() == Level::Mounts && !access.read_only.contains(&access.workspace) {
            // Only a folder that exists can be mounted over. In a read-only workspace none can appear.
            let settings = access.workspace.join(".jeden");
            let _ = std::fs::create_dir(&settings);
            access.read_only.extend(settings.canonicalize());
        }
        Ok(Access { temporary: Some(self.temporary()?), offline: !self.policy.network, ..access })
    }

    /// The rights of a check, which may not write the workspace. With `secret`, it leaves no trace in a cache either.
    pub(crate) fn for_check(&self, mut stand_in: StandIn, temporary: PathBuf, secret: bool) -> Result<Access, Error> {
        let mut access = Access { writable: Vec::new(), ..self.masks_only()? };
        let shared = self.shared_folders(&access.workspace).into_iter();
        let shared = shared.filter(|folder| !folder.starts_with(&access.workspace));
        if secret { &mut stand_in.layered } else { &mut access.writable }.extend(shared);
        let repository = &self.surroundings(&access.workspace).repository;
        stand_in.layered.extend(repository.clone());
        access.read_only.extend(repository.iter().cloned().chain(self.protected_checkout()));
        Ok(Access { temporary: Some(temporary), offline: !self.policy.network, stand_in: Some(stand_in), ..access })
    }

    /// Isolated commands do not write the user's checkout. Naming it also keeps its neighbours in `/tmp` in sight.
    fn protected_checkout(&self) -> Option<PathBuf> {
        let checkout = &self.policy.origin.as_ref()?.checkout;
        let is_granted = || self.policy.writable.iter().any(|folder| checkout.starts_with(folder));
        (checkout.is_dir() && !is_granted()).then(|| checkout.clone())
    }

    fn surroundings(&self, workspace: &Path) -> &Surroundings {
        self.surroundings.get_or_init(|| Surroundings {
            caches: self.policy.prepare_caches(),
            repository: policy::outer_repository(workspace),
        })
    }

    pub(crate) fn temporary(&self) -> Result<PathBuf, Error> {
        let folder = match self.temporary.get() {
            Some(folder) => folder,
            None => {
                let made = TemporaryFolder::new(self.policy.temporary_root())?;
                self.temporary.get_or_init(|| made)
            }
        };
        // Where /tmp itself is writable, a command may have removed it.
        std::fs::create_dir_all(folder.path())
            .and_then(|()| folder.path().canonicalize())
            .map_err(cannot("create", folder.path()))
    }
}

/// Other systems offer nothing that jeden can use.
#[cfg(not(target_os = "linux"))]
enum Means {}

#[cfg(not(target_os = "linux"))]
impl Means {
    fn probe(_: Level) -> Option<Self> {
        None
    }

    fn level(&self) -> Level {
        match *self {}
    }

    fn confine(&self, _: Command, _: &Access) -> Result<Command, Error> {
        match *self {}
    }
}
