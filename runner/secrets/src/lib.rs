//! Finds secret values and keeps them out of text.
//!
//! ```
//! let mut secrets = jeden_secrets::Secrets::default();
//! secrets.discover([("DEPLOY_TOKEN", "made-up-0f93ab71"), ("EDITOR", "some-editor")]);
//! assert_eq!(secrets.redactor().redact("some-editor made-up-0f93ab71"), "some-editor [REDACTED]");
//! ```

mod credentials;
mod discovery;
pub mod dotenv;
mod redactor;
mod watch;

pub use credentials::{SHARE_LINK_VARIABLE, endpoint_credentials, is_credential, is_service_credential};
pub use discovery::{DEFAULT_MIN_LENGTH, Secrets};
pub use redactor::Redactor;
pub use watch::DotenvWatch;

/// What stands in a secret's place.
pub const REDACTED: &str = "[REDACTED]";
