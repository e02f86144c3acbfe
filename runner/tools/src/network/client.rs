//! An HTTP client for threads that have no runtime.

use std::time::Duration;

use tokio::runtime::{Builder, Runtime};
use tokio_util::sync::CancellationToken;

use crate::error::{Result, ToolError, failed};

/// A client that follows no redirect and uses no proxy.
pub(crate) fn http_client(url: &reqwest::Url) -> reqwest::ClientBuilder {
    // An error means that a provider is installed already.
    #[expect(deprecated, reason = "ring has no post-quantum key exchange, but needs no CMake or long C build")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let builder = reqwest::Client::builder()
        .user_agent(concat!("jeden/", env!("CARGO_PKG_VERSION")))
        .redirect(reqwest::redirect::Policy::none())
        .no_proxy();
    if url.scheme() == "https" { builder } else { builder.tls_certs_only([]) }
}

/// Lets a plain thread wait for a future.
pub(crate) struct Waiter(Option<Runtime>);

impl Waiter {
    pub fn new() -> Result<Self> {
        Ok(Self(Some(Builder::new_current_thread().enable_all().build().map_err(failed)?)))
    }

    /// Gives nothing when the time runs out.
    pub fn wait<T>(
        &self,
        work: impl Future<Output = T>,
        limit: Duration,
        cancel: &CancellationToken,
    ) -> Result<Option<T>> {
        let timed = async { tokio::time::timeout(limit, work).await.ok() };
        let runtime = self.0.as_ref().ok_or(ToolError::Interrupted)?;
        runtime.block_on(cancel.run_until_cancelled(timed)).ok_or(ToolError::Interrupted)
    }
}

impl Drop for Waiter {
    fn drop(&mut self) {
        if let Some(runtime) = self.0.take() {
            runtime.shutdown_background();
        }
    }
}

/// An error with the causes behind it.
pub(crate) fn causes(error: &dyn std::error::Error) -> String {
    let chain = std::iter::successors(Some(error), |error| error.source());
    let mut causes: Vec<_> = chain.map(ToString::to_string).collect();
    // Some errors quote their source themselves.
    causes.dedup_by(|source, error| error.ends_with(source.as_str()));
    causes.join(": ")
}
