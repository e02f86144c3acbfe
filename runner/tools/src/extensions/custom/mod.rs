//! Tools written in JavaScript. Each call is a new Node process in the sandbox.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use jeden_contracts::Digest;
use jeden_contracts::tool::{Grants, ToolOutcome};
use jeden_process::Command;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::files::Files;
use super::pins::{self, modules};
use crate::artifacts::plain_name;
use crate::context::Context;
use crate::error::{Result, ToolError, failed, refused};
use crate::outcome::said;
use crate::processes::{readable, without_colours};
use crate::schema::{Manual, properties};
use crate::setup::Setup;
use crate::tool::{Callable, Effect};
use crate::{catalog, excerpt};

const RUNNER: &str = include_str!("runner.mjs");
const LOAD_TIMEOUT: Duration = Duration::from_secs(20);
const CALL_TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Clone)]
struct Module {
    file: PathBuf,
    /// The digest that a module of the workspace must keep.
    pinned: Option<Digest>,
}

#[derive(Deserialize)]
struct Described {
    #[serde(default)]
    tools: Vec<Declaration>,
    error: Option<String>,
}

#[derive(Deserialize)]
struct Declaration {
    name: String,
    description: String,
    permission: Option<String>,
    schema: Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Returned {
    text: String,
    failed: bool,
    missing_grant: Option<String>,
    artifacts: Vec<Kept>,
}

#[derive(Deserialize)]
struct Kept {
    name: String,
    content: String,
}

struct CustomTool {
    name: String,
    effect: Effect,
    manual: Manual,
    validator: jsonschema::Validator,
    module: Module,
}

/// The tools of every module that loads. Node starts only if there is a module.
pub(super) fn load(
    files: &Files<'_>,
    setup: &Setup,
    cancel: &CancellationToken,
    warnings: &mut Vec<String>,
) -> Vec<Arc<dyn Callable>> {
    let own = files.own.into_iter().flat_map(modules).map(|file| Module { file, pinned: None });
    let theirs = files.theirs.into_iter().flat_map(|pins| pins.modules());
    let theirs = theirs.map(|(file, digest)| Module { file, pinned: Some(digest) }).filter(Module::is_intact);
    let modules: Vec<_> = own.chain(theirs).collect();
    if modules.is_empty() {
        return Vec::new();
    }
    let request = json!({"describe": modules.iter().map(|module| module.file.to_string_lossy()).collect::<Vec<_>>()});
    let described = node::<Vec<Described>>(request, &Grants::default(), setup, cancel);
    let described = described.unwrap_or_else(|error| {
        warnings.push(format!("no custom tool is loaded. {error}"));
        Vec::new()
    });
    let mut taken = HashSet::new();
    let mut tools: Vec<Arc<dyn Callable>> = Vec::new();
    for (module, Described { tools: declarations, error }) in modules.iter().zip(described) {
        let file = module.file.display();
        warnings.extend(error.map(|error| format!("the custom tools of {file} are not loaded: {error}")));
        for declaration in declarations {
            let name = declaration.name.clone();
            match CustomTool::new(declaration, module, &mut taken) {
                Ok(tool) => tools.push(Arc::new(tool)),
                Err(fault) => warnings.push(format!("the custom tool `{name}` of {file} is refused: {fault}")),
            }
        }
    }
    tools
}

impl Module {
    fn is_intact(&self) -> bool {
        self.pinned.is_none_or(|pinned| pins::text(&self.file).is_ok_and(|text| Digest::of(text) == pinned))
    }
}

impl CustomTool {
    fn new(declaration: Declaration, module: &Module, taken: &mut HashSet<String>) -> Result<Self, String> {
        let Declaration { name, description, permission, schema } = declaration;
        let allowed = |letter: u8| letter.is_ascii_alphanumeric() || b"._-".contains(&letter);
        if !(1..=80).contains(&name.len()) || !name.bytes().all(allowed) {
            return Err("a name has 1 to 80 letters, digits, dots, dashes and underscores".into());
        }
        if catalog::is_reserved(&name) {
            return Err("its name collides with a built-in tool; rename it".into());
        }
        if !taken.insert(name.clone()) {
            return Err("its name collides with another custom tool; rename it".into());
        }
        let effect = match permission.as_deref() {
            None | Some("read") => Effect::Extension,
            Some("write") => Effect::Write,
            Some("command") => Effect::Run,
            Some(other) => return Err(format!("its permission is `{other}`, and not write or command")),
        };
        let validator = jsonschema::validator_for(&schema);
        let validator = validator.map_err(|fault| format!("its input schema is invalid: {fault}"))?;
        Ok(Self { name, effect, manual: Manual { description, schema }, validator, module: module.clone() })
    }
}

impl Callable for CustomTool {
    fn name(&self) -> &str {
        &self.name
    }

