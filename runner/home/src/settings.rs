//! The settings that front ends show and edit. Edits go to the user's file, and hold from the next turn on.

use std::path::{Path, PathBuf};

use jeden_config::Layer;
use jeden_config::communication::{Communication, Effective};
use jeden_config::contracts::{Contracts, Source, TaskContract};
use jeden_config::workspace::{SessionCounts, WorkspaceReport, WorkspaceStatus};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::OperationError;
use crate::home::Home;

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ContractsReport {
    /// As configured: empty while the default is in force.
    #[serde(flatten)]
    pub configured: Contracts,
    pub communication_source: Source,
    pub communication_default: String,
    pub functionality_source: Source,
    pub functionality_default: String,
    pub task_contract: TaskContract,
    /// The file that edits go to.
    pub path: PathBuf,
}

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct CommunicationReport {
    #[serde(flatten)]
    pub configured: Communication,
    pub effective: Effective,
    /// The file that edits go to.
    pub path: PathBuf,
}

/// What is left out stays as it is.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CommunicationChange {
    pub mode: Option<String>,
    pub tool_calls: Option<String>,
    pub tool_results: Option<String>,
    pub reasoning: Option<String>,
    pub code: Option<String>,
}

/// What is left out stays as it is, and an empty text brings the default back.
#[derive(Debug, Clone, Default, Deserialize)]
pub struct ContractsChange {
    pub communication: Option<String>,
    pub functionality: Option<String>,
}

impl Home {
    pub fn contracts(&self, workspace: &Path) -> Result<ContractsReport, OperationError> {
        let sources = self.sources(workspace);
        let settings = sources.load()?.settings;
        let (language, configured, defaults) = (settings.ui.language, settings.contracts, Contracts::default());
        Ok(ContractsReport {
            communication_source: configured.communication(language).source,
            communication_default: defaults.communication(language).text.to_owned(),
            functionality_source: configured.functionality(language).source,
            functionality_default: defaults.functionality(language).text.to_owned(),
            configured,
            task_contract: TaskContract::new(language),
            path: sources.user_file(),
        })
    }

    /// An empty text brings the default back.
    pub fn set_contracts(&self, workspace: &Path, contracts: &Contracts) -> Result<ContractsReport, OperationError> {
        let Contracts { communication, functionality } = contracts.clone();
        let change = ContractsChange { communication: Some(communication), functionality: Some(functionality) };
        self.change_settings(workspace, &change, &CommunicationChange::default())?;
        self.contracts(workspace)
    }

    pub fn communication(&self, workspace: &Path) -> Result<CommunicationReport, OperationError> {
        let sources = self.sources(workspace);
        let configured = sources.load()?.settings.communication;
        Ok(CommunicationReport { configured, effective: configured.effective(), path: sources.user_file() })
    }

    pub fn set_communication(
        &self,
        workspace: &Path,
        change: &CommunicationChange,
    ) -> Result<CommunicationReport, OperationError> {
        self.change_settings(workspace, &ContractsChange::default(), change)?;
        self.communication(workspace)
    }

    /// Stores all of both changes, or nothing.
    pub fn change_settings(
        &self,
        workspace: &Path,
        contracts: &ContractsChange,
        change: &CommunicationChange,
    ) -> Result<(), OperationError> {
        let texts = [
            ("contracts.communication", &contracts.communication),
            ("contracts.functionality", &contracts.functionality),
        ];
        let choices = [
            ("communication.mode", &change.mode),
            ("communication.toolCalls", &change.tool_calls),
            ("communication.toolResults", &change.tool_results),
            ("communication.reasoning", &change.reasoning),
            ("communication.code", &change.code),
        ];
        let texts = texts.into_iter().filter_map(|(key, text)| Some((key, text.as_deref()?)));
        let texts = texts.map(|(key, text)| (key, Some(text).filter(|text| !text.trim().is_empty())));
        let choices = choices.into_iter().filter_map(|(key, value)| Some((key, Some(value.as_deref()?))));
        let edits: Vec<_> = texts.chain(choices).collect();
        if !edits.is_empty() {
            self.sources(workspace).edit(Layer::User, &edits)?;
        }
        Ok(())
    }

    /// Validates a folder and writes nothing. A relative `path` is taken from `here`.
    pub fn discover_workspace(&self, here: &Path, path: &Path) -> Result<WorkspaceReport, OperationError> {
        let folder = self.sources(here).discover(path)?;
        let sessions = self.count_sessions(&folder)?;
        Ok(WorkspaceReport { status: WorkspaceStatus::Discovered, workspace: Some(folder), sessions })
    }

    pub fn adopt_workspace(&self, here: &Path, path: &Path) -> Result<WorkspaceReport, OperationError> {
        let mut report = self.discover_workspace(here, path)?;
        if let Some(folder) = &report.workspace {
            report.status = self.sources(here).adopt(folder)?;
        }
        Ok(report)
    }

    pub fn workspace_status(&self) -> Result<WorkspaceReport, OperationError> {
        Ok(match self.adopted_workspace()? {
            Some(folder) => {
                let sessions = self.count_sessions(&folder)?;
                WorkspaceReport { status: WorkspaceStatus::Adopted, workspace: Some(folder), sessions }
            }
            None => WorkspaceReport {
                status: WorkspaceStatus::NotAdopted,
                workspace: None,
                sessions: SessionCounts::default(),
            },
        })
    }

    /// Where to work for a front end that has no folder of its own.
    pub fn adopted_workspace(&self) -> Result<Option<PathBuf>, OperationError> {
        Ok(self.user_sources().adopted()?)
    }

    fn count_sessions(&self, workspace: &Path) -> Result<SessionCounts, OperationError> {
        let mut counts = SessionCounts::default();
        for id in self.sessions().ids()? {
            match self.sessions().state(&id) {
                Ok(state) => counts.accepted += usize::from(state.cwd == workspace),
                Err(_) => counts.rejected += 1,
            }
        }
        Ok(counts)
    }
}
