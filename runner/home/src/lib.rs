//! One user's sessions, settings and environment, and what follows from them: the sandbox's policy, the endpoint, the
//! secrets and the extensions. Every operation starts from a [`Home`]. Nothing here knows of stages or the terminal.

pub mod attachments;
mod error;
mod extensions;
pub mod grace;
mod home;
pub mod operator;
pub mod requests;
pub mod routing;
pub mod sandbox;
pub mod secrets;
pub mod sessions;
pub mod settings;
pub mod validation;

pub use error::OperationError;
pub use home::Home;
