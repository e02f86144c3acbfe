//! Picks executables from Cargo's artifact report, never by looking in `target/`.

use std::collections::BTreeSet;

use cargo_metadata::camino::{Utf8Path, Utf8PathBuf};
use cargo_metadata::{Artifact, BuildScript, Message, Package, Target, TargetKind};

use super::scope::Scope;
use crate::error::{Error, Result};

#[derive(Default)]
pub struct Report {
    artifacts: Vec<Artifact>,
    pub build_scripts: Vec<BuildScript>,
    pub succeeded: bool,
}

pub struct Executable<'a> {
    pub package: &'a Package,
    pub target: &'a Target,
    pub path: Utf8PathBuf,
}

impl Executable<'_> {
    /// The name that nextest gives the same test executable.
    pub fn suite(&self) -> String {
        let (package, name) = (&self.package.name, &self.target.name);
        match self.target.kind.first() {
            Some(TargetKind::Test) => format!("{package}::{name}"),
            Some(kind @ (TargetKind::Bin | TargetKind::Bench | TargetKind::Example)) => {
                format!("{package}::{kind}/{name}")
            }
            _ => package.to_string(),
        }
    }
}

impl Report {
    /// Other lines, such as a procedural macro's prints, stay in the log.
    pub fn parse(text: &str) -> Self {
        let mut report = Self::default();
        for message in Message::parse_stream(text.as_bytes()).flatten() {
            match message {
                Message::CompilerArtifact(artifact) => report.artifacts.push(artifact),
                Message::BuildScriptExecuted(script) => report.build_scripts.push(script),
                Message::BuildFinished(finished) => report.succeeded = finished.success,
                _ => {}
            }
        }
        report
    }

    pub fn products<'a>(&self, scope: &Scope<'a>, named: Option<&[String]>) -> Result<Vec<Executable<'a>>> {
        let is_product = |target: &Target| target.is_bin() && named.is_none_or(|names| names.contains(&target.name));
        let mut products: Vec<Executable> = Vec::new();
        for (package, target) in targets(&scope.built).filter(|(_, target)| is_product(target)) {
            if let Some(twin) = products.iter().find(|other| other.target.name == target.name) {
                return Err(Error::Build(format!(
                    "the binary `{}` is ambiguous: both {} and {} build one; rename one, or choose with --package",
                    target.name, twin.package.name, package.name
                )));
            }
            match self.find(package, target, false)? {
                None if named.is_none() && !target.required_features.is_empty() => {}
                found => products.push(found.ok_or_else(|| missing(package, target))?),
            }
        }
        Ok(products)
    }

    pub fn tests<'a>(&self, scope: &Scope<'a>) -> Result<Vec<Executable<'a>>> {
        let mut tests = Vec::new();
        for (package, target) in targets(&scope.tested).filter(|(_, target)| target.test) {
            match self.find(package, target, true)? {
                None if !target.required_features.is_empty() => {}
                found => tests.push(found.ok_or_else(|| missing(package, target))?),
            }
        }
        tests.sort_by_cached_key(Executable::suite);
        Ok(tests)
    }

    fn find<'a>(&self, package: &'a Package, target: &'a Target, test: bool) -> Result<Option<Executable<'a>>> {
        let matching = self.artifacts.iter().filter(|artifact| {
            artifact.package_id == package.id
                && (&artifact.target.name, &artifact.target.kind) == (&target.name, &target.kind)
                && artifact.profile.test == test
        });
        // Documentation has been reported as an executable.
        let paths = matching.filter_map(|artifact| artifact.executable.as_deref());
        let paths: BTreeSet<&Utf8Path> = paths.filter(|path| path.extension() != Some("html")).collect();
        if paths.len() > 1 {
            return Err(Error::Build(format!(
                "`{}` of {} is ambiguous: Cargo reported {paths:?}; build for one target at a time",
                target.name, package.name
            )));
        }
        Ok(paths.first().map(|path| Executable { package, target, path: path.into() }))
    }
}

fn targets<'a>(packages: &[&'a Package]) -> impl Iterator<Item = (&'a Package, &'a Target)> {
    packages.iter().flat_map(|&package| package.targets.iter().map(move |target| (package, target)))
}

fn missing(package: &Package, target: &Target) -> Error {
    let advice = match target.required_features.as_slice() {
        [] => "see logs/build.log".to_owned(),
        features => format!("it needs --features {}", features.join(",")),
    };
    Error::Build(format!("Cargo reported no executable for `{}` of {}; {advice}", target.name, package.name))
}