    fn effect(&self) -> Effect {
        self.effect
    }

    fn manual(&self) -> &Manual {
        &self.manual
    }

    fn call(&self, input: &Value, cx: &Context<'_>) -> Result<ToolOutcome> {
        let mut input = input.clone();
        if let Some(fields) = input.as_object_mut() {
            for (name, default) in properties(&self.manual.schema).filter_map(|(k, v)| Some((k, v.get("default")?))) {
                fields.entry(name).or_insert_with(|| default.clone());
            }
        }
        self.validator
            .validate(&input)
            .map_err(|fault| refused(format!("the input{}: {fault}", fault.instance_path())))?;
        if !self.module.is_intact() {
            return Err(refused(format!("{} has changed since it was loaded", self.module.file.display())));
        }
        // The gate has let this call through, so its own permission is granted.
        let write = cx.grants.write || self.effect == Effect::Write;
        let grants = Grants { write, command: cx.grants.command || self.effect == Effect::Run, hosts: Vec::new() };
        let call =
            json!({"file": self.module.file.to_string_lossy(), "name": self.name, "id": cx.call_id, "input": input});
        let returned: Returned = node(json!({"call": call}), &grants, cx.setup, cx.cancel)?;
        for Kept { name, content } in &returned.artifacts {
            cx.host.save_artifact(plain_name(name)?, content.as_bytes()).map_err(failed)?;
        }
        match returned.missing_grant {
            Some(flag) => Err(ToolError::MissingGrant { tool: self.name.clone(), flag }),
            None if returned.failed => Err(failed(format!("{}: {}", self.name, returned.text))),
            None => Ok(said(without_colours(&returned.text))),
        }
    }
}

/// Puts a request to the runner. Without a grant, the workspace is read-only to it.
fn node<T: DeserializeOwned>(
    mut request: Value,
    grants: &Grants,
    setup: &Setup,
    cancel: &CancellationToken,
) -> Result<T> {
    let mark = format!("answer-{:016x}:", fastrand::u64(..));
    let timeout = if request.get("call").is_some() { CALL_TIMEOUT } else { LOAD_TIMEOUT };
    request["mark"] = mark.as_str().into();
    request["cwd"] = setup.jail.root().to_string_lossy().into();
    request["masked"] = setup.jail.masked().iter().map(|mask| mask.to_string_lossy()).collect();
    request["grants"] = json!(grants);
    let program = setup.environment.get("JEDEN_NODE").filter(|node| !node.is_empty()).map_or("node", String::as_str);
    let command = Command::new(program).args(["--no-warnings", "--input-type=module", "-e", RUNNER]);
    let command = command.stdin(request.to_string()).timeout(timeout).keep(32 << 20);
    let sandbox = if grants.write || grants.command { &setup.sandbox } else { setup.read_only_sandbox() };
    let output = sandbox.run(command, &|| cancel.is_cancelled());
    let output =
        output.map_err(|error| failed(format!("{error}; custom tools need Node.js, on PATH or in JEDEN_NODE")))?;
    let answer = output.stdout.text().lines().find_map(|line| serde_json::from_str(line.strip_prefix(&mark)?).ok());
    answer.ok_or_else(|| {
        let log = excerpt::ends(readable(&output.stderr).trim(), 2000, "its log is long", &setup.secrets);
        if cancel.is_cancelled() {
            ToolError::Interrupted
        } else {
            failed(format!("Node {} with no answer. {log}", output.ending))
        }
    })
}
