//! Finds secret values and keeps them out of text.
//!
//! ```
//! let mut secrets = jeden_secrets::Secrets::default();
//! secrets.discover([("DEPLOY_TOKEN", "made-up-0f93ab71"), ("EDITOR", "some-editor")]);
//! assert_eq!(secrets.redactor().redact("some-editor made-up-0f93ab71"), "some-editor [REDACTED]");
//! ```

mod discovery;
pub mod dotenv;
mod redactor;
mod watch;

pub use discovery::{DEFAULT_MIN_LENGTH, Secrets};
pub use redactor::Redactor;
pub use watch::DotenvWatch;

/// What stands in a secret's place.
pub const REDACTED: &str = "[REDACTED]";

/// The variables that hold the endpoint's credentials. No child process may get them.
pub const ENDPOINT_CREDENTIALS: &[&str] = &["BRAMA_TOKEN", "OPENAI_API_KEY", "WISENT_APP_AGENT_AUTH_SECRET"];
