//! How much of a sandbox an invocation gets, and whether that is enough.

use std::collections::BTreeMap;

use jeden_workspace::{Level, Policy, Sandbox};

use crate::EngineError;

const REMEDY: &str = "it needs Linux 5.12 with user namespaces allowed, or Linux 6.2 with Landlock";

/// The strongest level that `JEDEN_SANDBOX` allows.
pub fn ceiling(environment: &BTreeMap<String, String>) -> Result<Level, EngineError> {
    let Some(name) = environment.get("JEDEN_SANDBOX").filter(|name| !name.is_empty()) else { return Ok(Level::Mounts) };
    let level = Level::ALL.into_iter().find(|level| level.name().eq_ignore_ascii_case(name));
    level.ok_or_else(|| EngineError::Usage(format!("JEDEN_SANDBOX is `{name}`; use mounts, landlock or none")))
}

/// Refuses what the operator has asked for and this machine cannot give.
pub fn vet(policy: Policy, is_required: bool) -> Result<(), EngineError> {
    let wish = match (is_required, policy.network) {
        (true, _) => "--require-sandbox (or sandbox.require)",
        (false, false) => "--no-network (or sandbox.network)",
        (false, true) => return Ok(()),
    };
    let cause = cause(&policy);
    match Sandbox::new(policy).level() {
        Level::None => Err(EngineError::Usage(format!("{wish} cannot be met: there is no sandbox, because {cause}"))),
        _ => Ok(()),
    }
}

pub fn warning(sandbox: &Sandbox) -> Option<String> {
    let is_missing = sandbox.level() == Level::None;
    is_missing
        .then(|| format!("there is no sandbox, because {}: {}", cause(sandbox.policy()), Level::None.description()))
}

fn cause(policy: &Policy) -> &'static str {
    if policy.ceiling == Level::None { "JEDEN_SANDBOX is none" } else { REMEDY }
}
