//! The secrets that a session's record may hold, for whoever reads it later.

use std::collections::BTreeSet;
use std::path::Path;

use jeden_config::{SecretSettings, SecretsMode};
use jeden_ledger::{Session, checkout_of};
use jeden_secrets::{Redactor, Secrets, dotenv};
use jeden_workspace::{Entry, Tracker};

use crate::run::secrets;
use crate::{Engine, EngineError};

impl Engine {
    /// Knows the secrets of the environment, of the workspace's `.env` files, and of those files as they were in the
    /// session's time. It does so whatever `secrets.mode` says.
    pub fn redactor_for(&self, session: &Session) -> Redactor {
        let state = session.state();
        let settings = self.sources(checkout_of(state)).load().unwrap_or_default().settings.secrets;
        let settings = SecretSettings { mode: SecretsMode::Redact, ..settings };
        let redactor = secrets::known(&settings, self.environment());
        let mut found = Secrets::new(settings.min_length);
        found.discover_file(&self.home().join(".env"));
        found.discover_folder(&state.cwd);
        found.discover_folder(checkout_of(state));
        // The transcript can be read without its store.
        let _ = discover_in_snapshots(session, &mut found);
        redactor.learn(&found);
        redactor
    }
}

fn discover_in_snapshots(session: &Session, found: &mut Secrets) -> Result<(), EngineError> {
    let is_env_file = |path: &Path| path.file_name().and_then(|name| name.to_str()).is_some_and(dotenv::is_file_name);
    let tracker = Tracker::open(session.path(), session.store_path())?;
    let stints = session.projection().stints.iter().flat_map(|stint| [Some(stint.found), stint.left]).flatten();
    let ids: BTreeSet<_> = stints.chain(tracker.latest()?.map(|latest| latest.id())).collect();
    for id in ids {
        for entry @ Entry { path, .. } in tracker.load(id)?.entries().iter().filter(|entry| is_env_file(&entry.path)) {
            found.discover_file(&session.state().cwd.join(path));
            found.discover_dotenv(&String::from_utf8_lossy(&tracker.read(entry).unwrap_or_default()));
        }
    }
    Ok(())
}
