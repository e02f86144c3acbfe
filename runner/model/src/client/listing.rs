//! Asks the endpoint for its list of models.

use std::time::Duration;

use reqwest::header::{HeaderMap, HeaderValue};
use tokio_util::sync::CancellationToken;

use super::{Client, headers_of};
use crate::body::Body;
use crate::transport::Call;
use crate::{Catalog, Failure, FailureKind, ModelError, Service, catalog, format, refusal};

const PATIENCE: Duration = Duration::from_secs(5);
const MAX_BYTES: usize = 16 << 20;

impl Client {
    pub(super) fn fetch_catalog(&self) -> Result<Catalog, Failure> {
        let _span = tracing::debug_span!("model_list").entered();
        let mut fetched = self.ask_for_catalog();
        // Every process signs this empty request alike, and the gateway takes a signature once.
        if self.endpoint.signs() && fetched.as_ref().is_err_and(|failure| failure.kind == FailureKind::Credentials) {
            fetched = self.ask_for_catalog();
        }
        fetched.map_err(|failure| Failure { message: self.endpoint.without_credentials(&failure.message), ..failure })
    }

    fn ask_for_catalog(&self) -> Result<Catalog, Failure> {
        let (transport, cancel) = (self.transport()?, &CancellationToken::new());
        let (api, service) = (self.endpoint.api(), self.endpoint.service());
        let mut headers = headers_of(api);
        if service == Service::Gateway {
            headers.insert("x-jeden-schema-min", HeaderValue::from_static("1"));
        }
        let failure = |error| match error {
            ModelError::Failed(failure) => failure,
            other => Failure::transient(other.to_string()),
        };
        let call = Call { route: format::of(api).catalog_route(), headers, body: Body::default(), patience: PATIENCE };
        let response = transport.send(&self.endpoint, call, cancel).map_err(failure)?;
        let status = response.status();
        let body = transport.read_all(response, MAX_BYTES, PATIENCE, cancel).map_err(failure)?;
        if !status.is_success() {
            return Err(refusal::from_response(status.as_u16(), &HeaderMap::new(), &body, service));
        }
        let unreadable = || Failure::new(FailureKind::Rejected, "the list of models is unreadable");
        catalog::parse(&body, service).ok_or_else(unreadable)
    }
}
