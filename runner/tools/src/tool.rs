//! What a tool is.

use std::fmt;
use std::sync::{Arc, OnceLock};

use jeden_contracts::tool::ToolOutcome;
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::context::Context;
use crate::error::Result;
use crate::input::unfit;
use crate::schema::Manual;

/// What a tool does to the world, which decides the grant it needs and who may have it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Effect {
    /// Reads the workspace. Only these tools are given to inspectors, and only their results are evidence.
    Read,
    Write,
    Run,
    /// Touches only the session's own records.
    Session,
    /// Reaches a host that the operator allows.
    Network,
    /// Does whatever the user's own server or module does.
    Extension,
}

impl fmt::Display for Effect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// A built-in tool, implemented by the type of its input.
///
/// The type's documentation goes to the model: the first paragraph up front, the rest on request.
pub(crate) trait Tool: DeserializeOwned + JsonSchema {
    const NAME: &str;
    const EFFECT: Effect;

    fn run(self, cx: &Context<'_>) -> Result<ToolOutcome>;

    /// What a person is shown when asked to approve the call.
    fn preview(self, _cx: &Context<'_>) -> Option<String> {
        None
    }
}

/// Any tool, as the gate sees it.
pub(crate) trait Callable: Send + Sync {
    fn name(&self) -> &str;
    fn effect(&self) -> Effect;
    fn manual(&self) -> &Manual;
    fn call(&self, input: &Value, cx: &Context<'_>) -> Result<ToolOutcome>;

    fn preview(&self, _input: &Value, _cx: &Context<'_>) -> Option<String> {
        None
    }

    /// A fuller manual, for a tool that has to ask for it.
    fn look_up(&self, _cx: &Context<'_>) -> Result<Option<Manual>> {
        Ok(None)
    }
}

struct Builtin<T> {
    manual: OnceLock<Manual>,
    parse: fn(&Value) -> serde_json::Result<T>,
}

pub(crate) fn builtin<T: Tool + 'static>() -> Arc<dyn Callable> {
    Arc::new(Builtin { manual: OnceLock::new(), parse: |input| T::deserialize(input) })
}

impl<T: Tool> Callable for Builtin<T> {
    fn name(&self) -> &str {
        T::NAME
    }

    fn effect(&self) -> Effect {
        T::EFFECT
    }

    fn manual(&self) -> &Manual {
        self.manual.get_or_init(Manual::of::<T>)
    }

    fn call(&self, input: &Value, cx: &Context<'_>) -> Result<ToolOutcome> {
        (self.parse)(input).map_err(|fault| unfit(fault, T::NAME, self.manual()))?.run(cx)
    }

    fn preview(&self, input: &Value, cx: &Context<'_>) -> Option<String> {
        (self.parse)(input).ok()?.preview(cx)
    }
}
