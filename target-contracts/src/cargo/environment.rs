//! The environment that `cargo test` would give a test, pointed at the staged products.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use cargo_metadata::Package;
use toml::Value;

use super::{Executable, Report, Workspace, manifest};
use crate::error::{Error, Result};
use crate::evidence::trace::Toolchain;
use crate::journal::Environment;

const LIBRARY_PATH: &str = if cfg!(target_os = "macos") { "DYLD_FALLBACK_LIBRARY_PATH" } else { "LD_LIBRARY_PATH" };

pub struct TestEnvironment<'a> {
    report: &'a Report,
    shared: Environment,
    native_libraries: Vec<PathBuf>,
    rust_libraries: [PathBuf; 2],
}

impl<'a> TestEnvironment<'a> {
    pub fn new(workspace: &Workspace, toolchain: &Toolchain, report: &'a Report) -> Result<Self> {
        let sysroot = Path::new(&toolchain.sysroot);
        let mut shared = configured(&workspace.cwd)?;
        let cargo = env::var_os("CARGO")
            .or_else(|| Some(sysroot.join("bin/cargo")).filter(|path| path.exists()).map(Into::into));
        shared.insert("CARGO".into(), cargo.unwrap_or_else(|| "cargo".into()));

        let metadata = &workspace.metadata;
        let build_folders = || [&metadata.target_directory].into_iter().chain(&metadata.build_directory);
        let native_libraries = (report.build_scripts.iter().flat_map(|script| &script.linked_paths))
            .map(|path| PathBuf::from(path.as_str().split_once('=').map_or(path.as_str(), |(_kind, path)| path)))
            .filter(|path| build_folders().any(|folder| path.starts_with(folder)))
            .collect();
        let rust_libraries = [sysroot.join("lib/rustlib").join(&toolchain.host).join("lib"), sysroot.join("lib")];
        Ok(Self { report, shared, native_libraries, rust_libraries })
    }

    pub fn of(&self, executable: &Executable, staged_products: &Path) -> Result<Environment> {
        let package = executable.package;
        let mut variables = self.shared.clone();
        let mut set = |name: &str, value: OsString| variables.insert(name.into(), value);
        for script in self.report.build_scripts.iter().filter(|script| script.package_id == package.id) {
            set("OUT_DIR", script.out_dir.clone().into());
            for (name, value) in &script.env {
                set(name, value.into());
            }
        }
        for (name, value) in package_variables(package) {
            set(&format!("CARGO_{name}"), value.into());
        }
        for binary in package.targets.iter().filter(|target| target.is_bin()) {
            let staged = staged_products.join(&binary.name);
            if staged.exists() {
                set(&format!("CARGO_BIN_EXE_{}", binary.name), staged.into());
            }
        }
        set("CONTRACT_BIN_DIR", staged_products.into());
        set(LIBRARY_PATH, self.library_path(executable)?);
        Ok(variables)
    }

    fn library_path(&self, executable: &Executable) -> Result<OsString> {
        let mut folders = self.native_libraries.clone();
        folders.extend(executable.path.ancestors().skip(1).take(2).map(PathBuf::from));
        folders.extend(self.rust_libraries.clone());
        folders.extend(env::var_os(LIBRARY_PATH).iter().flat_map(env::split_paths));
        env::join_paths(folders).map_err(|cause| Error::Tool(format!("cannot set {LIBRARY_PATH}: {cause}")))
    }
}

fn package_variables(package: &Package) -> [(&'static str, String); 16] {
    fn or_empty(value: &Option<impl ToString>) -> String {
        value.as_ref().map(ToString::to_string).unwrap_or_default()
    }
    [
        ("MANIFEST_DIR", or_empty(&package.manifest_path.parent())),
        ("MANIFEST_PATH", package.manifest_path.to_string()),
        ("PKG_AUTHORS", package.authors.join(":")),
        ("PKG_DESCRIPTION", or_empty(&package.description)),
        ("PKG_HOMEPAGE", or_empty(&package.homepage)),
        ("PKG_LICENSE", or_empty(&package.license)),
        ("PKG_LICENSE_FILE", or_empty(&package.license_file)),
        ("PKG_NAME", package.name.to_string()),
        ("PKG_README", or_empty(&package.readme)),
        ("PKG_REPOSITORY", or_empty(&package.repository)),
        ("PKG_RUST_VERSION", or_empty(&package.rust_version)),
        ("PKG_VERSION", package.version.to_string()),
        ("PKG_VERSION_MAJOR", package.version.major.to_string()),
        ("PKG_VERSION_MINOR", package.version.minor.to_string()),
        ("PKG_VERSION_PATCH", package.version.patch.to_string()),
        ("PKG_VERSION_PRE", package.version.pre.to_string()),
    ]
}

/// The `[env]` tables of Cargo's configuration, the nearest file winning.
fn configured(cwd: &Path) -> Result<Environment> {
    let cargo_home = env::var_os("CARGO_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".cargo")));
    let mut variables = Environment::new();
    for folder in cwd.ancestors().map(|folder| folder.join(".cargo")).chain(cargo_home) {
        let Some(file) =
            ["config", "config.toml"].map(|name| folder.join(name)).into_iter().find(|file| file.is_file())
        else {
            continue;
        };
        for (name, entry) in manifest::read(&file)?.get("env").and_then(Value::as_table).into_iter().flatten() {
            let flag = |key| entry.get(key).and_then(Value::as_bool) == Some(true);
            let text = entry.get("value").unwrap_or(entry).as_str().unwrap_or_default();
            let value = if flag("relative") { folder.with_file_name(text).into() } else { text.into() };
            let inherited = env::var_os(name).filter(|_| !flag("force"));
            variables.entry(name.into()).or_insert(inherited.unwrap_or(value));
        }
    }
    Ok(variables)
}
