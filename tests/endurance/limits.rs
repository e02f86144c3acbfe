use super::*;

/// Each scripted call then costs one dollar.
fn priced(world: &World) -> &World {
    world.configure(&json!({"prices": {"scripted/model": {"input": 5_000, "output": 50_000}}}))
}

#[test]
fn a_cost_limit_pauses_before_the_call_that_would_exceed_it_and_counts_per_invocation() {
    let world = after(exploring(3));
    let outcome = priced(&world).pursue(&["--allow-write", "--max-cost", "3.9"]).assert_ends(exit::PAUSED);
    assert_contains(outcome.blocker(), "--max-cost");
    assert_eq!(world.endpoint.requests().len(), 3);
    world.continue_work(&["--allow-write", "--max-cost", "4"]).assert_complete();
}

#[test]
fn a_cost_limit_binds_inspections_too() {
    let world = after([]);
    world.endpoint.first("intake", exploring(9));
    priced(&world).pursue(&["--allow-write", "--max-cost", "2"]).assert_ends(exit::PAUSED);
    assert_eq!(world.endpoint.stages(), ["intake", "intake"]);
}

#[test]
fn a_cost_limit_counts_answers_without_usage_and_attempts_that_broke() {
    let unbilled = |number| {
        let content = json!({"action": "message", "text": format!("note {number}")}).to_string();
        stream([delta(json!({"content": content})), DONE.into()])
    };
    let broken = |_| stream([delta(json!({"content": "Let me"}))]);
    for steps in [(0..6).map(unbilled).collect::<Vec<_>>(), (0..6).map(broken).collect()] {
        let world = after(steps);
        priced(&world).pursue(&["--allow-write", "--max-cost", "2"]).assert_ends(exit::PAUSED);
        assert_eq!(world.endpoint.seen("execution").len(), 1);
    }
}

#[test]
fn a_cost_limit_needs_a_price_for_every_model_that_may_serve() {
    for (variable, model) in
        [("JEDEN_MODEL", "main"), ("JEDEN_REVIEW_MODEL", "judge"), ("JEDEN_MODEL_ROUTING_FALLBACKS", "spare")]
    {
        let world = after([]);
        let outcome = priced(&world).set(variable, model).pursue(&["--max-cost", "5"]).assert_code(exit::USAGE);
        outcome.assert_says(&format!("prices.{model}.input"));
        assert!(world.endpoint.requests().is_empty() && world.sessions().is_empty());
    }
}

#[test]
fn a_limit_that_makes_no_sense_is_a_usage_error() {
    let world = after([]);
    for flag in ["--max-cost=-1", "--max-cost=NaN", "--timeout=soon", "--wait-for-quota=x", "--max-steps=many"] {
        priced(&world).pursue(&[flag]).assert_code(exit::USAGE);
    }
    assert!(world.sessions().is_empty());
}

#[test]
fn a_time_limit_ends_a_running_command_and_the_work_can_go_on() {
    let world = after(exploring(1));
    let (sleep, marker) = endless(&world);
    world.pursue(&["--allow-write", "--max-steps", "1"]).assert_ends(exit::PAUSED);
    world.endpoint.script("execution", [shell(&sleep)]);
    let outcome = world.continue_work(&["--allow-command", "--timeout", "2s"]).assert_ends(exit::PAUSED);
    assert_contains(outcome.blocker(), "--timeout");
    assert!(!is_alive(&marker));

    world.endpoint.script("execution", [write_notes(), done()]);
    world.continue_work(WRITE).assert_complete();
}

#[test]
fn a_time_limit_ends_a_check_that_hangs() {
    let world = after([]);
    let (sleep, marker) = endless(&world);
    world.pursue(&["--allow-write", "--timeout", "2s", "--check", &sleep]).assert_ends(exit::PAUSED);
    assert!(!is_alive(&marker));
}

#[test]
fn deep_nesting_is_refused_by_name() {
    let nested = format!("{}{}", "[".repeat(100_000), "]".repeat(100_000));
    let world = after([]);
    world.endpoint.script("execution", [say(format!(r#"{{"action":"final","text":"x","more":{nested}}}"#))]);
    assert_contains(world.pursue(WRITE).assert_ends(exit::FAILED).blocker(), "nested more than 127 levels");
}
