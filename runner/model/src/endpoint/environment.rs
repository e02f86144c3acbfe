//! Reads an endpoint's address, format, key and proxy from the environment.

use std::path::PathBuf;

use jeden_contracts::chat::Api;
use jeden_secrets::endpoint_credentials;
use jeden_services::billing::PlatformBilling;
use jeden_services::{Environment, ServiceError, proxy_for, setting};
use reqwest::Url;
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderValue};

use super::{ANTHROPIC_HOST, Endpoint, Service};
use crate::format;
use crate::signing::Identity;

const OPENAI_HOST: &str = "api.openai.com";

#[derive(Debug, thiserror::Error)]
pub enum EndpointError {
    #[error(
        "no model endpoint is set. Set ANTHROPIC_API_KEY or OPENAI_API_KEY for those providers, BRAMA_URL and \
         BRAMA_TOKEN for the Brama gateway, or OPENAI_BASE_URL (such as http://127.0.0.1:11434/v1) for any \
         OpenAI-compatible server"
    )]
    Missing,
    #[error("JEDEN_API is `{0}`, which names no format. Set it to {names}", names = format_names())]
    BadApi(String),
    #[error("{0} is not an http:// or https:// address. Set it to one, such as https://host/v1")]
    BadUrl(&'static str),
    #[error("{0} holds a line break or another character that no header may hold. Copy its value again")]
    BadHeader(&'static str),
    #[error("{0} is not the address of an HTTP proxy. Set it to one, such as http://proxy:3128, or use NO_PROXY")]
    BadProxy(&'static str),
    #[error(transparent)]
    BadBilling(#[from] ServiceError),
}

impl Endpoint {
    pub fn from_env(environment: &Environment) -> Result<Self, EndpointError> {
        let ordered_api = ordered_api(environment)?;
        let (service, address) = choose(environment, ordered_api).ok_or(EndpointError::Missing)?;
        let base = base_url(service, &address).ok_or(EndpointError::BadUrl(service.url_variable()))?;
        let proxy = proxy_for(&base, environment).map_err(EndpointError::BadProxy)?;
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
            billing: if service == Service::Gateway { PlatformBilling::from_env(environment)? } else { None },
            uses_tls: base.scheme() == "https" || proxy.as_ref().is_some_and(|(_, tls)| *tls),
            proxy: proxy.map(|(proxy, _)| proxy),
            ca_file: setting(environment, "JEDEN_CA_FILE").map(PathBuf::from),
            credentials: credentials.filter(|value| value.len() >= 8).map(str::to_owned).collect(),
            base,
        })
    }
}

fn ordered_api(environment: &Environment) -> Result<Option<Api>, EndpointError> {
    let Some(name) = setting(environment, "JEDEN_API") else { return Ok(None) };
    let api = format::ALL.iter().map(|format| format.api()).find(|api| api.keyword().eq_ignore_ascii_case(name));
    api.map(Some).ok_or_else(|| EndpointError::BadApi(name.to_owned()))
}

/// "a, b or c"
fn format_names() -> String {
    let mut names: Vec<_> = format::ALL.iter().map(|format| format.api().keyword()).collect();
    let last = names.pop().unwrap_or_default();
    format!("{} or {last}", names.join(", "))
}

/// An address wins over a key. A key alone means its maker's own host, so no key goes to a host that is not its own.
fn choose(environment: &Environment, ordered_api: Option<Api>) -> Option<(Service, String)> {
    for service in Service::ALL {
        if let Some(address) = setting(environment, service.url_variable()) {
            return Some((service, address.to_owned()));
        }
    }
    let mut makers = [(Service::Anthropic, ANTHROPIC_HOST), (Service::OpenAi, OPENAI_HOST)];
    if ordered_api.is_some_and(|api| format::of(api).maker() == Service::OpenAi) {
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
    for pasted_route in format::ALL.iter().map(|format| format!("/{}", format.route())) {
        path = path.trim_end_matches(&pasted_route);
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
        Ok::<_, EndpointError>(value)
    };
    headers.insert(AUTHORIZATION, sensitive(&format!("Bearer {key}"))?);
    if let Some(name) = format::of(api).key_header().filter(|_| service != Service::Gateway) {
        headers.insert(name, sensitive(key)?);
    }
    // Azure's deployment routes take a key only under this name.
    if base.path().contains("/openai/deployments/") {
        headers.insert("api-key", sensitive(key)?);
    }
    Ok(headers)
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
