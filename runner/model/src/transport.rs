//! Blocking HTTP on a runtime of its own. Every wait has a time limit and ends on cancellation.

use std::error::Error;
use std::time::Duration;

use jeden_contracts::text::without_bom;
use reqwest::header::{CONTENT_LENGTH, HeaderMap};
use reqwest::{Certificate, Response, redirect};
use tokio::runtime::{Builder, Runtime};
use tokio_util::sync::CancellationToken;

use crate::body::Body;
use crate::{Endpoint, Failure, FailureKind, ModelError, Policy};

pub(crate) struct Transport {
    http: reqwest::Client,
    /// Taken only on drop.
    runtime: Option<Runtime>,
}

impl Transport {
    pub fn new(endpoint: &Endpoint, policy: &Policy) -> Result<Self, Failure> {
        // An error means that a provider is installed already.
        #[expect(deprecated, reason = "ring has no post-quantum key exchange, but needs no CMake or long C build")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let mut builder = reqwest::Client::builder()
            .user_agent(concat!("jeden/", env!("CARGO_PKG_VERSION")))
            .default_headers(endpoint.headers.clone())
            .connect_timeout(policy.connect_timeout)
            .pool_idle_timeout(Duration::from_secs(30))
            .redirect(redirect::Policy::none())
            .no_proxy();
        if let Some(proxy) = &endpoint.proxy {
            builder = builder.proxy(proxy.clone());
        }
        // Loading the system's authorities takes longer than the rest of start-up.
        builder = if endpoint.uses_tls {
            builder.tls_certs_merge(private_authorities(endpoint)?)
        } else {
            builder.tls_certs_only([])
        };
        let setup = |error: &dyn Error| Failure::new(FailureKind::Setup, format!("no HTTP client: {}", causes(error)));
        Ok(Self {
            http: builder.build().map_err(|error| setup(&error).with_fix(TRUST_THE_AUTHORITY))?,
            runtime: Some(Builder::new_current_thread().enable_all().build().map_err(|error| setup(&error))?),
        })
    }

    /// Sends a request, a POST if it has a body, and waits for the head of the response.
    pub fn send(
        &self,
        endpoint: &Endpoint,
        call: Call<'_>,
        cancel: &CancellationToken,
    ) -> Result<Response, ModelError> {
        let mut headers = call.headers;
        while let Some(identity) = &endpoint.identity {
            match identity.sign(&call.body.0) {
                Ok(signature) => {
                    headers.extend(signature);
                    break;
                }
                Err(wait) => self.sleep(wait, cancel)?,
            }
        }
        let url = endpoint.url(call.route);
        let request = match call.body.len() {
            0 => self.http.get(url).headers(headers),
            length => self.http.post(url).headers(headers).header(CONTENT_LENGTH, length).body(call.body),
        };
        self.catch_up();
        match self.wait(async { request.send().await }, call.patience, cancel)? {
            Some(sent) => sent.map_err(|error| unsent(endpoint, error).into()),
            None => Err(silence(call.patience).into()),
        }
    }

    /// The next piece of a body, or nothing at its end.
    pub fn read(
        &self,
        response: &mut Response,
        patience: Duration,
        cancel: &CancellationToken,
    ) -> Result<Option<impl AsRef<[u8]> + use<>>, ModelError> {
        let piece = self.wait(response.chunk(), patience, cancel)?.ok_or_else(|| silence(patience))?;
        let broke = |error: reqwest::Error| format!("the connection broke: {}", causes(&error.without_url()));
        Ok(piece.map_err(|error| Failure::outage(broke(error)))?)
    }

    /// As much of a body as arrives in time and within `limit` bytes.
    pub fn read_all(
        &self,
        mut response: Response,
        limit: usize,
        patience: Duration,
        cancel: &CancellationToken,
    ) -> Result<Vec<u8>, ModelError> {
        let mut body = Vec::new();
        let collect = async {
            while body.len() < limit
                && let Ok(Some(piece)) = response.chunk().await
            {
                body.extend_from_slice(&piece);
            }
        };
        self.wait(collect, patience, cancel)?;
        Ok(body)
    }

    pub fn sleep(&self, duration: Duration, cancel: &CancellationToken) -> Result<(), ModelError> {
        let _span = tracing::debug_span!("retry_wait", ?duration).entered();
        self.wait(std::future::pending::<()>(), duration, cancel).map(drop)
    }

    /// The runtime runs only while someone waits on it. This lets it close the connections that were dropped here
    /// and notice those that the server closed.
    pub fn catch_up(&self) {
        self.runtime().block_on(async {
            tokio::task::yield_now().await;
            tokio::task::yield_now().await;
        });
    }

    /// Gives nothing when the time runs out.
    fn wait<T>(
        &self,
        work: impl Future<Output = T>,
        patience: Duration,
        cancel: &CancellationToken,
    ) -> Result<Option<T>, ModelError> {
        let limited = async { tokio::time::timeout(patience, work).await.ok() };
        self.runtime().block_on(cancel.run_until_cancelled(limited)).ok_or(ModelError::Cancelled)
    }

    fn runtime(&self) -> &Runtime {
        self.runtime.as_ref().expect("the runtime lasts as long as the transport")
    }
}

impl Drop for Transport {
    /// A plain drop would wait for a stuck name lookup.
    fn drop(&mut self) {
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}

pub(crate) struct Call<'a> {
    pub route: &'a str,
    pub headers: HeaderMap,
    pub body: Body,
    pub patience: Duration,
}

const TRUST_THE_AUTHORITY: &str = "To trust a private certificate authority, set JEDEN_CA_FILE to its PEM file";

fn private_authorities(endpoint: &Endpoint) -> Result<Vec<Certificate>, Failure> {
    let Some(path) = &endpoint.ca_file else { return Ok(Vec::new()) };
    let unusable = |cause: &str| {
        Failure::new(FailureKind::Setup, format!("{} {cause}", path.display())).with_fix(TRUST_THE_AUTHORITY)
    };
    let pem = std::fs::read(path).map_err(|error| unusable(&format!("cannot be read: {error}")))?;
    let pem = without_bom(&pem);
    let bundle = Certificate::from_pem_bundle(pem).ok().filter(|bundle| !bundle.is_empty());
    bundle.ok_or_else(|| unusable("holds no PEM certificate"))
}

fn silence(patience: Duration) -> Failure {
    let rounded = Duration::from_millis(patience.as_millis().try_into().unwrap_or(u64::MAX));
    Failure::outage(format!("the endpoint was silent for {}", humantime::format_duration(rounded)))
        .with_fix("If the model is only slow, raise modelRouting.retry.idleTimeoutMs")
}

fn unsent(endpoint: &Endpoint, error: reqwest::Error) -> Failure {
    let is_connect = error.is_connect();
    let cause = causes(&error.without_url());
    if !is_connect {
        return Failure::outage(format!("the connection broke: {cause}"));
    }
    let route = if endpoint.proxy.is_some() { " (a proxy is set)" } else { "" };
    let message = format!("cannot reach {endpoint}{route}: {cause}");
    if cause.contains("certificate") {
        return Failure::new(FailureKind::Setup, message).with_fix(TRUST_THE_AUTHORITY);
    }
    let fix = format!("Check that the server is running, and {}", endpoint.service().url_variable());
    Failure::new(FailureKind::Unreachable, message).with_fix(fix)
}

/// The innermost cause: the layers above it only say that a request failed.
fn causes(error: &dyn Error) -> String {
    error.source().map_or_else(|| error.to_string(), causes)
}
