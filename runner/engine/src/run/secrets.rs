//! Which values a run keeps from the model.

use jeden_config::SecretsMode;
use jeden_contracts::chat::ToolCall;
use jeden_contracts::completion::Summary;
use jeden_contracts::tool::ToolOutcome;
use jeden_secrets::{DotenvWatch, ENDPOINT_CREDENTIALS, Redactor, Secrets};
use jeden_workspace::Snapshot;

use super::{During, Flow, Run, locked};
use crate::Runner;

/// The secrets of the settings and the environment. The endpoint's own credentials are secret under any setting.
pub fn known(runner: &Runner) -> Redactor {
    let (settings, environment) = (&runner.settings.secrets, runner.engine.environment());
    let mut secrets = Secrets::new(settings.min_length);
    secrets.discover(ENDPOINT_CREDENTIALS.iter().filter_map(|name| environment.get_key_value(*name)));
    if settings.mode != SecretsMode::Off {
        let named = settings.names.iter().filter_map(|name| environment.get(name));
        settings.values.iter().chain(named).for_each(|value| secrets.add(value));
        secrets.discover(environment.iter().filter(|_| settings.discover_environment));
    }
    secrets.redactor()
}

/// Teaches a redactor the `.env` files at the workspace's top, and later whichever the watch hears of.
pub fn watch_env_files(runner: &Runner, redactor: &Redactor) -> Option<DotenvWatch> {
    let settings = &runner.settings.secrets;
    (settings.mode != SecretsMode::Off)
        .then(|| DotenvWatch::new(&runner.workspace, settings.min_length, redactor.clone()))
}

impl Run<'_> {
    /// The state for a front end. It may end up in a job's log, so what programs printed is redacted.
    pub fn summary(&self) -> Summary {
        let mut summary = self.session().summary();
        let state = &mut summary.completion;
        let runs = state.requests.iter_mut().flat_map(|request| {
            let before = request.frozen.iter_mut().flat_map(|frozen| &mut frozen.baseline.runs);
            let results = request.proof.iter_mut().flat_map(|proof| &mut proof.results);
            before.chain(results.map(|result| &mut result.run))
        });
        let cause = state.blocker.as_mut().map(|blocker| &mut blocker.message);
        for text in runs.map(|run| &mut run.output).chain(cause).chain([&mut state.text]) {
            *text = self.redactor.redact(text).into_owned();
        }
        summary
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
