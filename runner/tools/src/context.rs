//! What a running tool may use.

use jeden_process::{Command, Output};
use jeden_secrets::Redactor;
use jeden_workspace::jail::Jail;
use tokio_util::sync::CancellationToken;

use crate::error::{Result, ToolError, failed};
use crate::files::Knowledge;
use crate::host::Host;
use crate::registry::Setup;

pub(crate) struct Context<'a> {
    pub setup: &'a Setup,
    pub knowledge: &'a Knowledge,
    pub host: &'a dyn Host,
    pub cancel: &'a CancellationToken,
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

    pub fn ensure_running(&self) -> Result<()> {
        if self.cancel.is_cancelled() { Err(ToolError::Interrupted) } else { Ok(()) }
    }
}
