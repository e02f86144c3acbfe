//! `python_eval` and `node_eval`.

use jeden_contracts::tool::ToolOutcome;
use jeden_process::Command;
use schemars::JsonSchema;
use serde::Deserialize;

use super::foreground::run;
use crate::context::Context;
use crate::error::Result;
use crate::tool::{Effect, Tool};

const PYTHON_DRIVER: &str = include_str!("python_driver.py");
const NODE_DRIVER: &str = include_str!("node_driver.js");

/// Runs Python code and shows what it prints, and the value of a last expression
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct PythonEval {
    code: String,
    timeout_ms: Option<i64>,
}

impl Tool for PythonEval {
    const NAME: &str = "python_eval";
    const EFFECT: Effect = Effect::Run;

    fn run(self, cx: &Context<'_>) -> Result<ToolOutcome> {
        run(Command::new("python3").args(["-uBc", PYTHON_DRIVER]).stdin(self.code), self.timeout_ms, cx)
    }

    fn preview(self, _: &Context<'_>) -> Option<String> {
        Some(self.code)
    }
}

/// Runs JavaScript in Node and shows what it prints
///
/// It may use require and a top-level await. Code without import also shows the value of its last expression.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct NodeEval {
    code: String,
    timeout_ms: Option<i64>,
}

impl Tool for NodeEval {
    const NAME: &str = "node_eval";
    const EFFECT: Effect = Effect::Run;

    fn run(self, cx: &Context<'_>) -> Result<ToolOutcome> {
        run(Command::new("node").args(["-e", NODE_DRIVER]).stdin(self.code), self.timeout_ms, cx)
    }

    fn preview(self, _: &Context<'_>) -> Option<String> {
        Some(self.code)
    }
}
