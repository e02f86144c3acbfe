//! The tools of one conversation.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::thread;

use jeden_contracts::chat::{ToolCall, ToolSpec};
use jeden_contracts::tool::{Grants, SeenFile, ToolOutcome, ToolStatus};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};
use tokio_util::sync::CancellationToken;

use crate::catalog::MORE_TOOLS;
use crate::context::Context;
use crate::error::{Result, failed, refused};
use crate::extensions::{Extensions, mcp};
use crate::files::Knowledge;
use crate::host::Host;
use crate::input::{self, mended};
use crate::outcome::said;
use crate::schema::{self, Manual};
use crate::setup::Setup;
use crate::tool::{Callable, Effect};
use crate::{excerpt, gate, habits};

const CONCURRENT_READS: usize = 8;

#[derive(Deserialize, JsonSchema)]
struct MoreTools {
    name: String,
    input: Option<Map<String, Value>>,
}

enum Request {
    Describe(Arc<dyn Callable>),
    Call(Arc<dyn Callable>, Value),
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    Executor,
    Inspector,
}

pub struct Toolbox {
    shared: Arc<Shared>,
    role: Role,
    grants: Grants,
    everyday: Vec<Arc<dyn Callable>>,
    others: Vec<Arc<dyn Callable>>,
    more_tools: Manual,
    specs: Vec<ToolSpec>,
    knowledge: Knowledge,
}

impl Toolbox {
    pub(crate) fn new(shared: Arc<Shared>, role: Role, grants: Grants) -> Self {
        let admitted = |tools: &[Arc<dyn Callable>]| -> Vec<_> {
            let admits = |effect| effect == Effect::Read || role == Role::Executor;
            tools.iter().filter(|tool| admits(tool.effect())).cloned().collect()
        };
        let (everyday, others) = (admitted(&shared.everyday), admitted(&shared.others));
        let servers = shared.extensions.servers.names().filter(|_| role == Role::Executor);
        let names = others.iter().map(|tool| tool.name().to_owned()).chain(servers.map(|id| format!("mcp__{id}__*")));
        let description = format!("Describe, or with JSON input call: {}", names.collect::<Vec<_>>().join(" "));
        let more_tools = Manual { description, ..Manual::of::<MoreTools>() };
        let knowledge = Knowledge::default();
        let mut toolbox = Self { shared, role, grants, everyday, others, more_tools, specs: Vec::new(), knowledge };
        let strict = |spec: ToolSpec| ToolSpec { parameters: schema::strict(spec.parameters), ..spec };
        toolbox.specs = toolbox.input_schemas().into_iter().map(strict).collect();
        toolbox
    }

    /// The tools to offer natively. They never change, so that provider caches hit.
    pub fn specs(&self) -> &[ToolSpec] {
        &self.specs
    }

    /// The same tools for a `response_format` grammar, in which optional inputs may be left out.
    pub fn input_schemas(&self) -> Vec<ToolSpec> {
        let spec = |(name, manual): (&str, &Manual)| ToolSpec {
            name: name.to_owned(),
            description: manual.summary().to_owned(),
            parameters: manual.brief(),
        };
        self.offered().map(spec).collect()
    }

    /// One line for each of the same tools, for a prompt.
    pub fn signatures(&self) -> String {
        let line = |(name, manual): (&str, &Manual)| format!("{}: {}", manual.signature(name), manual.summary());
        self.offered().map(line).collect::<Vec<_>>().join("\n")
    }

    /// Restores what a resumed conversation had read and written, oldest first.
    pub fn remember(&self, files: &[SeenFile]) {
        self.knowledge.remember(files);
    }

    /// Whether a call changes nothing, and so may run beside others.
    pub fn only_reads(&self, call: &ToolCall) -> bool {
        match self.understand(call) {
            Ok(Request::Call(tool, _)) => tool.effect() == Effect::Read,
            Ok(Request::Describe(_)) | Err(_) => true,
        }
    }

    pub fn call(&self, call: &ToolCall, host: &dyn Host, cancel: &CancellationToken) -> ToolOutcome {
        let cx = Context {
            tool: &call.name,
            call_id: &call.id,
            ..self.shared.context(&self.grants, &self.knowledge, host, cancel)
        };
        let mut outcome = catch_unwind(AssertUnwindSafe(|| self.serve(call, &cx)))
            .unwrap_or_else(|_| Err(failed(format!("{} crashed on this input; try another way", call.name))))
            .unwrap_or_else(ToolOutcome::from);
        self.knowledge.learn(&outcome, cx.secrets());
        match self.role {
            Role::Executor => excerpt::move_to_artifact(&mut outcome.text, &call.name, &cx),
            Role::Inspector => excerpt::keep_ends(&mut outcome.text, cx.secrets()),
        }
        outcome
    }

    /// Runs calls that only read side by side, and any others in turn. The outcomes are in the order of the calls.
    pub fn read_batch(&self, calls: &[ToolCall], host: &dyn Host, cancel: &CancellationToken) -> Vec<ToolOutcome> {
        // A new thread starts outside every span.
        let span = tracing::Span::current();
        let run = |call| span.in_scope(|| self.call(call, host, cancel));
        if calls.len() < 2 || !calls.iter().all(|call| self.only_reads(call)) {
            return calls.iter().map(run).collect();
        }
        let crashed = |_| failed("the read crashed; try another way").into();
        let mut outcomes = Vec::new();
        for wave in calls.chunks(CONCURRENT_READS) {
            thread::scope(|scope| {
                let running: Vec<_> = wave.iter().map(|call| scope.spawn(move || run(call))).collect();
                outcomes.extend(running.into_iter().map(|read| read.join().unwrap_or_else(crashed)));
            });
        }
        outcomes
    }

