//! One call, seen through: adapted, retried, handed to a fallback, or held through an outage or for a quota.

use std::fmt;
use std::time::{Duration, Instant};

use tokio_util::sync::CancellationToken;

use super::Client;
use crate::{Completion, Failure, FailureKind, Listener, ModelError, Progress, Request};

/// How long a model that failed stays behind its fallbacks.
const COOL_DOWN: Duration = Duration::from_secs(300);
/// An address that has never answered is more likely wrong than busy.
const RETRIES_BEFORE_FIRST_CONTACT: u32 = 2;
const MAX_ADAPTATIONS: u32 = 10;
/// Whatever the delays are set to, an endpoint that is down is not asked more often than this.
const MIN_OUTAGE_WAIT: Duration = Duration::from_millis(100);

/// Who is told about a call, what can stop it, and how it has fared.
pub(super) struct Caller<'a> {
    pub listener: &'a mut Listener<'a>,
    pub cancel: &'a CancellationToken,
    first_failure: Option<Instant>,
    /// The retries are used up, and each model is now tried once between long waits.
    is_in_outage: bool,
}

/// A wait before all models are tried again.
struct Hold {
    wait: Duration,
    /// Set if an outage is waited out, rather than a quota.
    outage_left: Option<Duration>,
}

impl Caller<'_> {
    fn retrying(&mut self, failure: &Failure, next: fmt::Arguments<'_>) {
        let message = format!("{}; {next}", failure.message.trim_end_matches('.'));
        tracing::debug!("{message}");
        (self.listener)(Progress::Retrying(&message));
    }

    fn failing_for(&self) -> Duration {
        self.first_failure.map_or(Duration::ZERO, |at| at.elapsed())
    }
}

