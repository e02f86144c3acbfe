//! From the settings to a model client.

use std::time::Duration;

use jeden_config::{BillingSettings, Settings};
use jeden_model::{BillingTarget, Client, Endpoint, EndpointError, Policy};

use crate::{Engine, EngineError};

pub fn endpoint(engine: &Engine, settings: &Settings) -> Result<Endpoint, EndpointError> {
    let mut environment = engine.environment().clone();
    if let Some(id) = &settings.agent_id {
        environment.entry("WISENT_APP_AGENT_ID".into()).or_insert_with(|| id.clone());
    }
    Endpoint::from_env(&environment)
}

pub fn model(ordered: Option<&String>, settings: &Settings) -> Result<String, EngineError> {
    let model = ordered.or(settings.model.as_ref()).filter(|name| !name.trim().is_empty());
    model.cloned().ok_or_else(|| EngineError::Usage("no model is named; set JEDEN_MODEL or pass --model".into()))
}

pub fn policy(settings: &Settings, wait_for_quota: Option<Duration>) -> Result<Policy, EngineError> {
    let (retry, default) = (&settings.model_routing.retry, Policy::default());
    let millis = |configured: Option<u64>, default| configured.map_or(default, Duration::from_millis);
    Ok(Policy {
        retries: retry.max_attempts.map_or(default.retries, |attempts| attempts.get() - 1),
        first_delay: millis(retry.base_delay_ms, default.first_delay),
        max_delay: millis(retry.max_delay_ms, default.max_delay),
        connect_timeout: millis(retry.connect_timeout_ms.map(u64::from), default.connect_timeout),
        idle_timeout: millis(retry.idle_timeout_ms.map(u64::from), default.idle_timeout),
        fallbacks: settings.model_routing.fallbacks.clone(),
        wait_for_quota: wait_for_quota.unwrap_or_default(),
        prices: settings.prices.clone(),
        billing_target: billing_target(settings.billing.clone())?,
        ..default
    })
}

fn billing_target(billing: BillingSettings) -> Result<Option<BillingTarget>, EngineError> {
    match (billing.provider_id, billing.account_id, billing.subscription_id) {
        (None, None, None) => Ok(None),
        (Some(provider_id), Some(account_id), Some(subscription_id)) => {
            Ok(Some(BillingTarget { provider_id, account_id, subscription_id }))
        }
        _ => Err(EngineError::Usage(
            "the billing target is incomplete; set all of billing.providerId, billing.accountId and \
             billing.subscriptionId, or none"
                .into(),
        )),
    }
}

/// A cost limit binds only if every model that may serve has a price.
pub fn require_prices(client: &Client, models: [&String; 2]) -> Result<(), EngineError> {
    match models.into_iter().chain(&client.policy().fallbacks).find(|model| client.price(model).is_none()) {
        None => Ok(()),
        Some(model) => Err(EngineError::Usage(format!(
            "--max-cost needs a price for {model}, and the endpoint lists none; set prices.{model}.input and \
             prices.{model}.output (US dollars per million tokens) with `jeden config set`"
        ))),
    }
}
