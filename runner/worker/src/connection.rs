//! Reaching the server, with the settings that Temporal's own command reads.

use std::collections::HashMap;
use std::error::Error;
use std::path::PathBuf;
use std::time::Duration;

use jeden_home::{Home, OperationError};
use temporalio_client::envconfig::{ClientConfigProfile, DataSource, LoadClientConfigProfileOptions};
use temporalio_client::{Client, ClientOptions, Connection, ConnectionOptions};
use temporalio_common::envconfig::load_client_config_profile;

const PATIENCE: Duration = Duration::from_secs(10);
/// Temporal's command still reads these, and its SDK does not.
const OLDER_NAMES: [(&str, &str); 6] = [
    ("TEMPORAL_TLS_CA", "TEMPORAL_TLS_SERVER_CA_CERT_PATH"),
    ("TEMPORAL_TLS_CA_DATA", "TEMPORAL_TLS_SERVER_CA_CERT_DATA"),
    ("TEMPORAL_TLS_CERT", "TEMPORAL_TLS_CLIENT_CERT_PATH"),
    ("TEMPORAL_TLS_CERT_DATA", "TEMPORAL_TLS_CLIENT_CERT_DATA"),
    ("TEMPORAL_TLS_KEY", "TEMPORAL_TLS_CLIENT_KEY_PATH"),
    ("TEMPORAL_TLS_KEY_DATA", "TEMPORAL_TLS_CLIENT_KEY_DATA"),
];

pub async fn connect(home: &Home, server: Option<String>) -> Result<Client, OperationError> {
    let mut profile = profile(home)?;
    profile.address = server.or(profile.address);
    let namespace = profile.namespace.clone().unwrap_or_else(|| "default".to_owned());
    let options = ConnectionOptions::try_from(profile).map_err(misconfigured)?;
    let address = options.target.authority().to_owned();

    let cause = match tokio::time::timeout(PATIENCE, Connection::connect(options)).await {
        Ok(Ok(connection)) => {
            return Client::new(connection, ClientOptions::new(namespace).build()).map_err(misconfigured);
        }
        Ok(Err(error)) => in_full(&error),
        Err(_) => "it did not answer".to_owned(),
    };
    Err(OperationError::Machine(format!(
        "cannot reach Temporal at {address}: {cause}. Check the address, and the TEMPORAL_* variables for TLS and the API key"
    )))
}

/// The files that hold the key to the server.
pub fn private_files(home: &Home) -> Result<Vec<PathBuf>, OperationError> {
    let variable = |name| home.environment().get(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let settings = variable("XDG_CONFIG_HOME").or_else(|| Some(variable("HOME")?.join(".config")));
    let profiles = variable("TEMPORAL_CONFIG_FILE").or_else(|| Some(settings?.join("temporalio/temporal.toml")));
    let key = match profile(home)?.tls.and_then(|tls| tls.client_key) {
        Some(DataSource::Path(path)) => Some(PathBuf::from(path)),
        _ => None,
    };
    Ok(profiles.into_iter().chain(key).filter_map(|path| path.canonicalize().ok()).collect())
}

/// An error's own message rarely holds its cause.
pub fn in_full(error: &dyn Error) -> String {
    let mut text = error.to_string();
    for cause in std::iter::successors(error.source(), |cause| (*cause).source()).map(ToString::to_string) {
        if !text.contains(&cause) {
            text += &format!(": {cause}");
        }
    }
    text
}

fn profile(home: &Home) -> Result<ClientConfigProfile, OperationError> {
    let mut variables: HashMap<_, _> = home.environment().clone().into_iter().collect();
    for (older, current) in OLDER_NAMES {
        if let Some(value) = variables.remove(older) {
            variables.entry(current.to_owned()).or_insert(value);
        }
    }
    load_client_config_profile(LoadClientConfigProfileOptions::default(), Some(&variables)).map_err(misconfigured)
}

fn misconfigured(error: impl Error) -> OperationError {
    OperationError::Usage(format!("{}; correct the TEMPORAL_* variables or temporal.toml", in_full(&error)))
}
