//! Where requests go, and how they are authorised.

use std::collections::BTreeMap;
use std::fmt;
use std::net::IpAddr;
use std::path::PathBuf;

use jeden_secrets::{ENDPOINT_CREDENTIALS, Redactor};
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderValue};
use reqwest::{NoProxy, Proxy, Url};

use crate::signing::Identity;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    /// Brama, which refuses every key that it does not know.
    Gateway,
    /// Any server that speaks OpenAI's chat completions.
    Compatible,
}

impl Dialect {
    pub fn url_variable(self) -> &'static str {
        match self {
            Self::Gateway => "BRAMA_URL",
            Self::Compatible => "OPENAI_BASE_URL",
        }
    }

    pub fn key_variable(self) -> &'static str {
        match self {
            Self::Gateway => "BRAMA_TOKEN",
            Self::Compatible => "OPENAI_API_KEY",
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum EndpointError {
    #[error(
        "no model endpoint is set. Set BRAMA_URL and BRAMA_TOKEN for the Brama gateway, or OPENAI_BASE_URL (such as \
         http://127.0.0.1:11434/v1, with OPENAI_API_KEY if it needs one) for any OpenAI-compatible server"
    )]
    Missing,
    #[error("{0} is not an http:// or https:// address. Set it to one, such as https://host/v1")]
    BadUrl(&'static str),
    #[error("{0} holds a line break or another character that no header may hold. Copy its value again")]
    BadHeader(&'static str),
    #[error("{0} is not the address of an HTTP proxy. Set it to one, such as http://proxy:3128, or use NO_PROXY")]
    BadProxy(&'static str),
}

#[derive(Clone)]
pub struct Endpoint {
    dialect: Dialect,
    /// The API's root, such as `https://host/v1`.
    base: Url,
    pub(crate) headers: HeaderMap,
    pub(crate) identity: Option<Identity>,
    pub(crate) proxy: Option<Proxy>,
    pub(crate) uses_tls: bool,
    /// A PEM bundle that is trusted beside the system's authorities.
    pub(crate) ca_file: Option<PathBuf>,
    credentials: Vec<String>,
}

type Environment = BTreeMap<String, String>;

fn setting<'a>(environment: &'a Environment, name: &str) -> Option<&'a str> {
    environment.get(name).map(|value| value.trim()).filter(|value| !value.is_empty())
}

impl Endpoint {
    pub fn from_env(environment: &Environment) -> Result<Self, EndpointError> {
        let (dialect, address) = [Dialect::Gateway, Dialect::Compatible]
            .into_iter()
            .find_map(|dialect| Some((dialect, setting(environment, dialect.url_variable())?)))
            .ok_or(EndpointError::Missing)?;
        let base = base_url(dialect, address).ok_or(EndpointError::BadUrl(dialect.url_variable()))?;
        let proxy = proxy_for(&base, environment)?;
        let identity = match setting(environment, "WISENT_APP_AGENT_AUTH_SECRET") {
            Some(secret) if dialect == Dialect::Gateway => {
                let id = setting(environment, "WISENT_APP_AGENT_ID").unwrap_or("wisent-app");
                Some(Identity::new(id, secret).ok_or(EndpointError::BadHeader("WISENT_APP_AGENT_ID"))?)
            }
            _ => None,
        };
        let credentials = ENDPOINT_CREDENTIALS.iter().filter_map(|name| setting(environment, name));
        Ok(Self {
            dialect,
            headers: key_headers(dialect, &base, environment)?,
            identity,
            uses_tls: base.scheme() == "https" || proxy.as_ref().is_some_and(|(_, tls)| *tls),
            proxy: proxy.map(|(proxy, _)| proxy),
            ca_file: setting(environment, "JEDEN_CA_FILE").map(PathBuf::from),
            credentials: credentials.filter(|value| value.len() >= 8).map(str::to_owned).collect(),
            base,
        })
    }

    pub fn dialect(&self) -> Dialect {
        self.dialect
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
        let mut url = self.base.clone();
        url.set_path(&format!("{}/{route}", self.base.path().trim_end_matches('/')));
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

fn base_url(dialect: Dialect, address: &str) -> Option<Url> {
    let mut url = Url::parse(address).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
    let path = url.path().trim_end_matches('/').trim_end_matches("/chat/completions");
    let path = match dialect {
        Dialect::Gateway => format!("{}/v1", path.trim_end_matches("/v1")),
        Dialect::Compatible => path.to_owned(),
    };
    url.set_path(&path);
    Some(url)
}

fn key_headers(dialect: Dialect, base: &Url, environment: &Environment) -> Result<HeaderMap, EndpointError> {
    let mut headers = HeaderMap::new();
    let Some(key) = setting(environment, dialect.key_variable()) else { return Ok(headers) };
    let sensitive = |text: &str| {
        let mut value = HeaderValue::from_str(text).map_err(|_| EndpointError::BadHeader(dialect.key_variable()))?;
        value.set_sensitive(true);
        Ok(value)
    };
    headers.insert(AUTHORIZATION, sensitive(&format!("Bearer {key}"))?);
    // Azure's deployment routes take a key only under this name.
    if base.path().contains("/openai/deployments/") {
        headers.insert("api-key", sensitive(key)?);
    }
    Ok(headers)
}

/// The proxy for this address, and whether it speaks TLS itself. A server on this machine is never proxied.
fn proxy_for(base: &Url, environment: &Environment) -> Result<Option<(Proxy, bool)>, EndpointError> {
    let host = base.host_str().unwrap_or_default().trim_matches(['[', ']']);
    if host == "localhost" || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback()) {
        return Ok(None);
    }
    let first = |names: &[&'static str]| names.iter().find_map(|&name| Some((name, setting(environment, name)?)));
    let by_scheme =
        if base.scheme() == "https" { ["https_proxy", "HTTPS_PROXY"] } else { ["http_proxy", "HTTP_PROXY"] };
    let Some((name, address)) = first(&by_scheme).or_else(|| first(&["all_proxy", "ALL_PROXY"])) else {
        return Ok(None);
    };
    let proxy = Proxy::all(address).ok().filter(|_| !address.starts_with("socks"));
    let exceptions = first(&["no_proxy", "NO_PROXY"]).and_then(|(_, list)| NoProxy::from_string(list));
    Ok(Some((proxy.ok_or(EndpointError::BadProxy(name))?.no_proxy(exceptions), address.starts_with("https:"))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_are_read_as_people_paste_them() {
        let cases = [
            ("BRAMA_URL", "https://gw.example", "https://gw.example/v1/models"),
            ("BRAMA_URL", "https://gw.example/v1/", "https://gw.example/v1/models"),
            ("OPENAI_BASE_URL", " https://api.example ", "https://api.example/models"),
            ("OPENAI_BASE_URL", "https://api.example/v1/chat/completions", "https://api.example/v1/models"),
            ("OPENAI_BASE_URL", "https://az.example/x/?api-version=1", "https://az.example/x/models?api-version=1"),
        ];
        for (name, address, expected) in cases {
            let endpoint = Endpoint::from_env(&[(name.to_owned(), address.to_owned())].into()).unwrap();
            assert_eq!(endpoint.url("models").as_str(), expected);
        }
    }
}
