use std::collections::BTreeMap;
use std::time::Duration;

use jeden_contracts::chat::Rates;
use serde::{Deserialize, Serialize};

/// How hard the client tries, and for how long.
#[derive(Debug, Clone)]
pub struct Policy {
    /// Further attempts on one model after a failure that may pass.
    pub retries: u32,
    /// How long a call goes on trying, beyond its retries, while the endpoint is down or busy.
    pub outage: Duration,
    /// The wait before the first retry. It doubles each time, less up to half for jitter.
    pub first_delay: Duration,
    pub max_delay: Duration,
    /// A longer `Retry-After` counts as an exhausted quota.
    pub max_retry_after: Duration,
    pub connect_timeout: Duration,
    /// The longest silence within an answer. Its start may take twice as long, since local servers read slowly.
    pub idle_timeout: Duration,
    /// The longest that one attempt may last, however many keep-alives it brings.
    pub attempt_timeout: Duration,
    /// Tried in order when the model asked for cannot serve.
    pub fallbacks: Vec<String>,
    /// How long one call may wait for a quota or a rate limit to lift.
    pub wait_for_quota: Duration,
    /// By model name. These win over the catalog and the bundled table.
    pub prices: BTreeMap<String, Rates>,
    pub billing_target: Option<BillingTarget>,
}

impl Default for Policy {
    fn default() -> Self {
        Self {
            retries: 6,
            outage: Duration::ZERO,
            first_delay: Duration::from_millis(500),
            max_delay: Duration::from_secs(60),
            max_retry_after: Duration::from_secs(120),
            connect_timeout: Duration::from_secs(10),
            idle_timeout: Duration::from_secs(300),
            attempt_timeout: Duration::from_secs(3600),
            fallbacks: Vec::new(),
            wait_for_quota: Duration::ZERO,
            prices: BTreeMap::new(),
            billing_target: None,
        }
    }
}

impl Policy {
    /// The wait after `earlier` waits.
    pub(crate) fn backoff(&self, earlier: u32) -> Duration {
        let full = self.first_delay.saturating_mul(2u32.saturating_pow(earlier)).min(self.max_delay);
        full.mul_f64(0.5 + fastrand::f64() / 2.0)
    }
}

/// The subscription that the gateway should charge for one provider's models.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct BillingTarget {
    pub provider_id: String,
    pub account_id: String,
    pub subscription_id: String,
}
