//! Which values a run keeps from the model and from its own output.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::Path;

use jeden_config::{SecretSettings, SecretsMode};
use jeden_contracts::chat::ToolCall;
use jeden_contracts::completion::Summary;
use jeden_contracts::event::Event;
use jeden_contracts::tool::ToolOutcome;
use jeden_secrets::{DotenvWatch, Redactor, Secrets, endpoint_credentials};
use jeden_workspace::Snapshot;

use super::{During, Flow, Run, locked};
use crate::Engine;

/// The secrets of the settings and the environment. The endpoint's own credentials are secret under any setting.
pub fn known(settings: &SecretSettings, environment: &BTreeMap<String, String>) -> Redactor {
    let mut secrets = Secrets::new(settings.min_length);
    secrets.discover(endpoint_credentials(environment).iter().filter_map(|name| environment.get_key_value(*name)));
    if settings.mode != SecretsMode::Off {
        let named = settings.names.iter().filter_map(|name| environment.get(name));
        settings.values.iter().chain(named).for_each(|value| secrets.add(value));
        secrets.discover(environment.iter().filter(|_| settings.discover_environment));
    }
    secrets.redactor()
}

/// Teaches a redactor the `.env` files at the workspace's top, and later whichever the watch hears of.
pub fn watch_env_files(settings: &SecretSettings, workspace: &Path, redactor: &Redactor) -> Option<DotenvWatch> {
    (settings.mode != SecretsMode::Off).then(|| DotenvWatch::new(workspace, settings.min_length, redactor.clone()))
}

/// Both, as they are now.
pub fn current(settings: &SecretSettings, engine: &Engine, workspace: &Path) -> Redactor {
    let redactor = known(settings, engine.environment());
    watch_env_files(settings, workspace, &redactor);
    redactor
}

pub fn redact_all<'t>(redactor: &Redactor, texts: impl IntoIterator<Item = &'t mut String>) {
    for text in texts {
        if let Cow::Owned(redacted) = redactor.redact(text) {
            *text = redacted;
        }
    }
}

impl Run<'_> {
    /// The state for a front end, with what programs printed redacted.
    pub fn summary(&self) -> Summary {
        let mut summary = self.session().summary();
        redact_all(&self.redactor, summary.completion.quoted_texts());
        summary
    }

    /// Sends the front end an event that quotes files or programs. It may end up in a job's log.
    pub fn tell(&self, mut event: Event) {
        match &mut event {
            Event::Status { message } | Event::Warning { message } => redact_all(&self.redactor, [message]),
            Event::ToolResult { result, .. } => {
                redact_all(&self.redactor, result.diff.iter_mut().chain([&mut result.text]));
            }
            _ => {}
        }
        self.frontend.event(event);
    }

    /// The workspace as it is now. The secrets of its `.env` files are known from here on.
    pub fn snapshot(&self, operation: &str) -> Flow<Snapshot> {
        let tree = self.tracker.snapshot().during(self, operation)?;
        if let Some(files) = &self.env_files {
            locked(files).notice(tree.entries().iter().map(|entry| &entry.path));
        }
        Ok(tree)
    }

    /// Comes before the model sees a result, since the call may have written or found a `.env` file.
    pub fn notice_secrets(&self, call: &ToolCall, outcome: &ToolOutcome) {
        if let Some(files) = &self.env_files {
            locked(files).notice_mentions([&call.arguments, &outcome.text]);
        }
    }
}
