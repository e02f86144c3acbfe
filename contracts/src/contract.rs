//! A request with its plan and its terms, as a file that a person can write or edit.

use std::path::PathBuf;

use schemars::transform::{RecursiveTransform, Transform};
use schemars::{JsonSchema, Schema, schema_for};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::answer::{PlannedCriterion, PlannedTask};
use crate::completion::{Completion, Criterion, Request, Task};
use crate::terms::{Check, GivenTerms};
use crate::validation;

const VERSION: u32 = 1;

/// What `jeden pursue --plan` prints and `jeden pursue --contract` runs.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Contract {
    /// For editors.
    #[serde(rename = "$schema", default, skip_serializing_if = "Option::is_none")]
    pub schema: Option<String>,
    #[serde(default = "current_version")]
    #[schemars(range(min = 1, max = VERSION))]
    pub version: u32,
    /// What should be true when the work is done. One on the command line replaces it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub objective: Option<String>,
    #[schemars(length(min = 1))]
    pub tasks: Vec<PlannedTask>,
    /// Shell commands that must exit 0, like `--check`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub checks: Vec<String>,
    /// Like `--hidden-check`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub hidden_checks: Vec<String>,
    /// Like `--hidden-dir`. A relative path starts at this file's folder.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hidden_dir: Option<PathBuf>,
    /// Globs of tests or test settings that the work may change.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub may_edit: Vec<String>,
    /// Earlier tests that the work may change or remove, like `--may-change`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub may_change: Vec<String>,
    /// Globs of more files that the checks must pass with unchanged.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub protect: Vec<String>,
    /// Tests that fail today and may keep failing.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub known_failing: Vec<String>,
    /// Whether a model writes hidden tests before any work, like `--exam`.
    #[serde(default)]
    pub exam: bool,
    /// In a backlog, the items that must land before this one starts. `jeden pursue` takes no notice of it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub after: Vec<String>,
}

impl Contract {
    /// It allows no unknown key, because a misspelt one would drop a check unnoticed.
    pub fn strict_schema() -> Schema {
        let mut schema = schema_for!(Self);
        RecursiveTransform(forbid_unknown_keys).transform(&mut schema);
        schema
    }

    /// The error names each place that is wrong.
    pub fn read(mut document: Value) -> Result<Self, String> {
        drop_nulls(&mut document);
        let validator = validation::compile(&Self::strict_schema());
        let describe = |error: jsonschema::ValidationError<'_>| match error.instance_path().as_str() {
            "" => error.to_string(),
            place if place.contains("/criteria/") => format!("at {place}: {} {CRITERION_FORMS}", error.instance()),
            place => format!("at {place}: {error}"),
        };
        let faults: Vec<_> = validator.iter_errors(&document).take(5).map(describe).collect();
        if !faults.is_empty() {
            return Err(faults.join("; "));
        }
        let contract: Self = serde_json::from_value(document).map_err(|error| error.to_string())?;
        contract.all_checks().try_for_each(|check| vet_check(&check))?;
        Ok(contract)
    }

    /// What it asks for, in words.
    pub fn request(&self) -> String {
        let tasks = || self.tasks.iter().map(|task| task.text.as_str()).collect::<Vec<_>>().join("\n");
        self.objective.clone().unwrap_or_else(tasks)
    }

    fn all_checks(&self) -> impl Iterator<Item = Check> {
        let commands = self.checks.iter().chain(&self.hidden_checks);
        let criteria = self.tasks.iter().flat_map(|task| &task.criteria);
        commands
            .map(|command| Check::Command { command: command.clone() })
            .chain(criteria.filter_map(PlannedCriterion::check).cloned())
    }

    /// What a request was frozen with. The exam's own tests stay hidden.
    pub fn of(state: &Completion, request: &Request) -> Option<Self> {
        let (terms, given) = (&request.frozen.as_ref()?.terms, &request.given);
        Some(Self {
            schema: None,
            version: VERSION,
            objective: Some(request.prompt.clone()),
            tasks: state.tasks_of(request.id).map(planned).collect(),
            checks: given.checks.clone(),
            hidden_checks: given.hidden_checks.clone(),
            hidden_dir: given.hidden_dir.clone(),
            may_edit: [&terms.allowed.may_edit[..], &terms.proposed.may_edit].concat(),
            may_change: terms.allowed.may_change.clone(),
            protect: terms.protect.clone(),
            known_failing: [&terms.allowed.known_failing[..], &terms.proposed.known_failing].concat(),
            exam: terms.exam.is_some(),
            after: Vec::new(),
        })
    }
}

impl GivenTerms {
    /// Adds a contract's terms to those of the command line, which win where only one can.
    pub fn adopt(&mut self, contract: Contract) {
        self.tasks = Some(contract.tasks);
        self.checks.extend(contract.checks);
        self.hidden_checks.extend(contract.hidden_checks);
        self.hidden_dir = self.hidden_dir.take().or(contract.hidden_dir);
        self.may_edit.extend(contract.may_edit);
        self.may_change.extend(contract.may_change);
        self.protect.extend(contract.protect);
        self.known_failing.extend(contract.known_failing);
        self.exam = self.exam.or(contract.exam.then_some(true));
    }
}

const CRITERION_FORMS: &str =
    "is no criterion; write a text, or `text` with a `check` of {command}, {file, contains} or {absent}, all strings";

/// Finds a check that could never fail, and one that an escape sequence has changed.
fn vet_check(check: &Check) -> Result<(), String> {
    let is_idle = |line: &str| line.trim().is_empty() || line.trim().starts_with('#');
    let texts = match check {
        Check::Command { command } if command.lines().all(is_idle) => {
            return Err(format!("the check {command:?} is empty or only a comment, so it could never fail"));
        }
        Check::File { file, contains: Some(text) } if text.is_empty() => {
            return Err(format!(
                "`contains` is empty for {file}, so any text would do; give one, or leave the key out"
            ));
        }
        Check::Command { command: text } | Check::Absent { absent: text } => vec![text],
        Check::File { file, contains } => [file].into_iter().chain(contains).collect(),
    };
    // What `\0`, `\a`, `\b`, `\v` and `\f` become between double quotes.
    match texts.into_iter().find(|text| text.contains(['\0', '\x07', '\x08', '\x0b', '\x0c'])) {
        Some(text) => {
            Err(format!("an escape such as \\b has put a control character into {text:?}; double the backslash"))
        }
        None => Ok(()),
    }
}

fn planned(task: &Task) -> PlannedTask {
    let criterion = |Criterion { text, check, .. }: &Criterion| match check {
        None => PlannedCriterion::Text(text.clone()),
        Some(_) => PlannedCriterion::WithCheck { text: text.clone(), check: check.clone() },
    };
    PlannedTask { text: task.text.clone(), kind: task.kind, criteria: task.criteria.iter().map(criterion).collect() }
}

fn current_version() -> u32 {
    VERSION
}

fn forbid_unknown_keys(schema: &mut Schema) {
    if schema.get("properties").is_some() {
        schema.insert("additionalProperties".into(), false.into());
    }
}

/// In YAML, a key whose list was emptied reads as null.
fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(object) => {
            object.retain(|_, value| !value.is_null());
            object.values_mut().for_each(drop_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}
