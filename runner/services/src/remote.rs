//! A service that answers in JSON. Every call has a limit in time and in size, and ends on cancellation.

use std::error::Error;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use jeden_contracts::text::without_bom;
use jeden_secrets::Redactor;
use reqwest::header::{CONTENT_TYPE, HeaderValue};
use reqwest::{Certificate, Method, Proxy, RequestBuilder, Url, redirect};
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::runtime::{Builder, Runtime};
use tokio_util::sync::CancellationToken;

use crate::error::{Fault, ServiceError};
use crate::route::{Environment, proxy_for, setting};

const TIMEOUT_VARIABLE: &str = "JEDEN_SERVICE_TIMEOUT_MS";
const MAX_QUOTED_CHARS: usize = 300;

type Result<T> = std::result::Result<T, ServiceError>;

#[derive(Clone)]
pub struct Remote {
    /// As a sentence names it.
    name: &'static str,
    base: Url,
    /// The variable that holds it, and the token.
    bearer: Option<(&'static str, String)>,
    proxy: Option<(Proxy, bool)>,
    ca_file: Option<String>,
    patience: Duration,
    line: Arc<OnceLock<Result<Line>>>,
}

pub struct Call<'a> {
    pub method: Method,
    /// Each is escaped, so that an id cannot lead to another route.
    pub segments: &'a [&'a str],
    pub query: Option<String>,
    pub header: Option<(&'static str, &'a str)>,
    /// Its media type, and the text.
    pub body: Option<(&'static str, String)>,
    pub max_reply_bytes: usize,
}

impl<'a> Call<'a> {
    pub fn new(method: Method, segments: &'a [&'a str]) -> Self {
        Self { method, segments, query: None, header: None, body: None, max_reply_bytes: 1 << 20 }
    }
}

struct Line {
    http: reqwest::Client,
    /// Taken only on drop.
    runtime: Option<Runtime>,
}

impl Remote {
    /// `source` says where the address came from.
    pub fn at(
        name: &'static str,
        (source, address): (&str, &str),
        patience: Duration,
        environment: &Environment,
    ) -> Result<Self> {
        let wrong = |name: &str, should: &str| ServiceError::setup(format!("{name} is not {should}; set it to one"));
        let base = Url::parse(address).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let base = base.ok_or_else(|| wrong(source, "an http:// or https:// address"))?;
        let proxy = proxy_for(&base, environment).map_err(|name| wrong(name, "the address of an HTTP proxy"))?;
        let patience = match setting(environment, TIMEOUT_VARIABLE).map(str::parse) {
            None => patience,
            Some(Ok(millis @ 1..)) => Duration::from_millis(millis),
            Some(_) => return Err(wrong(TIMEOUT_VARIABLE, "a number of milliseconds")),
        };
        let ca_file = setting(environment, "JEDEN_CA_FILE").map(str::to_owned);
        Ok(Self { name, base, bearer: None, proxy, ca_file, patience, line: Arc::default() })
    }

