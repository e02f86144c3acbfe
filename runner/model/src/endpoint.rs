//! Where requests go, and how they are authorised.

mod environment;

use std::fmt;
use std::path::PathBuf;

pub use environment::EndpointError;
use jeden_contracts::chat::Api;
use jeden_secrets::Redactor;
use jeden_services::billing::PlatformBilling;
use reqwest::header::HeaderMap;
use reqwest::{Proxy, Url};

use crate::signing::Identity;

const ANTHROPIC_HOST: &str = "api.anthropic.com";
const OPENROUTER_HOST: &str = "openrouter.ai";

/// Which pair of variables names the endpoint and its key.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Service {
    /// Brama, which refuses every key that it does not know.
    Gateway,
    /// OpenAI, or any server that is addressed as it is.
    OpenAi,
    /// Anthropic, or any server that is addressed as it is.
    Anthropic,
}

impl Service {
    /// In the order in which their addresses win.
    pub const ALL: [Self; 3] = [Self::Gateway, Self::OpenAi, Self::Anthropic];

    pub fn url_variable(self) -> &'static str {
        match self {
            Self::Gateway => "BRAMA_URL",
            Self::OpenAi => "OPENAI_BASE_URL",
            Self::Anthropic => "ANTHROPIC_BASE_URL",
        }
    }

    pub fn key_variable(self) -> &'static str {
        match self {
            Self::Gateway => "BRAMA_TOKEN",
            Self::OpenAi => "OPENAI_API_KEY",
            Self::Anthropic => "ANTHROPIC_API_KEY",
        }
    }
}

#[derive(Clone)]
pub struct Endpoint {
    service: Service,
    api: Api,
    /// The API's root, such as `https://host/v1`.
    base: Url,
    pub(crate) headers: HeaderMap,
    pub(crate) identity: Option<Identity>,
    /// Only the gateway has one.
    pub(crate) billing: Option<PlatformBilling>,
    pub(crate) proxy: Option<Proxy>,
    pub(crate) uses_tls: bool,
    /// A PEM bundle that is trusted beside the system's authorities.
    pub(crate) ca_file: Option<PathBuf>,
    credentials: Vec<String>,
}

impl Endpoint {
    pub fn service(&self) -> Service {
        self.service
    }

    /// The format that calls begin in.
    pub fn api(&self) -> Api {
        self.api
    }

    /// Anthropic's own chat completions have neither caching nor thinking.
    pub fn is_anthropics_chat_layer(&self) -> bool {
        self.api == Api::Chat && self.host() == ANTHROPIC_HOST
    }

    pub(crate) fn is_openrouter(&self) -> bool {
        self.host() == OPENROUTER_HOST
    }

    pub fn has_key(&self) -> bool {
        !self.headers.is_empty()
    }

    pub fn signs(&self) -> bool {
        self.identity.is_some()
    }

    pub(crate) fn host(&self) -> &str {
        self.base.host_str().unwrap_or_default()
    }

    /// Keeps the base's query, which is where Azure wants its `api-version`.
    pub(crate) fn url(&self, route: &str) -> Url {
        let (path, query) = route.split_once('?').unzip();
        let mut url = self.base.clone();
        url.set_path(&format!("{}/{}", self.base.path().trim_end_matches('/'), path.unwrap_or(route)));
        url.set_query(self.base.query().or(query));
        url
    }

    /// Some servers quote the key that they refuse.
    pub(crate) fn without_credentials(&self, text: &str) -> String {
        Redactor::new(&self.credentials).redact(text).into_owned()
    }
}

/// The address, less any user, password or query.
impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.base.origin().ascii_serialization(), self.base.path().trim_end_matches('/'))
    }
}

impl fmt::Debug for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Endpoint({self})")
    }
}
