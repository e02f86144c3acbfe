//! Where requests go, and how they are authorised.

use std::collections::BTreeMap;
use std::fmt;
use std::net::IpAddr;
use std::path::PathBuf;

use jeden_contracts::chat::Api;
use jeden_secrets::{Redactor, endpoint_credentials};
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderValue};
use reqwest::{NoProxy, Proxy, Url};

use crate::signing::Identity;

const OPENAI_HOST: &str = "api.openai.com";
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

#[derive(Debug, thiserror::Error)]
pub enum EndpointError {
    #[error(
        "no model endpoint is set. Set ANTHROPIC_API_KEY or OPENAI_API_KEY for those providers, BRAMA_URL and \
         BRAMA_TOKEN for the Brama gateway, or OPENAI_BASE_URL (such as http://127.0.0.1:11434/v1) for any \
         OpenAI-compatible server"
    )]
    Missing,
    #[error("JEDEN_API is `{0}`, which names no format. Set it to chat, responses or messages")]
    BadApi(String),
    #[error("{0} is not an http:// or https:// address. Set it to one, such as https://host/v1")]
    BadUrl(&'static str),
    #[error("{0} holds a line break or another character that no header may hold. Copy its value again")]
    BadHeader(&'static str),
    #[error("{0} is not the address of an HTTP proxy. Set it to one, such as http://proxy:3128, or use NO_PROXY")]
    BadProxy(&'static str),
}

#[derive(Clone)]
pub struct Endpoint {
    service: Service,
    api: Api,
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
        let ordered_api = ordered_api(environment)?;
        let (service, address) = choose(environment, ordered_api).ok_or(EndpointError::Missing)?;
        let base = base_url(service, &address).ok_or(EndpointError::BadUrl(service.url_variable()))?;
        let proxy = proxy_for(&base, environment)?;
        let identity = match setting(environment, "WISENT_APP_AGENT_AUTH_SECRET") {
            Some(secret) if service == Service::Gateway => {
                let id = setting(environment, "WISENT_APP_AGENT_ID").unwrap_or("wisent-app");
                Some(Identity::new(id, secret).ok_or(EndpointError::BadHeader("WISENT_APP_AGENT_ID"))?)
            }
            _ => None,
        };
        let credentials = endpoint_credentials(environment).iter().filter_map(|name| setting(environment, name));
        let api = ordered_api.unwrap_or_else(|| usual_api(service, &base));
        Ok(Self {
            service,
            api,
            headers: key_headers(service, api, &base, environment)?,
            identity,
            uses_tls: base.scheme() == "https" || proxy.as_ref().is_some_and(|(_, tls)| *tls),
            proxy: proxy.map(|(proxy, _)| proxy),
            ca_file: setting(environment, "JEDEN_CA_FILE").map(PathBuf::from),
            credentials: credentials.filter(|value| value.len() >= 8).map(str::to_owned).collect(),
            base,
        })
    }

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

fn ordered_api(environment: &Environment) -> Result<Option<Api>, EndpointError> {
    let Some(name) = setting(environment, "JEDEN_API") else { return Ok(None) };
    let api = Api::ALL.into_iter().find(|api| api.as_str().eq_ignore_ascii_case(name));
    api.map(Some).ok_or_else(|| EndpointError::BadApi(name.to_owned()))
}

/// An address wins over a key. A key alone means its maker's own host, so no key goes to a host that is not its own.
fn choose(environment: &Environment, ordered_api: Option<Api>) -> Option<(Service, String)> {
    for service in Service::ALL {
        if let Some(address) = setting(environment, service.url_variable()) {
            return Some((service, address.to_owned()));
        }
    }
    let mut makers = [(Service::Anthropic, ANTHROPIC_HOST), (Service::OpenAi, OPENAI_HOST)];
    if matches!(ordered_api, Some(Api::Chat | Api::Responses)) {
        makers.reverse();
    }
    let (service, host) =
        makers.into_iter().find(|(service, _)| setting(environment, service.key_variable()).is_some())?;
    Some((service, format!("https://{host}/v1")))
}

fn usual_api(service: Service, base: &Url) -> Api {
    // OpenAI's regional hosts, such as `eu.api.openai.com`, are its own too.
    let is_openais_own = base.domain().is_some_and(|host| format!(".{host}").ends_with(&format!(".{OPENAI_HOST}")));
    match service {
        Service::Anthropic => Api::Messages,
        Service::OpenAi if is_openais_own => Api::Responses,
        Service::OpenAi | Service::Gateway => Api::Chat,
    }
}

fn base_url(service: Service, address: &str) -> Option<Url> {
    let mut url = Url::parse(address).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
    let mut path = url.path().trim_end_matches('/');
    for pasted_route in ["/chat/completions", "/responses", "/messages"] {
        path = path.trim_end_matches(pasted_route);
    }
    let path = match service {
        Service::Gateway | Service::Anthropic => format!("{}/v1", path.trim_end_matches("/v1")),
        Service::OpenAi => path.to_owned(),
    };
    url.set_path(&path);
    Some(url)
}

fn key_headers(service: Service, api: Api, base: &Url, environment: &Environment) -> Result<HeaderMap, EndpointError> {
    let mut headers = HeaderMap::new();
    let Some(key) = setting(environment, service.key_variable()) else { return Ok(headers) };
    let sensitive = |text: &str| {
        let mut value = HeaderValue::from_str(text).map_err(|_| EndpointError::BadHeader(service.key_variable()))?;
        value.set_sensitive(true);
        Ok(value)
    };
    headers.insert(AUTHORIZATION, sensitive(&format!("Bearer {key}"))?);
    // Servers that follow Anthropic's older clients look only here.
    if api == Api::Messages && service != Service::Gateway {
        headers.insert("x-api-key", sensitive(key)?);
    }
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
            ("OPENAI_BASE_URL", "https://api.example/v1/responses", "https://api.example/v1/models"),
            ("ANTHROPIC_BASE_URL", "https://api.example/anthropic/", "https://api.example/anthropic/v1/models"),
            ("ANTHROPIC_BASE_URL", "https://api.example/v1/messages", "https://api.example/v1/models"),
        ];
        for (name, address, expected) in cases {
            let endpoint = Endpoint::from_env(&[(name.to_owned(), address.to_owned())].into()).unwrap();
            assert_eq!(endpoint.url("models").as_str(), expected);
        }
    }

    #[test]
    fn each_key_goes_only_to_its_own_host() {
        let keys = [("OPENAI_API_KEY", "for-openai"), ("ANTHROPIC_API_KEY", "for-anthropic")];
        for (api, host, key) in [
            ("", ANTHROPIC_HOST, "Bearer for-anthropic"),
            ("messages", ANTHROPIC_HOST, "Bearer for-anthropic"),
            ("responses", OPENAI_HOST, "Bearer for-openai"),
            ("chat", OPENAI_HOST, "Bearer for-openai"),
        ] {
            let variables = keys.into_iter().chain([("JEDEN_API", api)]);
            let environment = variables.map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
            let endpoint = Endpoint::from_env(&environment).unwrap();
            assert_eq!((endpoint.host(), endpoint.headers[AUTHORIZATION].to_str().unwrap()), (host, key), "{api}");
        }
    }
}