    /// `None` if its address is not set.
    pub(crate) fn from_env(
        name: &'static str,
        [url_variable, token_variable]: [&'static str; 2],
        patience: Duration,
        environment: &Environment,
    ) -> Result<Option<Self>> {
        let Some(address) = setting(environment, url_variable) else { return Ok(None) };
        let remote = Self::at(name, (url_variable, address), patience, environment)?;
        match setting(environment, token_variable) {
            Some(token) if HeaderValue::from_str(token).is_ok() => {
                Ok(Some(Self { bearer: Some((token_variable, token.to_owned())), ..remote }))
            }
            _ => Err(ServiceError::setup(format!(
                "{url_variable} is set, and {token_variable} holds no token; set both, or neither"
            ))),
        }
    }

    /// Less any user, password or query.
    pub fn address(&self) -> String {
        format!("{}{}", self.base.origin().ascii_serialization(), self.base.path().trim_end_matches('/'))
    }

    pub fn call<T: DeserializeOwned>(&self, call: Call<'_>, cancel: &CancellationToken) -> Result<T> {
        let line = self.line.get_or_init(|| self.connect()).as_ref().map_err(ServiceError::clone)?;
        let limit = call.max_reply_bytes;
        let request = self.request(&line.http, call);
        let timed = async { tokio::time::timeout(self.patience, self.exchange(request, limit)).await };
        let ended = line.runtime.as_ref().and_then(|runtime| runtime.block_on(cancel.run_until_cancelled(timed)));
        let silent = |_| self.error(Fault::Down, &format!("gave no answer within {:?}", self.patience));
        let (status, body) =
            ended.ok_or_else(|| self.error(Fault::Cancelled, "was not waited for"))?.map_err(silent)??;
        match without_bom(&body[..]) {
            body if !(200..300).contains(&status) => Err(self.refusal(status, body)),
            [] => Err(self.malformed("it is empty")),
            body => serde_json::from_slice(body).map_err(|error| self.malformed(&error.to_string())),
        }
    }

    pub(crate) fn malformed(&self, cause: &str) -> ServiceError {
        self.error(Fault::Malformed, &format!("gave a reply that jeden cannot read: {}", self.quote(cause)))
    }

    pub(crate) fn error(&self, fault: Fault, predicate: &str) -> ServiceError {
        ServiceError { fault, message: format!("{} at {} {predicate}", self.name, self.address()) }
    }

    /// The service's words on one bounded line. Some quote the token that they refuse.
    pub(crate) fn quote(&self, text: &str) -> String {
        let text = Redactor::new(self.bearer.iter().map(|(_, token)| token)).redact(text);
        let words = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
        words.flat_map(|word| " ".chars().chain(word.chars())).skip(1).take(MAX_QUOTED_CHARS).collect()
    }

    fn refusal(&self, status: u16, body: &[u8]) -> ServiceError {
        let parsed: Value = serde_json::from_slice(body).unwrap_or_default();
        let stated = [&parsed["error"]["message"], &parsed["error"], &parsed["message"]].into_iter();
        let words = self.quote(stated.filter_map(Value::as_str).next().unwrap_or(&String::from_utf8_lossy(body)));
        let mut predicate = format!("answered {status}{}{words}", if words.is_empty() { "" } else { ": " });
        if let (401 | 403, Some((variable, _))) = (status, &self.bearer) {
            predicate += &format!(" (check {variable})");
        }
        self.error(Fault::Refused(status), &predicate)
    }

    fn request(&self, http: &reqwest::Client, call: Call<'_>) -> RequestBuilder {
        let mut url = self.base.clone();
        if let Ok(mut path) = url.path_segments_mut() {
            path.pop_if_empty().extend(call.segments);
        }
        url.set_query(call.query.as_deref());
        let mut request = http.request(call.method, url);
        if let Some((_, token)) = &self.bearer {
            request = request.bearer_auth(token);
        }
        if let Some((name, value)) = call.header {
            request = request.header(name, value);
        }
        match call.body {
            Some((media_type, text)) => request.header(CONTENT_TYPE, media_type).body(text),
            None => request,
        }
    }

    async fn exchange(&self, request: RequestBuilder, limit: usize) -> Result<(u16, Vec<u8>)> {
        // The runtime has not run since the last call, so it has yet to notice the connections that were closed.
        tokio::task::yield_now().await;
        tokio::task::yield_now().await;
        let down = |error: reqwest::Error| {
            self.error(Fault::Down, &format!("cannot be reached: {}", innermost(&error.without_url())))
        };
        let (mut response, mut body) = (request.send().await.map_err(down)?, Vec::new());
        while let Some(piece) = response.chunk().await.map_err(down)? {
            if body.len() + piece.len() > limit {
                return Err(self.malformed(&format!("it is over {} MiB", limit >> 20)));
            }
            body.extend_from_slice(&piece);
        }
        Ok((response.status().as_u16(), body))
    }

    fn connect(&self) -> Result<Line> {
        // An error means that a provider is installed already.
        #[expect(deprecated, reason = "ring has no post-quantum key exchange, but needs no CMake or long C build")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let mut builder = reqwest::Client::builder()
            .user_agent(concat!("jeden/", env!("CARGO_PKG_VERSION")))
            .redirect(redirect::Policy::none())
            .no_proxy();
        if let Some((proxy, _)) = &self.proxy {
            builder = builder.proxy(proxy.clone());
        }
        let uses_tls = self.base.scheme() == "https" || matches!(self.proxy, Some((_, true)));
        builder = if uses_tls { builder.tls_certs_merge(self.authorities()?) } else { builder.tls_certs_only([]) };
        let failed = |error: &dyn Error| ServiceError::setup(format!("no HTTP client: {}", innermost(error)));
        Ok(Line {
            http: builder.build().map_err(|error| failed(&error))?,
            runtime: Some(Builder::new_current_thread().enable_all().build().map_err(|error| failed(&error))?),
        })
    }

    fn authorities(&self) -> Result<Vec<Certificate>> {
        let Some(path) = &self.ca_file else { return Ok(Vec::new()) };
        let bundle = std::fs::read(path).ok().and_then(|pem| Certificate::from_pem_bundle(without_bom(&pem[..])).ok());
        bundle.ok_or_else(|| ServiceError::setup(format!("{path} is no readable PEM file; check JEDEN_CA_FILE")))
    }
}

impl Drop for Line {
    /// A plain drop would wait for a stuck name lookup.
    fn drop(&mut self) {
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}

fn innermost(error: &dyn Error) -> String {
    error.source().map_or_else(|| error.to_string(), innermost)
}
