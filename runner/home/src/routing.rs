//! From the settings to a model client.

use std::time::Duration;

use jeden_config::{BillingSettings, RetrySettings, Settings};
use jeden_contracts::chat::Rates;
use jeden_contracts::job::RunOptions;
use jeden_ledger::Session;
use jeden_model::{BillingTarget, Client, Endpoint, EndpointError, Policy};

use crate::error::OperationError;
use crate::home::Home;

const UNATTENDED_OUTAGE: Duration = Duration::from_secs(15 * 60);

pub fn endpoint(home: &Home, settings: &Settings) -> Result<Endpoint, EndpointError> {
    let mut environment = home.environment().clone();
    if let Some(id) = &settings.agent_id {
        environment.entry("WISENT_APP_AGENT_ID".into()).or_insert_with(|| id.clone());
    }
    Endpoint::from_env(&environment)
}

pub fn model(ordered: Option<&String>, settings: &Settings) -> Result<String, OperationError> {
    let model = ordered.or(settings.model.as_ref()).filter(|name| !name.trim().is_empty());
    model.cloned().ok_or_else(|| OperationError::Usage("no model is named; set JEDEN_MODEL or pass --model".into()))
}

/// The options with the model that was chosen for the session, unless they name one.
pub fn in_session(options: RunOptions, session: Option<&Session>) -> RunOptions {
    RunOptions { model: options.model.or_else(|| session?.projection().model.clone()), ..options }
}

pub fn policy(settings: &Settings, options: &RunOptions) -> Result<Policy, OperationError> {
    let (retry, default) = (&settings.model_routing.retry, Policy::default());
    let millis = |configured: Option<u64>, default| configured.map_or(default, Duration::from_millis);
    Ok(Policy {
        retries: retry.max_attempts.map_or(default.retries, |attempts| attempts.get() - 1),
        outage: outage(retry, options),
        first_delay: millis(retry.base_delay_ms, default.first_delay),
        max_delay: millis(retry.max_delay_ms, default.max_delay),
        connect_timeout: millis(retry.connect_timeout_ms.map(u64::from), default.connect_timeout),
        idle_timeout: millis(retry.idle_timeout_ms.map(u64::from), default.idle_timeout),
        fallbacks: settings.model_routing.fallbacks.clone(),
        wait_for_quota: options.wait_for_quota.unwrap_or_default(),
        prices: settings.prices.clone(),
        billing_target: billing_target(settings.billing.clone())?,
        ..default
    })
}

/// How long an outage is waited out. A set number of attempts is all that is wanted, unless a time is set too.
fn outage(retry: &RetrySettings, options: &RunOptions) -> Duration {
    match retry.outage_ms {
        Some(millis) => Duration::from_millis(millis),
        None if retry.max_attempts.is_some() || options.attended => Duration::ZERO,
        None => UNATTENDED_OUTAGE,
    }
}

fn billing_target(billing: BillingSettings) -> Result<Option<BillingTarget>, OperationError> {
    match (billing.provider_id, billing.account_id, billing.subscription_id) {
        (None, None, None) => Ok(None),
        (Some(provider_id), Some(account_id), Some(subscription_id)) => {
            Ok(Some(BillingTarget { provider_id, account_id, subscription_id }))
        }
        _ => Err(OperationError::Usage(
            "the billing target is incomplete; set all of billing.providerId, billing.accountId and \
             billing.subscriptionId, or none"
                .into(),
        )),
    }
}

/// A cost limit binds only if every model that may serve has a price.
pub fn require_prices(client: &Client, models: [&String; 2]) -> Result<(), OperationError> {
    for model in models.into_iter().chain(&client.policy().fallbacks) {
        if let Some(missing) = missing_prices(model, client.describe(model).rates) {
            return Err(OperationError::Usage(format!(
                "--max-cost needs a price for {model}, which neither the endpoint nor the bundled table gives; set \
                 {missing} (US dollars per million tokens) with `jeden config set`"
            )));
        }
    }
    Ok(())
}

/// The settings that would complete a model's price.
pub fn missing_prices(model: &str, rates: Rates) -> Option<String> {
    match (rates.input, rates.output) {
        (Some(_), Some(_)) => None,
        (Some(_), None) => Some(format!("prices.{model}.output")),
        (None, Some(_)) => Some(format!("prices.{model}.input")),
        (None, None) => Some(format!("prices.{model}.input and prices.{model}.output")),
    }
}
