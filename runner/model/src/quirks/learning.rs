//! Reads a quirk out of a refusal, and trims later requests to fit.

use jeden_contracts::chat::{Api, Effort};

use super::{Quirks, Reasoning};
use crate::{Failure, FailureKind, Request};

/// Less room than this for an answer means that the conversation is too long, not that the budget is too large.
const MIN_OUTPUT_TOKENS: u32 = 512;
/// Tried in turn on a server that finds the budget too large, but names no limit.
const MODEST_BUDGETS: [u32; 2] = [8192, 4096];
const SMALLER_BUDGET: &str = "with a smaller output budget";
const BUDGET_NAMES: &[&str] = &["max_tokens", "max_completion_tokens", "max_output_tokens", "max_new_tokens"];

/// A refusal's words, in lower case.
struct Complaint(String);

impl Quirks {
    /// As much of a request as this model takes.
    pub fn trim<'a>(&self, request: &Request<'a>) -> Request<'a> {
        Request {
            // Beside tools, a schema stops some servers from ever calling one.
            response_schema: request.response_schema.filter(|_| !self.no_schema && request.tools.is_empty()),
            temperature: request.temperature.filter(|_| !self.no_temperature),
            effort: request.effort.map(|asked| self.nearest_effort.unwrap_or(asked)).filter(|_| !self.no_effort),
            max_tokens: self.budget(request),
            ..*request
        }
    }

    /// The output budget, cut to what the model gives, what its window has left and what the account can pay for.
    fn budget(&self, request: &Request<'_>) -> u32 {
        let room = self.window().map(|window| window.saturating_sub(request.estimated_tokens()));
        let room = room.map(|room| u32::try_from(room).unwrap_or(u32::MAX).max(MIN_OUTPUT_TOKENS));
        let limits = [self.max_output, self.guessed_output, room, self.affordable];
        limits.into_iter().flatten().fold(request.max_tokens, u32::min).max(1)
    }

    fn window(&self) -> Option<u64> {
        self.stated_window.or(self.listed_window)
    }

    /// Learns from the refusal of `sent`. Returns what changed, if another attempt would differ.
    pub fn adapt(&mut self, failure: &Failure, sent: &Request<'_>) -> Option<&'static str> {
        let said = Complaint(failure.message.to_lowercase());
        match failure.kind {
            FailureKind::Overflow => self.fit_the_window(&said, sent),
            FailureKind::Quota => self.fit_the_credit(&said, sent),
            FailureKind::Rejected => self
                .follow_to_responses(&said)
                .or_else(|| self.drop_sealed_reasoning(&said, sent))
                .or_else(|| self.drop_a_parameter(&said, sent))
                .or_else(|| self.mend_the_budget(&said, sent))
                .or_else(|| self.mend_the_conversation(&said, sent))
                .or_else(|| self.stop_streaming(&said)),
            // The gateway passes on a provider's 400 as a failure of the model.
            FailureKind::ModelUnavailable if self.is_gateway => self.lower_the_budget(&said, sent),
            FailureKind::ModelUnavailable | FailureKind::NoToolCalls => self.follow_to_responses(&said),
            _ => None,
        }
    }

    fn follow_to_responses(&mut self, said: &Complaint) -> Option<&'static str> {
        let points_there = said.names(&["/responses", "responses api", "responses endpoint"]);
        if !points_there || self.api != Api::Chat || self.is_gateway {
            return None;
        }
        self.api = Api::Responses;
        Some("through the Responses API")
    }

    /// One bad seal costs the reasoning so far. A second shows that this endpoint will take none.
    fn drop_sealed_reasoning(&mut self, said: &Complaint, sent: &Request<'_>) -> Option<&'static str> {
        let blames_a_seal = said.names(&["bound to a different", "`thinking`", "thinking block", "thinking.signature"])
            || said.names(&["encrypted content", "encrypted_content"]) && said.names(&["verif", "decrypt", "invalid"])
            || said.names(&["provided without its required", "items are not persisted"]);
        if !blames_a_seal || said.names(&["(include)"]) || self.reasoning == Reasoning::Refused {
            return None;
        }
        if learn(&mut self.has_refused_a_seal) {
            sent.history.drop_reasoning_so_far();
            return Some("without the reasoning so far");
        }
        self.reasoning = Reasoning::Refused;
        Some("without past reasoning")
    }

    fn drop_a_parameter(&mut self, said: &Complaint, sent: &Request<'_>) -> Option<&'static str> {
        let (has_effort, has_schema) = (sent.effort.is_some(), sent.response_schema.is_some());
        let has_thinking_switch = has_effort && self.api == Api::Messages;
        let blames_effort = said.names(&["effort", "output_config", "support thinking", "(reasoning)", "'reasoning'"]);

        if said.names(&["stream_options", "include_usage"]) && learn(&mut self.no_stream_options) {
            Some("without stream_options")
        } else if said.names(&["cache_control", "session_id", "prompt_cache_key"]) && learn(&mut self.no_cache_hints) {
            Some("without asking for caching")
        } else if self.api == Api::Responses && said.names(&["include", "encrypted"]) && learn(&mut self.no_include) {
            Some("without asking for encrypted reasoning")
        } else if sent.temperature.is_some() && said.names(&["temperature"]) && learn(&mut self.no_temperature) {
            Some("without a temperature")
        } else if has_schema && said.names(&["schema", "json", "grammar", "format"]) && learn(&mut self.no_schema) {
            Some("without a schema for the answer")
        } else if has_thinking_switch && said.names(&["thinking", "adaptive"]) && learn(&mut self.no_thinking_switch) {
            Some("with thinking left to the model")
        } else if blames_effort
            && self.nearest_effort.is_none()
            && let Some(nearest) = sent.effort.and_then(|refused| said.effort_nearest_to(refused))
        {
            self.nearest_effort = Some(nearest);
            Some("with the nearest effort that the model has")
        } else if has_effort && blames_effort && learn(&mut self.no_effort) {
            Some("without an effort")
        } else if has_schema && said.names(&["output_config"]) && learn(&mut self.no_schema) {
            Some("without a schema for the answer")
        } else {
            None
        }
    }

    fn mend_the_budget(&mut self, said: &Complaint, sent: &Request<'_>) -> Option<&'static str> {
        let is_unknown = said.names(&["support", "instead", "unknown", "unrecognized", "not permitted", "not allowed"]);
        let blames_the_name = said.names(&["max_completion_tokens"]) || said.names(&["max_tokens"]) && is_unknown;
        let may_rename = self.api == Api::Chat && !self.is_gateway && said.limit_below(sent.max_tokens).is_none();
        if may_rename && blames_the_name && learn(&mut self.max_completion_tokens) {
            return Some("with max_completion_tokens");
        }
        self.lower_the_budget(said, sent)
    }

    fn lower_the_budget(&mut self, said: &Complaint, sent: &Request<'_>) -> Option<&'static str> {
        let names_the_budget = said.names(BUDGET_NAMES);
        let names_the_output = names_the_budget || said.names(&["output token", "outputtoken", "output length"]);
        if let Some(limit) = said.limit_below(sent.max_tokens).filter(|_| names_the_output) {
            self.max_output = Some(limit);
            return Some(SMALLER_BUDGET);
        }
        if names_the_budget { self.guess_a_budget(sent) } else { None }
    }

    /// If even the smallest is refused, the budget was not the cause, and the guess is forgotten.
    fn guess_a_budget(&mut self, sent: &Request<'_>) -> Option<&'static str> {
        self.guessed_output = MODEST_BUDGETS.into_iter().find(|budget| *budget < sent.max_tokens);
        self.guessed_output.map(|_| SMALLER_BUDGET)
    }

    fn mend_the_conversation(&mut self, said: &Complaint, sent: &Request<'_>) -> Option<&'static str> {
        if said.names(&["reasoning", "thinking_blocks"]) && self.reasoning == Reasoning::Echoed {
            let demanded = self.api == Api::Chat && said.names(&["passed back", "missing", "required"]);
            self.reasoning = if demanded { Reasoning::Demanded } else { Reasoning::Refused };
            return Some(if demanded { "with reasoning_content on every turn" } else { "without past reasoning" });
        }
        let blames_images = said.names(&["image", "vision", "multimodal"]) && sent.history.has_images();
        (blames_images && learn(&mut self.no_images)).then_some("without images")
    }

    fn stop_streaming(&mut self, said: &Complaint) -> Option<&'static str> {
        (said.0.replace("upstream", "").contains("stream") && learn(&mut self.no_stream)).then_some("without streaming")
    }

    /// Many servers count the budget against the window, so a short conversation may overflow it too.
    fn fit_the_window(&mut self, said: &Complaint, sent: &Request<'_>) -> Option<&'static str> {
        let stated = said.window();
        self.stated_window = stated.or(self.stated_window);
        let blames_the_budget = said.names(&["completion", "max_tokens", "output"]);
        let leaves_room = stated.is_some_and(|window| sent.estimated_tokens() <= window - window / 4);
        if (blames_the_budget || leaves_room) && self.budget(sent) < sent.max_tokens {
            return Some(SMALLER_BUDGET);
        }
        if blames_the_budget && self.window().is_none() { self.guess_a_budget(sent) } else { None }
    }

    /// OpenRouter wants credit for the whole budget. A margin keeps the next call from being refused in turn.
    fn fit_the_credit(&mut self, said: &Complaint, sent: &Request<'_>) -> Option<&'static str> {
        let covered = said.number_after("can only afford ").and_then(|tokens| u32::try_from(tokens).ok());
        let covered = covered.filter(|tokens| (MIN_OUTPUT_TOKENS..sent.max_tokens).contains(tokens));
        // Without one, the limit is forgotten: if the work goes on, the account has been topped up.
        self.affordable = covered.map(|tokens| tokens - tokens / 10);
        self.affordable.map(|_| SMALLER_BUDGET)
    }
}

/// Sets a quirk, and says whether it is news.
fn learn(quirk: &mut bool) -> bool {
    !std::mem::replace(quirk, true)
}

impl Complaint {
    fn names(&self, words: &[&str]) -> bool {
        words.iter().any(|word| self.0.contains(word))
    }

    /// Of the levels that it lists: the highest below the refused one, or else the lowest.
    fn effort_nearest_to(&self, refused: Effort) -> Option<Effort> {
        let is_listed = |level: &Effort| self.0.split(|c: char| !c.is_alphabetic()).any(|word| word == level.as_str());
        let listed: Vec<Effort> = Effort::ALL.into_iter().filter(|level| *level != refused).filter(is_listed).collect();
        listed.iter().rfind(|level| **level < refused).or(listed.first()).copied()
    }

    /// The largest number that could be a limit on a budget of this size.
    fn limit_below(&self, budget: u32) -> Option<u32> {
        let numbers = numbers(&self.0).filter_map(|number| u32::try_from(number).ok());
        numbers.filter(|number| (MIN_OUTPUT_TOKENS..budget).contains(number)).max()
    }

    fn window(&self) -> Option<u64> {
        let leads = ["maximum context length is ", "available context size (", "tokens > ", "(tpm): limit "];
        let stated = leads.iter().find_map(|lead| self.number_after(lead));
        // Anthropic writes `exceed context limit: 190000 + 25000 > 200000`.
        let stated = stated.or_else(|| self.number_after(" > ").filter(|_| self.names(&["context limit"])));
        stated.filter(|window| *window >= 1024)
    }

    fn number_after(&self, lead: &str) -> Option<u64> {
        let (_, after) = self.0.split_once(lead)?;
        numbers(&after.replace(',', "")).next()
    }
}

/// Digits inside a word, such as an id, are no number.
fn numbers(text: &str) -> impl Iterator<Item = u64> {
    text.split(|c: char| !c.is_ascii_alphanumeric()).filter_map(|digits| digits.parse().ok())
}
