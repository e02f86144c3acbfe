//! Running programs in the sandbox. Each call is a new process, and nothing that it starts outlives it.

use std::collections::BTreeMap;
use std::time::Duration;

use jeden_contracts::tool::{ToolOutcome, ToolStatus};
use jeden_process::{Captured, Command, Ending, Output};
use jeden_workspace::jail::Place;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::context::Context;
use crate::error::{Result, failed, refused};
use crate::tool::{Effect, Tool, observed, said};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(120);
const LONGEST_TIMEOUT: Duration = Duration::from_secs(4 * 60 * 60);
/// How much of a program's output is kept, half from each end.
pub(crate) const OUTPUT_LIMIT: usize = 4 * 1024 * 1024;

/// Run a shell command
///
/// It starts in the workspace root with no input. Whatever it leaves running is ended when it exits.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct RunCommand {
    command: String,
    /// 120000 by default.
    timeout_ms: Option<i64>,
}

impl Tool for RunCommand {
    const NAME: &str = "run_command";
    const EFFECT: Effect = Effect::Run;

    fn run(self, cx: &Context<'_>) -> Result<ToolOutcome> {
        if self.command.trim().is_empty() {
            return Err(refused("`command` is empty; give a shell command"));
        }
        run(Command::shell(self.command), self.timeout_ms, cx)
    }

    fn preview(self, _: &Context<'_>) -> Option<String> {
        Some(self.command)
    }
}

/// Runs a program with arguments that no shell reads
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct RunProcess {
    /// The program's name or path.
    command: String,
    args: Option<Vec<String>>,
    timeout_ms: Option<i64>,
}

impl Tool for RunProcess {
    const NAME: &str = "run_process";
    const EFFECT: Effect = Effect::Run;

    fn run(self, cx: &Context<'_>) -> Result<ToolOutcome> {
        run(Command::new(self.command).args(self.args.unwrap_or_default()), self.timeout_ms, cx)
    }
}

/// Runs Python code and shows what it prints, and the value of a last expression
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct PythonEval {
    code: String,
    timeout_ms: Option<i64>,
}

const PYTHON_DRIVER: &str = "\
import ast, sys
_tree = ast.parse(sys.stdin.buffer.read(), '<code>')
_last = [_tree.body.pop()] if _tree.body and isinstance(_tree.body[-1], ast.Expr) else []
_last = compile(ast.Interactive(_last or [ast.parse('pass').body[0]]), '<code>', 'single')
exec(compile(_tree, '<code>', 'exec'))
exec(_last)";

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
/// A script also shows the value of its last expression. Code with import or a top-level await runs as a module.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct NodeEval {
    code: String,
    timeout_ms: Option<i64>,
}

const NODE_DRIVER: &str = "\
(code => {
  const vm = require('node:vm');
  let script;
  try { script = new vm.Script(code, 'code'); } catch {}
  if (script && !/\\bimport\\(/.test(code)) {
    return Promise.resolve(script.runInThisContext()).then(value => value === undefined || console.log(value));
  }
  const options = {input: code, stdio: ['pipe', 'inherit', 'inherit']};
  const type = `--input-type=${script ? 'commonjs' : 'module'}`;
  process.exitCode = require('node:child_process').spawnSync(process.execPath, [type], options).status ?? 1;
})(require('node:fs').readFileSync(0, 'utf8'))";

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

/// Lists the scripts that package.json declares
#[derive(Deserialize, JsonSchema)]
pub(crate) struct ListPackageScripts {
    /// The package's folder; by default, the workspace root.
    path: Option<String>,
}

impl Tool for ListPackageScripts {
    const NAME: &str = "list_package_scripts";
    const EFFECT: Effect = Effect::Read;

    fn run(self, cx: &Context<'_>) -> Result<ToolOutcome> {
        let (manifest, package) = Package::read(&cx.jail().resolve(self.path.unwrap_or_default())?, cx)?;
        let lines: Vec<_> = package.scripts.iter().map(|(name, line)| format!("{name}: {}", shown(line))).collect();
        let text = if lines.is_empty() { format!("{manifest} declares no scripts.") } else { lines.join("\n") };
        Ok(observed(manifest, text))
    }
}

/// Runs a script of package.json with the project's package manager
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct RunPackageScript {
    script: String,
    args: Option<Vec<String>>,
    /// The package's folder; by default, the workspace root.
    path: Option<String>,
    timeout_ms: Option<i64>,
}

impl Tool for RunPackageScript {
    const NAME: &str = "run_package_script";
    const EFFECT: Effect = Effect::Run;

