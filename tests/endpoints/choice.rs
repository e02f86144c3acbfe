//! Which endpoint and format the variables choose. Without a terminal `/setup` only says, and connects to nothing.

use super::*;

fn chosen(variables: &str) -> String {
    let world = World::new();
    let shown = world.unset("OPENAI_BASE_URL").sh(&format!("export {variables}; echo /setup | jeden")).assert_ok();
    shown.stdout.lines().next().unwrap().trim_start_matches("endpoint: ").to_owned()
}

#[test]
fn a_key_alone_means_its_makers_host() {
    let (openai, anthropic) = ("https://api.openai.com/v1", "https://api.anthropic.com/v1");
    for (variables, address, format) in [
        ("OPENAI_API_KEY=k", openai, "OpenAI Responses"),
        ("OPENAI_API_KEY=k ANTHROPIC_API_KEY=", openai, "OpenAI Responses"),
        ("OPENAI_API_KEY=k JEDEN_API=chat", openai, "chat completions"),
        ("ANTHROPIC_API_KEY=k", anthropic, "Anthropic Messages"),
        ("ANTHROPIC_API_KEY=k OPENAI_API_KEY=k", anthropic, "Anthropic Messages"),
        ("ANTHROPIC_API_KEY=k OPENAI_API_KEY=k JEDEN_API=responses", openai, "OpenAI Responses"),
    ] {
        assert_eq!(chosen(variables), format!("{address}, in {format}"), "{variables}");
    }
}

#[test]
fn an_address_wins_over_a_key() {
    for (variables, expected) in [
        ("OPENAI_BASE_URL=https://api.openai.com/v1", "https://api.openai.com/v1, in OpenAI Responses"),
        ("OPENAI_BASE_URL=https://eu.api.openai.com/v1", "https://eu.api.openai.com/v1, in OpenAI Responses"),
        ("OPENAI_BASE_URL=https://api.openai.com.example/v1", "https://api.openai.com.example/v1, in chat completions"),
        ("OPENAI_BASE_URL=http://o.example ANTHROPIC_API_KEY=k", "http://o.example, in chat completions"),
        (
            "OPENAI_BASE_URL=http://o.example ANTHROPIC_BASE_URL=http://a.example",
            "http://o.example, in chat completions",
        ),
        ("ANTHROPIC_BASE_URL=http://a.example OPENAI_API_KEY=k", "http://a.example/v1, in Anthropic Messages"),
        ("BRAMA_URL=http://b.example OPENAI_BASE_URL=http://o.example", "http://b.example/v1, in chat completions"),
    ] {
        assert_eq!(chosen(variables), expected, "{variables}");
    }
}

#[test]
fn a_format_that_is_none_is_a_usage_error() {
    let world = after([]);
    world.set("JEDEN_API", "grpc").pursue(&[]).assert_code(exit::USAGE).assert_says("chat, responses or messages");
    assert!(world.sessions().is_empty() && world.endpoint.requests().is_empty());
}
