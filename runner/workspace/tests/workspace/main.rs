#![cfg(test)]

mod confinement;
mod dates;
mod snapshots;
mod views;

use std::fs;
use std::path::PathBuf;

use jeden_workspace::{Level, Policy, Sandbox, Tracker};
use tempfile::TempDir;

/// A workspace and a home side by side in a temporary folder.
struct Site {
    workspace: PathBuf,
    record: PathBuf,
    _folder: TempDir,
}

impl Site {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        let (workspace, record) = (root.join("my, work space"), root.join("home/.jeden/sessions"));
        [&workspace, &record].into_iter().for_each(|folder| fs::create_dir_all(folder).unwrap());
        let site = Self { workspace, record, _folder: folder };
        files.iter().for_each(|(path, text)| site.write(path, text));
        site
    }

    fn write(&self, path: &str, text: &str) {
        let path = self.workspace.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    /// Runs a line in the workspace as its user would, and returns what it printed.
    fn sh(&self, line: &str) -> String {
        let output =
            std::process::Command::new("sh").args(["-ec", line]).current_dir(&self.workspace).output().unwrap();
        assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    /// A sandbox at each level that this machine offers.
    fn sandboxes(&self) -> impl Iterator<Item = Sandbox> {
        let mut policy = Policy { masked: vec![self.record.clone()], ..Policy::new(&self.workspace) };
        policy.environment.extend(std::env::vars_os().filter(|(name, _)| name == "PATH" || name == "RUSTUP_HOME"));
        policy.environment.insert("HOME".into(), self.workspace.with_file_name("home").into());
        let sandboxes = Level::ALL.map(|ceiling| Sandbox::new(Policy { ceiling, ..policy.clone() }));
        sandboxes.into_iter().filter(|sandbox| sandbox.level() == sandbox.policy().ceiling)
    }

    fn tracker(&self) -> Tracker {
        Tracker::open(&self.workspace, self.record.join("store")).unwrap()
    }
}
