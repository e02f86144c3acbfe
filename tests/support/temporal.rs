//! A real Temporal server on loopback, and workers that share nothing with each other but it and a git remote.

use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;

use crate::{Outcome, Running, World, binary, lock_across_tests, project_root, wait_until};

pub struct Temporal {
    pub address: String,
    settings: Vec<String>,
    process: Option<Running>,
}

impl Temporal {
    /// `settings` are the server's dynamic ones, as `key=value`.
    pub fn start(world: &World, settings: &[&str]) -> Self {
        // The server picks more free ports of its own, and two that start together may pick the same.
        let _turn = lock_across_tests("temporal");
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
        let mut server = Self { address, settings: settings.iter().map(ToString::to_string).collect(), process: None };
        server.restart(world);
        server
    }

    /// Kills it, and starts it again on what it had stored.
    pub fn restart(&mut self, world: &World) {
        self.process = None;
        let (host, port) = self.address.split_once(':').unwrap();
        let mut command = world.command(program());
        command.args(["server", "start-dev", "--headless", "--ip", host, "--port", port, "--log-level", "error"]);
        command.arg("--db-filename").arg(world.root.join("temporal.db"));
        command.args(self.settings.iter().flat_map(|setting| ["--dynamic-config-value", setting]));
        let process = self.process.insert(world.start(command));
        wait_until("Temporal listens", || {
            assert!(!process.has_ended(), "{}", process.stderr());
            process.stdout().contains("Server:") && TcpStream::connect(&self.address).is_ok()
        });
    }

    /// Runs Temporal's own command.
    pub fn ask(&self, world: &World, arguments: &[&str]) -> Outcome {
        let mut command = world.command(program());
        command.args(arguments).args(["--address", &self.address]).env_remove("TEMPORAL_API_KEY");
        world.run(command).assert_ok()
    }

    /// A worker with a home of its own. It works in the clone of that name, if there is one.
    pub fn worker(&self, world: &World, name: &str, flags: &[&str]) -> Running {
        let (home, folder) = (world.root.join(format!("{name}-home")), world.root.join(name));
        [&home, &folder].into_iter().for_each(|folder| std::fs::create_dir_all(folder).unwrap());
        let mut command = world.command(binary("jeden-worker"));
        command.args(["--temporal", &self.address]).args(flags).env("HOME", home).current_dir(folder);
        world.start(command)
    }
}

/// `.ci/install` puts one into `target/`.
fn program() -> PathBuf {
    Some(project_root().join("target/temporal/bin/temporal")).filter(|path| path.exists()).unwrap_or("temporal".into())
}
