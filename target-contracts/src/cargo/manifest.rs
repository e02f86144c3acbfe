//! What `cargo metadata` leaves out.

use std::fs;
use std::path::Path;

use cargo_metadata::TargetKind;
use toml::{Table, Value};

use super::Executable;
use crate::error::{Context, Error, Result};

/// False for a target with `harness = false`, which is a program of its own.
pub fn uses_libtest(executable: &Executable) -> Result<bool> {
    let manifest = read(executable.package.manifest_path.as_ref())?;
    let declared = match executable.target.kind.first() {
        Some(kind @ (TargetKind::Bin | TargetKind::Test | TargetKind::Bench | TargetKind::Example)) => {
            let mut targets = manifest.get(&kind.to_string()).and_then(Value::as_array).into_iter().flatten();
            targets.find(|target| target.get("name").and_then(Value::as_str) == Some(&executable.target.name))
        }
        _ => manifest.get("lib"),
    };
    Ok(declared.and_then(|target| target.get("harness")?.as_bool()).unwrap_or(true))
}

pub(super) fn read(path: &Path) -> Result<Table> {
    let text = fs::read_to_string(path).to("read", path)?;
    text.parse().map_err(|cause| Error::Usage(format!("cannot read {}: {cause}", path.display())))
}
