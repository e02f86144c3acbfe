//! The optional services. One that is not configured is not mentioned.

use jeden_config::Settings;
use jeden_home::{Home, routing};
use jeden_model::Service;
use jeden_services::billing::{Allowance, Bucket, PlatformBilling, URL_VARIABLE};
use jeden_services::media::MediaRouter;
use jeden_services::{STADO_INTEGRATION_URL, setting};
use tokio_util::sync::CancellationToken;

use super::diagnosis::Diagnosis;

pub fn diagnose_services(home: &Home, settings: &Settings) -> Vec<Diagnosis> {
    let environment = home.environment();
    let billing = PlatformBilling::from_env(environment).transpose().map(|service| match service {
        Ok(service) => billing(&service, home, settings),
        Err(error) => Diagnosis::of_error("billing", error),
    });
    let media = MediaRouter::from_env(environment).transpose().map(|router| match router {
        Ok(router) => {
            Diagnosis::ok("media", format!("generate_image uses {}; not tried, as an image costs", router.address()))
        }
        Err(error) => Diagnosis::warning("media", error, "Until then there is no generate_image"),
    });
    let onboarding = setting(environment, STADO_INTEGRATION_URL).map(|_| {
        Diagnosis::ok("onboarding", format!("{STADO_INTEGRATION_URL} is set, and unused: jeden knows no route there"))
    });
    [billing, media, onboarding].into_iter().flatten().collect()
}

/// The call to the model has already failed if a pursuit could not be paid for, so these only warn.
fn billing(service: &PlatformBilling, home: &Home, settings: &Settings) -> Diagnosis {
    let allowances = match service.allowances(&CancellationToken::new()) {
        Ok(allowances) => allowances,
        Err(error) => return Diagnosis::warning("billing", error, &format!("Try again, or check {URL_VARIABLE}")),
    };
    let mut lines: Vec<_> = allowances.iter().map(Allowance::to_string).collect();
    if lines.is_empty() {
        lines.push("Platform Billing lists no subscription".to_owned());
    }
    if let (Some(provider), Some(id)) = (&settings.billing.provider_id, &settings.billing.subscription_id) {
        lines.push(format!("the billing.* settings choose {id} for {provider}"));
    }
    let detail = lines.join("\n");
    if routing::endpoint(home, settings).is_ok_and(|endpoint| endpoint.service() != Service::Gateway) {
        return Diagnosis::warning(
            "billing",
            detail,
            "Only the gateway charges subscriptions; set BRAMA_URL to use them",
        );
    }
    match allowances.iter().flat_map(|allowance| &allowance.buckets).any(Bucket::has_quota) {
        true => Diagnosis::ok("billing", detail),
        false => Diagnosis::warning("billing", detail, "No quota is left; top up a subscription"),
    }
}
