//! How each agent is installed, pointed at the scripted model, and watched.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::thread;
use std::time::{Duration, Instant};

use jeden_tests::{World, binary, json};

use super::model::{Model, Script};

const REQUEST: &str = "Look around, and say what you find.";
/// Each with the folder that it goes into. pi needs a newer Node.js than jeden's tests do, which is not counted.
const PACKAGES: [(&str, &str); 3] =
    [("codex", "@openai/codex@0.177.3"), ("pi", "@earendil-works/pi-coding-agent@1.10.0"), ("node22", "node@22.23.3")];

pub enum Agent {
    Jeden,
    Codex,
    Pi,
}

pub const AGENTS: [Agent; 3] = [Agent::Jeden, Agent::Codex, Agent::Pi];

/// Looking at memory or keeping requests takes time, so each run is used for one of these.
#[derive(PartialEq, Eq)]
pub enum Watch {
    Clock,
    Memory,
    Requests,
}

pub struct Job {
    pub start: Duration,
    /// From each answer to the next request.
    pub steps: Vec<Duration>,
    /// Of every request, those of jeden's intake and review too.
    pub bodies: Vec<String>,
    pub peak_bytes: u64,
}

pub fn install(folder: &Path) {
    for (name, package) in PACKAGES.iter().filter(|(name, _)| !folder.join(name).join("node_modules").exists()) {
        let mut npm = Command::new("npm");
        npm.args(["install", "--no-audit", "--no-fund", package, "--prefix"]).arg(folder.join(name));
        assert!(npm.status().unwrap().success(), "cannot install {package}");
    }
}

impl Agent {
    pub fn size(&self, folder: &Path) -> u64 {
        let output = Command::new("du").arg("-sb").arg(self.installation(folder)).output().unwrap();
        String::from_utf8_lossy(&output.stdout).split_whitespace().next().unwrap().parse().unwrap()
    }

    /// The model has it run `command` so many times, and then says that the work is done.
    pub fn do_job(&self, folder: &Path, steps: usize, command: &str, watch: Watch) -> Job {
        let world = World::new();
        world.given("notes.txt", "notes\n").git_init().unset("OPENAI_BASE_URL").set("OPENAI_API_KEY", "none-is-needed");
        // The first start in a home sets it up.
        let [_, job] = [0, steps].map(|steps| {
            let (tool, keeps_bodies) = (self.shell_tool(), watch == Watch::Requests);
            let model = Model::start(Script { tool, command: command.to_owned(), steps, keeps_bodies });
            let (mut start, mut peak_bytes) = (self.command(&world, folder, &model.url), 0);
            start.env(
                "PATH",
                format!("{}/node22/node_modules/.bin:{}", folder.display(), std::env::var("PATH").unwrap()),
            );
            let (started, mut running) = (Instant::now(), world.start(start));
            running.close_input();
            while watch == Watch::Memory && !running.has_ended() {
                peak_bytes = peak_bytes.max(resident_bytes(running.id()));
                thread::sleep(Duration::from_millis(2));
            }
            running.wait_at_most(Duration::from_mins(10)).assert_ok();
            let (exchanges, bodies) = model.finish();
            assert_eq!(exchanges.len(), steps + 1, "it did not take every step");
            let steps = exchanges.windows(2).map(|pair| pair[1].asked - pair[0].answered).collect();
            Job { start: exchanges[0].asked - started, steps, bodies, peak_bytes }
        });
        job
    }

    fn installation(&self, folder: &Path) -> PathBuf {
        match self {
            Self::Jeden => binary("jeden"),
            Self::Codex => folder.join("codex"),
            Self::Pi => folder.join("pi"),
        }
    }

    /// Its name, and that of its one argument.
    fn shell_tool(&self) -> [&'static str; 2] {
        match self {
            Self::Jeden => ["run_command", "command"],
            Self::Codex => ["exec_command", "cmd"],
            Self::Pi => ["bash", "command"],
        }
    }

    /// Each gets a window that never fills, and makes no call but to the model.
    fn command(&self, world: &World, folder: &Path, url: &str) -> Command {
        let program = |name: &str| world.command(self.installation(folder).join("node_modules/.bin").join(name));
        match self {
            Self::Jeden => {
                world.configure(&json!({"context": {"maxTokens": 10_000_000}})).set("OPENAI_BASE_URL", url);
                world.jeden_command(&["pursue", REQUEST, "--allow-write", "--allow-command"])
            }
            Self::Codex => {
                let settings = format!(
                    "model = 'scripted'\nmodel_provider = 'scripted'\nmodel_context_window = 10000000\n\
                     check_for_update_on_startup = false\nanalytics.enabled = false\nfeedback.enabled = false\n\
                     features.plugins = false\notel.metrics_exporter = 'none'\n\
                     model_providers.scripted = {{ name = 'scripted', base_url = '{url}', wire_api = 'responses' }}\n"
                );
                world.given(world.home.join(".codex/config.toml"), settings);
                let mut command = program("codex");
                command.args(["exec", "--sandbox", "workspace-write", REQUEST]);
                command
            }
            Self::Pi => {
                let models = json!([{"id": "scripted", "contextWindow": 10_000_000}]);
                let provider = json!({"baseUrl": url, "api": "openai-completions", "apiKey": "none", "models": models});
                world.given(
                    world.home.join(".pi/agent/models.json"),
                    json!({"providers": {"scripted": provider}}).to_string(),
                );
                let mut command = program("pi");
                command
                    .args(["--model", "scripted/scripted", "--print", REQUEST])
                    .envs([("PI_OFFLINE", "1"), ("PI_TELEMETRY", "0")]);
                command
            }
        }
    }
}

/// Of a process and all below it.
fn resident_bytes(process: u32) -> u64 {
    let status = fs::read_to_string(format!("/proc/{process}/status")).unwrap_or_default();
    let kilobytes =
        status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.trim().strip_suffix(" kB")?.parse::<u64>().ok());
    let threads = fs::read_dir(format!("/proc/{process}/task")).into_iter().flatten().flatten();
    let children: String =
        threads.filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok()).collect();
    kilobytes.unwrap_or(0) * 1024
        + children.split_whitespace().filter_map(|id| id.parse().ok()).map(resident_bytes).sum::<u64>()
}
