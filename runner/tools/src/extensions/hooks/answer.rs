//! What a hook printed.

use jeden_contracts::text::without_bom;
use jeden_process::Output;
use serde_json::{Map, Value};

use crate::processes::readable;

pub(super) struct Answer {
    pub blocks: bool,
    pub approves: bool,
    /// It wants a person to decide.
    pub asks: bool,
    /// It wants the whole run to end.
    pub halts: bool,
    pub reason: String,
    pub context: Option<String>,
    /// Its output, if that is no decision.
    pub plain: Option<String>,
    /// The fields of a tool's input to replace.
    pub input: Map<String, Value>,
}

impl Answer {
    pub fn read(output: &Output) -> Self {
        let (stdout, stderr) = (readable(&output.stdout), readable(&output.stderr));
        let stdout = without_bom(&stdout).trim();
        // A decision counts even after lines of logging.
        let object = |text: &str| serde_json::from_str(text).ok().filter(Value::is_object);
        let decision = object(stdout).or_else(|| object(stdout.lines().last()?));
        let field = |name: &str| {
            let decision = decision.as_ref()?;
            decision["hookSpecificOutput"].get(name).or(decision.get(name))
        };
        let text = |name| field(name).and_then(Value::as_str).map(str::trim).filter(|text| !text.is_empty());
        let halts = field("continue").is_some_and(|go_on| go_on == false);
        let said = ["reason", "permissionDecisionReason", "userMessage"].into_iter().find_map(text);
        let said = text("stopReason").filter(|_| halts).or(said);
        let reason = said.or([stderr.trim(), stdout].into_iter().find(|text| !text.is_empty()));
        Self {
            blocks: text("decision") == Some("block") || text("permissionDecision") == Some("deny"),
            approves: text("decision") == Some("approve"),
            asks: matches!(text("permissionDecision"), Some("ask" | "defer")),
            halts,
            reason: reason.map_or_else(|| format!("it {}", output.ending), str::to_owned),
            context: text("additionalContext").map(str::to_owned),
            plain: (decision.is_none() && !stdout.is_empty()).then(|| stdout.to_owned()),
            input: field("updatedInput").and_then(Value::as_object).cloned().unwrap_or_default(),
        }
    }
}
