//! Which subscription pays for a call. With Platform Billing, no call goes out before that is known.

use std::sync::{MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use jeden_services::billing::{PlatformBilling, Subscription, URL_VARIABLE};
use jeden_services::{Fault, ServiceError};
use tokio_util::sync::CancellationToken;

use super::Client;
use crate::payers::{Choice, Payers};
use crate::{BillingTarget, Failure, FailureKind, Listener, ModelError, Progress, Service};

/// How long the service's word on a quota is relied on.
const FRESH_FOR: Duration = Duration::from_secs(60);

enum Lack {
    Subscription,
    Quota,
    Answer(ServiceError),
}

impl Client {
    /// The target, with its quota bucket if the service chose it. The gateway refuses one of another provider.
    pub(super) fn payer(&self, model: &str) -> Option<(BillingTarget, Option<String>)> {
        let provider = self.provider_of(model)?;
        if let Some(target) = self.configured_target(provider) {
            return Some((target.clone(), None));
        }
        let Choice { subscription, bucket, .. } = self.payers().by_provider.get(provider)?.clone();
        let Subscription { provider_id, account_id, subscription_id } = subscription;
        Some((BillingTarget { provider_id, account_id, subscription_id }, Some(bucket)))
    }

    pub(super) fn settle_payer(
        &self,
        model: &str,
        listener: &mut Listener<'_>,
        cancel: &CancellationToken,
    ) -> Result<(), ModelError> {
        let Some((service, provider)) = self.billing_for(model) else {
            let is_unassigned = self.endpoint.billing.is_some() && self.provider_of(model).is_none();
            if is_unassigned && self.payers().unassigned.insert(model.to_owned()) {
                listener(Progress::Warning(&format!(
                    "{model} names no provider, so the gateway decides who pays; name a model as PROVIDER/MODEL to \
                     have a subscription chosen"
                )));
            }
            return Ok(());
        };
        let current = self.payers().by_provider.get(provider).cloned();
        if current.as_ref().is_some_and(|current| current.made.elapsed() < FRESH_FOR) {
            return Ok(());
        }
        let choice = match (self.choose(service, provider, cancel), current) {
            (Ok(choice), Some(Choice { subscription: earlier, .. })) if earlier != choice.subscription => {
                listener(Progress::Warning(&format!("{earlier} is spent; {} pays now", choice.subscription)));
                choice
            }
            (Ok(choice), None) if !choice.passed_over.is_empty() => {
                let spent = Vec::from_iter(choice.passed_over.iter().map(ToString::to_string)).join(", ");
                listener(Progress::Warning(&format!("no quota is left in {spent}; {} pays", choice.subscription)));
                choice
            }
            (Ok(choice), _) => choice,
            (Err(Lack::Answer(error)), _) if error.fault == Fault::Cancelled => return Err(ModelError::Cancelled),
            (Err(Lack::Answer(error)), Some(current)) => {
                listener(Progress::Warning(&format!("{error}; {} goes on paying", current.subscription)));
                Choice { made: Instant::now(), ..current }
            }
            (Err(lack), _) => {
                self.payers().refused.clear();
                return Err(lack.into_failure(provider).into());
            }
        };
        self.payers().by_provider.insert(provider.to_owned(), choice);
        Ok(())
    }

    /// After the gateway has turned the payer down. Gives the one that pays now, if there is another.
    pub(super) fn replace_payer(
        &self,
        model: &str,
        listener: &mut Listener<'_>,
        cancel: &CancellationToken,
    ) -> Option<Subscription> {
        let (service, provider) = self.billing_for(model)?;
        let refused = self.payers().by_provider.get(provider)?.subscription.subscription_id.clone();
        self.payers().refused.insert(refused);
        match self.choose(service, provider, cancel) {
            Ok(choice) => {
                self.payers().by_provider.insert(provider.to_owned(), choice.clone());
                Some(choice.subscription)
            }
            Err(lack) => {
                if let Lack::Answer(error) = lack {
                    listener(Progress::Warning(&format!("{error}; no other subscription is tried")));
                }
                // A call that waits for quota may find any of them filled again.
                self.payers().refused.clear();
                None
            }
        }
    }

    /// The present payer while it has quota, and else the first that has. One whose quota cannot be read is not
    /// passed over, since the next may be another account's.
    fn choose(&self, service: &PlatformBilling, provider: &str, cancel: &CancellationToken) -> Result<Choice, Lack> {
        let mut candidates = service.subscriptions(cancel).map_err(Lack::Answer)?;
        candidates.retain(|candidate| candidate.provider_id == provider);
        if candidates.is_empty() {
            return Err(Lack::Subscription);
        }
        let payers = self.payers();
        let current = payers.by_provider.get(provider).map(|choice| &choice.subscription);
        candidates.retain(|candidate| !payers.refused.contains(&candidate.subscription_id));
        candidates.sort_by_key(|candidate| Some(candidate) != current);
        drop(payers);
        let mut passed_over = Vec::new();
        for subscription in candidates {
            let buckets = service.quota(&subscription, cancel).map_err(Lack::Answer)?;
            if let Some(bucket) = buckets.into_iter().find(|bucket| bucket.has_quota()) {
                return Ok(Choice { subscription, bucket: bucket.bucket_id, made: Instant::now(), passed_over });
            }
            passed_over.push(subscription);
        }
        Err(Lack::Quota)
    }

    /// The service and the model's provider, if the service is to choose.
    fn billing_for<'m>(&self, model: &'m str) -> Option<(&PlatformBilling, &'m str)> {
        let provider = self.provider_of(model).filter(|provider| self.configured_target(provider).is_none())?;
        Some((self.endpoint.billing.as_ref()?, provider))
    }

    fn configured_target(&self, provider: &str) -> Option<&BillingTarget> {
        self.policy.billing_target.as_ref().filter(|target| target.provider_id == provider)
    }

    fn provider_of<'m>(&self, model: &'m str) -> Option<&'m str> {
        model.split_once('/').filter(|_| self.endpoint.service() == Service::Gateway).map(|(provider, _)| provider)
    }

    fn payers(&self) -> MutexGuard<'_, Payers> {
        self.payers.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Lack {
    fn into_failure(self, provider: &str) -> Failure {
        let otherwise = format!("name a subscription in the billing.* settings, or unset {URL_VARIABLE}");
        match self {
            Self::Subscription => {
                let message = format!("Platform Billing lists no subscription for {provider}");
                Failure::new(FailureKind::ModelUnavailable, message)
                    .with_fix(format!("Choose another model, {otherwise}"))
            }
            Self::Quota => Failure::new(FailureKind::Quota, format!("every subscription for {provider} is spent"))
                .with_fix("Top one up, or wait for it with --wait-for-quota DURATION"),
            Self::Answer(error) => {
                let kind = if error.may_pass() { FailureKind::Unreachable } else { FailureKind::Setup };
                Failure::new(kind, error.message).with_fix(format!("No account was charged. Try again, {otherwise}"))
            }
        }
    }
}
