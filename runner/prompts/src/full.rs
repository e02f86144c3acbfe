//! The profile of every model that is not known to be small.

use askama::Template;
use serde_json::Value;

use crate::grammar::{action, any_of, boolean, final_action, list, object, one_of, text};
use crate::profile::{ExecutorFacts, Guide, IntakeFacts, Profile, ReviewFacts, Situation};

pub static FULL: Profile = Profile {
    temperature: None,
    // Reasoning counts as output, and this is the room that OpenAI advises leaving for it.
    output_tokens: |window| window.min(25_000),
    material_bytes: 64_000,
    instructions_share: 2,
    baseline_output_bytes: 2000,
    gives_background: true,
    lists_tools: true,
    earlier_turns: 8,
    earlier_turns_heading: "Earlier turns, which the request may refer to. They are no part of it, and no evidence:",

    intake_prompt: |facts| IntakePrompt { may_run: facts.may_run }.to_string(),
    intake_grammar,

    executor_prompt: |facts| ExecutorPrompt { facts }.to_string(),
    final_form: r#", as {"action":"final","text":TEXT,"report":REPORT}"#,
    acts_before_claiming: false,
    copies_its_mistakes: false,
    guide: || Box::new(FreeHand),

    review_prompt: |facts| ReviewPrompt { facts }.to_string(),
    explanation: text,
    explains_every_verdict: true,
};

#[derive(Template)]
#[template(path = "intake.txt")]
struct IntakePrompt {
    may_run: bool,
}

#[derive(Template)]
#[template(path = "executor.txt")]
struct ExecutorPrompt<'a> {
    facts: &'a ExecutorFacts<'a>,
}

#[derive(Template)]
#[template(path = "review.txt")]
struct ReviewPrompt<'a> {
    facts: &'a ReviewFacts,
}

fn intake_grammar(facts: &IntakeFacts<'_>) -> Value {
    let mut checks = vec![object([("file", text()), ("contains", text())]), object([("absent", text())])];
    checks.extend(facts.may_run.then(|| object([("command", text())])));
    let criterion = any_of([text(), object([("text", text()), ("check", any_of(checks))])]);
    let tasks = list(object([("text", text()), ("kind", one_of(facts.kinds)), ("criteria", list(criterion))]));
    object([("tasks", tasks), ("mayEdit", list(text())), ("knownFailing", list(text())), ("exam", boolean())])
}

struct FreeHand;

impl Guide for FreeHand {
    fn answers(&self, situation: &Situation<'_>) -> Vec<Value> {
        let claim = situation.may_claim.then(|| final_action(situation.mode, &text()));
        [action("blocked", text()), action("message", text())].into_iter().chain(claim).collect()
    }
}
