//! Clients of the services that jeden calls beside its model. Each is off until its address is set.
//!
//! Calls block. Nothing is opened, resolved or loaded before the first one.

pub mod billing;
mod error;
pub mod media;
mod remote;
mod route;

pub use error::{Fault, ServiceError};
pub use remote::{Call, Remote};
pub use reqwest::{Method, Url};
pub use route::{Environment, proxy_for, setting};

/// Stado's onboarding API. No route of it is documented, so nothing calls it.
pub const STADO_INTEGRATION_URL: &str = "STADO_INTEGRATION_API_URL";
