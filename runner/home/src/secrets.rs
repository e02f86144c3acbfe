//! Which values are kept from a model, from a run's output, and from whoever reads a session later.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use jeden_config::{SecretSettings, SecretsMode};
use jeden_ledger::{Session, checkout_of};
use jeden_secrets::{DotenvWatch, Redactor, Secrets, dotenv, is_credential};
use jeden_workspace::{Entry, Tracker};
use serde_json::Value;

use crate::error::OperationError;
use crate::home::Home;

/// The secrets of the settings and the environment. jeden's own credentials are secret under any setting.
pub fn known(settings: &SecretSettings, environment: &BTreeMap<String, String>) -> Redactor {
    let mut secrets = Secrets::new(settings.min_length);
    secrets.discover(environment.iter().filter(|(name, _)| is_credential(environment, name)));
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
pub fn current(settings: &SecretSettings, home: &Home, workspace: &Path) -> Redactor {
    let redactor = known(settings, home.environment());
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

/// Every string in it.
pub fn redact_json(redactor: &Redactor, value: &mut Value) {
    match value {
        Value::String(text) => redact_all(redactor, [text]),
        Value::Array(items) => items.iter_mut().for_each(|item| redact_json(redactor, item)),
        Value::Object(fields) => fields.values_mut().for_each(|field| redact_json(redactor, field)),
        _ => {}
    }
}

impl Home {
    /// Knows the secrets of the environment, of the workspace's `.env` files, and of those files as they were in the
    /// session's time. It does so whatever `secrets.mode` says.
    pub fn redactor_for(&self, session: &Session) -> Redactor {
        let state = session.state();
        let settings = self.sources(checkout_of(state)).load().unwrap_or_default().settings.secrets;
        let settings = SecretSettings { mode: SecretsMode::Redact, ..settings };
        let redactor = known(&settings, self.environment());
        let mut found = Secrets::new(settings.min_length);
        found.discover_file(&self.folder().join(".env"));
        found.discover_folder(&state.cwd);
        found.discover_folder(checkout_of(state));
        // The transcript can be read without its store.
        let _ = discover_in_snapshots(session, &mut found);
        redactor.learn(&found);
        redactor
    }
}

fn discover_in_snapshots(session: &Session, found: &mut Secrets) -> Result<(), OperationError> {
    let is_env_file = |path: &Path| path.file_name().and_then(|name| name.to_str()).is_some_and(dotenv::is_file_name);
    let tracker = Tracker::open(session.path(), session.store_path())?;
    let periods = session.projection().periods.iter().flat_map(|period| [Some(period.found), period.left]).flatten();
    let ids: BTreeSet<_> = periods.chain(tracker.latest()?.map(|latest| latest.id())).collect();
    for id in ids {
        for entry @ Entry { path, .. } in tracker.load(id)?.entries().iter().filter(|entry| is_env_file(&entry.path)) {
            found.discover_file(&session.state().cwd.join(path));
            found.discover_dotenv(&String::from_utf8_lossy(&tracker.read(entry).unwrap_or_default()));
        }
    }
    Ok(())
}
