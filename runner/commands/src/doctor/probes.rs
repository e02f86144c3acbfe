//! Tries the settings, the endpoint, the model, the sandbox and the storage.

use std::fs::DirBuilder;
use std::io::Write;
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;
use std::time::Duration;

use jeden_config::{Settings, ToolCalls};
use jeden_contracts::chat::ToolSpec;
use jeden_contracts::job::RunOptions;
use jeden_home::{Home, routing};
use jeden_ledger::usage::UsageLedger;
use jeden_model::{Client, Completion, FailureKind, ModelError, Policy};
use jeden_prompts::window::ASSUMED_WINDOW_TOKENS;
use jeden_workspace::{Level, Sandbox};
use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::diagnosis::{Diagnosis, Health};
use super::mcp::diagnose_mcp;
use super::services::diagnose_services;
use crate::trial;

const LOW_SPACE_MB: u64 = 500;
const USE_JSON_CALLS: &str = "If it cannot call tools, set JEDEN_TOOL_CALLS=json";

/// `model` stands in for the configured one.
pub fn diagnose(home: &Home, workspace: &Path, model: Option<&String>) -> Vec<Diagnosis> {
    let (settings, diagnosis) = match home.sources(workspace).load() {
        Err(error) => (Settings::default(), Diagnosis::of_error("settings", error)),
        Ok(config) if config.warnings.is_empty() => (config.settings, Diagnosis::ok("settings", "readable")),
        Ok(config) => {
            let fix = "`jeden config list` shows what is in force";
            (config.settings, Diagnosis::warning("settings", config.warnings.join("\n"), fix))
        }
    };
    let mut found = vec![diagnosis];
    let policy = routing::policy(&settings, &RunOptions::default()).unwrap_or_else(|error| {
        found[0] = Diagnosis::of_error("settings", error);
        Policy::default()
    });
    match (routing::endpoint(home, &settings), routing::model(model, &settings)) {
        (Ok(endpoint), Ok(model)) => {
            let one_try = Policy { retries: 0, outage: Duration::ZERO, fallbacks: Vec::new(), ..policy };
            let client = Client::new(endpoint, one_try);
            found.extend(try_the_model(&client, &model, &settings));
        }
        (endpoint, model) => {
            found.extend(endpoint.err().map(|error| Diagnosis::of_error("endpoint", error)));
            found.extend(model.err().map(|error| Diagnosis::of_error("model", error)));
        }
    }
    found.extend([sandbox(workspace, &settings), storage(home.sessions().path(), workspace)]);
    found.extend(diagnose_services(home, &settings));
    found.extend(diagnose_mcp(home, workspace, &settings));
    found
}

fn try_the_model(client: &Client, model: &str, settings: &Settings) -> Vec<Diagnosis> {
    let probed = probe(client, model, settings.tool_calls);
    let (reached, window) = (reached(client, model), window_size(settings, client, model));
    let failure = match probed {
        Ok(answer) => return vec![reached, priced(client, model), tool_calls(settings.tool_calls, &answer), window],
        Err(ModelError::Failed(failure)) => failure,
        Err(error) => return vec![reached, Diagnosis::of_error("model", error), window],
    };
    let fix = failure.fix.as_deref().unwrap_or("Try again, or ask whoever runs the endpoint");
    let failed = |name| Diagnosis::failed(name, &failure.message, fix);
    match failure.kind {
        FailureKind::NoToolCalls => vec![reached, priced(client, model), failed("tool calls"), window],
        FailureKind::ModelUnavailable | FailureKind::Rejected => {
            let listed: Vec<_> =
                client.catalog().into_iter().flatten().map(|(name, _)| name.as_str()).take(8).collect();
            let fix = if listed.is_empty() { fix.to_owned() } else { format!("{fix}. It lists {}", listed.join(", ")) };
            vec![reached, Diagnosis::failed("model", &failure.message, &fix), window]
        }
        _ => vec![failed("endpoint"), window],
    }
}

fn probe(client: &Client, model: &str, mode: ToolCalls) -> Result<Completion, ModelError> {
    let parameters = json!({"type": "object", "properties": {}, "required": [], "additionalProperties": false});
    let ping = [ToolSpec { name: "ping".into(), description: "Checks the connection.".into(), parameters }];
    let (tools, prompt) = match mode {
        ToolCalls::Native => (&ping[..], "Call the ping tool now."),
        ToolCalls::Json => (&[][..], "Answer with one word."),
    };
    trial::ask_once(client, model, prompt, tools, &CancellationToken::new())
}

