//! The suite itself.

mod imports;
mod layout;
mod manual;

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::project_root;

fn undeclared_modules(folder: &Path, declarations: &Path) -> Vec<PathBuf> {
    let declared = fs::read_to_string(declarations).unwrap_or_default();
    let mut forgotten = Vec::new();
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let name = path.file_stem().unwrap().to_str().unwrap();
        let is_source = |path: &Path| path.extension().is_some_and(|extension| extension == "rs");
        let is_area = path.is_dir() && fs::read_dir(&path).unwrap().any(|entry| is_source(&entry.unwrap().path()));
        if path == declarations || name == "fixtures" || !(is_area || is_source(&path)) {
            continue;
        }
        let declares = |line: &str| !line.starts_with("//") && line.ends_with(&format!("mod {name};"));
        if name != "support" && !declared.lines().any(declares) {
            forgotten.push(path.clone());
        }
        if is_area {
            let own = [path.join("mod.rs"), path.with_extension("rs")].into_iter().find(|file| file.exists());
            forgotten.extend(undeclared_modules(&path, &own.unwrap_or_default()));
        }
    }
    forgotten
}

/// A file that no `mod` line names is never compiled, so its tests would pass by not running.
#[test]
fn every_test_file_is_declared() {
    let folder = project_root().join("tests");
    assert_eq!(undeclared_modules(&folder, &folder.join("main.rs")), Vec::<PathBuf>::new());
}
