//! How much of a sandbox an invocation gets, and whether that is enough.

use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use jeden_config::SandboxSettings;
use jeden_contracts::job::Confinement;
use jeden_process::Limits;
use jeden_secrets::is_credential;
use jeden_workspace::{Level, Policy, Sandbox};

use crate::error::OperationError;
use crate::home::Home;

const REMEDY: &str = "it needs Linux 5.12 with user namespaces allowed, or Linux 6.2 with Landlock";
/// Agents that keep their state in `~/.NAME`.
const AGENTS: [&str; 9] = ["aider", "claude", "codex", "copilot", "cursor", "gemini", "opencode", "pi", "qwen"];
/// Where all other programs keep theirs.
const STATE_FOLDERS: [&str; 3] = [".cache", ".config", ".local"];

pub fn policy(
    home: &Home,
    workspace: &Path,
    settings: &SandboxSettings,
    asked: &Confinement,
    masked: Vec<PathBuf>,
) -> Policy {
    let mut policy = Policy::new(workspace);
    policy.masked = masked;
    policy.read_only.push(home.folder().to_owned());
    policy.writable.extend(settings.writable.iter().chain(&asked.writable).cloned());
    policy.network = settings.network && !asked.no_network;
    policy.limits = limits(settings);
    let inherited = home.environment().iter().filter(|(name, _)| !is_credential(home.environment(), name));
    policy.environment = inherited.map(|(name, value)| (name.into(), value.into())).collect();
    policy
}

/// The strongest level that `JEDEN_SANDBOX` allows.
pub fn ceiling(home: &Home) -> Result<Level, OperationError> {
    let Some(name) = home.environment().get("JEDEN_SANDBOX").filter(|name| !name.is_empty()) else {
        return Ok(Level::Mounts);
    };
    let level = Level::ALL.into_iter().find(|level| level.name().eq_ignore_ascii_case(name));
    level.ok_or_else(|| OperationError::Usage(format!("JEDEN_SANDBOX is `{name}`; use mounts, landlock or none")))
}

fn limits(settings: &SandboxSettings) -> Limits {
    let given = |most: u64| (most > 0).then_some(most);
    Limits { megabytes: given(settings.max_memory_mb), processes: given(settings.max_processes) }
}

/// Refuses what the operator has asked for and this machine cannot give.
pub fn vet(policy: Policy, is_required: bool) -> Result<(), OperationError> {
    if policy.limits != Limits::default() && !Limits::ARE_ENFORCED {
        let message = "sandbox.maxMemoryMb and sandbox.maxProcesses hold on Linux only; set both to 0";
        return Err(OperationError::Usage(message.into()));
    }
    let wish = match (is_required, policy.network) {
        (true, _) => "--require-sandbox (or sandbox.require)",
        (false, false) => "--no-network (or sandbox.network)",
        (false, true) => return Ok(()),
    };
    let cause = cause(&policy);
    match Sandbox::new(policy).level() {
        Level::None => {
            Err(OperationError::Usage(format!("{wish} cannot be met: there is no sandbox, because {cause}")))
        }
        _ => Ok(()),
    }
}

pub fn warning(sandbox: &Sandbox) -> Option<String> {
    let is_missing = sandbox.level() == Level::None;
    is_missing
        .then(|| format!("there is no sandbox, because {}: {}", cause(sandbox.policy()), Level::None.description()))
}

/// Landlock closes a folder only by forbidding new names in those above it, and the record is in the home folder.
/// So the folders that the executor is likely to need are made beforehand. Returns what the operator must know.
pub fn make_room_for(executor: &str, sandbox: &Sandbox) -> Option<String> {
    let policy = sandbox.policy();
    let home = Path::new(policy.environment.get(std::ffi::OsStr::new("HOME"))?);
    let holds_the_record = policy.masked.iter().any(|path| path.starts_with(home));
    if !holds_the_record || sandbox.level() != Level::Landlock {
        return None;
    }
    let named = executor.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| AGENTS.contains(word));
    for folder in named.map(|agent| format!(".{agent}")).chain(STATE_FOLDERS.map(String::from)) {
        // Most are there already. If one cannot be made, the executor says so when it needs it.
        let _ = DirBuilder::new().mode(0o700).create(home.join(folder));
    }
    Some(format!(
        "under Landlock the executor can write in the folders of {}, but cannot add a file or folder beside them; \
         if it needs a new one there, create it first",
        home.display()
    ))
}

fn cause(policy: &Policy) -> &'static str {
    if policy.ceiling == Level::None { "JEDEN_SANDBOX is none" } else { REMEDY }
}
