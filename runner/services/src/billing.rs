//! Wisent Platform Billing: which subscriptions there are, and what is left of each.
//!
//! Only the reply about quota is documented. The two lists are read bare or under their name, with either spelling of
//! an id.

use std::fmt;
use std::time::Duration;

use reqwest::Method;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Number, Value};
use tokio_util::sync::CancellationToken;

use crate::error::ServiceError;
use crate::remote::{Call, Remote};
use crate::route::Environment;

pub const URL_VARIABLE: &str = "WISENT_PLATFORM_BILLING_URL";
const TOKEN_VARIABLE: &str = "WISENT_PLATFORM_BILLING_TOKEN";
const PATIENCE: Duration = Duration::from_secs(10);
/// Each account and each subscription takes a call.
const MAX_ENTRIES: usize = 100;

const SPENT_STATES: [&str; 4] = ["exhausted", "depleted", "spent", "blocked"];
const OPEN_STATES: [&str; 5] = ["available", "active", "ok", "unlimited", "unmetered"];
const ENDED_STATUSES: [&str; 7] = ["inactive", "cancelled", "canceled", "expired", "suspended", "disabled", "revoked"];

type Result<T> = std::result::Result<T, ServiceError>;

#[derive(Clone)]
pub struct PlatformBilling(Remote);

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Subscription {
    pub provider_id: String,
    pub account_id: String,
    pub subscription_id: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Bucket {
    pub bucket_id: String,
    pub state: Option<String>,
    pub limit: Option<Number>,
    pub remaining: Option<Number>,
}

/// A subscription with its quota, for people.
#[derive(Debug, Clone, Serialize)]
pub struct Allowance {
    #[serde(flatten)]
    pub subscription: Subscription,
    pub buckets: Vec<Bucket>,
}

/// An account or a subscription.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    id: Option<String>,
    account_id: Option<String>,
    subscription_id: Option<String>,
    provider_id: Option<String>,
    provider: Option<String>,
    status: Option<String>,
}

impl PlatformBilling {
    pub fn from_env(environment: &Environment) -> Result<Option<Self>> {
        Ok(Remote::from_env("Platform Billing", [URL_VARIABLE, TOKEN_VARIABLE], PATIENCE, environment)?.map(Self))
    }

    /// Those in force, in the service's order.
    pub fn subscriptions(&self, cancel: &CancellationToken) -> Result<Vec<Subscription>> {
        let required = |value: Option<&String>, fault: &str| {
            let is_usable = |text: &&String| !matches!(text.as_str(), "" | "." | "..");
            value.filter(is_usable).cloned().ok_or_else(|| self.0.malformed(fault))
        };
        let mut found = Vec::new();
        for account in self.list::<Entry>(&["v1", "accounts"], "accounts", cancel)?.iter().filter(|it| it.is_in_force())
        {
            let account_id = required(account.account_id.as_ref().or(account.id.as_ref()), "an account has no id")?;
            let route = ["v2", "accounts", &account_id, "subscriptions"];
            let entries = self.list::<Entry>(&route, "subscriptions", cancel).map_err(|error| ServiceError {
                message: format!("for the subscriptions of account {account_id}, {error}"),
                ..error
            })?;
            for entry in entries.iter().filter(|it| it.is_in_force()) {
                let id = entry.subscription_id.as_ref().or(entry.id.as_ref());
                found.push(Subscription {
                    provider_id: required(entry.provider().or(account.provider()), "a subscription has no provider")?,
                    account_id: account_id.clone(),
                    subscription_id: required(id, "a subscription has no id")?,
                });
            }
            if found.len() > MAX_ENTRIES {
                return Err(self.0.malformed(&format!("it lists over {MAX_ENTRIES} subscriptions")));
            }
        }
        Ok(found)
    }

    pub fn quota(&self, subscription: &Subscription, cancel: &CancellationToken) -> Result<Vec<Bucket>> {
        self.list(&["v2", "subscriptions", &subscription.subscription_id, "quota"], "buckets", cancel)
    }

    pub fn allowances(&self, cancel: &CancellationToken) -> Result<Vec<Allowance>> {
        let with_quota = |subscription| Ok(Allowance { buckets: self.quota(&subscription, cancel)?, subscription });
        self.subscriptions(cancel)?.into_iter().map(with_quota).collect()
    }

    fn list<T: DeserializeOwned>(&self, route: &[&str], name: &str, cancel: &CancellationToken) -> Result<Vec<T>> {
        let reply: Value = self.0.call(Call::new(Method::GET, route), cancel)?;
        match reply.get(name).unwrap_or(&reply) {
            Value::Array(all) if all.len() > MAX_ENTRIES => {
                Err(self.0.malformed(&format!("it lists over {MAX_ENTRIES} {name}")))
            }
            list @ Value::Array(_) => Vec::deserialize(list).map_err(|error| self.0.malformed(&error.to_string())),
            _ => Err(self.0.malformed(&format!("it holds no list of {name}"))),
        }
    }
}

impl Entry {
    fn provider(&self) -> Option<&String> {
        self.provider_id.as_ref().or(self.provider.as_ref())
    }

    fn is_in_force(&self) -> bool {
        !is_one_of(self.status.as_deref(), &ENDED_STATUSES)
    }
}

impl Bucket {
    pub fn has_quota(&self) -> bool {
        match self.remaining.as_ref().and_then(Number::as_f64) {
            Some(remaining) => remaining > 0.0 && !is_one_of(self.state.as_deref(), &SPENT_STATES),
            None => is_one_of(self.state.as_deref(), &OPEN_STATES),
        }
    }
}

fn is_one_of(word: Option<&str>, words: &[&str]) -> bool {
    word.is_some_and(|word| words.iter().any(|known| known.eq_ignore_ascii_case(word)))
}

impl fmt::Display for Subscription {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "subscription {} of account {}", self.subscription_id, self.account_id)
    }
}

impl fmt::Display for Bucket {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.bucket_id)?;
        match (&self.remaining, &self.limit) {
            (Some(remaining), Some(limit)) => write!(f, " has {remaining} of {limit} left")?,
            (Some(remaining), None) => write!(f, " has {remaining} left")?,
            (None, _) => {}
        }
        self.state.iter().try_for_each(|state| write!(f, " ({state})"))
    }
}

impl fmt::Display for Allowance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let buckets: Vec<_> = self.buckets.iter().map(ToString::to_string).collect();
        let quota = if buckets.is_empty() { "no quota".to_owned() } else { buckets.join(", ") };
        write!(f, "{}, for {}: {quota}", self.subscription, self.subscription.provider_id)
    }
}