    fn run(self, cx: &Context<'_>) -> Result<ToolOutcome> {
        let folder = cx.jail().resolve(self.path.unwrap_or_default())?;
        let (manifest, package) = Package::read(&folder, cx)?;
        if !package.scripts.contains_key(&self.script) || self.script.starts_with('-') {
            let names = package.scripts.into_keys().collect::<Vec<_>>().join(", ");
            return Err(refused(format!("{manifest} has no script `{}`. It declares: {names}", self.script)));
        }
        let manager = package_manager(&folder, cx);
        let separator = (manager == "npm").then_some("--");
        let command = Command::new(manager).args(["run", &self.script]).args(separator);
        run(command.args(self.args.unwrap_or_default()).cwd(cx.jail().absolute(&folder)), self.timeout_ms, cx)
    }
}

#[derive(Deserialize)]
struct Package {
    #[serde(default)]
    scripts: BTreeMap<String, serde_json::Value>,
}

impl Package {
    fn read(folder: &Place, cx: &Context<'_>) -> Result<(Place, Self)> {
        let manifest = cx.jail().resolve(folder.as_path().join("package.json"))?;
        let bytes = cx.jail().read(&manifest, crate::files::FILE_LIMIT)?;
        let package = serde_json::from_str(&encoding_rs::UTF_8.decode(&bytes).0);
        Ok((manifest.clone(), package.map_err(|error| failed(format!("{manifest} is not valid JSON: {error}")))?))
    }
}

fn shown(script: &serde_json::Value) -> String {
    script.as_str().map_or_else(|| script.to_string(), str::to_owned)
}

/// The manager whose lockfile is nearest.
fn package_manager(folder: &Place, cx: &Context<'_>) -> &'static str {
    let lockfiles =
        [("package-lock.json", "npm"), ("pnpm-lock.yaml", "pnpm"), ("yarn.lock", "yarn"), ("bun.lock", "bun")];
    let locked = folder
        .as_path()
        .ancestors()
        .find_map(|above| lockfiles.iter().find(|(lockfile, _)| cx.jail().root().join(above).join(lockfile).exists()));
    locked.map_or("npm", |(_, manager)| manager)
}

fn run(command: Command, timeout_ms: Option<i64>, cx: &Context<'_>) -> Result<ToolOutcome> {
    let timeout = timeout(timeout_ms);
    Ok(report(&cx.run(command.merge_stderr().keep(OUTPUT_LIMIT).timeout(timeout))?, timeout))
}

pub(crate) fn timeout(milliseconds: Option<i64>) -> Duration {
    let given = milliseconds.filter(|ms| *ms > 0).map(|ms| Duration::from_millis(ms.unsigned_abs()));
    given.unwrap_or(DEFAULT_TIMEOUT).min(LONGEST_TIMEOUT)
}

/// How a program with merged streams ended, then what it printed.
pub(crate) fn report(output: &Output, timeout: Duration) -> ToolOutcome {
    let (status, ending) = match output.ending {
        Ending::Exited(0) => (ToolStatus::Ok, "[exit status 0]".to_owned()),
        Ending::Exited(code) => (ToolStatus::Failed, format!("[exit status {code}]")),
        Ending::Signalled(signal) => (ToolStatus::Failed, format!("[killed by signal {signal}]")),
        Ending::Cancelled => (ToolStatus::Interrupted, "[interrupted, outcome unknown]".to_owned()),
        Ending::TimedOut => {
            let advice = "it was ended with all that it started; if it only needs longer, raise timeoutMs";
            (ToolStatus::Failed, format!("[timed out after {} ms; {advice}]", timeout.as_millis()))
        }
    };
    ToolOutcome { status, ..said(format!("{ending}\n{}", printed(&output.stdout))) }
}

/// A stream as text. The edges of a gap go too, since either may hold half a secret.
pub(crate) fn printed(stream: &Captured) -> String {
    const EDGE: usize = 4096;
    if stream.omitted == 0 {
        return stream.text();
    }
    let newline = |byte: &u8| *byte == b'\n';
    let head = stream.head.iter().rposition(newline).unwrap_or(stream.head.len().saturating_sub(EDGE));
    let tail = stream.tail.iter().position(newline).map_or(EDGE.min(stream.tail.len()), |end| end + 1);
    let omitted = stream.omitted + (stream.head.len() - head + tail) as u64;
    Captured { head: stream.head[..head].to_vec(), omitted, tail: stream.tail[tail..].to_vec() }.text()
}