/// Comes after the probe, whose refusal may have changed the format.
fn reached(client: &Client, model: &str) -> Diagnosis {
    let endpoint = client.endpoint();
    let key = if endpoint.has_key() { "with a key" } else { "without a key" };
    let signed = if endpoint.signs() { ", signed" } else { "" };
    let detail = format!("{endpoint}, {key}{signed}, in {}", client.api(model));
    if endpoint.is_anthropics_chat_layer() {
        let detail = format!("{detail}, where Anthropic caches nothing and returns no thinking");
        return Diagnosis::warning("endpoint", detail, "Set JEDEN_API=messages");
    }
    Diagnosis::ok("endpoint", detail)
}

fn priced(client: &Client, model: &str) -> Diagnosis {
    let rates = client.describe(model).rates;
    let is_stated = client.describe_as_stated(model).rates.price().is_some();
    let price = match rates.price() {
        Some(price) => {
            let source = if is_stated { "" } else { ", from the bundled table" };
            format!("${:.2} in and ${:.2} out per million tokens{source}", price.input, price.output)
        }
        None => format!("no price; --max-cost needs {}", routing::missing_prices(model, rates).unwrap_or_default()),
    };
    Diagnosis::ok("model", format!("{model} ({price})"))
}

fn tool_calls(mode: ToolCalls, answer: &Completion) -> Diagnosis {
    match mode {
        ToolCalls::Json => Diagnosis::ok("tool calls", "json: the model writes its calls as text"),
        ToolCalls::Native if answer.reply.tool_calls.is_empty() => {
            Diagnosis::warning("tool calls", "native, but the model made no call when asked for one", USE_JSON_CALLS)
        }
        ToolCalls::Native => Diagnosis::ok("tool calls", "native: the model made one when asked"),
    }
}

fn window_size(settings: &Settings, client: &Client, model: &str) -> Diagnosis {
    let is_stated = client.describe_as_stated(model).context_window.is_some();
    match (settings.context.max_tokens, client.describe(model).context_window) {
        (Some(tokens), _) => Diagnosis::ok("window", format!("{tokens} tokens, from context.maxTokens")),
        (None, Some(tokens)) if is_stated => Diagnosis::ok("window", format!("{tokens} tokens, from the endpoint")),
        (None, Some(tokens)) => Diagnosis::ok("window", format!("{tokens} tokens, from the bundled table")),
        (None, None) => Diagnosis::warning(
            "window",
            format!("unknown, so {} tokens are assumed", ASSUMED_WINDOW_TOKENS),
            "Set it with `jeden config set context.maxTokens N`",
        ),
    }
}

fn sandbox(workspace: &Path, settings: &Settings) -> Diagnosis {
    let level = Sandbox::new(jeden_workspace::Policy::new(workspace)).level();
    let detail = format!("{}: {}", level.name(), level.description());
    let fix = "Run on Linux with user namespaces allowed, or in a container of its own";
    match level {
        Level::Mounts => Diagnosis::ok("sandbox", detail),
        Level::None if settings.sandbox.require => Diagnosis::failed("sandbox", detail, fix),
        _ => Diagnosis::warning("sandbox", detail, fix),
    }
}

fn storage(sessions: &Path, workspace: &Path) -> Diagnosis {
    let fix = "Free some space, or set JEDEN_SESSION_ROOT to a writable folder";
    let free_mb = match write_to(sessions) {
        Ok(free_bytes) => free_bytes / 1_000_000,
        Err(error) => {
            return Diagnosis::failed("storage", format!("cannot write {}: {error}", sessions.display()), fix);
        }
    };
    let detail = format!("{} is writable, with {:.1} GB free", sessions.display(), free_mb as f64 / 1e3);
    match UsageLedger::new(workspace).for_each(drop) {
        _ if free_mb < LOW_SPACE_MB => Diagnosis::warning("storage", detail, fix),
        Err(error) => Diagnosis { status: Health::Warning, ..Diagnosis::of_error("storage", error) },
        Ok(_) => Diagnosis::ok("storage", detail),
    }
}

/// Writes, locks and syncs a file as a session would, and returns the bytes that are free.
fn write_to(folder: &Path) -> std::io::Result<u64> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    let mut file = tempfile::tempfile_in(folder)?;
    file.lock()?;
    file.write_all(b"probe")?;
    file.sync_data()?;
    let space = rustix::fs::fstatvfs(&file)?;
    Ok(space.f_bavail.saturating_mul(space.f_frsize))
}
