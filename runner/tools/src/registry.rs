//! The tools of one invocation.

use std::path::PathBuf;
use std::sync::Arc;

use jeden_contracts::tool::Grants;
use jeden_services::media::MediaRouter;
use jeden_workspace::jail::Jail;
use serde::Serialize;
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use crate::context::Context;
use crate::error::ToolError;
use crate::extensions::hooks::{Moment, Verdict};
use crate::extensions::{
    ExtensionError, ExtensionSources, Extensions, KeptServers, UnhintedTools, mcp, without_credentials,
};
use crate::files::Knowledge;
use crate::setup::Setup;
use crate::tool::{Callable, Effect};
use crate::toolbox::{Role, Shared, Toolbox};
use crate::{NoHost, catalog, git};

/// Cheap to clone. MCP servers and background processes end with the last clone, unless they are kept.
#[derive(Clone)]
pub struct Registry(Arc<Shared>);

/// Every tool, for people.
#[derive(Debug, Serialize)]
pub struct Inventory {
    pub tools: Vec<ToolEntry>,
    /// What is missing from the list, and why.
    pub problems: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct ToolEntry {
    pub name: String,
    pub effect: Effect,
    /// Whether every request describes it.
    pub everyday: bool,
    pub signature: String,
    pub description: String,
    pub input: Value,
}

impl Registry {
    /// The built-in tools, with the hooks, MCP servers and custom tools of the user and the workspace.
    pub fn load(setup: Setup, sources: &ExtensionSources, cancel: &CancellationToken) -> Result<Self, ExtensionError> {
        Self::load_keeping(setup, sources, None, cancel)
    }

    /// The same, with MCP servers that come from `kept` and stay in it.
    pub fn load_keeping(
        mut setup: Setup,
        sources: &ExtensionSources,
        kept: Option<&KeptServers>,
        cancel: &CancellationToken,
    ) -> Result<Self, ExtensionError> {
        setup.environment = without_credentials(&sources.environment);
        let mut extensions = Extensions::load(sources, &setup, cancel)?;
        kept.inspect(|kept| extensions.servers.keep_in(kept, &setup));
        match MediaRouter::from_env(&sources.environment) {
            Ok(router) => setup.media = router,
            Err(error) => extensions.warnings.push(format!("there is no generate_image: {error}")),
        }
        let others =
            [catalog::others(), catalog::of_services(&setup, &extensions.tools), extensions.tools.clone()].concat();
        Ok(Self(Arc::new(Shared { setup, extensions, everyday: catalog::everyday(), others })))
    }

    /// Every tool, for a conversation that does the work.
    pub fn executor(&self, grants: Grants) -> Toolbox {
        Toolbox::new(self.0.clone(), Role::Executor, grants)
    }

    /// Only the tools that read the workspace, for intake, the exam and the review.
    pub fn inspector(&self) -> Toolbox {
        Toolbox::new(self.0.clone(), Role::Inspector, Grants::default())
    }

    /// Whether the tool of this name starts programs.
    pub fn runs_programs(&self, name: &str) -> bool {
        self.0.everyday.iter().chain(&self.0.others).any(|tool| tool.name() == name && tool.effect() == Effect::Run)
    }

    pub fn jail(&self) -> &Jail {
        &self.0.setup.jail
    }

    /// What neither a tool nor a command may reach, inside the workspace or not.
    pub fn masked(&self) -> &[PathBuf] {
        &self.0.setup.sandbox.policy().masked
    }

    /// The extensions that were left out, and why.
    pub fn warnings(&self) -> &[String] {
        &self.0.extensions.warnings
    }

    pub fn has_hooks(&self) -> bool {
        !self.0.extensions.hooks.is_empty()
    }

    /// Runs the hooks of a moment.
    pub fn announce(&self, moment: Moment<'_>, cancel: &CancellationToken) -> Verdict {
        self.0.extensions.hooks.announce(moment, &self.0.setup, cancel)
    }

    /// Why a hook has ended the run, if one has. No tool runs after that.
    pub fn halted_by_hook(&self) -> Option<&str> {
        self.0.extensions.hooks.halt()
    }

    /// The name of the shell that reads the model's commands.
    pub fn shell(&self) -> &'static str {
        self.0.setup.shell().name()
    }

    /// The branch, and the files that differ from the last commit. `None` if git does not say so quickly.
    pub fn git_status(&self, cancel: &CancellationToken) -> Option<String> {
        self.outside_a_conversation(cancel, |cx| git::quick_status(cx).ok())
    }

    pub fn has_background_processes(&self) -> bool {
        self.0.setup.background.is_any_running()
    }

    /// Gives the ids of those that were running.
    pub fn stop_background_processes(&self) -> Vec<String> {
        self.0.setup.background.stop_all()
    }

    /// Starts each MCP server, to learn which of its tools do not say whether they write.
    pub fn unhinted_mcp_tools(&self, cancel: &CancellationToken) -> Vec<UnhintedTools> {
        self.outside_a_conversation(cancel, |cx| cx.servers.unhinted_tools(cx.setup, cx.cancel))
    }

    /// Starts each MCP server, to ask for its tools.
    pub fn inventory(&self, cancel: &CancellationToken) -> Inventory {
        self.outside_a_conversation(cancel, |cx| self.list_tools(cx))
    }

    fn outside_a_conversation<T>(&self, cancel: &CancellationToken, act: impl FnOnce(&Context<'_>) -> T) -> T {
        act(&self.0.context(&Grants::default(), &Knowledge::default(), &NoHost, cancel))
    }

    fn list_tools(&self, cx: &Context<'_>) -> Inventory {
        let Shared { extensions, everyday, others, .. } = &*self.0;
        let (mut tools, mut problems) = ([&everyday[..], others].concat(), extensions.warnings.clone());
        for server in extensions.servers.names() {
            match mcp::tools_of(server, cx) {
                Ok(native) => tools.extend(native),
                Err(ToolError::Failed(cause)) => problems.push(cause),
                Err(error) => problems.push(error.to_string()),
            }
        }
        let entry = |(index, tool): (usize, Arc<dyn Callable>)| ToolEntry {
            name: tool.name().to_owned(),
            effect: tool.effect(),
            everyday: index < everyday.len(),
            signature: tool.manual().signature(tool.name()),
            description: tool.manual().description.clone(),
            input: tool.manual().schema.clone(),
        };
        Inventory { tools: tools.into_iter().enumerate().map(entry).collect(), problems }
    }
}