    fn offered(&self) -> impl Iterator<Item = (&str, &Manual)> {
        let more = (!self.others.is_empty()).then_some((MORE_TOOLS, &self.more_tools));
        self.everyday.iter().map(|tool| (tool.name(), tool.manual())).chain(more)
    }

    fn serve(&self, call: &ToolCall, cx: &Context<'_>) -> Result<ToolOutcome> {
        cx.ensure_running()?;
        match self.understand(call)? {
            Request::Describe(tool) => {
                let fuller = tool.look_up(cx)?;
                let Manual { description, schema } = fuller.as_ref().unwrap_or(tool.manual());
                Ok(said(format!("{}: {description}\nInput: {schema}", tool.name())))
            }
            Request::Call(tool, input) => match habits::translate(tool.name(), &input) {
                Some(steps) => self.take_steps(steps, cx),
                None => gate::pass(tool.as_ref(), input, cx),
            },
        }
    }

    /// Makes several calls as one, up to the first that does not succeed.
    fn take_steps(&self, steps: Vec<habits::Step>, cx: &Context<'_>) -> Result<ToolOutcome> {
        let mut whole = ToolOutcome::default();
        for (name, input) in steps {
            let part = gate::pass(self.find(name)?.as_ref(), input, cx).unwrap_or_else(ToolOutcome::from);
            whole = ToolOutcome {
                text: if whole.text.is_empty() { part.text } else { format!("{}\n{}", whole.text, part.text) },
                seen: [whole.seen, part.seen].concat(),
                diff: whole.diff.or(part.diff),
                ..part
            };
            if whole.status != ToolStatus::Ok {
                break;
            }
        }
        Ok(whole)
    }

    fn understand(&self, call: &ToolCall) -> Result<Request> {
        if call.name != MORE_TOOLS {
            return Ok(Request::Call(
                self.find(&call.name)?,
                habits::parse_arguments(&call.arguments).map_err(refused)?,
            ));
        }
        let input = mended(input::parse(&call.arguments).map_err(refused)?, MORE_TOOLS, &self.more_tools)?;
        let MoreTools { name, input } = serde_json::from_value(input).map_err(refused)?;
        let tool = self.find(&name)?;
        Ok(match input {
            Some(input) => Request::Call(tool, Value::Object(input)),
            None => Request::Describe(tool),
        })
    }

    fn find(&self, name: &str) -> Result<Arc<dyn Callable>> {
        let tools = || self.everyday.iter().chain(&self.others);
        let native = || mcp::native(&self.shared.extensions.servers, name).filter(|_| self.role == Role::Executor);
        tools().find(|tool| tool.name() == name.trim()).cloned().or_else(native).ok_or_else(|| {
            let names = tools().map(|tool| tool.name()).collect::<Vec<_>>().join(", ");
            let limit = if self.role == Role::Inspector { ", and this stage can only read" } else { "" };
            refused(format!("there is no tool `{name}` here{limit}. Use one of: {names}"))
        })
    }
}

/// What the conversations of one invocation have in common.
pub(crate) struct Shared {
    pub setup: Setup,
    pub extensions: Extensions,
    pub everyday: Vec<Arc<dyn Callable>>,
    pub others: Vec<Arc<dyn Callable>>,
}

impl Shared {
    /// For no call in particular.
    pub fn context<'a>(
        &'a self,
        grants: &'a Grants,
        knowledge: &'a Knowledge,
        host: &'a dyn Host,
        cancel: &'a CancellationToken,
    ) -> Context<'a> {
        let (setup, Extensions { hooks, servers, .. }) = (&self.setup, &self.extensions);
        Context { setup, hooks, servers, grants, knowledge, host, cancel, tool: "", call_id: "" }
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use jeden_workspace::jail::Jail;
    use jeden_workspace::{Policy, Sandbox};

    use super::*;
    use crate::{Registry, Setup};

    fn registry() -> Registry {
        let root = Path::new(env!("CARGO_MANIFEST_DIR"));
        let sandbox = Sandbox::new(Policy::new(root));
        let setup = Setup::new(Jail::new(root, &[]).unwrap(), sandbox, Default::default());
        Registry::load(setup, &Default::default(), &CancellationToken::new()).unwrap()
    }

    fn assert_strict(schema: &Value) {
        let keywords = ["type", "enum", "items", "properties", "required", "additionalProperties"];
        assert!(schema.as_object().unwrap().keys().all(|key| keywords.contains(&key.as_str())), "{schema}");
        match schema::kind(schema).unwrap() {
            "array" => assert_strict(&schema["items"]),
            "object" => {
                assert_eq!(schema["additionalProperties"], false);
                for (name, inner) in schema::properties(schema) {
                    assert!(schema::requires(schema, name), "{schema}");
                    assert_strict(inner);
                }
            }
            _ => {}
        }
    }

    #[test]
    fn the_specs_are_strict_and_small() {
        let toolbox = registry().executor(Grants::default());
        toolbox.specs().iter().for_each(|spec| assert_strict(&spec.parameters));
        let serialized = serde_json::to_string(toolbox.specs()).unwrap();
        assert!(serialized.len() <= 4300, "{} bytes: {serialized}\n{}", serialized.len(), toolbox.signatures());
    }

    #[test]
    fn an_inspector_holds_only_tools_that_read() {
        let toolbox = registry().inspector();
        assert!(toolbox.everyday.iter().chain(&toolbox.others).all(|tool| tool.effect() == Effect::Read));
        assert!(toolbox.find("read_file").is_ok() && toolbox.find("todo").is_err());
    }
}
