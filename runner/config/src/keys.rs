//! The table of keys. A new setting is a row here, a field in [`Settings`] and a line in `docs/configuration.md`.

use serde_json::{Value, json};

use self::Kind::{Flag, List, Number, Path, Paths, Text};
use self::Project::{Adds, Never, Only, Sets};
use crate::{Error, Result, Settings};

#[rustfmt::skip]
pub(crate) const KEYS: &[Key] = &[
    key("model", Text, Sets, "The model that does the work"),
    key("reviewModel", Text, Sets, "Another model for the review"),
    key("effort", Text, Sets, "How much the model reasons: none, minimal, low, medium, high, xhigh or max"),
    key("toolCalls", Text, Sets, "native, or json for models without tool calling"),
    key("agentId", Text, Never, "The identity that signs gateway requests").also("WISENT_APP_AGENT_ID"),
    key("modelRouting.fallbacks", List, Sets, "Models to try, in order, when one keeps failing"),
    key("modelRouting.retry.maxAttempts", Number, Sets, "Attempts at one model call"),
    key("modelRouting.retry.outageMs", Number, Sets, "How long an outage is waited out"),
    key("modelRouting.retry.baseDelayMs", Number, Sets, "The first wait between attempts"),
    key("modelRouting.retry.maxDelayMs", Number, Sets, "The longest wait between attempts"),
    key("modelRouting.retry.connectTimeoutMs", Number, Sets, "How long a connection may take"),
    key("modelRouting.retry.idleTimeoutMs", Number, Sets, "How long a stream may stay silent"),
    key("prices.*.input", Number, Never, "US dollars per million input tokens"),
    key("prices.*.output", Number, Never, "US dollars per million output tokens"),
    key("prices.*.cacheRead", Number, Never, "US dollars per million tokens read from a cache"),
    key("prices.*.cacheWrite", Number, Never, "US dollars per million tokens written to a cache"),
    key("billing.providerId", Text, Never, "The gateway provider whose calls a subscription pays for"),
    key("billing.accountId", Text, Never, "The account of that subscription"),
    key("billing.subscriptionId", Text, Never, "That subscription"),
    key("context.maxBytes", Number, Sets, "The size of all context files together"),
    key("context.maxTokens", Number, Sets, "The model's window, in place of the catalog's"),
    key("context.maxOutputTokens", Number, Sets, "The budget of one answer"),
    key("contracts.communication", Text, Sets, "How jeden writes to you; none turns it off"),
    key("contracts.functionality", Text, Sets, "How jeden carries out work; none turns it off"),
    key("communication.mode", Text, Sets, "normal, debug or quiet"),
    key("communication.toolCalls", Text, Sets, "Tool calls with their input: auto, show or hide"),
    key("communication.toolResults", Text, Sets, "Tool results: auto, show or hide"),
    key("communication.reasoning", Text, Sets, "The model's reasoning: auto, show or hide"),
    key("communication.code", Text, Sets, "Code blocks in answers: auto, show or hide"),
    key("tools.approvalMode", Text, Only("always-ask"), "always-ask, or a standing grant: write or yolo"),
    key("tools.gateUnhintedMcp", Flag, Only("true"), "Whether MCP tools that give no hints need --allow-write"),
    key("sandbox.writable", Paths, Never, "Folders outside the workspace that commands may write"),
    key("sandbox.network", Flag, Only("false"), "Whether commands may use the network"),
    key("sandbox.require", Flag, Only("true"), "Refuse to start a run where there is no sandbox"),
    key("sandbox.maxMemoryMb", Number, Never, "The most memory of one command or check, in MiB; 0 for no limit"),
    key("sandbox.maxProcesses", Number, Never, "The most processes of one command or check; 0 for no limit"),
    key("proof.sideBySide", Flag, Only("false"), "Whether runs of a slow check may overlap"),
    key("proof.rememberBase", Flag, Only("false"), "Whether a slow run on the base serves later proofs on it"),
    key("secrets.mode", Text, Only("redact"), "redact or off"),
    key("secrets.minLength", Number, Never, "The shortest discovered value that counts as a secret"),
    key("secrets.discoverEnvironment", Flag, Only("true"), "Look for secrets in the environment"),
    key("secrets.values", List, Adds, "Texts that the model must never see"),
    key("secrets.names", List, Adds, "Variables whose values the model must never see"),
    key("hooks.tamaRegistry", Path, Never, "The shared hook registry; empty turns it off").also("JEDEN_TAMA_REGISTRY"),
    key("ui.language", Text, Sets, "The language of the built-in contracts: en or pl"),
    key("ui.theme", Text, Sets, "mono turns colours off; auto, dark and light use the terminal's own palette"),
    key("workspace.defaultPath", Path, Never, "The adopted workspace"),
];

