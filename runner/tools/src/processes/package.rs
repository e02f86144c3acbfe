//! The scripts of `package.json`.

use std::collections::BTreeMap;

use jeden_contracts::tool::ToolOutcome;
use jeden_process::Command;
use jeden_workspace::jail::Place;
use schemars::JsonSchema;
use serde::Deserialize;

use super::foreground::run;
use crate::context::Context;
use crate::error::{Result, failed, refused};
use crate::files::FILE_LIMIT;
use crate::outcome::observed;
use crate::tool::{Effect, Tool};

const LOCKFILES: [(&str, &str); 5] = [
    ("package-lock.json", "npm"),
    ("pnpm-lock.yaml", "pnpm"),
    ("yarn.lock", "yarn"),
    ("bun.lock", "bun"),
    ("bun.lockb", "bun"),
];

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
        let bytes = cx.jail().read(&manifest, FILE_LIMIT)?;
        let package = serde_json::from_str(&encoding_rs::UTF_8.decode(&bytes).0);
        Ok((manifest.clone(), package.map_err(|error| failed(format!("{manifest} is not valid JSON: {error}")))?))
    }
}

fn shown(script: &serde_json::Value) -> String {
    script.as_str().map_or_else(|| script.to_string(), str::to_owned)
}

/// The manager whose lockfile is nearest.
fn package_manager(folder: &Place, cx: &Context<'_>) -> &'static str {
    let holds = |above, lockfile| cx.jail().root().join(above).join(lockfile).exists();
    let locked = folder.as_path().ancestors().find_map(|above| LOCKFILES.iter().find(|(name, _)| holds(above, name)));
    locked.map_or("npm", |(_, manager)| manager)
}
