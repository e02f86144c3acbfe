//! The files that the daemon is started with.

use std::path::PathBuf;

#[derive(Debug, Clone)]
pub struct Files {
    pub certificate: PathBuf,
    pub key: PathBuf,
    pub client_ca: PathBuf,
    pub identities: PathBuf,
    pub revoked: Option<PathBuf>,
}