#[derive(Debug)]
pub(crate) struct Key {
    /// Dotted; `*` stands for a model's name.
    pub name: &'static str,
    pub kind: Kind,
    pub project: Project,
    pub about: &'static str,
    /// A second variable that sets this key.
    pub alias: Option<&'static str>,
}

/// How a value that was typed as text is read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Text,
    Flag,
    Number,
    List,
    /// A leading `~/` is the user's home.
    Path,
    Paths,
}

/// What a project's file, which may have been cloned from anywhere, can do to a key.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Project {
    Sets,
    /// Every layer extends the list, and none shortens it.
    Adds,
    /// Only the strictest value.
    Only(&'static str),
    Never,
}

const fn key(name: &'static str, kind: Kind, project: Project, about: &'static str) -> Key {
    Key { name, kind, project, about, alias: None }
}

impl Key {
    const fn also(self, variable: &'static str) -> Self {
        Self { alias: Some(variable), ..self }
    }

    /// The name up to any `*`.
    pub fn stem(&self) -> &'static str {
        self.name.split_once(".*.").map_or(self.name, |(stem, _)| stem)
    }

    pub fn is_per_model(&self) -> bool {
        self.name.contains('*')
    }

    /// `context.maxTokens` is `JEDEN_CONTEXT_MAX_TOKENS`.
    pub fn variable(&self) -> String {
        let mut variable = String::from("JEDEN_");
        for letter in self.stem().chars() {
            if letter.is_ascii_uppercase() {
                variable.push('_');
            }
            variable.push(if letter == '.' { '_' } else { letter.to_ascii_uppercase() });
        }
        variable
    }
}

/// A key with its `*` filled in.
#[derive(Debug, Clone)]
pub(crate) struct Setting {
    pub key: &'static Key,
    pub path: Vec<String>,
}

impl Setting {
    pub fn find(name: &str) -> Option<Self> {
        KEYS.iter().find_map(|key| {
            let path = match key.name.split_once(".*.") {
                None if key.name == name => name.split('.').collect(),
                None => return None,
                Some((group, field)) => {
                    let inner = name.strip_prefix(group)?.strip_suffix(field)?;
                    vec![group, inner.strip_prefix('.')?.strip_suffix('.')?, field]
                }
            };
            Some(Self { key, path: path.into_iter().map(str::to_owned).collect() })
        })
    }

    pub fn named(name: &str) -> Result<Self> {
        Self::find(name).ok_or_else(|| unknown(name))
    }

    pub fn name(&self) -> String {
        self.path.join(".")
    }

    /// Brings a value to this key's type, or says why it does not fit.
    pub fn read(&self, value: Value) -> Result<Value, String> {
        let value = match (self.key.kind, value) {
            (Flag, Value::String(text)) => flag(&text)?.into(),
            (Number, Value::String(text)) => Value::Number(
                text.trim().parse().map_err(|_| format!("expected a plain number such as 8192, not `{text}`"))?,
            ),
            (Number, Value::Number(number)) => match number.as_f64() {
                Some(whole) if whole == (whole as u64) as f64 => (whole as u64).into(),
                _ => number.into(),
            },
            (List | Paths, Value::String(text)) => list(&text)?.into(),
            (Text, Value::Number(number)) => number.to_string().into(),
            (_, value) => value,
        };
        if value.as_f64().is_some_and(|number| number < 0.0) {
            return Err("cannot be negative".into());
        }
        let alone = self.path.iter().rev().fold(value.clone(), |inner, part| json!({ part: inner }));
        serde_json::from_value::<Settings>(alone).map_err(|error| in_plain_words(&error.to_string()))?;
        Ok(value)
    }

