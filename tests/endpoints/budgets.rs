//! Reasoning counts as output, so every stage gets room for it.

use super::*;

fn budgets(world: &World) -> Vec<u64> {
    completes(world);
    world.endpoint.requests().iter().map(|request| budget(request)).collect()
}

#[test]
fn every_stage_may_spend_25_000_tokens() {
    for format in Format::ALL {
        assert_eq!(budgets(&speaking(format, [])), [25_000; 4]);
    }
    assert_eq!(budgets(after([]).set("JEDEN_CONTEXT_MAX_TOKENS", "40000")), [25_000; 4]);

    let world = after([]);
    world.endpoint.catalog(&json!({"data": [{"id": "scripted/model", "max_completion_tokens": 32_000}]}));
    assert_eq!(budgets(&world), [25_000; 4]);
}

#[test]
fn a_smaller_window_gives_what_it_has_left() {
    let world = after([]);
    completes(world.set("JEDEN_CONTEXT_MAX_TOKENS", "16000"));
    for request in world.endpoint.requests() {
        let shown = (request.system().len() + request.text().len()) as u64 / 4;
        assert!((8000..=16_000 - shown).contains(&budget(&request)), "{} beside {shown}", budget(&request));
    }
}

#[test]
fn the_operators_budget_wins() {
    assert_eq!(budgets(after([]).set("JEDEN_CONTEXT_MAX_OUTPUT_TOKENS", "3000")), [3000; 4]);
}

#[test]
fn a_server_that_cannot_give_as_much_is_asked_for_less_however_it_says_so() {
    let refusals = [
        refusal(400, "invalid", "max_tokens is too large"),
        refusal(400, "invalid", "max_tokens and the prompt exceed the context length"),
        refusal(400, "invalid", "input length and `max_tokens` exceed context limit: 900 + 25000 > 10000"),
        refusal(429, "rate_limit_exceeded", "Request too large on tokens per min (TPM): Limit 10000, Requested 26000."),
    ];
    for refused in refusals {
        let world = after([]);
        adapts_once(&world, |request| budget(request) > 10_000, refused);
        assert!(world.endpoint.seen("compaction").is_empty());
    }
}

#[test]
fn a_budget_that_was_not_the_cause_is_not_lowered_for_good() {
    let overflow = refusal(400, "context_length_exceeded", "Reduce the length of the messages or the completion");
    let world = after([read("long"), read("long")].into_iter().chain(vec![overflow; 3]));
    world.given("long", "some words on a line of filler\n".repeat(350));
    world.endpoint.script("compaction", [say("It was read.")]);
    let budgets = budgets(&world);
    assert_eq!((&budgets[3..6], budgets.last()), (&[25_000, 8192, 4096][..], Some(&25_000)));
}
