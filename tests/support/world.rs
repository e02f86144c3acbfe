use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{env, fs};

use serde_json::Value;
use tempfile::TempDir;

use crate::{Endpoint, Outcome, Running, Step, binary, done, rubber_stamp, say, wait_until};

/// A home, a workspace, an endpoint and an environment that belong to one test.
///
/// Paths given to its methods are taken from the workspace, unless they are absolute.
pub struct World {
    /// Holds the others, and is the place for files that must lie outside both.
    pub root: PathBuf,
    pub home: PathBuf,
    pub workspace: PathBuf,
    pub endpoint: Endpoint,
    environment: Mutex<BTreeMap<String, OsString>>,
    commands: AtomicUsize,
    _folder: TempDir,
}

impl Default for World {
    fn default() -> Self {
        Self::new()
    }
}

impl World {
    /// Lives in `$CONTRACT_STATE_DIR` and is kept there, if that is set; else it is removed when dropped.
    pub fn new() -> Self {
        let kept_in = env::var_os("CONTRACT_STATE_DIR").map(PathBuf::from);
        let parent = kept_in.clone().unwrap_or_else(env::temp_dir);
        fs::create_dir_all(&parent).unwrap();
        let folder = tempfile::Builder::new().prefix("world-").disable_cleanup(kept_in.is_some()).tempdir_in(parent);
        let folder = folder.unwrap();
        let root = folder.path().canonicalize().unwrap();
        let world = Self {
            home: root.join("home"),
            workspace: root.join("the project"),
            root,
            endpoint: Endpoint::start(),
            environment: Mutex::default(),
            commands: AtomicUsize::new(1),
            _folder: folder,
        };
        for folder in [&world.home, &world.workspace, &world.root.join("output")] {
            fs::create_dir(folder).unwrap();
        }
        let real_rustup = || env::home_dir().unwrap_or_default().join(".rustup").into();
        world
            .set("PATH", env::var_os("PATH").unwrap_or_default())
            .set("HOME", &world.home)
            .set("RUSTUP_HOME", env::var_os("RUSTUP_HOME").unwrap_or_else(real_rustup))
            // A kept world lies inside this project's checkout, which git must not take for the workspace's.
            .set("GIT_CEILING_DIRECTORIES", &world.root)
            .set("OPENAI_BASE_URL", world.endpoint.url() + "/v1")
            .set("JEDEN_MODEL", "scripted/model");
        world
    }

    /// Sets a variable for every later command.
    pub fn set(&self, name: &str, value: impl AsRef<OsStr>) -> &Self {
        self.environment.lock().unwrap().insert(name.to_owned(), value.as_ref().to_owned());
        self
    }

    pub fn unset(&self, name: &str) -> &Self {
        self.environment.lock().unwrap().remove(name);
        self
    }

    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.workspace.join(path)
    }

    /// Writes a file, and the folders above it.
    pub fn given(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> &Self {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    pub fn given_executable(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> &Self {
        self.given(&path, content);
        fs::set_permissions(self.path(path), fs::Permissions::from_mode(0o755)).unwrap();
        self
    }

    /// Writes the user's `~/.jeden/config.json`.
    pub fn configure(&self, settings: &Value) -> &Self {
        self.given(self.home.join(".jeden/config.json"), settings.to_string())
    }

    #[track_caller]
    pub fn read(&self, path: impl AsRef<Path>) -> String {
        match fs::read_to_string(self.path(&path)) {
            Ok(text) => text,
            Err(error) => panic!("cannot read {}: {error}", path.as_ref().display()),
        }
    }

    #[track_caller]
    pub fn read_json(&self, path: impl AsRef<Path>) -> Value {
        serde_json::from_str(&self.read(path)).unwrap()
    }

    pub fn exists(&self, path: impl AsRef<Path>) -> bool {
        self.path(path).symlink_metadata().is_ok()
    }

    #[track_caller]
    pub fn wait_for_file(&self, path: impl AsRef<Path>) {
        wait_until(&format!("{} exists", path.as_ref().display()), || self.exists(&path));
    }

    /// Makes the workspace a git repository, with all that it holds committed.
    pub fn git_init(&self) -> &Self {
        self.sh("git init -q -b main && git config user.name Test && git config user.email test@example.com \
                 && git add -A && git commit -q --allow-empty -m Start")
            .assert_ok();
        self
    }

    /// Intake gives this plan, the executor takes these steps and claims success, and the reviewer believes it.
    pub fn script(&self, plan: &Value, execution: impl IntoIterator<Item = Step>) -> &Self {
        self.endpoint
            .script("intake", [say(plan)])
            .script("execution", execution.into_iter().chain([done()]))
            .script("review", [rubber_stamp(plan)]);
        self
    }

    /// Any program, in the workspace and with this world's environment and no other.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.workspace).env_clear().envs(&*self.environment.lock().unwrap());
        command
    }

    pub fn start(&self, command: Command) -> Running {
        let log = self.root.join("output").join(self.commands.fetch_add(1, Ordering::Relaxed).to_string());
        Running::start(command, log, self.session_root())
    }

    /// Runs a command to its end, with an empty input.
    #[track_caller]
    pub fn run(&self, command: Command) -> Outcome {
        let mut running = self.start(command);
        running.close_input();
        running.wait()
    }

    /// Runs a shell line, in which `jeden` is the binary under test.
    #[track_caller]
    pub fn sh(&self, script: &str) -> Outcome {
        let mut command = self.command("sh");
        command.args(["-c", &format!("jeden() {{ \"$0\" \"$@\"; }}\n{script}")]).arg(binary("jeden"));
        self.run(command)
    }

    /// Starts `jeden` in the background.
    pub fn spawn(&self, arguments: &[&str]) -> Running {
        self.start(self.jeden_command(arguments))
    }

    #[track_caller]
    pub fn jeden(&self, arguments: &[&str]) -> Outcome {
        self.run(self.jeden_command(arguments))
    }

    pub fn jeden_command(&self, arguments: &[&str]) -> Command {
        let mut command = self.command(binary("jeden"));
        command.args(arguments);
        command
    }

    /// `jeden pursue "Do the work" --json` with these flags.
    #[track_caller]
    pub fn pursue(&self, flags: &[&str]) -> Outcome {
        self.jeden(&[&["pursue", "Do the work", "--json"], flags].concat())
    }

    pub fn spawn_pursuit(&self, flags: &[&str]) -> Running {
        self.spawn(&[&["pursue", "Do the work", "--json"], flags].concat())
    }

    /// `jeden todo continue --json` with these flags.
    #[track_caller]
    pub fn continue_work(&self, flags: &[&str]) -> Outcome {
        self.jeden(&[&["todo", "continue", "--json"], flags].concat())
    }

    pub fn session_root(&self) -> PathBuf {
        let chosen = self.environment.lock().unwrap().get("JEDEN_SESSION_ROOT").map(|root| self.path(root));
        chosen.unwrap_or_else(|| self.home.join(".jeden/sessions"))
    }

    /// The folder of every session, sorted by name.
    pub fn sessions(&self) -> Vec<PathBuf> {
        let entries = fs::read_dir(self.session_root()).into_iter().flatten().map(|entry| entry.unwrap().path());
        let mut folders: Vec<_> = entries.filter(|folder| folder.join("state.json").exists()).collect();
        folders.sort();
        folders
    }
}
