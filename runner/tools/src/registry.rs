//! The tools of one invocation.

use std::sync::Arc;

use jeden_contracts::tool::Grants;
use jeden_secrets::Redactor;
use jeden_workspace::Sandbox;
use jeden_workspace::jail::Jail;

use crate::catalog;
use crate::tool::Callable;
use crate::toolbox::{Role, Toolbox};

/// What tools work with.
pub struct Setup {
    pub(crate) jail: Jail,
    pub(crate) sandbox: Arc<Sandbox>,
    pub(crate) secrets: Redactor,
}

impl Setup {
    /// Results keep their secrets; `secrets` only keeps a cut or a write from damaging one.
    pub fn new(jail: Jail, sandbox: impl Into<Arc<Sandbox>>, secrets: Redactor) -> Self {
        Self { jail, sandbox: sandbox.into(), secrets }
    }
}

/// Cheap to clone.
#[derive(Clone)]
pub struct Registry(Arc<Shared>);

struct Shared {
    setup: Setup,
    everyday: Vec<Arc<dyn Callable>>,
    others: Vec<Arc<dyn Callable>>,
}

impl Registry {
    pub fn new(setup: Setup) -> Self {
        Self(Arc::new(Shared { setup, everyday: catalog::everyday(), others: catalog::others() }))
    }

    /// Every tool, for a conversation that does the work.
    pub fn executor(&self, grants: Grants) -> Toolbox {
        Toolbox::new(self.clone(), Role::Executor(grants))
    }

    /// Only the tools that read the workspace, for intake, the exam and the review.
    pub fn inspector(&self) -> Toolbox {
        Toolbox::new(self.clone(), Role::Inspector)
    }

    pub fn jail(&self) -> &Jail {
        &self.0.setup.jail
    }

    pub(crate) fn setup(&self) -> &Setup {
        &self.0.setup
    }

    pub(crate) fn everyday(&self) -> &[Arc<dyn Callable>] {
        &self.0.everyday
    }

    pub(crate) fn others(&self) -> &[Arc<dyn Callable>] {
        &self.0.others
    }
}