    pub fn project_may_set(&self, value: &Value) -> bool {
        match self.key.project {
            Sets | Adds => true,
            Only(strictest) => value.as_str().map_or_else(|| value.to_string(), str::to_owned) == strictest,
            Never => false,
        }
    }
}

fn flag(text: &str) -> Result<bool, String> {
    match text.trim().to_ascii_lowercase().as_str() {
        "true" | "yes" | "on" | "1" => Ok(true),
        "false" | "no" | "off" | "0" => Ok(false),
        _ => Err(format!("expected true or false, not `{text}`")),
    }
}

fn list(text: &str) -> Result<Vec<String>, String> {
    if text.trim_start().starts_with('[') {
        return serde_json::from_str(text).map_err(|_| r#"expected a list such as ["a", "b"] or a,b"#.into());
    }
    Ok(text.split(',').map(str::trim).filter(|item| !item.is_empty()).map(str::to_owned).collect())
}

/// Serde's complaint, without Rust's names for things.
fn in_plain_words(complaint: &str) -> String {
    let Some((found, expected)) = complaint.rsplit_once(", expected ") else { return complaint.to_owned() };
    let expected = match expected {
        "a nonzero u32" | "a nonzero u64" => "a whole number above 0",
        "u32" | "u64" | "usize" => "a whole number",
        "f64" => "a number",
        "a sequence" => "a list",
        other => other,
    };
    format!("{}, expected {expected}", found.replace("unknown variant", "unknown value"))
}

pub(crate) fn unknown(name: &str) -> Error {
    let advice = match nearest(name) {
        Some(near) => format!("did you mean `{}`?", near.replace('*', "<model>")),
        None => "`jeden config list` shows every key".into(),
    };
    Error::UnknownKey { key: name.to_owned(), advice }
}

fn nearest(name: &str) -> Option<&'static str> {
    let name = name.to_ascii_lowercase().replace(['_', '-'], "");
    let likeness = |key: &Key| {
        let full = key.name.to_ascii_lowercase();
        let in_group = full.starts_with(&format!("{name}."));
        let misplaced = full.rsplit('.').next() == name.rsplit('.').next();
        let spelling = strsim::normalized_damerau_levenshtein(&name, &full);
        if in_group || misplaced { spelling.max(0.6 + spelling / 10.0) } else { spelling }
    };
    let scored = KEYS.iter().map(|key| (likeness(key), key.name)).filter(|(score, _)| *score >= 0.6);
    scored.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, name)| name)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::document::leaves;

    #[test]
    fn the_table_and_the_fields_agree() {
        let settings = Settings { prices: [("*".into(), Default::default())].into(), ..Settings::default() };
        let tree = serde_json::to_value(settings).unwrap();
        let fields: BTreeSet<_> = leaves(&tree).iter().map(|(path, _)| path.join(".")).collect();
        assert_eq!(fields, KEYS.iter().map(|key| key.name.to_owned()).collect());
    }

    #[test]
    fn a_model_name_keeps_its_dots() {
        let setting = Setting::find("prices.openai/gpt-4.1.cacheRead").unwrap();
        assert_eq!(setting.path, ["prices", "openai/gpt-4.1", "cacheRead"]);
        assert_eq!(setting.key.variable(), "JEDEN_PRICES");
        assert!(Setting::find("prices.input").is_none());
    }

    #[test]
    fn a_slip_gets_the_nearest_key() {
        assert_eq!(nearest("comunication.mode"), Some("communication.mode"));
        assert_eq!(nearest("context.max_tokens"), Some("context.maxTokens"));
        assert_eq!(nearest("approvalMode"), Some("tools.approvalMode"));
        assert_eq!(nearest("modle"), Some("model"));
        assert_eq!(nearest("zebra"), None);
    }
}
