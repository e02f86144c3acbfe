//! Which variables hold the credentials of the model's endpoint, and of the services that jeden itself calls.

use std::collections::BTreeMap;

/// Every variable that may. Anthropic's comes last, since it is not always the endpoint's.
pub(crate) const KEY_VARIABLES: &[&str] =
    &["BRAMA_TOKEN", "OPENAI_API_KEY", "WISENT_APP_AGENT_AUTH_SECRET", "ANTHROPIC_API_KEY"];

/// Beside another endpoint, Anthropic's key is the project's own affair.
pub fn endpoint_credentials(environment: &BTreeMap<String, String>) -> &'static [&'static str] {
    let is_set = |name: &str| environment.get(name).is_some_and(|value| !value.trim().is_empty());
    let has_another_endpoint = is_set("BRAMA_URL") || is_set("OPENAI_BASE_URL");
    if has_another_endpoint { &KEY_VARIABLES[..KEY_VARIABLES.len() - 1] } else { KEY_VARIABLES }
}

const SERVICE_VARIABLES: [&str; 8] = [
    "WISENT_PLATFORM_BILLING_TOKEN",
    "JEDEN_MEDIA_ROUTER_TOKEN",
    "JEDEN_STADO_INTEGRATION_TOKEN",
    "TEMPORAL_API_KEY",
    "TEMPORAL_CODEC_AUTH",
    "TEMPORAL_TLS_CLIENT_KEY_DATA",
    "TEMPORAL_TLS_KEY_DATA",
    "TEMPORAL_GRPC_META_AUTHORIZATION",
];

/// The variable that gives `jeden join` its link. A host keeps its own keys under names that begin the same.
pub const SHARE_LINK_VARIABLE: &str = "JEDEN_SHARE_LINK";

/// Not even an outside executor gets these.
pub fn is_service_credential(name: &str) -> bool {
    SERVICE_VARIABLES.contains(&name) || name.starts_with(SHARE_LINK_VARIABLE)
}

/// Whether no command, check or extension may get this variable.
pub fn is_credential(environment: &BTreeMap<String, String>, name: &str) -> bool {
    is_service_credential(name) || endpoint_credentials(environment).contains(&name)
}
