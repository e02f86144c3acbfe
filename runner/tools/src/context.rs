//! What a running tool may use.

use jeden_contracts::tool::Grants;
use jeden_process::{Command, Output};
use jeden_secrets::Redactor;
use jeden_workspace::jail::Jail;
use tokio_util::sync::CancellationToken;

use crate::error::{Result, ToolError, failed};
use crate::extensions::hooks::Hooks;
use crate::extensions::mcp::Servers;
use crate::files::Knowledge;
use crate::host::Host;
use crate::setup::Setup;

#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub setup: &'a Setup,
    pub hooks: &'a Hooks,
    pub servers: &'a Servers,
    pub grants: &'a Grants,
    pub knowledge: &'a Knowledge,
    pub host: &'a dyn Host,
    pub cancel: &'a CancellationToken,
    pub tool: &'a str,
    pub call_id: &'a str,
}

impl Context<'_> {
    pub fn jail(&self) -> &Jail {
        &self.setup.jail
    }

    pub fn secrets(&self) -> &Redactor {
        &self.setup.secrets
    }

    /// Runs a program in the sandbox.
    pub fn run(&self, command: Command) -> Result<Output> {
        self.setup.sandbox.run(command, &|| self.cancel.is_cancelled()).map_err(failed)
    }

    /// Runs a program with the user's own environment, home and network. Only the session's record is closed to it.
    pub fn run_as_user(&self, command: Command) -> Result<Output> {
        let command = command.default_envs(&self.setup.environment);
        self.setup.sandbox.run_masked(command, &|| self.cancel.is_cancelled()).map_err(failed)
    }

    pub fn ensure_running(&self) -> Result<()> {
        if self.cancel.is_cancelled() { Err(ToolError::Interrupted) } else { Ok(()) }
    }
}