impl Client {
    pub fn complete<'a>(
        &self,
        request: &Request<'_>,
        listener: &'a mut (dyn FnMut(Progress<'_>) + 'a),
        cancel: &'a CancellationToken,
    ) -> Result<Completion, ModelError> {
        let _span = tracing::debug_span!("model_call", stage = %request.stage, model = request.model).entered();
        let caller = &mut Caller { listener, cancel, first_failure: None, is_in_outage: false };
        let mut holds = 0;
        loop {
            let failure = match self.ask_each_model(request, caller) {
                Err(ModelError::Failed(failure)) => failure,
                settled => return settled,
            };
            if failure.kind == FailureKind::Overflow {
                return Err(ModelError::ContextOverflow(failure.message));
            }
            let failing_for = caller.failing_for();
            let hold = self.hold_for_quota(&failure, failing_for, holds);
            let Some(Hold { wait, outage_left }) = hold.or_else(|| self.hold_for_outage(&failure, failing_for, holds))
            else {
                return Err(given_up(failure, caller).into());
            };
            match outage_left {
                Some(left) => caller.retrying(
                    &failure,
                    format_args!("asking again in {}, and for {} more if need be", rounded(wait), rounded(left)),
                ),
                None => caller.retrying(&failure, format_args!("waiting {} for the quota", rounded(wait))),
            }
            caller.is_in_outage = outage_left.is_some();
            self.transport()?.sleep(wait, cancel)?;
            holds += 1;
        }
    }

    fn hold_for_quota(&self, failure: &Failure, failing_for: Duration, earlier_holds: u32) -> Option<Hold> {
        let left = self.policy.wait_for_quota.saturating_sub(failing_for);
        let wait = wait_within(left, failure, self.policy.backoff(earlier_holds + 1))?;
        may_lift(failure).then_some(Hold { wait, outage_left: None })
    }

    fn hold_for_outage(&self, failure: &Failure, failing_for: Duration, earlier_holds: u32) -> Option<Hold> {
        let left = self.policy.outage.saturating_sub(failing_for);
        let backoff = self.policy.backoff(self.policy.retries.saturating_add(earlier_holds)).max(MIN_OUTAGE_WAIT);
        let wait = wait_within(left, failure, backoff)?;
        (is_outage(failure) && self.learned().has_answered).then_some(Hold { wait, outage_left: Some(left) })
    }

    fn ask_each_model(&self, request: &Request<'_>, caller: &mut Caller<'_>) -> Result<Completion, ModelError> {
        let fallbacks = self.policy.fallbacks.iter().map(String::as_str).filter(|model| *model != request.model);
        let mut models: Vec<_> = std::iter::once(request.model).chain(fallbacks).collect();
        models.sort_by_key(|model| self.learned().failed_at.get(*model).is_some_and(|at| at.elapsed() < COOL_DOWN));

        let mut models = models.into_iter().peekable();
        let mut worth_waiting_for = None;
        loop {
            let model = models.next().unwrap_or(request.model);
            let failure = match self.ask(&Request { model, ..*request }, caller) {
                Err(ModelError::Failed(failure)) if another_model_may_serve(&failure) => failure,
                settled => return settled,
            };
            self.learned().failed_at.insert(model.to_owned(), Instant::now());
            if worth_waiting_for.is_none() && self.is_worth_waiting_for(&failure) {
                worth_waiting_for = Some(failure.clone());
            }
            let Some(next) = models.peek() else { return Err(worth_waiting_for.unwrap_or(failure).into()) };
            caller.retrying(&failure, format_args!("falling back from {model} to {next}"));
        }
    }

    fn is_worth_waiting_for(&self, failure: &Failure) -> bool {
        may_lift(failure) && !self.policy.wait_for_quota.is_zero()
            || is_outage(failure) && !self.policy.outage.is_zero()
    }

    fn ask(&self, request: &Request<'_>, caller: &mut Caller<'_>) -> Result<Completion, ModelError> {
        let mut quirks = self.quirks(request.model);
        let (mut retries, mut adaptations) = (0, 0);
        loop {
            let sent = quirks.trim(request);
            let mut failure = match self.attempt(&sent, &quirks, caller) {
                Err(ModelError::Failed(failure)) => failure,
                settled => return settled,
            };
            failure.message = self.endpoint.without_credentials(&failure.message);
            caller.first_failure.get_or_insert_with(Instant::now);

            if failure.blames_payer
                && let Some(next) = self.replace_payer(request.model, caller.listener, caller.cancel)
            {
                caller.retrying(&failure, format_args!("{next} pays now"));
                continue;
            }
            let change = quirks.adapt(&failure, &sent);
            self.learned().quirks.insert(request.model.to_owned(), quirks);
            if let Some(change) = change.filter(|_| adaptations < MAX_ADAPTATIONS) {
                caller.retrying(&failure, format_args!("asking again {change}"));
                adaptations += 1;
                continue;
            }
            if let Some(wait) = failure.retry_after.filter(|wait| *wait > self.policy.max_retry_after) {
                return Err(self.asked_to_stay_away(failure, wait).into());
            }
            let allowed = self.retries_for(&failure, caller);
            if retries >= allowed {
                return Err(failure.into());
            }
            let wait = failure.retry_after.unwrap_or_default().max(self.policy.backoff(retries));
            retries += 1;
            caller.retrying(&failure, format_args!("retry {retries} of {allowed} in {}", rounded(wait)));
            self.transport()?.sleep(wait, caller.cancel)?;
        }
    }

    /// A long `Retry-After` counts as an exhausted quota, unless it ends an outage that would be waited out anyway.
    fn asked_to_stay_away(&self, failure: Failure, wait: Duration) -> Failure {
        let message = format!("{} (it asks for a wait of {})", failure.message, rounded(wait));
        if failure.kind == FailureKind::Outage && wait <= self.policy.outage {
            return Failure { message, ..failure };
        }
        let failure = Failure { kind: FailureKind::Quota, message, ..failure };
        failure.with_fix("Continue later, or wait for it with --wait-for-quota DURATION")
    }

    fn retries_for(&self, failure: &Failure, caller: &Caller<'_>) -> u32 {
        match failure.kind {
            FailureKind::Unreachable if !self.learned().has_answered => {
                self.policy.retries.min(RETRIES_BEFORE_FIRST_CONTACT)
            }
            _ if is_outage(failure) && caller.is_in_outage => 0,
            _ if is_outage(failure) => self.policy.retries,
            FailureKind::Transient => self.policy.retries,
            FailureKind::Quota if failure.retry_after.is_some() => self.policy.retries,
            _ => 0,
        }
    }
}

/// The next wait, if there is time left for the one that the endpoint asks for.
fn wait_within(left: Duration, failure: &Failure, backoff: Duration) -> Option<Duration> {
    let asked = failure.retry_after.unwrap_or_default();
    (!left.is_zero() && asked <= left).then(|| asked.max(backoff).min(left))
}

fn given_up(failure: Failure, caller: &Caller<'_>) -> Failure {
    if !caller.is_in_outage || !is_outage(&failure) {
        return failure;
    }
    Failure { message: format!("after {} of trying, {}", rounded(caller.failing_for()), failure.message), ..failure }
}

/// Trying again costs nothing, and time alone may mend it.
fn is_outage(failure: &Failure) -> bool {
    matches!(failure.kind, FailureKind::Outage | FailureKind::Unreachable | FailureKind::RateLimited)
}

fn may_lift(failure: &Failure) -> bool {
    matches!(failure.kind, FailureKind::Quota | FailureKind::RateLimited)
}

fn another_model_may_serve(failure: &Failure) -> bool {
    use FailureKind::{ModelUnavailable, NoToolCalls, Outage, Transient};
    may_lift(failure) || matches!(failure.kind, Outage | Transient | ModelUnavailable | NoToolCalls)
}

fn rounded(wait: Duration) -> String {
    match wait.as_secs() {
        0..10 => format!("{:.1}s", wait.as_secs_f64()),
        seconds => humantime::format_duration(Duration::from_secs(seconds)).to_string(),
    }
}
