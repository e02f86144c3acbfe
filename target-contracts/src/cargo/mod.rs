//! What is asked of Cargo before anything is signed.

mod artifacts;
mod environment;
mod manifest;
mod scope;

use std::env;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use cargo_metadata::{Metadata, MetadataCommand, Package, Target, TargetKind};

pub use self::artifacts::{Executable, Report};
pub use self::environment::TestEnvironment;
pub use self::manifest::uses_libtest;
pub use self::scope::Scope;
use crate::arguments::BuildOptions;
use crate::error::{Context, Error, Result};
use crate::evidence::trace::Toolchain;
use crate::journal::{Invocation, Journal, answer};
use crate::settings::Settings;

pub struct Workspace {
    pub metadata: Metadata,
    pub settings: Settings,
    /// Where the user is, which decides the toolchain and Cargo's configuration.
    cwd: PathBuf,
}

impl Workspace {
    pub fn find(manifest: Option<&Path>) -> Result<Self> {
        let mut command = MetadataCommand::new();
        manifest.map(|manifest| command.manifest_path(manifest));
        let metadata = command.no_deps().exec().map_err(|cause| {
            let cause = match cause {
                cargo_metadata::Error::CargoMetadata { stderr } => stderr.trim().replacen("error: ", "", 1),
                other => other.to_string(),
            };
            Error::Usage(format!("cannot read the Cargo workspace: {cause}\nRun inside one, or give --manifest-path."))
        })?;
        Ok(Self {
            settings: Settings::of(&metadata)?,
            metadata,
            cwd: env::current_dir().to("find", "the current folder")?,
        })
    }

    pub fn runs_folder(&self) -> PathBuf {
        self.metadata.target_directory.join("contract-runs").into()
    }

    pub fn scope(&self, names: &[String]) -> Result<Scope<'_>> {
        let all = self.metadata.workspace_packages();
        if let Some(unknown) = names.iter().find(|name| all.iter().all(|package| package.name != **name)) {
            let known: Vec<&str> = all.iter().map(|package| package.name.as_str()).collect();
            return Err(Error::Usage(format!("there is no package `{unknown}`; choose from {}", known.join(", "))));
        }
        let products = self.settings.products.as_deref().unwrap_or_default();
        let builds = |package: &Package, name: &String| {
            package.targets.iter().any(|target| target.is_kind(TargetKind::Bin) && target.name == *name)
        };
        if let Some(unknown) = products.iter().find(|name| !all.iter().any(|package| builds(package, name))) {
            return Err(Error::Usage(format!("no package has a binary `{unknown}`; fix `products` in the settings")));
        }
        let is_tested = |package: &&Package| names.is_empty() || names.contains(&package.name);
        let is_built = |package: &&Package| is_tested(package) || products.iter().any(|name| builds(package, name));
        Ok(Scope {
            tested: all.iter().copied().filter(is_tested).collect(),
            built: all.iter().copied().filter(is_built).collect(),
        })
    }

    /// A Cargo command on the chosen packages, features and profile.
    pub fn command(&self, arguments: &[&str], scope: &Scope, options: &BuildOptions) -> Invocation {
        let mut argv = vec![program("CARGO", "cargo")];
        argv.extend(arguments.iter().chain(&["--locked"]).map(|&word| word.to_owned()));
        argv.push(format!("--manifest-path={}", self.metadata.workspace_root.join("Cargo.toml")));
        argv.push(format!("--profile={}", options.profile.as_ref().unwrap_or(&self.settings.profile)));
        if options.packages.is_empty() {
            argv.push("--workspace".to_owned());
        } else {
            argv.extend(scope.built.iter().map(|package| format!("--package={}", package.id)));
        }
        argv.extend(self.settings.features.iter().chain(&options.features).map(|list| format!("--features={list}")));
        argv.extend(options.all_features.then(|| "--all-features".to_owned()));
        argv.extend(options.no_default_features.then(|| "--no-default-features".to_owned()));
        Invocation::new(argv, &self.cwd)
    }

    /// One invocation for all that `cargo test` builds, so that it sees the same features and shares every dependency.
    pub fn build(&self, journal: &Journal, scope: &Scope, options: &BuildOptions) -> Result<Report> {
        let is_coloured = io::stderr().is_terminal() && env::var_os("NO_COLOR").is_none();
        let color = if is_coloured { "--color=always" } else { "--color=never" };
        let mut arguments = vec!["build", "--bins", "--tests", "--message-format=json-render-diagnostics", color];
        let targets = || scope.built.iter().flat_map(|package| &package.targets);
        // Cargo warns of a kind that matches nothing.
        arguments.extend(targets().any(Target::is_example).then_some("--examples"));
        arguments.extend(targets().any(|target| target.doctest).then_some("--lib"));
        let output = journal.watch("build", &self.command(&arguments, scope, options))?;
        let report = Report::parse(&output.stdout.text());
        if output.success() && report.succeeded {
            return Ok(report);
        }
        Err(Error::Build(if output.stderr.text().contains("--locked") {
            "Cargo.lock is missing or out of date; run `cargo fetch` and commit it".to_owned()
        } else {
            format!("the build did not finish: cargo {}", output.ending)
        }))
    }

    pub fn toolchain(&self, journal: &Journal) -> Result<Toolchain> {
        let ask =
            |name, argv: &[&str]| answer(&journal.ask(name, &Invocation::new(argv.to_vec(), &self.cwd))?, argv[0]);
        let rustc = program("RUSTC", "rustc");
        let cargo = ask("cargo-version", &[&program("CARGO", "cargo"), "--version"])?;
        let version = ask("rustc-version", &[&rustc, "--version", "--verbose"])?;
        Ok(Toolchain {
            cargo,
            rustc: version.lines().next().unwrap_or_default().to_owned(),
            host: version.lines().find_map(|line| line.strip_prefix("host: ")).unwrap_or_default().to_owned(),
            sysroot: ask("rustc-sysroot", &[&rustc, "--print", "sysroot"])?,
        })
    }
}

fn program(variable: &str, default: &str) -> String {
    env::var(variable).unwrap_or_else(|_| default.to_owned())
}
