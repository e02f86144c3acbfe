//! What has arrived of one answer, whatever its format.

use jeden_contracts::chat::{Reply, Tokens};
use serde::de::IgnoredAny;
use serde_json::Value;

use crate::{Failure, FailureKind, MAX_ANSWER_BYTES, MAX_CALLS_PER_ANSWER};

#[derive(Default)]
pub(crate) struct Answer {
    pub reply: Reply,
    pub id: Option<String>,
    pub model: Option<String>,
    pub usage: Option<Tokens>,
    /// Those of the tokens written to a cache that stay there for an hour.
    pub hour_cache_tokens: u64,
    /// The US dollars that the provider says it billed.
    pub billed: Option<f64>,
    pub stop: Option<Stop>,
    /// The bytes of text, reasoning and calls so far.
    pub output_bytes: usize,
    /// The format's last event has come.
    pub done: bool,
}

/// Why the model stopped.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Stop {
    Finished,
    /// The output budget ran out.
    CutOff,
    WindowFull,
    Filtered,
    SchemaUnmet,
    /// Holds the provider's word for it.
    GaveUp(String),
}

impl Answer {
    /// The first event that names them counts.
    pub fn identify(&mut self, id: Option<&str>, model: Option<&str>) {
        for (kept, named) in [(&mut self.id, id), (&mut self.model, model)] {
            if kept.is_none() {
                *kept = named.filter(|name| !name.is_empty()).map(str::to_owned);
            }
        }
    }

    /// Counts that are all zero are a placeholder, not a report.
    pub fn count(&mut self, tokens: Tokens) {
        if tokens.total() > 0 {
            self.usage = Some(tokens);
        }
    }

    /// Routers put the cost in `usage`, in every format. With the user's own key it is only their fee, and the
    /// provider's bill comes on top.
    pub fn note_bill(&mut self, usage: &Value) {
        let dollars = |value: &Value| value.as_f64().filter(|dollars| *dollars >= 0.0);
        let Some(cost) = dollars(&usage["cost"]) else { return };
        let upstream = dollars(&usage["cost_details"]["upstream_inference_cost"]).filter(|_| usage["is_byok"] == true);
        self.billed = Some(cost + upstream.unwrap_or_default());
    }

    pub fn check_size(&self) -> Result<(), Failure> {
        if self.reply.tool_calls.len() > MAX_CALLS_PER_ANSWER {
            return Err(Failure::too_large("the number of tool calls in one answer", MAX_CALLS_PER_ANSWER));
        }
        if self.output_bytes > MAX_ANSWER_BYTES { Err(Failure::answer_too_large()) } else { Ok(()) }
    }

    /// Checks that this is an answer that may be acted on.
    pub fn settle(&mut self) -> Result<(), Failure> {
        self.check_size()?;
        let calls = &mut self.reply.tool_calls;
        let nothing = calls.is_empty() && self.reply.content.trim().is_empty();
        let half_a_call = calls.iter().any(|call| stops_early(&call.arguments));
        for call in calls.iter_mut().filter(|call| call.arguments.trim().is_empty()) {
            call.arguments = "{}".to_owned();
        }
        match &self.stop {
            None if nothing || half_a_call => Err(Failure::transient("the stream ended without a whole answer")),
            None | Some(Stop::Finished | Stop::CutOff) => Ok(()),
            Some(Stop::GaveUp(why)) => Err(Failure::transient(format!("the endpoint gave up in mid-answer ({why})"))),
            Some(Stop::WindowFull) => Err(Failure::new(FailureKind::Overflow, "the window filled up in mid-answer")),
            Some(Stop::SchemaUnmet) => {
                Err(Failure::new(FailureKind::Rejected, "the endpoint could not hold the answer to its schema"))
            }
            Some(Stop::Filtered) => {
                Err(Failure::new(FailureKind::ModelUnavailable, "the provider's content filter stopped the answer")
                    .with_fix("Reword the request, or choose another model with --model"))
            }
        }
    }
}

fn stops_early(text: &str) -> bool {
    !text.trim().is_empty() && serde_json::from_str::<IgnoredAny>(text).is_err_and(|error| error.is_eof())
}
