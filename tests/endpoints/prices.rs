//! Where windows and prices come from: the settings, else the endpoint, else the bundled table.

use std::fs;

use super::*;

/// The table is refreshed, so its figures are looked up: those of a model whose long requests cost more.
fn bundled() -> (String, Value) {
    let table = fs::read_to_string(project_root().join("runner/model/data/models.tsv")).unwrap();
    let (name, info) = table.lines().find(|line| line.contains("longRequests")).unwrap().split_once('\t').unwrap();
    (name.to_owned(), serde_json::from_str(info).unwrap())
}

/// The intake's answer, with this usage.
fn planning(usage: Value) -> Step {
    stream([delta(json!({"content": plan(["notes.txt says hello"]).to_string()})), ending_with_usage("stop", usage)])
}

fn on_model(model: &str, usage: Value) -> World {
    let world = after([]);
    world.set("JEDEN_MODEL", model).endpoint.script("intake", [planning(usage)]);
    world
}

fn thousand_in() -> Value {
    json!({"prompt_tokens": 1000})
}

#[track_caller]
fn assert_first_call_costs(world: &World, dollars: f64) {
    world.pursue(&["--allow-write", "--max-cost", "1000"]).assert_complete();
    let total = usage_events(world)[0]["cost"]["total"].as_f64().unwrap();
    assert!((total - dollars).abs() < 1e-9, "${total}, not ${dollars}");
}

#[test]
fn a_well_known_model_needs_no_settings() {
    let (model, info) = bundled();
    for name in [model.clone(), format!("maker/{model}")] {
        let world = on_model(&name, thousand_in());
        assert_first_call_costs(&world, info["rates"]["input"].as_f64().unwrap() / 1000.0);
        let window = format!("{} tokens, from the bundled table", info["contextWindow"]);
        world.jeden(&["doctor"]).assert_says(&window);
    }
}

#[test]
fn a_long_request_is_priced_at_its_tier() {
    let (model, info) = bundled();
    let tokens = info["longRequests"]["aboveTokens"].as_u64().unwrap() + 1;
    let rate = info["longRequests"]["rates"]["input"].as_f64().unwrap();
    assert_first_call_costs(&on_model(&model, json!({"prompt_tokens": tokens})), tokens as f64 * rate / 1e6);
}

#[test]
fn the_endpoint_wins_over_the_table_and_the_settings_over_both() {
    let (model, _) = bundled();
    for (settings, dollars) in [(json!({}), 2.0), (json!({"prices": {&model: {"input": 3000}}}), 3.0)] {
        let world = on_model(&model, thousand_in());
        let listed = json!({"id": model, "context_length": 77_000, "pricing": {"prompt": "0.002", "completion": "0"}});
        world.configure(&settings).endpoint.catalog(&json!({"data": [listed]}));
        assert_first_call_costs(&world, dollars);
        world.jeden(&["doctor"]).assert_says("77000 tokens, from the endpoint");
    }
}

#[test]
fn a_price_of_zero_is_free_except_from_the_gateway() {
    let listing = |model: &str| json!({"models": [{"id": model, "price": {"input": 0, "output": 0}}]});
    let priced_at_zero = |model: &str| {
        let world = on_model(model, thousand_in());
        world.endpoint.catalog(&listing(model));
        world
    };
    assert_first_call_costs(&priced_at_zero("maker/own"), 0.0);

    let world = priced_at_zero("maker/own");
    let refused = world.set("BRAMA_URL", world.endpoint.url()).pursue(&["--max-cost", "5"]).assert_code(exit::USAGE);
    refused.assert_says("prices.maker/own.input and prices.maker/own.output");

    let (model, info) = bundled();
    let world = priced_at_zero(&format!("maker/{model}"));
    world.set("BRAMA_URL", world.endpoint.url());
    assert_first_call_costs(&world, info["rates"]["input"].as_f64().unwrap() / 1000.0);
}

#[test]
fn half_a_price_does_not_bind_and_the_other_half_is_named() {
    for (given, missing) in [("input", "output"), ("output", "input")] {
        let world = after([]);
        world.configure(&json!({"prices": {"scripted/model": {given: 1}}}));
        let refused = world.pursue(&["--max-cost", "5"]).assert_code(exit::USAGE);
        let said = refused.assert_says(&format!("prices.scripted/model.{missing}"));
        assert_lacks(format!("{said:?}"), &format!("prices.scripted/model.{given}"));
    }
}

#[test]
fn a_cost_that_the_provider_reports_is_the_cost() {
    let own_key = json!({"cost": 0.5, "is_byok": true, "cost_details": {"upstream_inference_cost": 10}});
    let routers_key = json!({"cost": 7, "cost_details": {"upstream_inference_cost": 6}});
    for (mut usage, dollars) in
        [(routers_key, 7.0), (own_key, 10.5), (json!({"cost": 0}), 0.0), (json!({"cost": -1}), 1.0)]
    {
        usage["prompt_tokens"] = json!(1000);
        let world = on_model("scripted/model", usage);
        world.configure(&json!({"prices": {"scripted/model": {"input": 1000, "output": 1000}}}));
        assert_first_call_costs(&world, dollars);
        assert_eq!(usage_events(&world)[0]["cost"]["input"], dollars);
    }
    let unpriced = on_model("scripted/model", json!({"prompt_tokens": 1000, "cost": 0.25}));
    assert_eq!(completes(&unpriced).json()["usage"]["cost"], 0.25);
}

#[test]
fn a_reported_cost_counts_against_the_limit() {
    let world = on_model("scripted/model", json!({"prompt_tokens": 1, "cost": 3}));
    world.configure(&json!({"prices": {"scripted/model": {"input": 1, "output": 1}}}));
    world.pursue(&["--allow-write", "--max-cost", "5"]).assert_ends(exit::PAUSED);
    assert_eq!(world.endpoint.stages(), ["intake"]);
}

#[test]
fn the_refresh_script_keeps_hosted_models_with_a_whole_price() {
    let world = World::new();
    let model = |maker: &str, output: f64| {
        json!({"litellm_provider": maker, "mode": "chat", "max_input_tokens": 9000,
               "input_cost_per_token": 3e-6, "output_cost_per_token": output})
    };
    let source = json!({
        "xai/grok-9": model("xai", 1.5e-5),
        "claude-unpriced": model("anthropic", 0.0),
        "ollama/llama3": model("ollama", 1e-6),
    });
    world.given("litellm/model_prices_and_context_window_backup.json", source.to_string());
    world.set("REFRESH", project_root().join("scripts/refresh-models"));
    let refresh = r#""$REFRESH" --wheel litellm-9.9-any.whl --out ."#;
    world.sh(refresh).assert_code(1).assert_says("cannot read");
    world.sh(&format!("python3 -m zipfile -c litellm-9.9-any.whl litellm && {refresh}")).assert_ok();
    assert_eq!(
        world.read("models.tsv"),
        "grok-9\t{\"contextWindow\":9000,\"rates\":{\"input\":3.0,\"output\":15.0}}\n"
    );
    assert_eq!(world.read("source.txt"), "litellm 9.9\n");
}
