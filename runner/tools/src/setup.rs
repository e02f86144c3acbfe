//! What tools work with, for as long as an invocation lasts.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use jeden_secrets::Redactor;
use jeden_services::media::MediaRouter;
use jeden_workspace::Sandbox;
use jeden_workspace::jail::Jail;

use crate::processes::{Processes, Shell};

pub struct Setup {
    pub(crate) jail: Jail,
    pub(crate) sandbox: Arc<Sandbox>,
    pub(crate) secrets: Redactor,
    #[cfg_attr(not(any(feature = "ast", feature = "documents")), expect(dead_code))]
    pub(crate) parser: Option<PathBuf>,
    /// The user's own, less the endpoint's credentials.
    pub(crate) environment: BTreeMap<String, String>,
    pub(crate) media: Option<MediaRouter>,
    pub(crate) background: Processes,
    shell: OnceLock<Shell>,
    read_only_sandbox: OnceLock<Sandbox>,
}

impl Setup {
    /// Results keep their secrets; `secrets` only keeps a cut or a write from damaging one.
    pub fn new(jail: Jail, sandbox: impl Into<Arc<Sandbox>>, secrets: Redactor) -> Self {
        let (environment, media, background, shell, read_only_sandbox) = Default::default();
        Self {
            jail,
            sandbox: sandbox.into(),
            secrets,
            parser: None,
            environment,
            media,
            background,
            shell,
            read_only_sandbox,
        }
    }

    /// Names a program that answers [`crate::PARSER_ARGUMENT`]. Documents and syntax searches need one.
    #[must_use]
    pub fn with_parser(self, program: Option<PathBuf>) -> Self {
        Self { parser: program, ..self }
    }

    pub(crate) fn shell(&self) -> &Shell {
        self.shell.get_or_init(|| Shell::of(self.sandbox.policy()))
    }

    pub(crate) fn read_only_sandbox(&self) -> &Sandbox {
        self.read_only_sandbox.get_or_init(|| {
            let mut policy = self.sandbox.policy().clone();
            policy.read_only.push(self.jail.root().to_owned());
            Sandbox::new(policy)
        })
    }
}
