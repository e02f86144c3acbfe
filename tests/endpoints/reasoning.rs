//! Reasoning goes back unchanged, for as long as what it is bound to stays the same.

use super::*;

const SEALING: [Format; 2] = [Format::Messages, Format::Responses];

/// How many replies in a request still have their reasoning. The endpoint refuses any that was changed.
fn kept(request: &Request) -> usize {
    request.raw.matches("Let me see.").count()
}

fn kept_in_each(world: &World) -> Vec<usize> {
    assert_eq!(world.endpoint.faults(), [""; 0]);
    world.endpoint.seen("execution").iter().map(|request| kept(request)).collect()
}

fn paused_after_two_steps(format: Format) -> World {
    let world = speaking(format, looking(2));
    world.pursue(&["--allow-write", "--max-steps", "2"]).assert_ends(exit::PAUSED);
    world
}

#[test]
fn it_outlasts_the_invocation() {
    for format in SEALING {
        let world = paused_after_two_steps(format);
        world.continue_work(&["--allow-write"]).assert_complete();
        let seen = world.endpoint.seen("execution");
        // The system prompt holds the date, which may turn between the two.
        let is_unbound = format == Format::Messages && seen[1].system() != seen[2].system();
        let expected = if is_unbound { [0, 1, 0, 1] } else { [0, 1, 2, 3] };
        assert_eq!(kept_in_each(&world), expected, "{format:?}");
    }
}

#[test]
fn another_system_prompt_ends_it_only_where_it_is_bound_to_that() {
    for (format, expected) in SEALING.into_iter().zip([[0, 1, 0, 1], [0, 1, 2, 3]]) {
        let world = paused_after_two_steps(format);
        world.given("AGENTS.md", "Keep it short.\n").continue_work(&["--allow-write"]).assert_complete();
        assert_eq!(kept_in_each(&world), expected, "{format:?}");
    }
}

#[test]
fn another_model_never_gets_it() {
    for format in SEALING {
        let world = paused_after_two_steps(format);
        world.continue_work(&["--allow-write", "--model", "other"]).assert_complete();
        assert_eq!(kept_in_each(&world), [0, 1, 0, 1], "{format:?}");

        let world = speaking(format, looking(1).chain([refusal(404, "model_not_found", "retired")]));
        completes(world.set("JEDEN_MODEL_ROUTING_FALLBACKS", "spare"));
        assert_eq!(kept_in_each(&world), [0, 1, 0, 1], "{format:?}");
    }
}

#[test]
fn compaction_drops_it_and_what_follows_is_kept_again() {
    for format in SEALING {
        let overflow = refusal(400, "context_length_exceeded", "too many tokens");
        let world = speaking(format, [read("long"), read("long")].into_iter().chain(looking(1)).chain([overflow]));
        world.given("long", "some words on a line of filler\n".repeat(350));
        world.endpoint.script("compaction", [say("It was read.")]);
        completes(&world);
        assert_eq!(kept_in_each(&world), [0, 1, 2, 3, 0, 1], "{format:?}");
        assert_contains(world.endpoint.last("execution").text(), "*.0");
    }
}

#[test]
fn a_seal_that_is_refused_all_the_same_costs_only_the_reasoning_so_far() {
    let refusals = [
        "messages.1.content.0: Invalid `signature` in `thinking` block. The block is bound to a different conversation.",
        "The encrypted content for item rs_1 could not be verified.",
    ];
    for (format, words) in SEALING.into_iter().zip(refusals) {
        let world = speaking(format, looking(2).chain([refusal(400, "invalid_request_error", words)]));
        completes(&world);
        assert_eq!(kept_in_each(&world), [0, 1, 2, 0, 1], "{format:?}");
    }
}

#[test]
fn an_endpoint_that_takes_no_seal_is_not_sent_one_at_every_step() {
    let world = speaking(Format::Messages, []);
    let has_seal = |request: &Request| kept(request) > 0;
    let bad_seal = || refusal(400, "invalid_request_error", "Invalid `signature` in `thinking` block");
    refusing(&world, has_seal, &bad_seal());
    let unless_sealed = |look: Step| step(move |request| if has_seal(request) { bad_seal() } else { look.clone() });
    world.endpoint.first("execution", looking(6).map(unless_sealed));
    completes(&world);
    assert_eq!(count(&world, has_seal), 2);
}
