//! Why an update did not happen.

use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("`{0}` is neither a file nor an HTTPS address")]
    Location(String),
    #[error("cannot fetch {location}: {cause}")]
    Fetch { location: String, cause: String },
    #[error("refusing the update: {0}")]
    Refused(String),
    #[error("cannot replace {}: {cause}; check that its folder is writable", path.display())]
    Install { path: PathBuf, cause: std::io::Error },
    #[error("cannot tell which version {} is: {cause}", path.display())]
    UnknownVersion { path: PathBuf, cause: String },
    #[error("the new binary failed its health check ({0}); the installed one is unchanged")]
    Unhealthy(String),
    #[error("the new binary failed its health check once installed ({0}); the previous one is back")]
    RolledBack(String),
}
